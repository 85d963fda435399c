import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from stationlens.core.errors import InputError
from stationlens.core.progress import Progress
from stationlens.core.tables.numbers import parse_numbers

AMOUNTS = st.lists(st.integers(-(10**11), 10**11).map(lambda cents: cents / 100), min_size=1)


@given(AMOUNTS, st.sampled_from([",.", ".,", " ,", "\u00a0,", "'."]), st.booleans())
def test_any_usual_way_of_writing_amounts_reads_back(amounts, marks, grouped):
    marks = str.maketrans(",.", marks)
    texts = [format(amount, ",.2f" if grouped else ".2f").translate(marks) for amount in amounts]
    assert parse_numbers(texts, "x").tolist() == amounts


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        ([" 7 ", "1e3", "−2", "(3)", "１２", "45%", "$5"], [7, 1000, -2, -3, 12, 45, 5]),
        (["1,234", "1,234,567"], [1234, 1234567]),
        (["1,234", "0,5"], [1.234, 0.5]),
        (["1.234", "2.500"], [1.234, 2.5]),
        (["1,427", "595", "23,970"], [1427, 595, 23970]),
        (["1.250", "0", "3.125", "2"], [1.25, 0, 3.125, 2]),
        (["1.250", "87", "3.125"], [1250, 87, 3125]),
        (["1,234", "12,500.5"], [1234, 12500.5]),
        (["12,34,567", "1.5"], [1234567, 1.5]),
        (["Yes", "no", "TRUE"], [1, 0, 1]),
        (["", None, "NA", "-", "inf", "1e999", "4"], [np.nan] * 6 + [4]),
    ],
)
def test_spellings(texts, expected):
    np.testing.assert_array_equal(parse_numbers(texts, "x"), expected)


@pytest.mark.parametrize(
    "texts",
    [
        ["1,234", "2,345"],
        ["15.497", "950", "1.204"],
        ["1,5", "2.5"],
        ["15.497", "87", "1.204"],
        ["1,427", "595", "23970"],
    ],
)
def test_an_ambiguous_comma_is_not_guessed(texts):
    with pytest.raises(InputError, match="In “riders”, it is unclear"):
        parse_numbers(texts, "riders")


def test_a_few_words_are_counted_and_a_field_of_words_is_refused():
    warnings = []
    numbers = parse_numbers(["1", "closed", "3"], "x", Progress(warn=warnings.append))
    np.testing.assert_array_equal(numbers, [1, np.nan, 3])
    assert "1 (“closed”)" in warnings[0]
    with pytest.raises(InputError, match="holds text such as “Howard”"):
        parse_numbers(["Howard", "Jarvis", "95"], "name")


def test_a_code_with_an_underscore_is_not_a_number():
    np.testing.assert_array_equal(parse_numbers(["1_2", "3", "4"], "x"), [np.nan, 3, 4])


@given(st.lists(st.text("0123456789.,eE+-() %", max_size=8)))
def test_any_text_gives_numbers_or_a_message(texts):
    try:
        numbers = parse_numbers(texts, "x")
    except InputError as error:
        assert "“x”" in str(error)
        assert not all(text.isdecimal() for text in texts)
    else:
        assert len(numbers) == len(texts)
        assert not np.isinf(numbers).any()
