"""The package works away from the checkout: nothing it needs is left out of the wheel."""

import subprocess
import sys

from pytest import approx

from tests.samples import houses
from tests.servers import ROOT, Server


def test_the_wheel_trains_and_predicts(tmp_path):
    site = tmp_path / "site"
    install = ["pip", "install", "--quiet", "--no-deps", "--no-build-isolation", "--target", site]
    subprocess.run([sys.executable, "-m", *install, ROOT], check=True)
    assert (site / "bin/pricefit").exists()
    assert (site / "pricefit/py.typed").exists()
    script = "import app, pricefit; print(app.__file__, pricefit.train.__code__.co_filename)"
    found = subprocess.check_output([sys.executable, "-c", script], cwd=site, text=True)
    assert [path.startswith(str(site)) for path in found.split()] == [True, True]

    # The working directory comes first on the import path.
    with Server(site) as server:
        table = houses()
        model = server.api.train(table, features="size")
        answer = server.api.ask(model, size=table["size"].mean())
        assert answer["prediction"] == approx(table["price"].mean())
        assert server.api.get("/docs").status_code == 200
