import json
import os
import subprocess

import polars as pl
from playwright.sync_api import expect
from pytest import approx

from tests.browser import refused
from tests.samples import houses
from tests.web.steps import (
    as_upload,
    button,
    choose_file,
    downloaded,
    error_beside,
    expect_price,
    field,
    fits_the_screen,
    train,
)


def run_curl(page, folder):
    command = page.locator("#curl").text_content()
    environment = {"PATH": os.environ["PATH"]}
    return json.loads(subprocess.check_output(["sh", "-c", command], cwd=folder, env=environment))


def test_what_if_and_pricing_a_file(page, store, tmp_path):
    model = store.train(houses())
    page.goto(f"/#/models/{model['id']}")
    field(page, "size").fill("big")
    expect(error_beside(field(page, "size"))).to_have_text("'big' is not a number.")
    field(page, "size").fill("2,500")
    field(page, "city").select_option("Côte")
    answer = store.ask(model, size=2500, city="Côte", explain=True)
    expect_price(page, answer)
    expect(page.get_by_role("alert")).to_have_count(0)
    expect(page.locator("#price")).to_contain_text("{lower:,.0f}".format(**answer["interval"]))
    step = page.locator("#reasons tr", has_text="size")
    expect(step).to_contain_text(f"{answer['explanation']['contributions']['size']:+,.0f}")
    assert run_curl(page, tmp_path)["prediction"] == answer["prediction"]

    page.reload()
    expect(field(page, "city")).to_have_value("Côte")
    expect_price(page, answer)

    chooser = page.get_by_label("Price a whole file")
    wanted = as_upload({"size": [2500], "city": ["Côte"]})
    priced = pl.read_csv(downloaded(page, lambda: chooser.set_input_files(wanted)))
    assert priced["prediction"].to_list() == [approx(answer["prediction"])]
    with refused(page, 422):
        chooser.set_input_files(as_upload({"colour": ["red"]}))
    expect(page.locator(".many").get_by_role("alert")).to_contain_text("size")


def test_list_compare_promote_export_delete_and_import(page, store):
    full, small = store.train(houses()), store.train(houses(), features="size")
    page.goto("/")
    page.get_by_role("link", name="Models").click()
    newer, older = (page.locator(".models li", has_text=m["id"][:8]) for m in (small, full))
    expect(newer).to_contain_text("Answers /predict")

    older.get_by_role("checkbox").check()
    newer.get_by_role("checkbox").check()
    button(page, "Compare these two").click()
    errors = [f"{m['metrics']['validation']['mdape']:.1%}" for m in (full, small)]
    cells = page.get_by_role("row", name="Typical error").get_by_role("cell")
    expect(cells).to_have_text([f"{errors[0]} better", errors[1]])
    page.go_back()

    button(older, "Make default").click()
    expect(older).to_contain_text("Answers /predict")
    assert store.get("/predict?size=1000").json()["model_id"] == full["id"]
    button(older, "Delete").click()
    with refused(page, 409):
        button(page, "Delete for good").click()
    expect(older.get_by_role("alert")).to_contain_text("has the alias default")
    button(older, "Remove the alias default").click()
    button(page, "Remove it").click()
    expect(newer).to_contain_text("Answers /predict")

    export = downloaded(page, button(newer, "Export").click)
    button(newer, "Delete").click()
    button(page, "Keep it").click()
    assert store.get("/models").json()["total"] == 2
    button(newer, "Delete").click()
    button(page, "Delete for good").click()
    expect(newer).to_have_count(0)
    with refused(page, 404):
        page.goto(f"/#/models/{small['id']}")
    expect(page.get_by_role("alert")).to_contain_text(f"No model '{small['id']}'")

    page.get_by_role("link", name="See the models").click()
    page.get_by_label("Import").set_input_files(export)
    expect(page.locator(".equation")).to_contain_text(f"{small['theta']['weights']['size']:.6g}")


def test_hostile_names_stay_text_and_fit_a_phone(page, store, tmp_path):
    markup, shell = '<img src=x onerror="alert(1)">', "a'; touch pwned; $(touch pwned) `b` & c=d,e"
    target, level = "</title><script>alert(2)</script>price", '"><b>{{ 7 * 7 }}</b>'
    table = houses().with_columns(pl.col("city").replace("Boise", level), **{"w" * 150: "age"})
    table = table.with_columns(pl.col("w" * 150).reverse())
    names = {"size": markup, "rooms": shell, "age": "explain", "city": "append", "price": target}
    page.set_viewport_size({"width": 360, "height": 700})

    def expect_only_text():
        expect(page.locator("main")).to_contain_text(target)
        expect(page.locator("main :is(img, script, b)")).to_have_count(0)
        assert fits_the_screen(page)

    choose_file(page, table.rename(names))
    expect(field(page, markup)).to_be_checked()
    expect_only_text()
    page.get_by_label("Straight line").check()
    model = train(page)

    asked = {}
    # "explain" is reserved in a query, so the command has to change its form.
    for name, value in ((markup, "2000"), (shell, "3"), ("explain", "10")):
        field(page, "append").select_option(level)
        field(page, name).fill(value)
        asked |= {name: value, "append": level}
        (answer,) = store.ask_many(model, [asked])
        expect_price(page, answer)
        by_curl = run_curl(page, tmp_path)
        assert by_curl.get("predictions", [by_curl])[0]["prediction"] == approx(
            answer["prediction"]
        )
    assert list(tmp_path.iterdir()) == []
    expect_only_text()

    other = store.train(table.rename(names), features=markup)
    for address, heading in (
        ("models", "Models"),
        (f"compare?a={model['id']}&b={other['id']}", "Two"),
    ):
        page.goto(f"/#/{address}")
        expect(page.locator("h1")).to_contain_text(heading)
        expect_only_text()
