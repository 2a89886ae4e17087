import re

import polars as pl
from playwright.sync_api import expect

from tests.samples import houses, monthly_sales
from tests.web.steps import (
    as_upload,
    button,
    choose_file,
    error_beside,
    expect_price,
    field,
    make_default,
    open_model,
    set_option,
    settled,
    shown_model,
    train,
)


def test_from_the_example_to_a_price_by_keyboard(page, store):
    def tab_to(control):
        expect(control).to_be_visible()
        for _ in range(30):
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
    expect(page.locator("#accuracy h2")).to_contain_text(
        f"typically within {error:.1%} of the sale price"
    )
    expect_price(page, store.ask(model, size=3000))


def test_change_the_target_and_the_features(page, store):
    table = houses().with_row_index("id")
    table[0, "age"] = None
    choose_file(page, table)
    rows = page.locator(".columns tr")
    expect(rows.filter(has=field(page, "id"))).to_contain_text("Left out: a row id")
    expect(rows.filter(has=field(page, "age")).locator("td")).to_have_text(
        ["number", re.compile(" to "), "1", re.compile("any")]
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
    button(page, "Make it the default").click()
    expect(page.locator("#succession")).to_contain_text("will not change /predict")
    assert store.get("/aliases").json()["aliases"] == [{"name": "default", "model_id": model["id"]}]


def test_only_changed_options_are_sent_and_errors_stand_beside_them(page, store):
    page.add_init_script(
        """const { send } = XMLHttpRequest.prototype;
        XMLHttpRequest.prototype.send = function (body) {
          if (body?.has("background")) window.sent = [...body.keys()];
          send.call(this, body);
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
    assert set(page.evaluate("sent")) == {"file", "where", "log_target", "target", "background"}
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


def test_a_refusal_to_train_is_shown_beside_its_option(page, store):
    choose_file(page, houses())
    page.get_by_label("Straight line").check()
    page.get_by_text("More options").click()
    field(page, "learning_rate").fill("50")
    button(page, "Train the model").click()
    expect(error_beside(field(page, "learning_rate"))).to_contain_text("diverge")

    field(page, "learning_rate").fill("-1")
    button(page, "Train the model").click()
    expect(error_beside(field(page, "learning_rate"))).to_contain_text("greater than 0")
    assert store.get("/models").json()["total"] == 0


def test_choices_outlive_a_reading_option_and_labels_follow_them(page, store):
    table = houses().with_row_index("id").with_columns(double=pl.col("age") * 2)
    choose_file(page, table)
    labels = page.locator(".columns th small")
    expect(labels).to_have_text(["Left out: a row id", "follows exactly from other columns"])
    field(page, "age").uncheck()
    field(page, "id").check()
    field(page, "Column to predict").select_option("size")
    expect(labels).to_have_count(0)

    set_option(page, "encoding", "cp1252")
    expect(page.locator("#reading")).to_contain_text("cp1252")
    expect(field(page, "Column to predict")).to_have_value("size")
    expect(field(page, "age")).not_to_be_checked()
    model = store.read(train(page))
    assert model["target"] == "size"
    assert {each["name"] for each in model["features"]} == {
        "id",
        "rooms",
        "city",
        "price",
        "double",
    }


def test_no_target_is_trained_on_that_nobody_chose(page, store):
    table = (
        houses().rename({"price": "sale_price"}).with_columns(list_price=houses(seed=1)["price"])
    )
    choose_file(page, table)
    target = field(page, "Column to predict")
    field(page, "list_price").uncheck()
    button(page, "Train the model").click()
    expect(page.locator("#stage")).to_have_text("Not trained.")
    expect(error_beside(target)).to_contain_text("not clear which column is the price")

    # Nor does a guess stand in for a choice that a new reading has lost.
    target.select_option("sale_price")
    set_option(page, "columns", "a,b,c,d,e,price")
    expect(field(page, "a")).to_be_visible()
    expect(target).to_have_value("")
    button(page, "Train the model").click()
    expect(error_beside(target)).to_be_visible()
    assert store.get("/models").json()["total"] == 0


def test_the_method_shown_is_the_one_that_is_used(page, store):
    choose_file(page, houses(50))
    expect(page.get_by_label("Straight line")).to_be_checked()
    assert store.read(train(page))["auto"] is None
    page.go_back()
    page.get_by_label("Best accuracy").check()
    assert store.read(train(page))["auto"]


def test_constraints_are_set_in_the_form_and_shown_with_the_model(page, store):
    choose_file(page, houses())
    page.get_by_label("What more age may do").select_option("only raises")
    page.get_by_label("What more age may do").select_option("only lowers")
    page.get_by_label("What more rooms may do").select_option("only raises")
    field(page, "rooms").uncheck()
    set_option(page, "order", "city:Austin<Boise")
    options = store.read(train(page))["options"]
    assert (options["increasing"], options["decreasing"]) == ([], ["age"])
    expect(page.locator("#constraints li")).to_have_text(
        ["The price never rises as age rises", "The price never falls along city:Austin<Boise"]
    )


def with_token_prices():
    return houses().with_columns(price=pl.when(pl.col("age") < 8).then(1).otherwise("price"))


def test_advice_is_followed_in_the_form(page, store):
    choose_file(page, with_token_prices())
    expect(page.locator("#findings")).to_contain_text("next to nothing")
    expect(page.locator("#findings")).not_to_contain_text("where=")
    page.get_by_role("button", name="Keep only price>").click()
    expect(page.locator("#findings")).not_to_contain_text("next to nothing")
    assert store.read(train(page))["rows_filtered"] == (houses()["age"] < 8).sum()


def test_advice_on_a_model_retrains_it(page, store):
    choose_file(page, with_token_prices())
    field(page, "city").uncheck()
    page.get_by_label("Straight line").check()
    first = train(page)
    advice = page.locator("button[data-advice]", has_text=re.compile("Keep only price>.* retrain"))
    page.evaluate("document.querySelector('.cautions')?.setAttribute('open', '')")
    advice.click()
    expect(page.locator(f"[data-id]:not([data-id='{first['id']}'])")).to_be_visible()
    second = store.read(shown_model(page))
    assert (second["rows_filtered"] > 0, second["options"]["exclude"]) == (True, ["city"])

    # Of another model the page has no file, so it asks for one.
    open_model(page, first)
    page.evaluate("document.querySelector('.cautions')?.setAttribute('open', '')")
    advice.click()
    expect(page.locator("#preset")).to_contain_text("sales.csv")
    page.get_by_label("Choose a file").set_input_files(as_upload(with_token_prices()))
    assert store.read(train(page))["theta"] == second["theta"]


def test_retraining_with_new_files_promotes_only_a_better_model(page, store):
    months = monthly_sales([1, 1, 1.3, 1.3])
    old = store.train(pl.concat(months[:2]), auto=False, exclude="city", increasing="size")
    make_default(store, old)
    open_model(page, old)
    button(page, "Retrain with a new file").click()
    files = [as_upload(month, f"{at}.csv") for at, month in enumerate(months)]
    page.get_by_label("Choose a file").set_input_files(files)
    expect(page.locator("#reading")).to_contain_text("240 rows")
    expect(field(page, "city")).not_to_be_checked()
    expect(page.get_by_label("What more size may do")).to_have_value("increasing")
    button(page, "Replace it if the new one is better").click()
    expect(page.locator("#succession")).to_contain_text("if it proves better")

    new = store.read(train(page))
    assert new["source"] == ["0.csv", "1.csv", "2.csv", "3.csv"]
    assert (new["auto"], new["options"]["exclude"]) == (None, ["city"])
    expect(page.locator("#promotion")).to_contain_text(
        f"Promoted when it was trained. {new['promotion']['reason']}"
    )
    expect(page.locator(".standing")).to_contain_text("Answers /predict")

    page.go_back()
    button(page, "Start afresh").click()
    settled(page)
    expect(field(page, "city")).to_be_checked()
