import pytest

from pricefit.errors import InvalidInputError
from pricefit.tables import parse_conditions
from tests.tables.reading import table_of

FILE = (
    "type;price;sold;zip;age>65\n"
    "House;1.200,50 €;13/01/2024;02134;1\n"
    "flat;900 €;01/02/2024;98178;0\n"
    ";;;;1\n"
)


def passing(text, file=FILE):
    table = table_of(file)
    (condition,) = parse_conditions([text], list(table.columns))
    return condition.test(table)(next(table.chunks())).nonzero()[0].tolist()


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("price>1.000", [0]),
        (" PRICE <= 900 € ", [1]),
        ("price!=900", [0, 2]),
        ("price=", [2]),
        ("type=house", [0]),
        ("type == 'Flat'", [1]),
        ("type!=", [0, 1]),
        ("sold>=01/02/2024", [1]),
        ("sold<2024-02-01", [0]),
        ("zip=02134", [0]),
        ("zip>50000", [1]),
        ("type=house|FLAT", [0, 1]),
        ("type = 'house' | 'flat'", [0, 1]),
        ("type!=house|", [1]),
        ("price=900|1.200,50", [0, 1]),
        ("price!=900|", [0]),
        ("sold=2024-01-13|2024-03-01", [0]),
        ("age>65=1", [0, 2]),
    ],
)
def test_comparisons(text, rows):
    assert passing(text) == rows


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("price", "such as"),
        ("prize>1", "Did you mean 'price'"),
        ("price>1+1", "not a number"),
        ("price>", "needs a value"),
        ("type=hous", "Did you mean 'House'"),
        ("type=flat|hous", "no value 'hous'"),
        ("type=flat,house", "several values"),
        ("price>1|2", "not a number"),
        ("type>a", "only = and !="),
    ],
)
def test_bad_comparisons(text, advice):
    with pytest.raises(InvalidInputError, match=advice):
        passing(text)


def test_an_ambiguous_column_cannot_filter():
    with pytest.raises(InvalidInputError, match="decimal="):
        passing("b>1", "a;b\n1;640.000\n")


def test_a_level_may_hold_a_bar():
    assert passing("kind=a|b", "kind,n\na,1\nb,2\na|b,3\n") == [2]
