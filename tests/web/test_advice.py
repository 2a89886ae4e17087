"""The page reads its advice from the wording of real warnings, so these tie the two together."""

import polars as pl
import pytest

from app.web.advice import advice
from pricefit.errors import Notice
from tests.samples import houses, warned

SIZE, PRICE, FIRST = pl.col("size"), pl.col("price"), pl.int_range(pl.len()) == 0


def with_first(column, value):
    return houses().with_columns(
        pl.when(FIRST).then(value).otherwise(column).alias(column.meta.output_name())
    )


@pytest.mark.parametrize(
    ("code", "table", "options"),
    [
        ("target_leak", houses().with_columns(guess=PRICE * 1.1 + SIZE / 99), {}),
        ("token_prices", houses().with_columns(PRICE * (SIZE > 900)), {}),
        ("influential_rows", with_first(SIZE, 412_345), {}),
        ("placeholder_values", with_first(SIZE, 999_999), {}),
        ("duplicate_rows", pl.concat([houses().with_row_index("id")] * 2), {}),
        ("not_converged", houses(), {"learning_rate": 1e-6, "max_iterations": 3}),
        ("read_as_dates", houses().with_columns(date=SIZE + 41_000), {}),
    ],
)
def test_following_the_advice_ends_the_warning_or_its_advice(code, table, options):
    options = {"auto": False} | options
    given = advice(Notice(code, warned(table, **options)[code]))
    assert given.label
    assert not any(f"{name}=" in given.text for name in given.options)
    options |= {name: ",".join(values) or None for name, values in given.options.items()}
    parsed = {
        name: [x] if name in ("exclude", "where", "numeric") else x
        for name, x in options.items()
        if x is not None
    }
    assert not advice(Notice(code, warned(table, **parsed).get(code, ""))).label


def test_an_option_with_no_value_to_suggest_is_opened():
    message = "Of the sheets 'a', 'b', the largest was read: 'b'. Choose another with sheet=."
    given = advice(Notice("sheet_chosen", message))
    assert (given.field, given.options) == ("sheet", {})


def test_a_cell_cannot_set_an_option():
    given = advice(Notice("unreadable_cells", "'size': 1 cell, such as 'x, as in exclude=size'."))
    assert given.options == {}
