import json
import stat

import pytest

from app.api.access import Access
from app.settings import Settings
from tests.samples import houses
from tests.servers import Server, bearer, eventually, problem

HOUSES = houses()
PROXIED = {"X-Forwarded-For": "203.0.113.9"}
PUBLIC = ["/", "/health", "/ready", "/docs", "/openapi.json", "/docs-assets/swagger-ui.css"]


@pytest.fixture(scope="module")
def predict(api):
    """An address that the shortcut answers, so that it is checked too."""
    model = api.train(HOUSES)
    api.ask(model, size=1000)
    return f"/models/{model['id']}/predict?size=1000"


@pytest.mark.parametrize(
    "headers",
    [
        PROXIED,
        {"Forwarded": "for=x"},
        {"X-Real-IP": "x"},
        {"Host": "prices.example"},
        {"Host": "127.0.0.1.example"},
    ],
    ids=str,
)
def test_whatever_is_not_plainly_local_needs_the_generated_key(server, predict, headers):
    file = server.log.parent / "models_store/api_key"
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert str(file) in server.log.read_text()
    key = file.read_text().strip()
    for path in (predict, "/models", "/metrics", "/nothing"):
        response = server.api.get(path, headers=headers | bearer("wrong"))
        assert "models_store/api_key" in problem(response, 401)["detail"]
        assert "key is wrong" in response.json()["detail"]
        assert "Send the API key" in problem(server.api.get(path, headers=headers), 401)["detail"]
        assert response.headers["www-authenticate"] == "Bearer"
    assert server.api.get(predict, headers=headers | bearer(key)).status_code == 200
    for path in PUBLIC:
        assert server.api.get(path, headers=headers).status_code < 400


@pytest.mark.parametrize(
    ("server_address", "client", "allowed"),
    [
        ("127.0.0.1", "127.0.0.1", True),
        ("::1", "::1", True),
        ("::ffff:127.0.0.1", "::ffff:127.0.0.1", True),
        ("192.0.2.1", "127.0.0.1", False),
        ("127.0.0.1", "192.0.2.7", False),
        ("/run/pricefit.sock", None, False),
    ],
)
def test_both_ends_must_be_loopback(tmp_path, server_address, client, allowed):
    access = Access(Settings(database_url=f"sqlite:///{tmp_path}/models.db"))
    scope = {"method": "GET", "server": (server_address, 80), "client": client and (client, 1)}
    assert (access.refusal(scope, "/models", {b"host": b"[::1]:80"}) is None) == allowed


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ],
    ids=str,
)
def test_another_site_can_neither_read_nor_change(api, predict, headers):
    assert problem(api.get(predict, headers=headers), 403)["code"] == "cross_site_request"
    assert problem(api.post("/train", headers=headers), 403)["code"] == "cross_site_request"


def test_our_own_page_can(server, predict):
    headers = {"Origin": server.url, "Sec-Fetch-Site": "same-origin"}
    assert server.api.get(predict, headers=headers).status_code == 200


def test_configured_keys_and_what_reaches_the_log(tmp_path):
    table = HOUSES.rename({"city": "secret-column"})
    with Server(tmp_path, api_key="all-powerful", read_key="only-looking") as server:
        api = server.api
        assert "PRICEFIT_API_KEY" in problem(api.get("/models"), 401)["detail"]
        api.headers.update(bearer("all-powerful"))
        model = api.train(table)
        api.refusal("size,price\n1,Boise\n2,Boise\n")

        api.headers.update(bearer("only-looking"))
        api.ask(model, size=31415)
        api.ask_many(model, [{"secret-column": "Boise"}])
        api.price_file(model, table)
        assert api.upload(f"/models/{model['id']}/evaluate", table).status_code == 200
        changes = [("POST", "/train"), ("POST", "/models/import"), ("PUT", "/aliases/a")]
        for method, path in [*changes, ("DELETE", f"/models/{model['id']}"), ("DELETE", "/jobs/1")]:
            assert problem(api.request(method, path), 403)["code"] == "read_only_key"
        response = api.get("/models", headers={"X-Request-Id": "trace-me"})
        assert response.headers["x-request-id"] == "trace-me"
        eventually(lambda: "trace-me" in server.log.read_text())
        schemes = api.get("/openapi.json").json()["components"]["securitySchemes"]
        assert schemes == {"key": {"type": "http", "scheme": "bearer"}}

    log = server.log.read_text()
    records = [json.loads(line) for line in log.splitlines()]
    traced = next(record for record in records if record.get("request_id") == "trace-me")
    assert (traced["method"], traced["route"], traced["status"]) == ("GET", "/models", 200)
    for secret in ("all-powerful", "only-looking", "secret-column", "Boise", "size="):
        assert secret not in log
    assert not (tmp_path / "models_store/api_key").exists()


def test_auth_off_keeps_the_host_and_origin_checks_and_cors_and_a_root_path_work(tmp_path):
    settings = {
        "allowed_hosts": "pricefit",
        "cors_origins": "https://shop.example",
        "root_path": "/prices",
    }
    with Server(tmp_path, auth="off", **settings) as server:
        api = server.api
        created = api.upload("/train", HOUSES)
        assert created.headers["location"] == f"/prices/models/{created.json()['id']}"
        for path in ("/predict?size=1000", "/docs-assets/swagger-ui.css"):
            for root in ("", "/prices"):
                assert api.get(root + path, headers=PROXIED | {"Host": "pricefit:8000"}).is_success
        assert "/prices/openapi.json" in api.get("/docs").text
        assert (
            problem(api.get("/models", headers={"Host": "other.example"}), 403)["code"]
            == "host_not_allowed"
        )
        problem(api.get("/models", headers={"Origin": "https://other.example"}), 403)

        shop = {"Origin": "https://shop.example", "Sec-Fetch-Site": "cross-site"}
        preflight = api.options(
            "/predict", headers=shop | {"Access-Control-Request-Method": "POST"}
        )
        for response in (preflight, api.get("/predict?size=1000", headers=shop)):
            assert response.status_code == 200
            assert response.headers["access-control-allow-origin"] == "https://shop.example"
