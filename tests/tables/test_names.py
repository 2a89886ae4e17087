import pytest

from pricefit.errors import InvalidInputError
from pricefit.tables import find_name, level_key, require_name


@pytest.mark.parametrize(
    "same",
    [
        [98178, 98178.0, "98178", " 98178.0"],
        [True, "TRUE", "true"],
        [2.5, "2.50"],
        ["São Paulo", "SA\u0303O\xa0PAULO "],
        ["", " ", float("nan")],
    ],
)
def test_spellings_of_one_level(same):
    assert len(set(map(level_key, same))) == 1


def test_different_levels():
    assert len(set(map(level_key, ["02134", "2134", "10", "100.0", "1", True, "NA", ""]))) == 8


def test_names_match_whatever_their_case_and_spaces():
    assert find_name(" GRO\u0308SSE", ["price", "Größe"]) == "Größe"
    assert find_name("size", ["price"]) is None


def test_an_unknown_name_is_answered_with_the_nearest():
    with pytest.raises(InvalidInputError, match=r"target: .*'prise'.*Did you mean 'Price'"):
        require_name("prise", ["size", "Price"], "target")
