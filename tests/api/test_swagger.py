import json

from pytest import approx

from tests.browser import open_page
from tests.servers import Server


def execute(page, operation, fill=lambda block: None):
    block = page.locator(f"[id$='-{operation}']")
    block.locator(".opblock-summary-control").click()
    block.get_by_role("button", name="Execute").wait_for()
    fill(block)
    block.get_by_role("button", name="Execute").click()
    return json.loads(block.locator(".live-responses-table pre").first.inner_text())


def test_pick_a_file_train_and_ask_in_swagger_ui(tmp_path):
    table = tmp_path / "houses.csv"
    table.write_text("size,price\n1000,100000\n2000,200000\n4000,400000\n")
    with Server(tmp_path) as server, open_page(server) as page:
        page.goto("/docs")
        model = execute(
            page, "train", lambda block: block.locator("[type=file]").set_input_files(table)
        )
        assert model["theta"]["weights"] == {"size": approx(100)}
        answer = execute(page, "predict")
        assert (answer["model_id"], answer["prediction"]) == (model["id"], approx(300_000))
