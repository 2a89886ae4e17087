import json
import os
import re
import subprocess

import numpy as np
import polars as pl
import pytest
from playwright.sync_api import expect
from pytest import approx

from tests.browser import held, offline, refused
from tests.samples import houses, monthly_sales
from tests.web.steps import (
    as_upload,
    button,
    choose_file,
    downloaded,
    error_beside,
    expect_price,
    field,
    fits_the_screen,
    open_model,
    set_option,
    shown,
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
    expect(page.locator("#price")).to_contain_text(shown(answer["interval"]["lower"], answer))
    step = page.locator("#reasons tr", has_text="size")
    expect(step).to_contain_text(shown(answer["explanation"]["contributions"]["size"], answer))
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
    set_option(page, "name", markup)
    field(page, "keep_sales").select_option("true")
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
    page.get_by_label("Errors by group").select_option("append")
    expect(page.locator("#groups")).to_contain_text(level)
    expect(page.locator("#comparables")).to_contain_text(level)
    expect_only_text()

    other = store.train(table.rename(names), features=markup, alias="default", name=target)
    for address, heading in (
        ("models", "Models"),
        ("aliases/default", "default"),
        (f"compare?a={model['id']}&b={other['id']}", "Two"),
    ):
        page.goto(f"/#/{address}")
        expect(page.locator("h1")).to_contain_text(heading)
        expect_only_text()
    button(page, "Make default").click()
    expect(page.locator("#question")).to_contain_text(markup)


def test_a_quote_has_its_own_uncertainty_and_warnings_in_sight_on_a_phone(page, store):
    model = store.train(houses(), auto=False)
    page.set_viewport_size({"width": 360, "height": 700})
    open_model(page, model)
    answer = store.ask(model, age=200)
    field(page, "age").fill("200")
    expect_price(page, answer)
    assert answer["fsd"] > 3 * model["metrics"]["validation"]["mdape"]
    expect(page.locator("#uncertainty")).to_have_text(f"give or take {answer['fsd']:.0%}")
    expect(page.locator("#price")).to_contain_text("From 1 of 4 fields")
    expect(page.locator("#price").get_by_text("extrapolation")).to_be_in_viewport(ratio=1)
    assert (
        page.locator("#accuracy").bounding_box()["y"] > page.locator("#price").bounding_box()["y"]
    )


def test_no_old_price_stands_while_a_new_one_is_pending_or_has_failed(page, store):
    model = store.train(houses(), auto=False)
    open_model(page, model, "?size=1000")
    with held(page, "**/quote?*"):
        field(page, "size").fill("3000")
        assert not page.locator("output").is_visible()
    expect_price(page, store.ask(model, size=3000))

    with offline(page):
        field(page, "size").fill("2000")
        expect(page.locator("#price")).to_contain_text("cannot be reached")
        expect(page.locator("output, #reasons table")).to_have_count(0)
    button(page.locator("#price"), "Try again").click()
    expect_price(page, store.ask(model, size=2000))


def with_garages():
    """Houses of which some have no garage, and their price shows it."""
    garage = pl.Series(np.resize(["attached", "", "NA", "detached"], 300)).replace("", None)
    return houses().with_columns(
        garage=garage, price=pl.col("price") - garage.is_null().cast(int) * 50_000
    )


def test_the_form_and_a_file_agree_on_blank_levels(page, store):
    model = store.train(with_garages(), auto=False)
    open_model(page, model, "?size=2000")
    by_file = store.price_file(model, "size,garage\n2000,\n2000,NA\n")["prediction"]
    for level, price in zip(("(blank)", "NA"), by_file, strict=True):
        field(page, "garage").select_option(level)
        answer = store.ask(model, size=2000, garage=level)
        assert answer["prediction"] == approx(price)
        expect_price(page, answer)


def test_a_link_fills_the_form_however_it_spells_things(page, store):
    model = store.train(pl.concat(monthly_sales([1, 1.1, 1.2])), auto=False)
    open_model(page, model, "?SIZE=1500&sold=02/13/2024&city=boise&utm_source=mail&colour=red")
    for name, value in {"size": "1500", "sold": "2024-02-13", "city": "Boise"}.items():
        expect(field(page, name)).to_have_value(value)
    expect_price(page, store.ask(model, size=1500, sold="2024-02-13", city="Boise"))
    expect(page.locator("#ignored")).to_have_text(re.compile("no use for colour, which"))

    open_model(page, model, "?sold=soon")
    expect(field(page, "sold")).to_have_value("soon")
    expect(error_beside(field(page, "sold"))).to_contain_text("not a date")


def test_pricing_a_file_says_what_became_of_its_rows(page, store):
    model = store.train(with_garages(), auto=False)
    open_model(page, model)
    chooser, said = page.get_by_label("Price a whole file"), page.locator("#priced")
    table = "id,size,rooms,garage,colour\n1,2000,3,,red\n2,,,,\n3,big,3,NA,\n4,900,2,tent,\n"
    saved = downloaded(page, lambda: chooser.set_input_files(as_upload(table)))
    assert saved.read_bytes() == store.upload("/predict/file", table).content
    assert pl.read_csv(saved)["prediction"].is_null().to_list() == [False, True, True, False]
    expect(said).to_contain_text("2 of 4 rows priced. Downloaded as sales-priced.csv")
    expect(said.locator("li")).to_contain_text(
        [
            "Row 3 has no price. No feature has a value",
            "Row 4 has no price. size=big",
            "never saw was passed over in 1 row",
            "lacks age and city",
        ]
    )
    expect(said).to_contain_text("Columns that the model ignores: id and colour.")

    chooser.set_input_files(as_upload("id,size,rooms\n1,,\n"))
    expect(said).to_contain_text("0 of 1 row priced.")
    expect(said).not_to_contain_text("Downloaded")


def test_comparables_stand_beside_the_item_and_on_a_map(page, store):
    north, east = np.random.default_rng(1).uniform(0, 0.1, (2, 300)).round(4)
    streets = pl.Series([f"{at} Elm St" for at in range(300)])
    table = houses().with_columns(lat=47 + north, long=east - 122, street=streets)
    model = store.train(table, label="street")
    item = {"size": 2000, "rooms": 3, "city": "Boise", "lat": 47.05, "long": -121.95}
    open_model(page, model, "?" + "&".join(f"{name}={value}" for name, value in item.items()))
    answer = store.ask(model, **item, comparables=5)
    sales, section = answer["comparables"], page.locator("#comparables")

    def cells(name):
        return section.locator("tr", has=page.get_by_role("rowheader", name=name)).locator(
            "td:not(.own)"
        )

    expect(section.locator("thead th:not(.own)")).to_contain_text([x["label"] for x in sales])
    expect(cells("Sold for")).to_have_text([f"{x['price']:,.0f}" for x in sales])
    expect(cells("Adjusted")).to_have_text([shown(x["adjusted_price"], answer) for x in sales])
    for name in ("size", "rooms", "city"):
        differing = sum(sale["features"][name] != item[name] for sale in sales)
        expect(cells(name).locator("mark")).to_have_count(differing)
    expect(cells("age").locator("mark")).to_have_count(0)

    ring = section.locator(".item circle").bounding_box()
    for sale, dot in zip(sales, section.locator(".ranked circle").all()[::-1], strict=True):
        box, place = dot.bounding_box(), sale["features"]
        assert (box["x"] + box["width"] / 2 > ring["x"] + ring["width"] / 2) == (
            place["long"] > item["long"]
        )
        assert (box["y"] + box["height"] / 2 < ring["y"] + ring["height"] / 2) == (
            place["lat"] > item["lat"]
        )


def test_errors_by_group_the_index_and_the_report(page, store):
    model = store.train(pl.concat(monthly_sales([1, 1.1, 1.2, 1.3])))
    open_model(page, model)
    assert "log_target" in model["auto"]["chosen"]
    expect(page.locator(".equation")).to_contain_text("ln(price) =")
    last = store.read(model, "index")["periods"][-1]
    expect(page.get_by_text(f"and {last['index']:.1f} in {last['period']}.")).to_be_visible()

    sales = pl.read_csv(downloaded(page, page.get_by_text("Download its sales").click))
    page.get_by_label("Errors by group").select_option("city")
    ratios = sales.filter(city="Boise")["ratio"]
    expect(page.locator("#groups tr", has_text="Boise").locator("td")).to_contain_text(
        [f"{len(ratios)}", f"{(ratios - 1).abs().median():.1%}", f"{ratios.median():.3f}"]
    )
    report = downloaded(page, button(page, "Report").click)
    assert report.read_text() == store.get(f"/models/{model['id']}/report").text


@pytest.mark.parametrize("auto", [False, True])
def test_pictures_suit_their_features(page, store, auto):
    random, long_name = np.random.default_rng(2), "the neighbourhood by the old harbour, no."
    flag, renovated = random.random((2, 600)) < 0.2
    year, area = random.integers(1950, 2015, 600) * renovated, np.arange(600) % 25
    table = houses(600).with_columns(
        waterfront=flag.astype(int),
        renovated=year,
        area=pl.Series([f"{long_name} {at}" for at in area]),
        price=pl.col("price") + pl.Series(60_000 * flag + 20 * year + 3000 * area),
    )
    page.set_viewport_size({"width": 360, "height": 700})
    open_model(page, store.train(table.drop("rooms", "city"), auto=auto))

    def picture(name):
        return page.locator("figure", has=page.get_by_role("heading", name=name, exact=True))

    expect(picture("waterfront").locator("th")).to_have_text(["no", "yes"])
    assert min(map(float, picture("renovated").locator("text.x").all_text_contents())) > 1940
    expect(picture("renovated")).to_contain_text("At 0, which is off the scale")
    labels = picture("area").locator("th")
    expect(labels).to_have_count(25)
    assert labels.evaluate_all("all => all.every(x => x.scrollWidth <= x.clientWidth)")
