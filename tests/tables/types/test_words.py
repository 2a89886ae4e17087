"""Words among numbers, and yes and no: whatever a model was trained on, it can price."""

import numpy as np
import polars as pl
import pytest
from pytest import approx

import pricefit
from pricefit.errors import InvalidInputError
from tests.tables.reading import column_file, plain, read, table_of
from tests.tables.test_chunks import assert_same_in_chunks

SIZES = np.random.default_rng(0).integers(40, 160, 240)


def sales(cells, effects):
    """Prices that are exactly 2,000 a unit of size, plus each cell's effect."""
    times = len(SIZES) // len(cells)
    sizes = SIZES[: times * len(cells)]
    return pl.DataFrame(
        {"size": sizes, "x": cells * times, "price": 2000 * sizes + effects * times}
    )


def train(frame, **options):
    return pricefit.train(frame, **{"auto": False} | options)


def test_few_numbers_with_a_recurring_word_are_a_category():
    cells = ["3 ROOM", "4 ROOM", "5 ROOM"] * 9 + ["EXECUTIVE", "EXECUTIVE", "STUDIO"]
    model = train(sales(cells, [0, 10, 50] * 9 + [900, 900, 7]))
    assert model.quote(size=100, x="EXECUTIVE").prediction == approx(200_900)
    assert model.quote(size=100, x="Studio").prediction == approx(200_007)


@pytest.mark.parametrize("blanks", [0, 2])
@pytest.mark.parametrize("new", [3, 18])
def test_words_among_many_numbers_have_their_own_terms(new, blanks, tmp_path):
    cells = [*map(str, range(60)), *["New"] * new, *["Listed"] * 3, *[None] * blanks]
    frame = sales(cells, [*range(0, -600, -10), *[5000] * new, *[-70] * 3, *[11] * blanks])
    train(frame).save(tmp_path / "model.json")
    model = pricefit.load(tmp_path / "model.json")
    filled = frame.drop_nulls()
    assert model.predict(filled)["prediction"].to_list() == approx(filled["price"].to_list())
    assert not model.predict(frame)["prediction"].has_nulls()
    quote = model.quote(size=100, x=" NEW")
    assert (quote.prediction, quote.warnings) == (approx(205_000), [])
    assert model.quote(size=100, x=7.5).prediction == approx(199_925)
    assert model.quote(size=100, x=None).prediction == model.quote(size=100).prediction
    assert_same_in_chunks(frame.write_csv(), 2_000)


def test_an_automatic_model_has_those_terms_too():
    frame = sales([*map(str, range(70)), *["New", "Listed"] * 5], [0] * 70 + [90_000, 0] * 5)
    model = train(frame, auto=True)
    new, listed = (model.quote(size=100, x=word).prediction for word in ("New", "Listed"))
    assert (new, listed) == approx((290_000, 200_000), rel=0.1)


def test_kept_sales_keep_their_words(tmp_path):
    cells = [*map(str, range(70)), *["New", None] * 5]
    train(sales(cells, [0] * 70 + [90_000, 0] * 5), auto=True).save(tmp_path / "model.json")
    model = pricefit.load(tmp_path / "model.json")
    assert model.sales_table()["x"][69:72].to_list() == ["69", "new", None]
    nearest = model.quote(size=100, x="New", comparables=3).comparables
    assert [sale.features["x"] for sale in nearest] == ["new"] * 3


def test_many_words_among_numbers_are_names():
    cells = [*map(str, range(200, 260)), *["Boxer", "Partner", "Expert", "Rifter"] * 5]
    assert read(column_file(cells))["x"] == cells


def test_what_training_took_for_a_blank_is_priced_as_one():
    cells = [*map(str, range(118)), "ask 2", "34 Sq. Meter"]
    frame = sales(cells, [0] * 118 + [500, 500])
    model = train(frame, min_level_rows=1)
    priced = model.predict(frame)
    left_out = model.quote(size=frame["size"][118]).prediction
    assert priced["prediction"][118] == approx(left_out)
    assert "counts as a blank" in priced["note"][118]
    assert "read_as_blank" in [w.code for w in model.quote(size=100, x="9 Perch").warnings]
    with pytest.raises(InvalidInputError, match="1OO0"):
        model.quote(size=100, x="1OO0")


@pytest.mark.parametrize(
    ("cell", "middle"),
    [("1133 - 1384", 1258.5), ("1,200–1,400", 1300), ("$1.5 to $2", 1.75), ("12-2020", None)],
)
def test_a_range_among_numbers_is_its_middle(cell, middle):
    table = table_of(column_file([*map(str, range(100, 120)), cell]))
    assert plain(table)["x"][-1] == middle
    assert table.columns["x"].notices[0].code == ("ranges_read" if middle else "unreadable_cells")


def test_a_range_is_priced_though_training_had_none():
    model = train(sales([*range(100, 160)], [*range(0, 60_000, 1000)]))
    middle = model.quote(size=100, x=130).prediction
    assert model.quote(size=100, x="120 - 140").prediction == middle
    priced = model.predict(pl.DataFrame({"size": [100], "x": ["120-140"]}))
    assert priced["prediction"][0] == approx(middle)


@pytest.mark.parametrize("cells", [["18-25", "26-35", "36-50"], ["1", "2", "3", "4-6"]], ids=str)
def test_bands_are_a_category(cells):
    assert read(column_file(cells * 10))["x"] == cells * 10


def test_a_spreadsheet_error_is_a_blank_in_a_text_file_to_be_priced(tmp_path):
    model = train(sales([1, 2, 3], [0, 5, 10]))
    (tmp_path / "new.csv").write_text("size,x\n50,2\n60,#DIV/0!\n")
    priced = model.predict(tmp_path / "new.csv")
    assert priced["prediction"][1] == approx(model.quote(size=60).prediction)
    assert "#DIV/0!" in priced["note"][1]


def test_endless_kinds_of_unreadable_cell_are_not_listed():
    odd = [f"ask {chr(0x4E00 + i)}" for i in range(300)]
    column = table_of(column_file([*map(str, range(3_000)), *odd])).columns["x"]
    assert column.format.blank_words == ("*",)


@pytest.mark.parametrize(
    "cells",
    [["True", "False"], ["t", "f"], ["Y", "N"], [1, 0], [True, False], ["yes", "0", "T", "No"]],
    ids=str,
)
def test_yes_is_one_value_however_it_is_said(cells):
    model = train(sales(cells, [80_000, 0] * (len(cells) // 2)))
    for yes, no in [
        ("true", "false"),
        ("T", "f"),
        ("Yes", "NO"),
        ("y", "n"),
        ("1", "0"),
        (1, 0),
        (True, False),
    ]:
        prices = [model.quote(size=100, x=value).prediction for value in (yes, no)]
        assert prices == approx([280_000, 200_000])
        priced = model.predict(pl.DataFrame({"size": [100, 100], "x": [yes, no]}))
        assert priced["prediction"].to_list() == approx(prices)


@pytest.mark.parametrize("repeats", [1, 1_000])
def test_spellings_of_yes_and_no_merge_in_training(repeats):
    assert read(column_file(["1", "0", "0", "1", "yes", "N", "1"] * repeats))["x"][3:6] == [1, 1, 0]
    table = table_of(column_file(["Yes", "Yes", "t", "no", "FALSE", "no"] * repeats))
    assert plain(table)["x"][:6] == ["Yes"] * 3 + ["no"] * 3


@pytest.mark.parametrize("cells", [["Y", "T"], ["Y", "N", "P"], ["F", "M"]], ids=str)
def test_other_letters_stay_apart(cells):
    assert read(column_file(cells))["x"] == cells


def test_yes_is_no_number_of_rooms():
    with pytest.raises(InvalidInputError, match="not a number"):
        train(sales([0, 1, 2], [0, 5, 10])).quote(size=100, x=True)


def test_a_doubtful_encoding_is_shown_when_pricing(tmp_path):
    model = train(sales(["Москва", "Казань"], [0, 5]))
    (tmp_path / "new.csv").write_bytes("size,x\n50,Москва\n60,Казань\n".encode("cp1251"))
    assert "read as cp1251, which gives 'Москва'" in model.predict(tmp_path / "new.csv")["note"][0]
