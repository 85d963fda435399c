import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from pyproj import Geod

from stationlens.core.errors import InputError
from stationlens.core.progress import Progress
from stationlens.core.stations.merging import close_pairs, merge_stations

GEOD = Geod(ellps="WGS84")


def eastward(*metres):
    return np.array([GEOD.fwd(10, 60, 90, distance)[:2] for distance in metres])


def texts(*values):
    return np.array(values, dtype=object)


def test_without_id_or_name_only_the_same_spot_merges():
    assert merge_stations(eastward(0, 1, 0)).rows == [[0, 2], [1]]


def test_names_merge_only_when_alike_and_close():
    names = texts("1号线莘庄", "莘庄站", "莘庄 ", "外环路", "莘庄")
    merged = merge_stations(eastward(0, 100, 399, 50, 5000), names=names)
    assert merged.rows == [[0, 1, 2], [3], [4]]


@given(st.lists(st.integers(0, 30), min_size=2, max_size=12), st.randoms())
def test_namesakes_never_chain_and_row_order_does_not_matter(steps, random):
    metres = 90 * np.array(steps)
    names = texts(*["Main Street"] * len(steps))
    order = np.array(random.sample(range(len(steps)), len(steps)))
    lonlat = eastward(*metres)
    merged, shuffled = (merge_stations(rows, names=names) for rows in (lonlat, lonlat[order]))
    assert all(np.ptp(metres[rows]) <= 400 for rows in merged.rows)
    assert sorted(merged.rows) == sorted(sorted(order[rows].tolist()) for rows in shuffled.rows)


def test_ids_win_over_names_and_rows_without_one_go_by_name():
    merged = merge_stations(
        eastward(0, 900, 10, 20, 30),
        ids=texts("a", "a ", "b", None, ""),
        names=texts("X", "Y", "X", "Z", "Z"),
    )
    assert merged.rows == [[0, 1], [2], [3, 4]]


def test_an_id_that_spans_the_city_is_named():
    said = []
    merge_stations(eastward(0, 9000), ids=texts("S7", "S7"), progress=Progress(warn=said.append))
    assert "S7" in said[0]


def test_the_middle_ignores_repeats_and_crosses_180_degrees():
    lonlat = np.array([[179.999, 0], [179.999, 0], [-179.997, 0]])
    merged = merge_stations(lonlat, ids=texts("a", "a", "a"))
    assert merged.lonlat[0] == pytest.approx([-179.999, 0], abs=1e-7)


def test_rows_with_no_position_do_not_vanish():
    lonlat = np.array([[np.nan, np.nan], [1, 1], [np.nan, np.nan], [np.nan, np.nan]])
    merged = merge_stations(lonlat, ids=texts("a", "a", None, None))
    assert merged.rows == [[0, 1], [2], [3]]
    assert merged.lonlat[0].tolist() == [1, 1]


def test_lines_are_counted_once_and_a_missing_count_spoils_the_sum():
    merged = merge_stations(eastward(0, 0, 0, 999, 999))
    lines = merged.lines(texts("Red, Blue", "Red ", None, "1号线、2号线", "2号线"))
    assert lines == [["Blue", "Red"], ["1号线", "2号线"]]
    np.testing.assert_equal(merged.total(np.array([1, 2, 3, 4, np.nan])), [6, np.nan])


def test_close_pairs_do_not_multiply():
    names = np.arange(4000).astype(str)
    assert close_pairs(shapely.points(eastward(0, 150, 900)), names) == ["0 – 1"]
    assert len(close_pairs(shapely.points(np.ones((4000, 2))), names)) < 4000


def test_a_field_that_is_no_name_is_refused_quickly():
    lonlat = np.column_stack([np.linspace(0, 1, 3000), np.zeros(3000)])
    with pytest.raises(InputError, match="name field"):
        merge_stations(lonlat, names=texts(*["subway"] * 3000))


def test_a_platform_without_an_id_joins_its_namesake_that_has_one():
    names = texts("Alder", "Alder Gleis 2", "Alder", "Birch")
    merged = merge_stations(eastward(0, 30, 900, 40), ids=texts("A", None, None, None), names=names)
    assert merged.rows == [[0, 1], [2], [3]]


def test_a_wide_merge_is_listed_and_can_be_undone():
    said, names, lonlat = [], texts("9 St", "9 St", "Elm", "Elm"), eastward(0, 287, 900, 950)
    assert len(merge_stations(lonlat, names=names, progress=Progress(warn=said.append)).rows) == 2
    assert "apart: 9 St (287 m). " in said[0]
    assert merge_stations(lonlat, names=names, apart=["9 st"]).rows == [[0], [1], [2, 3]]


def test_close_namesakes_that_stay_apart_are_listed():
    said, names, lonlat = [], texts("Elm", "Elm", "Oak", "Oak"), eastward(0, 450, 2000, 9000)
    assert len(merge_stations(lonlat, names=names, progress=Progress(warn=said.append)).rows) == 4
    assert len(said) == 1 and "apart: Elm (450 m). " in said[0]


def test_brackets_keep_rows_apart_only_where_they_differ():
    names = texts("Terminal (1)", "Terminal (2)", "押上", "押上（スカイツリー前）")
    assert merge_stations(eastward(0, 10, 20, 30), names=names).rows == [[0], [1], [2, 3]]
