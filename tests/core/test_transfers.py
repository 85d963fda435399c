import csv
import os
import re
import tempfile
from collections import Counter, defaultdict
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import pairwise

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from stationlens.core.errors import Cancelled, InputError
from stationlens.core.progress import Progress
from stationlens.core.records import piles, table
from stationlens.core.records.cards import chains
from stationlens.core.records.cards.taps import TapFormat
from stationlens.core.records.period import Period
from stationlens.core.records.table import Records
from stationlens.core.records.transfers import count_transfers
from stationlens.core.stations.matching import AMBIGUOUS, UNMATCHED, StationFinder
from stationlens.core.tables.ledger import RowStatus

FORM = TapFormat(
    card="card", time="date,time", station="stop", kind="kind", fare="fare",
    bus_value="bus", entry_value="in", exit_value="out",
)  # fmt: skip
HEADER = "card,date,time,stop,kind,fare\n"
FIELDS = ("entries", "exits", "bus_to_metro", "metro_to_bus")


def finder(*names, aliases=(), apart=0.02):
    lonlat = np.array([[121 + apart * n, 31] for n in range(len(names))], dtype=float)
    return StationFinder(np.array(names, object), lonlat, aliases)


def tap(card, time, kind, stop="A", fare=2, date="2015-04-01"):
    return f"{card},{date},{time},{stop},{kind},{fare}\n"


def count(folder, rows, form=FORM, stations=None, **options):
    (folder / "taps.csv").write_text(HEADER + "".join(rows), encoding="utf-8")
    return count_transfers(Records.at(folder), form, stations or finder("A", "B"), **options)


def fields(result):
    return {column.name: column.values.tolist() for column in result.columns()}


def by_the_definition(taps, to_metro=60, to_bus=30):
    """Counts by (field, station), for taps of (card, time, kind, station), one card at a time."""
    by_card, counts = defaultdict(set), Counter()
    for card, when, kind, stop in taps:
        by_card[card].add((when, ["out", "bus", "in"].index(kind), stop if kind != "bus" else ""))
    for events in by_card.values():
        counts.update((["exits", "", "entries"][kind], stop) for _, kind, stop in events)
        for (before, first, left), (after, second, entered) in pairwise(sorted(events)):
            if (first, second) == (1, 2) and after - before <= timedelta(minutes=to_metro):
                counts["bus_to_metro", entered] += 1
            if (first, second) == (0, 1) and after - before <= timedelta(minutes=to_bus):
                counts["metro_to_bus", left] += 1
    return counts


def assert_counts(result, expected):
    for field in FIELDS:
        counts = [expected[field, name] for name in result.names]
        np.testing.assert_array_equal(fields(result)[field], counts, field)


@given(
    st.lists(
        st.tuples(
            st.sampled_from(["012345", "12345", "1" * 20, "1" * 19 + "2"]),
            st.integers(0, 12).map(
                lambda n: datetime(2015, 4, 1, 23, 1) + timedelta(minutes=15 * n)
            ),
            st.sampled_from(["bus", "in", "out"]),
            st.sampled_from("AB"),
        ),
        min_size=15,
        max_size=60,
    )
)
def test_any_taps_in_any_order_give_the_definitions_counts(tmp_path_factory, taps):
    taps = [*taps, ("9", datetime(2015, 4, 1, 8), "in", "A")]
    rows = [tap(card, when.time(), kind, stop, date=when.date()) for card, when, kind, stop in taps]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(table, "BLOCK_BYTES", 600)
        for name in ("IN_MEMORY_BYTES", "_RUN_ROWS", "_PART_ROWS"):
            patch.setattr(piles, name, 10)
        patch.setattr(chains, "_SORT_BITS", 63 * (len(taps) % 2))
        result = count(tmp_path_factory.mktemp("taps"), rows, max_dropped=1)
    assert_counts(result, by_the_definition(taps))
    assert result.ledger.total() == len(rows) + 1
    sensitivity = result.bus_to_metro.sensitivity
    for window, total in zip(sensitivity.thresholds, sensitivity.totals, strict=True):
        counts = by_the_definition(taps, to_metro=window)
        assert total == counts["bus_to_metro", "A"] + counts["bus_to_metro", "B"]
        assert total == result.bus_to_metro.gaps[: int(window)].sum()


def test_a_window_includes_its_last_second_and_no_more(tmp_path):
    rows = [tap(1, "07:00:00", "bus"), tap(1, "08:00:00", "in"), tap(1, "08:30:00", "out", "B")]
    rows += [tap(1, "09:00:01", "bus"), tap(2, "07:00:00", "bus"), tap(2, "08:00:01", "in")]
    found = fields(count(tmp_path, rows))
    assert (found["bus_to_metro"], found["metro_to_bus"]) == ([1, 0], [0, 0])
    np.testing.assert_array_equal(found["rate_bus_to_metro"], [0.5, np.nan])


def test_cards_that_differ_by_a_leading_zero_or_a_twentieth_digit_are_not_linked(tmp_path):
    rows = [tap("0012345", "07:00:00", "bus"), tap("12345", "07:10:00", "in")]
    rows += [tap("1" * 20, "07:00:00", "bus"), tap("1" * 19 + "2", "07:10:00", "in")]
    assert fields(count(tmp_path, rows))["bus_to_metro"] == [0, 0]


def test_a_cards_hash_does_not_depend_on_its_batch():
    hashes, cards = (
        chains.Chains().hashes,
        [str(n) * width for n in range(10) for width in (1, 8, 9)],
    )
    together = hashes(pa.array(cards)).tolist()
    assert together == [hashes(pa.array(cards)[n : n + 1])[0] for n in range(len(cards))]
    assert len(set(together)) == len(cards)


def test_a_transfer_crosses_midnight_and_files(tmp_path):
    (tmp_path / "next.csv").write_text(HEADER + tap(1, "00:05:00", "bus", date="2015-04-02"))
    rows = [tap(1, "23:55:00", "out"), tap(2, "23:50:00", "out", "B"), tap(2, "24:10:00", "bus")]
    assert fields(count(tmp_path, rows))["metro_to_bus"] == [1, 1]


def test_each_faulty_row_is_booked_under_its_own_reason(tmp_path):
    good = [tap(1, "07:00:00", "Bus "), tap(1, "07:10:00", "in"), tap(1, "07:30:00", "OUT")]
    faulty = {
        RowStatus.REPEAT: good[1],
        RowStatus.REFUND: tap(1, "07:05:00", "in", fare=-2),
        RowStatus.OTHER_KIND: tap(1, "07:06:00", "top-up"),
        RowStatus.BAD_TIME: tap(1, "seven", "in"),
        RowStatus.NO_CARD: tap("NULL", "07:00:00", "in"),
        RowStatus.NO_NAME: tap(2, "07:00:00", "in", ""),
        RowStatus.UNMATCHED: tap(3, "07:00:00", "in", "Z"),
        RowStatus.MALFORMED: "4,2015-04-01\n",
    }
    result = count(tmp_path, [*faulty.values(), *good], max_dropped=0.9)
    assert +result.ledger == dict.fromkeys(
        [*faulty, RowStatus.HEADER, RowStatus.BUS, RowStatus.ENTRY, RowStatus.EXIT], 1
    )
    assert fields(result)["bus_to_metro"] == [1, 0]
    with pytest.raises(InputError, match="7 of 10 rows would be dropped"):
        count(tmp_path, [*faulty.values(), *good])


def test_a_tap_at_an_unknown_station_still_breaks_the_chain(tmp_path):
    rows = [tap(1, "07:00:00", "bus"), tap(1, "07:10:00", "in", "Z"), tap(1, "07:20:00", "in")]
    assert fields(count(tmp_path, rows))["bus_to_metro"] == [0, 0]


def test_a_system_without_exit_taps_gets_the_bus_to_metro_side(tmp_path):
    rows = [tap(1, "07:00:00", "bus"), tap(1, "07:10:00", "in"), tap(1, "07:20:00", "bus")]
    found = fields(count(tmp_path, rows, replace(FORM, exit_value="")))
    assert found["rate_bus_to_metro"][0] == 1
    assert np.isnan([found["exits"], found["metro_to_bus"], found["rate_metro_to_bus"]]).all()


def test_the_period_applies_to_the_metro_tap_not_to_its_bus(tmp_path):
    rows = [tap(1, "06:50:00", "bus"), tap(1, "07:10:00", "in"), tap(2, "09:00:00", "in")]
    rows.append(tap(3, "08:00:00", "in", date="2015-04-04"))
    result = count(tmp_path, rows, period=Period.parse(days="weekday", hours="7-9"))
    assert fields(result)["rate_bus_to_metro"][0] == 1
    assert result.ledger[RowStatus.OUTSIDE_PERIOD] == 2
    assert np.flatnonzero(result.bus_to_metro.transfers_by_hour).tolist() == [7]


def test_parquet_columns_of_their_own_types_give_the_same_counts(tmp_path):
    taps = pd.DataFrame(
        {
            "card": pd.array([7, 7, None, 8], dtype="Int64"),
            "when": pd.to_datetime(["2015-04-01 07:00"] + ["2015-04-01 07:10"] * 3),
            "stop": [np.nan, 101.0, 101.0, 102.0],
            "kind": pd.Categorical([1, 2, 2, 2]),
            "fare": [2.0, 0.0, 0.0, 4.0],
            "route": [[1], [], [], []],
        }
    )
    taps.to_parquet(tmp_path / "taps.parquet")
    form = replace(FORM, time="when", bus_value="1", entry_value="2", exit_value="2")
    result = count_transfers(Records.at(tmp_path), form, finder("101", "102"))
    assert [fields(result)[field] for field in FIELDS] == [[1, 0], [0, 1], [1, 0], [0, 0]]
    assert result.ledger[RowStatus.NO_CARD] == 1


def test_spellings_of_a_station_are_counted_together_and_the_rest_listed(tmp_path):
    stops = ["1号线莘庄", "莘庄站", "莘庄 ", "3号线淞浜路", "3号线淞浜路"]
    rows = [tap(n, "07:00:00", "in", stop) for n, stop in enumerate(stops, 1)]
    result = count(tmp_path, rows, stations=finder("莘庄", "淞滨路", "七宝"))
    np.testing.assert_array_equal(fields(result)["entries"], [3, np.nan, 0])
    assert [(n.name, n.taps, n.suggestion) for n in result.unmatched] == [(stops[3], 2, "淞滨路")]
    aliased = finder("莘庄", "淞滨路", aliases=[("淞浜路", "淞滨路")])
    assert fields(count(tmp_path, rows, stations=aliased))["entries"] == [3, 2]


def test_names_that_differ_only_by_line_or_by_the_word_station_stay_apart():
    stations = finder("4号线浦电路", "6号线浦电路", "松江", "松江站")
    found = [stations.find(name) for name in ["6号线浦电路", "9号线松江", "9号线松江站"]]
    assert [stations.places[place] for place in found] == [(1,), (2,), (3,)]
    assert stations.find("浦电路") == AMBIGUOUS
    assert finder("A", aliases=[("4号线浦电路", "A")]).find("6号线浦电路") == UNMATCHED
    with pytest.raises(InputError, match="These do not: “C”"):
        finder("A", aliases=[("B", "C")])


def test_each_row_of_an_interchange_gets_the_stations_counts(tmp_path):
    log = []
    result = count(
        tmp_path,
        [tap(1, "07:00:00", "in")],
        stations=finder("A", "A", apart=0.001),
        progress=Progress(warn=log.append),
    )
    assert fields(result)["entries"] == [1, 1]
    assert "Merge stations" in log[-1]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"bus_value": "coach"}, r"No row has “coach”.*“bus” \(1\), “in” \(1\), “out” \(1\)"),
        ({"entry_value": "out", "fare": ""}, "FARE"),
        ({"time": "date"}, "looks like “9999-99-99”"),
        ({"station": "kind"}, "The taps have: “in”.*The layer has: A, B"),
    ],
)
def test_a_wrong_setting_is_explained(tmp_path, change, message):
    rows = [tap(1, "07:00:00", "bus"), tap(1, "07:10:00", "in"), tap(1, "07:30:00", "out")]
    with pytest.raises(InputError, match=message):
        count(tmp_path, rows, replace(FORM, **change))


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (tap("1.23457E+19", "07:00:00", "in"), "spreadsheet"),
        (tap(1, "00:00:00", "in"), "time of day"),
    ],
)
def test_damage_that_would_invent_transfers_is_refused(tmp_path, row, message):
    with pytest.raises(InputError, match=message):
        count(tmp_path, [row])


@pytest.mark.parametrize("cards", [["1428102001", "1428102002"], ["CBEHFCFCG", "AXZ-77-Q"]])
@pytest.mark.parametrize("column", ["station", "kind", "time", "fare"])
def test_no_message_quotes_a_card_whichever_column_it_is_mistaken_for(tmp_path, cards, column):
    rows = [tap(card, "07:00:00", kind) for card in cards for kind in ("in", "bus")]
    form = replace(FORM, **{"card": "stop", column: "card"})
    said = []
    try:
        count(tmp_path, rows, form, progress=Progress(info=said.append, warn=said.append))
    except InputError as error:
        said.append(str(error))
    assert said
    assert not any(card in line for card in cards for line in said)


def test_taps_on_disk_are_unreadable_and_nameless_and_go_on_cancel(tmp_path, monkeypatch):
    spill, opened = tmp_path / ".spill", []
    spill.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(spill))
    monkeypatch.setattr(piles, "IN_MEMORY_BYTES", 1)
    make = tempfile.TemporaryFile
    monkeypatch.setattr(
        tempfile, "TemporaryFile", lambda **o: opened.append(make(**o)) or opened[0]
    )

    def cancel_once_spilled():
        if opened:
            opened[0].flush()
            opened[0].seek(0)
            stored = opened[0].read()
            assert len(stored) == 16
            assert b"87654321" not in stored
            assert (87654321).to_bytes(4, "little") not in stored
            # Windows cannot take the name from an open file, and deletes it on closing.
            assert os.name == "nt" or not list(spill.iterdir())
        return bool(opened)

    with pytest.raises(Cancelled):
        count(
            tmp_path,
            [tap(87654321, "07:00:00", "in")],
            progress=Progress(is_cancelled=cancel_once_spilled),
        )
    assert opened[0].closed
    assert not list(spill.iterdir())


def test_shenzhens_taps_as_published(data):
    stations = pd.read_csv(data / "shenzhen/stations_by_line_gcj02.csv")
    form = TapFormat(
        card="card_no", time="deal_date", station="station", kind="deal_type",
        bus_value="巴士", entry_value="地铁入站", exit_value="地铁出站",
    )  # fmt: skip
    result = count_transfers(
        Records.at(data / "shenzhen/taps.csv"),
        form,
        StationFinder(stations["name"].to_numpy(object), stations[["lon", "lat"]].to_numpy()),
    )
    kinds = {"巴士": "bus", "地铁入站": "in", "地铁出站": "out"}
    with (data / "shenzhen/taps.csv").open(encoding="utf-8") as file:
        rows = list(csv.reader(file))[1:]
    expected = by_the_definition(
        (r[0], datetime.fromisoformat(r[1]), kinds[r[2]], r[6].removesuffix("站")) for r in rows
    )
    # 1,535 taps name no station, and the busy interchange 车公庙 is among those that have none.
    idle = {
        name for name in stations["name"] if not expected["entries", name] + expected["exits", name]
    }
    assert {"深大", "马安山", "车公庙"} <= idle
    expected.update({(field, name): np.nan for field in FIELDS for name in idle})
    assert_counts(result, expected)
    assert result.bus_to_metro.transfers.any()
    assert (result.ledger.total(), result.ledger[RowStatus.NO_NAME]) == (37_001, 1535)
    assert {name.name for name in result.unmatched} == {"?I岭", "深圳大学", "马鞍山"}


def test_shanghais_taps_in_gbk_without_a_header(data, tmp_path):
    lines = (data / "shanghai/taps_sample.txt").read_text(encoding="utf-8").splitlines(True)[1:]
    (tmp_path / "day.csv").write_text("".join(lines), encoding="gbk")
    stations = pd.read_csv(data / "shanghai/stations_gcj02.csv")
    names = (
        stations["name"]
        .str.removesuffix("站")
        .where(stations["name"].str.contains("保税", regex=False), stations["name"])
    )
    aliases = {"淞浜路": "淞滨路", "李子园路": "李子园"}
    form = TapFormat(
        card="1", time="2,3", station="4", kind="5", fare="6",
        bus_value="公交", entry_value="地铁", exit_value="地铁",
    )  # fmt: skip
    result = count_transfers(
        Records.at(tmp_path, encoding="GBK"),
        form,
        StationFinder(
            stations["name"].to_numpy(object),
            stations[["lng", "lat"]].to_numpy(),
            [*aliases.items()],
        ),
    )
    aliases["上海大学站"] = "上海大学"
    # Read off the sample: rides that cost nothing, mostly after an out-of-station interchange.
    free_exits = {"16:46:43", "18:10:08", "10:32:05", "08:41:37", "08:03:45", "09:10:43"}
    expected = by_the_definition(
        (
            card,
            datetime.fromisoformat(f"{day} {time}"),
            "out" if float(fare) or time in free_exits else "in",
            aliases.get(name := re.sub(r"^\d+号线", "", stop).strip(), name),
        )
        for card, day, time, stop, _, fare, _ in csv.reader(lines)
    )
    assert_counts(replace(result, names=names), expected)
    assert result.ledger[RowStatus.ENTRY] + result.ledger[RowStatus.EXIT] == 1000
    assert np.isnan(result.bus_to_metro.rates).all(), "the sample has no bus rows"
