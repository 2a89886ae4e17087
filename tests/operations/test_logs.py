"""The access log neither holds requests up nor loses their lines."""

import subprocess
import sys
from contextlib import suppress

import httpx

from tests.servers import environment, eventually, free_port

# Their lines are several times what a pipe holds.
REQUESTS = 2000


def test_requests_go_on_while_nobody_reads_the_log(tmp_path):
    port = free_port()
    command = [sys.executable, "-m", "app", "serve", "--port", str(port)]
    with (
        subprocess.Popen(
            command, cwd=tmp_path, env=environment(), stderr=subprocess.PIPE
        ) as server,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=30, trust_env=False) as api,
    ):

        def is_up():
            with suppress(httpx.ConnectError):
                return api.get("/ready").is_success

        try:
            eventually(is_up, 60)
            assert all(api.get("/health").is_success for _ in range(REQUESTS))
            server.terminate()
            log = server.communicate(timeout=60)[1]
        finally:
            server.kill()
    assert log.count(b'"route":"/health"') == REQUESTS
