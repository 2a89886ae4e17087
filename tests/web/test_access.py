import json

from playwright.sync_api import expect

from tests.browser import open_page, refused
from tests.samples import houses
from tests.servers import Server
from tests.web.steps import as_upload, button, downloaded, expect_price, field, train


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
        expect(page.locator(".models > li")).to_have_count(1)

        button(page, "Key").click()
        give_key(page, "full-key")
        expect(button(page, "Make default")).to_be_visible()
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


def test_the_read_key_is_offered_what_it_can_use(tmp_path):
    with (
        Server(tmp_path, api_key="full-key", read_key="read-key") as server,
        open_page(server) as page,
    ):
        full = server.client("full-key")
        other = full.train(houses(), auto=False, alias="default")
        model = full.train(houses(), alias="default")
        with refused(page, 401):
            page.goto("/#/models")
        give_key(page, "read-key")
        offered = page.locator("main :is(button:enabled, label.button, a.button):visible")
        for address, heading, buttons in (
            ("models", "Models", []),
            ("aliases/default", "default", []),
            (f"compare?a={model['id']}&b={other['id']}", "Two", ["Test both", "Report", "Report"]),
            ("models/default?size=2000", "table", ["Report", "Price a whole", "every coefficient"]),
        ):
            page.goto(f"/#/{address}")
            expect(page.locator("h1")).to_contain_text(heading)
            expect(offered).to_have_count(len(buttons))
            expect(offered).to_contain_text(buttons)
        field(page, "size").fill("3000")
        expect_price(page, full.ask(model, size=3000))
        expect(page.locator("#comparables")).to_be_empty()
        downloaded(page, button(page, "Report").click)
        chooser = page.get_by_label("Price a whole file")
        downloaded(page, lambda: chooser.set_input_files(as_upload({"size": [900]})))
        for view in ("groups?by=city", "preset"):
            assert server.client("read-key").get(f"/ui/models/default/{view}").status_code == 403

        page.get_by_role("link", name="Train").click()
        expect(page.locator("#permission")).to_contain_text("training needs the full key")
        with refused(page, 403):
            page.get_by_label("Choose a file").set_input_files(as_upload(houses()))
        expect(page.locator("#key-refused")).to_have_text("This needs the full key.")
        button(page.locator("#key-dialog"), "Cancel").click()
        expect(page.locator("#reading")).to_have_text("Not read")
        button(page, "Give the full key").click()
        give_key(page, "full-key")
        expect(page.locator("#reading")).to_contain_text("300 rows")
        expect(page.locator("#permission")).to_be_empty()
        expect(page.get_by_role("alert")).to_have_count(0)
