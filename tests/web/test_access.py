import json

from playwright.sync_api import expect

from tests.browser import open_page, refused
from tests.servers import Server
from tests.web.steps import button, downloaded, field, train


def give_key(page, key):
    field(page, "API key").fill(key)
    button(page, "Continue").click()


def test_keys_under_a_root_path(tmp_path):
    settings = {"api_key": "full-key", "read_key": "read-key", "root_path": "/shop/prices"}
    with Server(tmp_path, "--example", **settings) as server, open_page(server) as page:
        for view in ("train", "succession", "models", "models/default", "compare"):
            assert server.api.get(f"/ui/{view}").status_code == 401
        bare = server.api.get("/shop/prices", headers={"Authorization": "Bearer read-key"})
        assert bare.headers["location"] == "/shop/prices/"
        addresses = []
        page.on("request", lambda request: addresses.append(request.url))
        with refused(page, 401):
            page.goto("/shop/prices/#/models")
        with refused(page, 401):
            give_key(page, "wrong")
        expect(page.get_by_role("alert")).to_have_text("That key was not accepted.")
        give_key(page, "read-key")
        with refused(page, 403):
            button(page, "Make default").click()
        expect(page.get_by_role("alert")).to_contain_text("may only predict and read")

        button(page, "Key").click()
        give_key(page, "full-key")
        expect(page.get_by_role("alert")).to_have_count(0)
        page.reload()
        page.get_by_role("link", name="Train a model").click()
        button(page, "Try the example").click()
        page.get_by_label("Straight line").check()
        model = train(page)
        field(page, "size").fill("3000")
        expect(page.locator("#curl")).to_have_text(
            f"curl '{server.url}/shop/prices/models/{model['id']}/predict?size=3000' "
            '-H "Authorization: Bearer $PRICEFIT_API_KEY"'
        )
        export = downloaded(page, button(page, "Export").click)
        assert json.loads(export.read_text())["summary"]["id"] == model["id"]
        assert all(address.startswith(f"{server.url}/shop/prices") for address in addresses)
