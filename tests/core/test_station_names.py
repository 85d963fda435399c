"""Which names are one station, and what a join makes of them."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from stationlens.core.progress import Progress
from stationlens.core.stations.joining import join_by_name
from stationlens.core.stations.lines import split_lines
from stationlens.core.stations.matching import AMBIGUOUS, UNMATCHED, StationFinder
from stationlens.core.stations.names import shared_name, without_platform
from stationlens.core.stations.review import NameReview
from stationlens.core.tables.totals import total_rows

NULL = np.nan


def texts(values):
    return np.array(list(values), dtype=object)


def finder(*names, aliases=()):
    return StationFinder(texts(names), np.array([[n / 50, 50] for n in range(len(names))]), aliases)


def joined(stations, rows, columns="name riders", repeats="sum", log=None):
    table = dict(zip(columns.split(), zip(*rows, strict=True), strict=True))
    names, riders = texts(table.pop("name")), np.array(table.pop("riders"), dtype=float)
    (column,) = join_by_name(
        stations,
        names,
        {"riders": riders},
        repeats=repeats,
        labels={field: texts(map(str, values)) for field, values in table.items()},
        progress=Progress(warn=([] if log is None else log).append),
    )
    return pytest.approx(column.values.tolist(), nan_ok=True)


SAME = [
    "莘庄 = 1号线莘庄 = 莘庄站 = 地铁一号线 莘庄 = １号线莘庄 = 莘庄(地铁站) = 莘庄（5号线）",
    "Clark/Lake = clark / lake station = CLARK-LAKE (Blue Line) = Red Line - Clark/Lake",
    "沈杜公路 = 浦江线沈杜公路 = 8号线沈杜公路",
    "101 = 0101 = 101.0",
    "Sé = SE = Line 1 - Sé = Estação da Sé = Metrô Sé = Sé (Linha 3)",
    "渋谷 = 渋谷駅 = 渋谷 (Shibuya) = Shibuya（渋谷） = 銀座線渋谷",
    "霞ケ関 = 霞ヶ関",
    "Lyon = Gare de Lyon = Lyon Quai B",
    "Alexanderplatz = U-Bahnhof Alexanderplatz = S+U Alexanderplatz Bhf = Alexanderplatz Gleis 1",
    "강남 = 강남역 = 2호선 강남 = 강남(2호선)",
    "Киевская = станция Киевская = Станция метро Киевская",
    "板橋 = BL板橋 = Y16 板橋 = 捷運板橋站",
    "Jurong East = NS1 Jurong East = Jurong East MRT Station = NS1/EW24 Jurong East",
    "A3-B7 = B7/A3 = b07 a03 = B7",
    "Cathedral Pkwy (110 St) = Cathedral Parkway = Cathedral Pkwy (110th Street)",
    "押上 = 押上〈スカイツリー前〉",
    "Belmont (Red, Brown & Purple lines) = Belmont (Red Line) = Belmont = Belmont (Purple/Red)",
    "Balham LU = Balham = Balham Underground Station",
    "Edgware Road (Bak) = Edgware Road (Bakerloo) = Edgware Rd",
    "King's Cross St. Pancras = Kings Cross St Pancras",
    "Elephant & Castle = Elephant and Castle",
]
DIFFERENT = [
    "Damen (Blue Line) ≠ Damen (Pink Line) ≠ Damen (Brown) ≠ Pink Line Damen",
    "Western (Blue Line - O'Hare Branch) ≠ Western (Blue Line - Forest Park Branch)",
    "23 St (C,E) ≠ 23 St (1) ≠ 23 St (F,M) ≠ 123 St",
    "4号线浦电路 ≠ 6号线浦电路 ≠ 浦电路(6号线)",
    "Canary Wharf LU ≠ Canary Wharf DLR",
    "L1-12 ≠ L11-2 ≠ L112 ≠ L12-1",
    "1-23 ≠ 12-3 ≠ 123 ≠ 23-1",
    "1.1 ≠ 1.10 ≠ 11",
    "A3-B7 ≠ A7-B3 ≠ A3/C1",
    "Terminal (1) ≠ Terminal (2)",
    "虹桥1号航站楼 ≠ 虹桥2号航站楼",
    "三林 ≠ 三林东",
    "電廠 ≠ 站",
    "电厂 ≠ 无线电厂",
    "かんだ ≠ かんた",
    "難波 ≠ JR難波",
    "Road ≠ Station Street ≠ Station",
    "Center ≠ Metro Center",
    "1号线 ≠ 2号线",
]


@pytest.mark.parametrize("case", SAME)
def test_spellings_of_one_station_find_it_in_either_direction(case):
    first, *others = case.split(" = ")
    for other in others:
        for own, given_name in ((first, other), (other, first)):
            stations = finder("Elsewhere", own)
            assert (place := stations.find(given_name)) >= 0, (own, given_name)
            assert stations.places[place] == (1,)


@pytest.mark.parametrize("case", DIFFERENT)
def test_different_stations_are_not_matched(case):
    first, *others = case.split(" ≠ ")
    assert [finder(first).find(other) for other in others] == [UNMATCHED] * len(others)
    assert {finder(other).find(first) for other in others} == {UNMATCHED}


def test_a_name_that_fits_two_stations_fits_neither():
    assert finder("Alder (North)", "Alder (South)").find("Alder") == AMBIGUOUS


def test_codes_and_other_lines_are_never_suggested():
    stations = finder("A3-B8", "L1-12", "Damen (Blue Line)", "103 St", "Howard Street")
    names = ["B7/A3", "L11-2", "Damen (Pink Line)", "104 St", "Hovard Street"]
    assert [stations.similar(n, range(5)) for n in names] == [[], [], [], [], [4]]


def test_no_station_is_suggested_where_another_is_as_likely():
    stations = finder("Damen (Blue Line)", "Damen (Brown Line)", "Damen (Pink Line)")
    review = NameReview(stations, {"Damen-Brown": 1, "Damen-Cermak": 1})
    assert [name.suggestion for name in review.unmatched] == ["Damen (Brown Line)", ""]


@pytest.mark.parametrize("other", ["RÃ­o Alto", "R?o Alto", "Rio Altto", "Alto del Río"])
def test_a_station_spelt_two_ways_is_null_and_named_until_an_alias_settles_it(other):
    rows = [(1, "Río Alto", 100), (2, other, 100), (3, other, 100)]
    rows += [(day, "Cedro", 5) for day in (1, 2, 3)]
    log, names = [], ("Río Alto", "Cedro")
    assert joined(finder(*names), rows, "day name riders", log=log) == [NULL, 15]
    assert any("NULL" in line and "Río Alto" in line for line in log)
    for target, total in (("Río Alto", 300), ("", 100)):
        stations = finder(*names, aliases=[(other, target)])
        assert joined(stations, rows, "day name riders") == [total, 15]


def test_namesakes_in_the_table_are_not_added_up_unless_one_replaced_the_other():
    rows = [("2020-01-01", "Alder", 10), ("2020-01-01", "Alder (Airport)", 50)]
    rows += [("2020-01-01", "Birch", 1), ("2020-01-02", "Birch (Old Town)", 2)]
    assert joined(finder("Alder", "Birch"), rows, "date name riders") == [NULL, 3]


@given(st.lists(st.integers(0, 8), max_size=9), st.randoms(), st.sampled_from(["day", "päivä"]))
def test_lines_are_summed_and_days_averaged_however_rows_repeat_or_move(copies, random, field):
    lines = [(1, "Alder", 100), (2, "Alder", 100), (1, "Birch", 50)]
    rows = [(day, line, name, day * n) for day in (1, 2, 3) for line, name, n in lines]
    rows += [rows[row] for row in copies]
    random.shuffle(rows)
    stations, columns = finder("Alder", "Birch"), f"{field} line name riders"
    assert joined(stations, rows, columns, "mean") == [400, 100]
    assert joined(stations, rows, columns, "sum") == [1200, 300]


def test_a_stations_own_total_and_a_day_short_of_a_line_do_not_count():
    rows = [(day, line, "Alder", 100) for day in (1, 2, 3) for line in (1, 2)][:-1]
    rows.append((1, "Total", "Alder", 200))
    assert joined(finder("Alder"), rows, "day line name riders", "mean") == [200]


def test_total_park_is_a_station_and_total_north_a_total():
    names = ["Alder", "Total Park", "Birch", "Total North", "Cedar", "Elm", "Fir", "Oak", "Yew"]
    riders = [10, 25, 40, 75, 1, 2, 3, 4, 5]
    assert np.flatnonzero(total_rows([names, riders], np.zeros(9, bool), "t")).tolist() == [3]


@pytest.mark.parametrize(
    ("cells", "counts"),
    [
        (["1 2 3", "A C", "N Q R W", "6X 7", "M1 M2"], [3, 2, 4, 2, 2]),
        (["red-purple-yellow", "Blue & Pink lines", "A-C-E", "4-5-6-6 Express"], [3, 2, 3, 4]),
        (["Line 1", "Red Line", "RER A", "U 1", "L-3", "1-Azul", "Light Blue"], [1] * 7),
        (["Waterloo & City", "District", "Circle", "District & Circle"], [1, 1, 1, 2]),
        (["['A', 'C']", "1号线2号线", "LO Gospel Oak-Barking"], [2, 2, 1]),
    ],
)
def test_each_line_of_a_list_is_counted(cells, counts):
    assert [len(lines) for lines in split_lines(cells).values()] == counts


def test_a_merged_station_is_named_for_none_of_its_platforms_or_lines():
    endings = [" Platform 2", " - Quai B", " (Gleis 1)", " Binario 3", "2番線", " Northbound"]
    assert {without_platform(f"Alder{ending}") for ending in endings} == {"Alder"}
    assert shared_name(["1号线莘庄", "5号线莘庄"]) == "莘庄"
    assert shared_name(["Jackson (Red Line)", "Jackson (Blue Line)"]) == "Jackson"
    assert shared_name(["Damen (Blue Line)"] * 2) == "Damen (Blue Line)"


@pytest.mark.parametrize(
    "city", ["chicago", "london", "tokyo", "taipei", "washington", "sao_paulo", "bengaluru", "bart"]
)
def test_half_a_citys_stations_get_their_own_rows_of_the_whole_table_or_null(data, city):
    table = pd.read_csv(data / "cities" / city / "stations.csv").drop_duplicates("name", keep=False)
    half = table.iloc[::2]
    stations = StationFinder(texts(half.name), half[["lon", "lat"]].to_numpy())
    review = NameReview(stations, dict.fromkeys(table.name, 1), is_regular=True)
    taken = [name for name in table.name.iloc[1::2] if review.places[name] >= 0]
    assert all(stations.places[review.places[name]][0] in review.doubts for name in taken), taken
    assert len(review.doubts) <= 0.01 * len(half), dict(review.doubts)


def test_new_yorks_lines_are_counted_from_lists_with_spaces(data):
    table = pd.read_csv(data / "cities/new_york/stations.csv")
    for separator in " -":
        cells = table.lines.str.replace(";", separator)
        lines = split_lines(cells)
        assert [len(lines[cell]) for cell in cells] == table.n_lines.tolist()


def test_new_yorks_namesakes_go_by_their_lines(data):
    table = pd.read_csv(data / "cities/new_york/stations.csv")
    lines = [sorted(cell.split(";")) for cell in table.lines]
    written = [f"{name} ({','.join(own)})" for name, own in zip(table.name, lines, strict=True)]
    stations = StationFinder(texts(written[::2]), table[["lon", "lat"]].to_numpy()[::2])
    names = [
        f"{name.upper()} [{' '.join(own[::-1])}]"
        for name, own in zip(table.name, lines, strict=True)
    ]
    review = NameReview(stations, dict.fromkeys(names, 1))
    found = [
        (row, 2 * own)
        for row, name in enumerate(names)
        if (place := review.places[name]) >= 0
        for own in stations.places[place]
        if own not in review.doubts
    ]
    assert [(written[a], written[b]) for a, b in found if written[a] != written[b]] == []
    assert len(found) > 0.95 * len(stations.names)


def test_a_garbled_apostrophe_leaves_no_partial_sum_and_a_code_is_no_count():
    rows = [("King's Cross", 10), ("Kingâ€™s Cross", 20), ("Bank", 5), ("Oval", 7), ("Oval", -9999)]
    assert joined(finder("King's Cross", "Bank", "Oval"), rows) == [NULL, 5, NULL]


def test_a_station_whose_sum_lacks_a_line_is_named():
    rows, log = [(1, "Alder", 5), (2, "Alder", np.nan), (1, "Birch", np.nan), (1, "Cedar", 7)], []
    found = joined(finder("Alder", "Birch", "Cedar"), rows, "line name riders", log=log)
    assert found == [np.nan, np.nan, 7]
    assert any("only some of their rows, so it is NULL: Alder." in message for message in log)


def test_a_mode_after_a_hyphen_is_no_part_of_the_name():
    stations = finder("Alder", "Saint")
    assert stations.find("ALDER-RER") == stations.find("Alder") >= 0
    assert stations.find("Saint-Lo") < 0
