import re

import polars as pl
from playwright.sync_api import expect

from tests.browser import refused
from tests.samples import houses
from tests.web.steps import button, choose_file, error_beside, expect_price, field, train


def test_from_the_example_to_a_price_by_keyboard(page, store):
    def tab_to(control):
        expect(control).to_be_visible()
        for _ in range(20):
            page.keyboard.press("Tab")
            if control.evaluate("control => control === document.activeElement"):
                return
        raise AssertionError(f"Tab does not reach {control}")

    page.goto("/")
    tab_to(button(page, "Try the example"))
    page.keyboard.press("Enter")
    expect(page.locator("#reading")).to_contain_text("200 rows, 5 columns")
    expect(page.get_by_label("Best accuracy")).to_be_checked()
    tab_to(button(page, "Train the model"))
    page.keyboard.press("Enter")
    tab_to(page.get_by_role("textbox", name="size"))
    page.keyboard.type("3000")

    (model,) = store.get("/models").json()["models"]
    assert model["options"]["auto"]
    error = model["metrics"]["validation"]["mdape"]
    expect(page.locator("h1")).to_have_text(f"Typically within {error:.1%} of the sale price")
    expect_price(page, store.ask(model, size=3000))


def test_change_the_target_and_the_features(page, store):
    table = houses().with_row_index("id")
    table[0, "age"] = None
    choose_file(page, table)
    rows = page.locator(".columns tr")
    expect(rows.filter(has=field(page, "id"))).to_contain_text("Left out: a row id")
    expect(rows.filter(has=field(page, "age")).locator("td")).to_have_text(
        ["number", re.compile(" to "), "1"]
    )

    field(page, "city").uncheck()
    field(page, "Column to predict").select_option("size")
    expect(field(page, "price")).to_be_checked()
    expect(field(page, "city")).not_to_be_checked()
    field(page, "id").check()
    page.get_by_label("Straight line").check()
    model = store.read(train(page))
    assert (model["target"], model["auto"]) == ("size", None)
    assert [feature["name"] for feature in model["features"]] == ["id", "rooms", "age", "price"]

    page.go_back()
    expect(field(page, "Column to predict")).to_have_value("size")
    expect(page.locator("#succession")).to_contain_text("will take over /predict")
    button(page, "Keep the current one").click()
    expect(page.locator("#succession")).to_contain_text("will not change /predict")
    assert store.get("/aliases").json()["aliases"] == [{"name": "default", "model_id": model["id"]}]


def test_only_changed_options_are_sent_and_errors_stand_beside_them(page, store):
    page.add_init_script(
        """const send = fetch;
        window.fetch = (url, options) => {
          if (url.endsWith("/train") && options.body) window.sent = [...options.body.keys()];
          return send(url, options);
        };"""
    )
    choose_file(page, houses())
    page.get_by_text("More options").click()
    field(page, "degree").fill("99")
    field(page, "degree").press("Enter")
    expect(error_beside(field(page, "degree"))).to_contain_text("less than or equal to 10")
    field(page, "degree").fill("")
    field(page, "where").fill("size>1,000, age<70")
    field(page, "log_target").select_option("false")
    field(page, "where").blur()
    expect(page.get_by_role("alert")).to_have_count(0)
    model = store.read(train(page))
    assert set(page.evaluate("sent")) == {"file", "where", "log_target", "auto", "background"}
    assert model["options"]["where"] == ["size>1,000, age<70"]
    assert model["rows"] == len(houses().filter(pl.col("size") > 1000, pl.col("age") < 70)) < 300


def test_a_dropped_file_with_no_header_and_no_price_is_guided_through(page, store):
    page.goto("/")
    expect(page.get_by_text("Drop a file here")).to_be_visible()
    files = page.evaluate_handle(
        """text => {
          const files = new DataTransfer();
          files.items.add(new File([text], "bare.csv"));
          return files;
        }""",
        houses().select("size", "price").write_csv(include_header=False),
    )
    page.dispatch_event(".drop", "drop", {"dataTransfer": files})
    expect(error_beside(field(page, "columns"))).to_contain_text("header")
    field(page, "columns").fill("area,rent")
    field(page, "columns").press("Enter")
    target = field(page, "Column to predict")
    expect(error_beside(target)).to_contain_text("not clear which column is the price")
    target.select_option("rent")
    expect(page.get_by_role("alert")).to_have_count(0)
    assert store.read(train(page))["target"] == "rent"


def test_progress_shows_and_cancelling_leaves_no_model(page, store):
    # A million steps on hundreds of terms: far longer than any wait here.
    table = houses(2000).with_columns(street=houses(2000, seed=1)["age"])
    choose_file(page, table)
    page.get_by_label("Straight line").check()
    page.get_by_text("More options").click()
    endless = {"learning_rate": "1e-9", "max_iterations": "1000000", "tolerance": "0"}
    for name, value in {**endless, "categorical": "street", "min_level_rows": "1"}.items():
        field(page, name).fill(value)
    button(page, "Train the model").click()
    expect(page.locator("#stage")).to_have_text("Fitting…")
    assert 0 < float(page.get_by_role("progressbar").get_attribute("value")) < 1
    button(page, "Cancel").click()
    expect(page.locator("#stage")).to_have_text("Cancelled. Nothing was saved.")
    expect(button(page, "Train the model")).to_be_focused()
    assert store.get("/models").json()["total"] == 0


def test_a_refusal_to_train_is_shown_beside_its_option(page, store):
    choose_file(page, houses())
    page.get_by_label("Straight line").check()
    page.get_by_text("More options").click()
    field(page, "learning_rate").fill("50")
    button(page, "Train the model").click()
    expect(error_beside(field(page, "learning_rate"))).to_contain_text("diverge")

    field(page, "learning_rate").fill("-1")
    with refused(page, 422):
        button(page, "Train the model").click()
    expect(error_beside(field(page, "learning_rate"))).to_contain_text("greater than 0")
    assert store.get("/models").json()["total"] == 0
