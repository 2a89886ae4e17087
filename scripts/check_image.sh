#!/usr/bin/env bash
# Build and try the image where no Docker engine runs. Needs root, buildah, docker-compose and,
# unless BASE_ROOTFS names a Debian tree with Python in it, debootstrap and micromamba.
set -euo pipefail
cd "$(dirname "$0")/.."
export BUILDAH_ISOLATION=chroot

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
chmod 755 "$work"
buildah() { command buildah --storage-driver vfs --root "$work/storage" --runroot "$work/run" "$@"; }

rootfs=${BASE_ROOTFS:-$work/rootfs}
if [ ! -d "$rootfs" ]; then
  debootstrap --variant=minbase --include=ca-certificates bookworm "$rootfs" >/dev/null
  # Debian's own Python is too old. This one goes where the official image has its own.
  micromamba create --quiet --yes --channel conda-forge --prefix "$work/python" \
    --relocate-prefix /usr/local "python=$(cat .python-version)"
  cp -a --remove-destination "$work/python/." "$rootfs/usr/local"
  # Like that one, it should trust the system's certificates and not a bundle of its own.
  ln -sf /etc/ssl/certs/ca-certificates.crt "$rootfs/usr/local/ssl/cert.pem"
fi
base=$(buildah from scratch)
buildah add --quiet "$base" "$rootfs" /
buildah commit --quiet --rm "$base" pricefit-base

# pip trusts what the host trusts, during the build only.
certificates=/etc/ssl/certs/ca-certificates.crt
buildah build --quiet --format docker --build-arg BASE_IMAGE=localhost/pricefit-base \
  --volume "$certificates:$certificates:ro" --tag pricefit .

config() {
  buildah inspect --type image pricefit |
    python3 -c "import json, shlex, sys; c = json.load(sys.stdin)['Docker']['config']; print($1)"
}
serve=$(config "shlex.join(c['Cmd'])")
healthy=$(config "shlex.join(c['Healthcheck']['Test'][1:])")

# As Docker does for a new volume: start from the image's folder, owner and all.
container=$(buildah from pricefit)
cp -a "$(buildah mount "$container")/data/models_store" "$work/volume"

# Runs the image's own command in a new container, and the given Python once it is healthy.
while_serving() {
  buildah run --volume "$work/volume:/data/models_store" "$(buildah from pricefit)" -- sh -ec "
    test \$(id -u) != 0
    $serve & server=\$!
    trap 'kill \$server; wait \$server || true' EXIT
    for _ in \$(seq 60); do $healthy 2>/dev/null && break; sleep 0.5; done
    python -c \"\$0\"" "
import json, urllib.request
def call(path, body=None, headers={}):
    # As from outside the container, where the generated key is needed.
    key = open('models_store/api_key').read().strip()
    headers = headers | {'Host': 'pricefit', 'Authorization': 'Bearer ' + key}
    request = urllib.request.Request('http://127.0.0.1:8000' + path, body, headers)
    return json.load(urllib.request.urlopen(request))
$1
price = call('/predict?size=3000')['prediction']
assert abs(price - 300_000) < 0.01, price
print('size=3000 costs', price)"
}

while_serving "
form = b'--x\r\nContent-Disposition: form-data; name=file; filename=a.csv\r\n\r\n'
form += b'size,price\n1000,100000\n2000,200000\n4000,400000\r\n--x--\r\n'
call('/train', form, {'Content-Type': 'multipart/form-data; boundary=x'})"
while_serving "# The model is still on the volume."

docker-compose --file docker-compose.yml --profile replicas config --quiet
echo "The image trains, predicts and keeps its models; the compose file is valid."
