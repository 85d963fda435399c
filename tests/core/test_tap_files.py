"""Tap files as operators export them: with gaps, placeholders, free rides and shifted columns."""

import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from stationlens.core.errors import InputError
from stationlens.core.progress import Progress
from stationlens.core.records.period import Period
from stationlens.core.records.preview import preview
from stationlens.core.records.table import Records
from stationlens.core.records.transfers import count_transfers
from stationlens.core.tables.ledger import RowStatus
from stationlens.tests.core.test_transfers import FORM, HEADER, count, fields, finder, tap


def riders(days, has_bus, hours=range(6, 22)):
    """Everyone comes by bus, ten minutes before entering; `has_bus` says when that is on file."""
    rows = []
    for day, hour, minute in np.ndindex(days, 24, 5):
        card, date = f"c{day}-{hour}-{minute}", f"2015-04-0{day + 1}"
        if hour in hours:
            rows.append(tap(card, f"{hour}:{minute + 1}0:00", "in", date=date))
            rows += [tap(card, f"{hour}:{minute}0:00", "bus", date=date)] * has_bus(day, hour)
    return rows


@pytest.mark.parametrize(
    ("days", "has_bus", "hours"),
    [
        (5, lambda day, hour: day == 1, [8]),
        (5, lambda day, hour: day == 1, range(6, 22)),
        (1, lambda day, hour: hour < 12, range(6, 22)),
        (2, lambda day, hour: hour >= 15, range(6, 22)),
        (3, lambda day, hour: day != 1 or not 9 < hour < 16, range(6, 22)),
        (2, lambda day, hour: 7 <= hour < 10, range(6, 22)),
        (3, lambda day, hour: day == 0 and hour == 8, range(6, 22)),
    ],
    ids=[
        "a day in five, briefly",
        "a day in five",
        "morning",
        "evenings",
        "an outage",
        "the peak",
        "an hour",
    ],
)
def test_rates_come_from_the_times_that_both_modes_cover(tmp_path, days, has_bus, hours):
    said = []
    result = count(tmp_path, riders(days, has_bus, hours), progress=Progress(warn=said.append))
    assert fields(result)["rate_bus_to_metro"][0] == 1
    assert fields(result)["entries"][0] == 5 * days * len(hours)
    assert any("The bus records lack" in line for line in said)


def test_one_run_gives_the_morning_and_the_evening(tmp_path):
    rows = [tap(1, "06:55:00", "bus"), tap(1, "07:05:00", "in"), tap(2, "09:00:00", "in")]
    found = fields(count(tmp_path, [*rows, tap(3, "17:00:00", "in")], period=Period.parse()))
    assert [found[f"entries{part}"][0] for part in ("", "_am", "_pm")] == [3, 2, 1]
    assert [found[f"rate_bus_to_metro{part}"][0] for part in ("_am", "_pm")] == [0.5, 0]
    assert np.isnan(fields(count(tmp_path, rows, period=Period.parse()))["entries_pm"]).all()


def test_a_placeholder_is_no_card(tmp_path):
    times = [f"{6 + n // 60}:{n % 60:02}:00" for n in range(300)]
    shared = [tap("9999", time, ("bus", "in")[n % 2]) for n, time in enumerate(times)]
    result = count(tmp_path, [*shared, *(tap(n + 1, times[n], "in") for n in range(300))])
    assert (fields(result)["bus_to_metro"][0], result.ledger[RowStatus.NO_CARD]) == (0, 300)


@pytest.mark.parametrize(
    ("taps", "entries", "exits"),
    [
        ("8:00 A 0, 8:30 B 0", [1, 0], [0, 1]),
        ("8:00 A 0, 8:30 B 0, 8:40 B 0, 9:00 A 0, 9:30 A 0, 9:50 B 3", [2, 1], [1, 2]),
        ("8:00 A 0, 17:00 B 0", [1, 1], [0, 0]),
        ("8:00 A 0, 8:30 B 0, 8:50 A 3", [1, 1], [1, 0]),
    ],
    ids=["free", "several", "a lost exit", "a paid exit follows"],
)
def test_a_free_tap_that_ends_a_ride_is_an_exit(tmp_path, taps, entries, exits):
    rows = [tap(1, time, "in", stop, fare) for time, stop, fare in map(str.split, taps.split(","))]
    found = fields(count(tmp_path, rows, replace(FORM, exit_value="in")))
    assert (found["entries"], found["exits"]) == (entries, exits)


@given(st.randoms(use_true_random=False))
def test_repeating_and_splitting_rows_changes_nothing(tmp_path_factory, rng):
    rows, folder = riders(1, lambda day, hour: hour % 2, range(7, 11)), tmp_path_factory.mktemp("t")
    expected = fields(count(tmp_path_factory.mktemp("t"), rows))
    repeated = rng.sample(rows * 3, 3 * len(rows))
    (folder / "more.csv").write_text(HEADER + "".join(repeated[40:]))
    np.testing.assert_equal(fields(count(folder, repeated[:50])), expected)


def everything_said(path, form=FORM, stations=("Alder", "Birch")):
    said = []
    try:
        progress = Progress(info=said.append, warn=said.append)
        result = count_transfers(Records.at(path), form, finder(*stations), progress=progress)
        said += map(repr, result.unmatched)
    except InputError as error:
        said.append(str(error))
    shown = preview(str(path), "UTF-8", private=True)
    said += [*shown.titles, *shown.options, *map(" ".join, shown.rows)]
    said += (value for n in range(shown.layout.width) for value in shown.values(str(n + 1)))
    return "\n".join(said)


CARDS = {
    "hexadecimal": lambda rng: "".join(rng.choice(list("abcdefabcdef0123"), 8)),
    "letters": lambda rng: "".join(rng.choice(list("ABCDEFGHIJ"), 9)),
    "mixed": lambda rng: "".join(rng.choice(list("abcxyzABCXYZ12"), 7)),
    "digits": lambda rng: str(rng.integers(10**9, 10**10)),
}
NAMES = HEADER.strip().split(",")
FORMATS = {
    "spaces": " ".join,
    "Ctrl-A": "\x01".join,
    "no header": lambda row: ",".join([row[0], f"{row[1]}_{row[2]}h".replace(":", ""), *row[3:5]]),
    "JSON Lines": lambda row: json.dumps(dict(zip(NAMES, row, strict=True))),
    "XML": lambda row: "\n".join(f"<{n}>{v}</{n}>" for n, v in zip(NAMES, row, strict=True)),
}


@pytest.mark.parametrize("card", CARDS.values(), ids=CARDS)
@pytest.mark.parametrize("written", FORMATS.values(), ids=FORMATS)
def test_no_card_is_shown_from_a_file_that_is_not_understood(tmp_path, card, written):
    rng = np.random.default_rng(1)
    cards = [card(rng) for _ in range(60)]
    rows = [written([card, "2015-04-01", "08:00:00", "Alder", "in", "2"]) for card in cards]
    (tmp_path / "taps.txt").write_text("\n".join(rows))
    said = everything_said(tmp_path / "taps.txt")
    assert "taps.txt has no column" in said
    assert [card for card in cards if card in said] == []


@pytest.mark.parametrize("card", CARDS.values(), ids=CARDS)
@pytest.mark.parametrize("column", [3, 4], ids=["station", "kind"])
def test_no_card_is_shown_from_swapped_rows_but_a_misspelt_name_is(tmp_path, card, column):
    rng = np.random.default_rng(2)
    cards = [card(rng) for _ in range(200)]
    rows = [[card, "2015-04-01", "08:00:00", "Alder", "in", "2"] for card in cards]
    for row in rows[::5]:
        row[0], row[column] = row[column], row[0]
    rows[1][3] = "Birch Lane"
    (tmp_path / "taps.csv").write_text(HEADER + "\n".join(map(",".join, rows)))
    said = everything_said(tmp_path / "taps.csv", replace(FORM, bus_value="in", entry_value="x"))
    said += everything_said(tmp_path / "taps.csv")
    assert [card for card in cards if card in said] == []
    assert column == 4 or "Birch Lane" in said
    assert "2015-04-01 08:00:00" in said
