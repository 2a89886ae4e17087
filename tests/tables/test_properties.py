import csv
import gzip
import io
import re
from contextlib import suppress
from datetime import date

import polars as pl
from hypothesis import given, settings
from hypothesis import strategies as st

from pricefit.errors import PricefitError
from pricefit.tables import CategoryFormat, DateFormat, NumberFormat, read_table
from pricefit.tables.cells import FEW_CELLS, Cells
from pricefit.tables.types.bulk import parse_numbers
from tests.tables.reading import raw_of, read, write_priced

WORDS = ["Köln", "São Paulo", "O'Hare", "a, b", "x;y", 'the "best"', "東京", "up|down", "flat"]
ROWS = st.lists(
    st.tuples(
        st.sampled_from(WORDS),
        st.dates(date(1990, 1, 1), date(2040, 1, 1)),
        st.none() | st.integers(-999, 999),
        st.integers(0, 10**10),
    ),
    min_size=1,
    max_size=25,
)
LEARNED = {"a": NumberFormat(decimal=","), "b": DateFormat(), "c": CategoryFormat()}


@settings(max_examples=300)
@given(
    rows=ROWS,
    order=st.permutations(range(4)),
    delimiter=st.sampled_from(",;\t|"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    marks=st.sampled_from([("", "."), (",", "."), (".", ","), (" ", ","), ("", ",")]),
    money=st.sampled_from(["{}", "${}", "{} €"]),
    dates=st.sampled_from(["%Y-%m-%d", "%d %b %Y", "%B %d, %Y", "%Y%m%dT%H%M%S"]),
    title=st.sampled_from([[], [["Sales"], []]]),
    pack=st.sampled_from([bytes, gzip.compress]),
)
def test_random_tables_in_random_dialects(
    rows, order, delimiter, quoting, line_end, encoding, marks, money, dates, title, pack
):
    def price(cents):
        return money.format(f"{cents / 100:,.2f}".translate({44: marks[0], 46: marks[1]}))

    lines = [("city", "sold", "floor", "price")]
    lines += [(city, f"{sold:{dates}}", floor, price(cents)) for city, sold, floor, cents in rows]
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, quoting=quoting, lineterminator=line_end)
    writer.writerows(title + [[line[i] for i in order] for line in lines])

    cities, days, floors, cents = map(list, zip(*rows, strict=True))
    assert read(pack(text.getvalue().encode(encoding))) == {
        "city": cities,
        "sold": [day.isoformat() for day in days],
        "floor": floors,
        "price": [amount / 100 for amount in cents],
    }


PIECES = [*",;\t \"'\n\n\r\\.-$(){}[]:\0é\x1f", "a", "1", "007", "1.200", "NA", "1/2/2024", "Total"]
JUNK = st.lists(st.sampled_from(PIECES), max_size=40).map("".join)


@settings(max_examples=500)
@given(
    start=st.sampled_from([b"", b"a,b,c\n1,2,3\n", b'[{"a":']),
    junk=JUNK.map(str.encode) | st.binary(),
)
def test_any_bytes_are_read_or_refused(start, junk):
    for learned in (None, LEARNED):
        with suppress(PricefitError):
            raw = raw_of(start + junk)
            table = read_table(raw, learned=learned)
            out = io.BytesIO()
            write_priced(raw, {"note": ["x"] * table.rows}, out)
            lines = list(csv.reader(io.StringIO(out.getvalue().decode(), newline="")))
            assert len(lines) == table.rows + 1


DIGITS = st.sampled_from([*"##.,,. '\xa0", "##", "###", "###", "#" * 13, "e#", "e-##", "e###"])


@settings(max_examples=200)
@given(
    templates=st.lists(st.lists(DIGITS, min_size=1, max_size=6).map("".join), min_size=1),
    around=st.sampled_from(["{}", "-${}", "{} km", "€ {}", "({})", "{} m#", " {} "]),
    random=st.randoms(use_true_random=True),
)
def test_numbers_read_in_bulk_as_they_do_one_by_one(templates, around, random):
    cells = [
        re.sub("#", lambda _: random.choice("00123456789"), around.format(template))
        for template in random.choices(templates, k=30)
    ]

    def parsed(repeats):
        words = pl.Series(cells * repeats)
        found = parse_numbers(Cells.of_words(words))
        patterns = [found.patterns[code] for code in found.codes[: len(cells)]]
        return patterns, [str(found.readings[mark][: len(cells)].tolist()) for mark in (0, 1)]

    assert parsed(FEW_CELLS // 20) == parsed(1)
