"""The list of models, aliases, and comparing two."""

import polars as pl
from playwright.sync_api import expect

from tests.browser import held, offline, refused
from tests.samples import houses
from tests.web.steps import (
    as_upload,
    button,
    dialog,
    downloaded,
    make_default,
    open_model,
    row_of,
    settled,
)

LINE = {"x": [1, 2, 3], "price": [1, 2, 3]}
LIVE = "Answers /predict"


def lines(store, *names):
    return [store.train(LINE, name=name) for name in names]


def test_names_search_and_the_live_model_on_top(page, store):
    first, *_ = lines(store, "Oslo flats", "Bergen flats", "Oslo cabins")
    make_default(store, first)
    page.goto("/#/models")
    names = page.locator(".models div > a")
    expect(names).to_have_text(["Oslo flats", "Oslo cabins", "Bergen flats"])
    expect(row_of(page, first)).to_contain_text("price from x · table ·")
    page.get_by_label("Search").fill("bergen")
    expect(names).to_have_text(["Bergen flats"])
    page.reload()
    expect(names).to_have_text(["Bergen flats"])
    page.get_by_label("Search").fill("Paris")
    expect(page.get_by_text("No model matches")).to_be_visible()


def test_an_open_page_follows_other_clients_or_says_that_it_cannot(page, store):
    old, new = lines(store, "old", "new")
    page.goto("/#/models")
    expect(row_of(page, new)).to_contain_text(LIVE)
    make_default(store, old)
    expect(row_of(page, old)).to_contain_text(LIVE)
    with offline(page):
        expect(page.get_by_text("may be out of date")).to_be_visible()
    open_model(page, new)
    store.delete(f"/models/{new['id']}")
    expect(page.get_by_role("alert")).to_have_text("This model has been deleted.")
    expect(page.get_by_text("may be out of date")).to_be_hidden()


def test_nothing_is_changed_on_the_word_of_a_stale_page(page, store):
    _, middle, new = lines(store, "old", "middle", "new")
    with held(page, "**/ui/revision"):
        page.goto("/#/models")
        button(row_of(page, middle), "Delete").click()
        expect(dialog(page)).to_contain_text(f"new {new['id'][:8]} will go on answering")
        store.delete(f"/models/{new['id']}")
        button(page, "Delete for good").click()
        expect(dialog(page).get_by_role("alert")).to_contain_text("nothing was done")
        expect(dialog(page)).to_contain_text("will answer /predict, in place of middle")
        button(dialog(page), "Cancel").click()
        expect(row_of(page, middle)).to_contain_text(LIVE)

        (latest,) = lines(store, "latest")
        page.get_by_role("link", name="Models").click()
        expect(row_of(page, latest)).to_contain_text(LIVE)


def test_each_change_names_the_next_model_and_can_be_rolled_back(page, store):
    a, b, c = lines(store, "A", "B", "C")
    make_default(store, a)
    page.goto("/#/models")

    def change(control, yes, then):
        control.click()
        expect(dialog(page)).to_contain_text(
            f"{then['name']} {then['id'][:8]} will answer /predict"
        )
        button(dialog(page), yes).click()
        expect(row_of(page, then)).to_contain_text(LIVE)
        assert store.get("/predict?x=1").json()["model_id"] == then["id"]

    change(button(row_of(page, b), "Make default"), "Make it the default", b)
    button(row_of(page, b), "Delete").click()
    expect(dialog(page)).to_contain_text("has the alias default")
    expect(dialog(page).get_by_role("button")).to_have_text(["Close"])
    button(page, "Close").click()
    settled(page)
    change(button(page, "Roll back"), "Roll it back", a)
    change(button(page, "Remove the alias default"), "Remove it", c)
    change(button(row_of(page, c), "Delete"), "Delete for good", b)

    page.goto("/#/aliases/default")
    expect(page.locator(".history tbody tr").first).to_contain_text("rolled back to")
    assert page.locator(".history a").all_text_contents() == ["A", "B", "A"]
    expect(page.get_by_text("It has been removed.")).to_be_visible()


def test_export_delete_and_import(page, store):
    model = store.train(houses(), features="size")
    open_model(page, model)
    export = downloaded(page, button(page, "Export").click)
    button(page, "Delete").click()
    expect(dialog(page)).to_contain_text("No model will be left")
    button(page, "Delete for good").click()
    expect(page.get_by_text("No models yet")).to_be_visible()
    with refused(page, 404):
        page.goto(f"/#/models/{model['id']}")
    expect(page.get_by_role("alert")).to_contain_text(f"No model '{model['id']}'")

    page.get_by_role("link", name="See the models").click()
    page.get_by_label("Import").set_input_files(export)
    expect(page.locator(".equation")).to_contain_text(f"{model['theta']['weights']['size']:.6g}")


def test_a_deleted_model_is_unticked_and_back_returns_to_the_same_place(page, store):
    a, b, c, *_ = lines(store, *"abcdefghijklmno")
    page.goto("/#/models")
    for model in (a, b):
        row_of(page, model).get_by_role("checkbox").check()
    expect(page.get_by_role("link", name="Compare these two")).to_be_visible()
    store.delete(f"/models/{a['id']}")
    expect(button(page, "Tick another to compare")).to_be_visible()
    row_of(page, c).get_by_role("checkbox").check()
    settled(page)

    place = page.evaluate("scrollY")
    assert place > 0
    row_of(page, c).get_by_role("link").click()
    expect(page.locator("h1")).to_have_text("c")
    page.go_back()
    expect(page.locator("h1")).to_have_text("Models")
    assert page.evaluate("scrollY") == place
    page.get_by_role("link", name="Compare these two").click()
    expect(page.locator(".comparison thead a")).to_have_text(["b", "c"])


def test_a_model_is_called_better_only_on_the_same_sales(page, store):
    full, small = store.train(houses()), store.train(houses(), features="size")
    unrelated = store.train(houses(seed=1))
    leaky = store.train(
        houses().with_columns(guess=pl.col("price") * 1.1 + pl.col("age")), auto=False
    )

    def compare(a, b):
        page.goto(f"/#/compare?a={a['id']}&b={b['id']}")
        expect(page.locator(".comparison thead code")).to_have_text([a["id"][:8], b["id"][:8]])

    for other, why in (
        (unrelated, "not checked on the same sales"),
        (leaky, "gives the price away"),
    ):
        compare(small, other)
        expect(page.locator("main .notices")).to_contain_text(why)
        expect(page.locator(".comparison .badge")).to_have_count(0)
    expect(page.get_by_role("row", name="Warnings")).to_contain_text("'guess' gives 'price' away")

    compare(full, small)
    errors = [f"{m['metrics']['validation']['mdape']:.1%}" for m in (full, small)]
    cells = page.get_by_role("row", name="Typical error").get_by_role("cell")
    expect(cells).to_have_text([f"{errors[0]} better", errors[1]])

    expect(page.locator(".comparison")).not_to_contain_text("solver")

    compare(small, unrelated)
    page.get_by_label("Test both on a file").set_input_files(as_upload(houses(seed=2)))
    expect(page.locator("#verdict")).to_contain_text(f"{unrelated['id'][:8]} is better on these")
