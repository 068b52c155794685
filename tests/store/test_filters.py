"""The filter language, which `subset`, `where`, `exclude --where` and corpus selection share."""

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from earwitness.store.errors import UserError
from earwitness.store.filters import as_numbers, parse, passes

HEARING = ["normal", "Normal", "poor", None]
AGES = ["34", "34.0", "34,0", "35", "about 34", "NaN", None]


def kept(values, text):
    series = pl.Series(values)
    return series.filter(passes(series, parse(text))).to_list()


@pytest.mark.parametrize(
    ("values", "text", "expected"),
    [
        (HEARING, "hearing=NORMAL", ["normal", "Normal"]),
        (HEARING, "hearing!=normal", ["poor"]),
        (HEARING, "hearing=(missing)", [None]),
        (HEARING, "hearing=poor|(missing)", ["poor", None]),
        (HEARING, "hearing!=(missing)", ["normal", "Normal", "poor"]),
        (HEARING, "hearing!=poor|(missing)", ["normal", "Normal"]),
        (AGES, "age=34", ["34", "34.0", "34,0"]),
        (AGES, "age!=34", ["35", "about 34", "NaN"]),
        (AGES, "age>34,5", ["35"]),
        (AGES, "age<=34", ["34", "34.0", "34,0"]),
        ([34.0, 35.0, float("nan"), None], "age!=34", [35.0]),
        ([34.0, 35.0, float("nan"), None], "age>0", [34.0, 35.0]),
        (["f", "Female", "m", None], "listener.sex=female", ["f", "Female"]),
        (["07", "7", "ab", "AB"], "speaker=7|ab", ["7", "ab"]),
        (["90071992547409931", "90071992547409932"], "code=90071992547409931", ["90071992547409931"]),
        (["it's", "x"], "word=it's|') OR true --", ["it's"]),
    ],
)
def test_a_filter_keeps(values, text, expected):
    assert kept(values, text) == expected


def test_a_value_that_cannot_be_judged_is_null():
    assert passes(pl.Series(["1", "3", "many", None]), parse("n>2")).to_list() == [False, True, None, None]


@pytest.mark.parametrize("text", ["age", "age=", "age>old", "age>1,200", "age<nan", "age=old"])
def test_a_filter_that_means_nothing_is_refused(text):
    with pytest.raises(UserError, match="filter"):
        kept([34.0], text)


def test_numbers_are_read_as_people_type_them_unless_ambiguous():
    typed = {"1.200,25": 1200.25, "1 200,25": 1200.25, "1,200.25": 1200.25, "1'200": 1200, "-0,125": -0.125}
    typed |= {"1.200.000": 1.2e6, "1,200,000": 1.2e6, "1.200": 1.2, "2e-3": 0.002}
    typed |= dict.fromkeys(["1,200", "1,2,3", "12 34", "1.2.3", "inf", "#DIV/0!"])
    assert as_numbers(pl.Series(list(typed))).to_list() == list(typed.values())


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.integers(-(10**11), 10**11), st.sampled_from(["", ",", ".", " ", "\u202f"]), st.sampled_from(",."))
def test_a_number_means_the_same_in_the_filter_and_in_the_field(cents, thousands, point):
    marks = {ord(","): "" if thousands == point else thousands, ord("."): point}
    typed, plain = f"{cents / 100:,.2f}".translate(marks), f"{cents / 100:.2f}"
    assert kept([typed, plain, "0.001"], f"x={typed}") == [typed, plain]
