"""Each parser gives the right value or a message, whatever it is fed."""

import contextlib
import csv
import io
import re
from collections import Counter
from datetime import datetime, timedelta

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from stationlens.core.errors import InputError
from stationlens.core.gtfs.network import import_gtfs
from stationlens.core.records import table
from stationlens.core.records.numbers import decimals, read_numbers
from stationlens.core.records.period import Period
from stationlens.core.records.table import Records
from stationlens.core.records.times import Clock
from stationlens.core.records.whole_table import read_table
from stationlens.core.sem.expressions import read_expression
from stationlens.core.sem.times import read_times
from stationlens.core.sem.tokens import Tokens
from stationlens.core.space import geohash
from stationlens.core.stations.names import parse_name
from stationlens.core.tables.numbers import Surroundings, parse_numbers
from stationlens.tests.core.test_gtfs import FEED, counts, write

pytestmark = pytest.mark.filterwarnings("error")

MOMENTS = st.datetimes(datetime(2000, 1, 1), datetime(2098, 1, 1)).map(
    lambda moment: moment.replace(second=0, microsecond=0)
)
DATES = {
    "%Y-%m-%d": "auto", "%Y/%m/%d": "auto", "%Y%m%d": "auto", "%y年%m月%d日": "mdy",
    "%Y年%m月%d日 星期日": "auto", "%d%b%Y": "auto", "%A, %B %d, %Y": "auto", "%d-%b-%y": "auto",
    "%d.%m.%Y": "auto", "%d/%m/%Y": "dmy", "%a %m/%d/%y": "mdy", "%d %m %y": "dmy",
    "%y-%m-%d": "ymd", "%y-%b-%d": "ymd", "%Y-%m-%d SAT": "auto",
}  # fmt: skip


def pieced(*pieces, most=10):
    return st.lists(st.sampled_from(pieces), max_size=most).map("".join)


def outcome(read, *arguments, **options):
    """The result, or the message of a refusal, which a test must then account for."""
    try:
        return read(*arguments, **options)
    except InputError as error:
        return str(error)


def times(cells, order, columns=1):
    clock = Clock(Records([]), ["time"] * columns, order=order, zone="UTC")
    seconds = clock.seconds([pa.array(cells, pa.string())] * columns)
    return [None if np.isnan(s) else datetime(1970, 1, 1) + timedelta(seconds=s) for s in seconds]


@given(MOMENTS, st.sampled_from([" %H:%M", " %H:%M:%S", ", %I:%M %p", " %H:%M:%S.%f"]))
def test_a_written_time_reads_back_and_no_order_is_guessed(moment, clock):
    for form, order in DATES.items():
        cell = moment.strftime(form + clock)
        assert times([cell], order) == [moment], cell
        found = outcome(times, [cell], "auto")
        if order == "auto":
            assert found == [moment], cell
        elif "%y-%b" not in form:
            assert found == [moment] or "DATE_ORDER" in found, cell


@pytest.mark.parametrize(
    "cell",
    ["2015-04-21 13:05 AM", "2015-04-21 47:05 PM", "2015-04-211:05", "2015年4月21日 晚上7:05",
     "2015-04-21 PM 7:05", "2015-04-21 10:00+99:99", "May Jun 2015 10:00"],
)  # fmt: skip
def test_a_damaged_time_is_not_read_as_another(cell):
    assert times([cell], "dmy") == [None]


@given(
    st.lists(
        pieced("2015", "04", "21", "7", "99", *"-/.: TZ+\n²٣\0", "Apr", "pm", "下午"), min_size=1
    ),
    st.sampled_from(["auto", "dmy", "ymd"]),
    st.integers(1, 2),
)
def test_any_text_gives_a_time_in_range_or_none(cells, order, columns):
    found = outcome(times, [*cells, "2015-04-21 07:00"], order, columns)
    if isinstance(found, str):
        assert order == "auto"
        assert "DATE_ORDER" in found
    else:
        assert all(1979 <= t.year <= 2099 for t in found if t)
        assert columns == 2 or found[-1] == datetime(2015, 4, 21, 7)
    years = outcome(read_times, ["2015"] * (len(cells) + 1) + cells, "year")
    assert "“year”" in years if isinstance(years, str) else int(years[0]) == 2015


@given(pieced("1", "23", "456", *".,-()% '²①$", "\u00a0", most=6))
def test_a_number_never_joins_digits_that_stood_apart(cell):
    stated = Surroundings("point")
    in_batch = read_numbers(pa.array([cell, "x", "1"]), "point")
    whole = outcome(parse_numbers, [cell, "1", "2"], "x", surroundings=stated)
    if isinstance(whole, str):
        assert "does not fit the chosen number format" in whole
        assert np.isfinite(read_numbers(pa.array([cell]), "comma")[0])
    # One grammar, for a layer's field and for a batch of records.
    np.testing.assert_equal(in_batch, [np.nan if isinstance(whole, str) else whole[0], np.nan, 1])
    found = np.append(decimals(pa.array([cell])), in_batch[0])
    apart = re.search(r"[²①]|\d[%$()]+\d|\d[\s']+(?!\d{3}(?!\d))\d", cell)
    assert not apart or np.isnan(found).all()


@given(pieced("7", "09", "24", "30", "2017", "0501", *":-,. ~/", "..", "to"), st.booleans())
def test_any_period_is_refused_or_holds_some_minute(text, is_hours):
    period = outcome(Period.parse, **{"hours" if is_hours else "holidays": text})
    if isinstance(period, str):
        assert re.match("“.+” is no (span|date)", period)
    else:
        assert period.contains(np.arange(0, 86_400, 60)).any()
        assert all(str(day.year) in text or ".." in text or "~" in text for day in period.holidays)


@given(st.integers(0, 1439), st.integers(1, 1439), st.sampled_from(["-", " to ", "–", "~"]))
def test_a_written_span_holds_just_its_minutes(start, length, dash):
    text = dash.join(f"{m // 60 % 24}:{m % 60:02}" for m in (start, start + length))
    inside = Period.parse(hours=text).contains(60 * (start + np.arange(1440)))
    assert np.flatnonzero(inside).tolist() == list(range(length))


@given(pieced(*"wx4gZ0a \0é", most=14))
def test_a_text_has_a_position_only_if_it_is_that_cells_geohash(text):
    centre, text = geohash.decode([text]), text.rstrip("\0").lower()
    if np.isfinite(centre).all():
        assert geohash.encode(centre, len(text))[0] == text
    else:
        assert not re.fullmatch("[wx4gz0]{1,12}", text)


@given(st.text(max_size=12) | pieced("1", "0", "号线", "站", "莘庄", "line ", "station", *"() .-"))
def test_a_name_keeps_a_key_in_any_case_and_spacing(name):
    parsed = parse_name(name)
    keys, name = (parsed.plain, parsed.whole, parsed.stem, parsed.core), name.replace("\0", "")
    assert all(keys) == bool(name.strip()) == any(keys)
    assert parse_name(f" {name.casefold()}\t") == parsed


FORMULAS = st.recursive(
    st.sampled_from(["a", "b", "2.0", "0.5"]),
    lambda inner: (
        st.builds("{}{}{}".format, inner, st.sampled_from("+-*/^"), inner)
        | st.builds("{}({})".format, st.sampled_from(["", "-", "abs", "exp"]), inner)
    ),
    max_leaves=8,
)


@given(FORMULAS)
def test_a_formula_has_the_value_that_pandas_gives_it(formula):
    import pandas as pd

    labels = {"a": np.array([1.5, 0.3]), "b": np.array([0.7, 2.5])}
    found = read_expression(Tokens(formula)).value(labels)
    with contextlib.suppress(ArithmeticError), np.errstate(all="ignore"):
        expected = pd.eval(formula.replace("^", "**"), engine="python", local_dict=labels)
        if np.isrealobj(expected):
            np.testing.assert_allclose(found, expected)


CELLS = st.sampled_from(["", "Elm", 'The "Oak"', "莘庄", "a;b", "1|2", "x, y", "two\nlines", "0,5"])


@given(
    st.lists(st.tuples(CELLS, CELLS, st.integers(0, 3000)), min_size=2, max_size=12),
    st.sampled_from(",;\t|"),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from(["", "Stations of line 1\n\n", "\ufeff"]),
    st.sampled_from([["name", "note", "n"], ["", "note", "n"], ["name", "note", "n (2019)"]]),
)
def test_a_written_table_reads_back(tmp_path_factory, rows, separator, line_end, title, header):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator=line_end).writerows([header, *rows])
    path = tmp_path_factory.mktemp("table") / "t.csv"
    path.write_bytes((title + text.getvalue()).encode())
    found = {c.name: c.values.tolist() for c in read_table(Records.at(path)).columns}
    assert found[header[2]] == [row[2] for row in rows]
    assert found["note"] == [row[1] or None for row in rows]


@given(pieced(*'a1,;\t\n\r \0\ufeff"', "lon", "lat", "2019", "Total", "1,2\n", most=30))
def test_any_file_gives_a_table_or_a_message_and_no_line_is_lost(tmp_path_factory, text):
    path = tmp_path_factory.mktemp("table") / "t.csv"
    path.write_bytes(text.encode())
    found = outcome(read_table, Records.at(path))
    if isinstance(found, str):
        assert re.search("no rows of data|quotation mark|coordinates|position|latitude", found)
    else:
        assert len({len(column.values) for column in found.columns}) <= 1
    body = "1,2\n" * 20 + re.sub('["\r\0\ufeff]', "", text) + "\n"
    path.write_bytes(b"a,b\n" + body.encode())
    ledger = Counter()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(table, "BLOCK_BYTES", 20)
        rows = sum(Records.at(path).scan(["a"], lambda batch: len(batch[0]), ledger))
    assert rows >= 20
    assert rows + ledger.total() == 1 + body.count("\n")


@example(name="stops", place=7, value="X")
@given(
    st.sampled_from(list(FEED)),
    st.integers(0, 10**6),
    st.sampled_from(["", "0", "1", "2", "4", "-1", "1.5", "1e9", "A", "A1", "X", "t1", "nan",
                     '"', "\n", "00010101", "99991231", "999:00:00", "a,b", "\0"]),
)  # fmt: skip
def test_a_feed_with_one_cell_changed_gives_a_network_or_a_message(
    tmp_path_factory, name, place, value
):
    cells = re.split("([,\n])", FEED[name])
    changed = 2 * (place % (len(cells) // 2))
    column, is_header = cells[changed % (cells.index("\n") + 1)], changed < cells.index("\n")
    cells[changed] = value
    found = outcome(import_gtfs, write(tmp_path_factory.mktemp("feed"), **{name: "".join(cells)}))
    if isinstance(found, str):
        assert ".txt" in found
        assert is_header or "_name" not in column or not value.isalnum()
    else:
        assert all(lines or not departures for _, lines, _, departures in counts(found))


@settings(max_examples=6)
@given(st.randoms(use_true_random=False))
def test_a_feed_in_any_row_order_gives_the_same_counts(tmp_path_factory, random):
    def shuffled(text):
        header, *rows = text.splitlines(keepends=True)
        return header + "".join(random.sample(rows, len(rows)))

    feeds = ({}, {name: shuffled(text) for name, text in FEED.items()})
    first, second = (import_gtfs(write(tmp_path_factory.mktemp("feed"), **f)) for f in feeds)
    assert (first.day, sorted(counts(first))) == (second.day, sorted(counts(second)))
