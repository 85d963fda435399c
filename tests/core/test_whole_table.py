"""Tables of stations, as spreadsheets and data frames save them."""

import numpy as np
import pytest

from stationlens.core.errors import InputError
from stationlens.core.progress import Progress
from stationlens.core.records import whole_table
from stationlens.core.records.table import Records
from stationlens.core.tables.totals import total_rows

ROWS = "A,1.5,50.5,10\nB,1.6,50.6,20\nC,1.7,50.7,40\n"
CLEAN = "name,lon,lat,n\n" + ROWS


def read(tmp_path, text, said=None):
    (tmp_path / "t.csv").write_text(text, encoding="utf-8")
    progress = Progress(warn=([] if said is None else said).append)
    found = whole_table.read_table(Records.at(tmp_path), progress=progress)
    return {column.name: column.values.tolist() for column in found.columns}


@pytest.mark.parametrize(
    "last", ["Total,,,70", "合 计,,,70", "Total,4.8,151.8,70", ",4.8,151.8,70", "Average:,,,23.3"]
)
def test_a_row_of_totals_is_no_station(tmp_path, last):
    said = []
    assert read(tmp_path, CLEAN + last, said) == read(tmp_path, CLEAN)
    assert "are totals of other rows, and are left out: 4" in said[0]


def test_a_place_or_a_category_called_total_stays(tmp_path):
    assert read(tmp_path, CLEAN + "Total,1.8,50.8,5")["name"][-1] == "Total"
    by_sex = [["Men", "Women", "Total"] * 4, [1, 2, 3] * 4]
    graded = [range(2001, 2009), ["good"] * 7 + ["average"], range(8)]
    for columns in (by_sex, graded):
        assert not total_rows(columns, np.zeros(len(columns[0]), bool), "t").any()


def test_subtotals_stand_where_the_years_do():
    years = [*map(str, range(2001, 2006)), "小计"] * 2
    totals = total_rows([["X"] * 6 + ["Y"] * 6, years], np.zeros(12, bool), "t")
    assert np.flatnonzero(totals).tolist() == [5, 11]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("name,2018,2019\nA,5,6\nB,7,8\n", {"name": ["A", "B"], "2018": [5, 7], "2019": [6, 8]}),
        (",x,y,1\nA,5,6,7\n", {"column_1": ["A"], "x": [5], "y": [6], "1": [7]}),
        (",a,b\nA,B,C\nD,E,F\n", {"column_1": ["A", "D"], "a": ["B", "E"], "b": ["C", "F"]}),
        ('"a","b"\n"1",5,6\n"2",7,8\n', {"column_1": [1, 2], "a": [5, 7], "b": [6, 8]}),
        ("a,b\nA,1\na,b\nB,2\n", {"a": ["A", "B"], "b": [1, 2]}),
        ("a,b,c\n1,2\n3,4,x\n5,6\n", {"a": [1, 3, 5], "b": [2, 4, 6], "c": [None, "x", None]}),
        ("a;b\n1,5;2,5\n3,5;4,5\n", {"a": ["1,5", "3,5"], "b": ["2,5", "4,5"]}),
        ("a;b\n1,5;0,5\n3,5;4,5\n", {"a": [1.5, 3.5], "b": [0.5, 4.5]}),
    ],
    ids=["years", "a number", "text", "R", "pasted", "short rows", "lists", "decimal commas"],
)
def test_each_column_keeps_its_own_name_and_every_row(tmp_path, text, expected):
    assert read(tmp_path, text) == expected


def test_a_table_past_the_limits_is_refused(tmp_path, monkeypatch):
    with pytest.raises(InputError, match="over 1,900 columns"):
        read(tmp_path, "a," * 1901 + "\n" + "1," * 1901)
    for rows, cells in ((3, 11), (2, 12)):
        monkeypatch.setattr(whole_table, "MOST_ROWS", rows)
        monkeypatch.setattr(whole_table, "MOST_CELLS", cells)
        with pytest.raises(InputError, match=f"over {rows} rows or {cells} cells"):
            read(tmp_path, CLEAN)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (['"1,427"', "595", '"23,970"'], [1427, 595, 23970]),
        (['"1,427"', '"12,500"'], [1427, 12500]),
        (['"1,234"', '"12,500.5"'], [1234, 12500.5]),
        (["15.497", "950", "1.200"], [15497, 950, 1200]),
        (["15.497", "1.204"], [15.497, 1.204]),
        (["5.7E-01", "1e-05"], [0.57, 0.00001]),
        (["7", "NA", "-"], [7, None, None]),
        (['"1,2"', "3"], ["1,2", "3"]),
        (["1.1", "1.10", "1.2"], ["1.1", "1.10", "1.2"]),
        (["007", "12"], ["007", "12"]),
        (["1" * 20, "12"], ["1" * 20, "12"]),
    ],
)
def test_numbers_become_numbers_and_codes_stay_text(tmp_path, cells, expected):
    assert read(tmp_path, "name,n\n" + "".join(f"A,{cell}\n" for cell in cells))["n"] == expected


def test_the_number_format_settles_what_the_table_leaves_open(tmp_path):
    with pytest.raises(InputError, match="NUMBER_FORMAT"):
        read(tmp_path, "name;riders\nA;15.497\nB;950\nC;1.204\n")
    for stated, first in (("comma", 15_497), ("point", 15.497)):
        found = whole_table.read_table(Records.at(tmp_path, number_format=stated))
        assert found.columns[1].values[0] == first
    assert read(tmp_path, 'name;n;share\nA;"15,497";0.25\nB;"2,125";0.5\n')["n"] == [15_497, 2125]


def test_a_column_that_only_later_files_have_is_kept(tmp_path):
    (tmp_path / "u.csv").write_text("N,note,name\n2,new,B\n")
    found = read(tmp_path, "name,n\nA,1\n")
    assert found == {"name": ["A", "B"], "n": [1, 2], "note": [None, "new"]}


def test_a_row_of_units_is_no_station(tmp_path):
    assert read(tmp_path, "name,lon,lat,n\n,(°),(°),(per day)\n" + ROWS) == read(tmp_path, CLEAN)


def test_the_header_decides_the_separator(tmp_path):
    rows = "2022-05-03 08:00:00;Hall, North, 1;Park, South, 2\n" * 3
    assert list(read(tmp_path, "time;from;to\n" + rows)) == ["time", "from", "to"]


@pytest.mark.parametrize("names", ["Länge,Breite", "経度,緯度", "경도,위도", "Долгота,Широта"])
def test_coordinates_in_other_languages(tmp_path, names):
    (tmp_path / "t.csv").write_text(f"name,{names}\nA,13.4132,52.5219\n", encoding="utf-8")
    assert whole_table.read_table(Records.at(tmp_path)).xy.tolist() == [[13.4132, 52.5219]]


def test_a_platforms_length_and_width_are_no_coordinates(tmp_path):
    (tmp_path / "t.csv").write_text("name,Länge,Breite\nA,120,4.5\n", encoding="utf-8")
    assert whole_table.read_table(Records.at(tmp_path)).xy is None


def test_a_very_wide_table_and_a_very_long_row_name_their_limits(tmp_path):
    header = ",".join(f"a long name for column {n}" for n in range(5000))
    with pytest.raises(InputError, match="over 1,900 columns"):
        read(tmp_path, header + "\n" + ",".join(["1"] * 5000) + "\n")
    with pytest.raises(InputError, match="a row of over 4 MB"):
        read(tmp_path, "a,b\n" + "1,2\n" * 9 + "3," + "x" * 9_000_000 + "\n")
    assert len(read(tmp_path, "a,b\n1," + "x" * 200_000 + "\n")["b"][0]) == 200_000


def test_a_station_whose_code_is_sum_stays(tmp_path):
    text = "name,code,n\n" + "".join(f"{c}ville,{c}V,5\n" for c in "ABCDEFGH")
    assert read(tmp_path, text + "Summerston,SUM,7\nZed,ZED,1")["code"][-2] == "SUM"


@pytest.mark.parametrize(
    ("header", "row", "in_degrees", "expected"),
    [
        ("x_l93;y_l93;x_wgs84;y_wgs84", "622461;6896394;1.93;49.16", True, [1.93, 49.16]),
        ("x;y;Geo Point", "622461.2;6896394.1;49.16, 1.93", True, [1.93, 49.16]),
        ("x;y;Geo Point", "622461.2;6896394.1;49.16, 1.93", False, [622461.2, 6896394.1]),
        ("x;y;Geo Point", "622.461,2;6.896.394,1;49.16, 1.93", True, [1.93, 49.16]),
        ("lon;lat;x;y", "1.93;49.16;622461;6896394", False, [622461, 6896394]),
        ("n;the_geom", "5;POINT (1.93 49.16)", True, [1.93, 49.16]),
        ("OS grid Easting;OS grid Northing", "547273;179032", False, [547273, 179032]),
        ("OS grid Easting;OS grid Northing", "547273;179032", True, None),
        ("share_x;share_y", "0.123;0.456", True, None),
    ],
)
def test_the_coordinates_are_those_that_suit_the_crs(tmp_path, header, row, in_degrees, expected):
    (tmp_path / "t.csv").write_text(f"name;{header}\nA;{row}\nB;{row}\n")
    xy = whole_table.read_table(Records.at(tmp_path), in_degrees=in_degrees).xy
    assert (xy if xy is None else xy[0].tolist()) == expected


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("name,07:00,08:00\nA,5,6\nB,7,8\n", ["name", "07:00", "08:00"]),
        ("name,2019,,2020,\n,in,out,in,out\nA,1,2,3,4\nB,1,2,3,4\n",
         ["name", "2019 in", "2019 out", "2020 in", "2020 out"]),
        (",Mon,,Tue,,\nname,in,out,in,out,all\nA,1,2,3,4,10\nB,1,2,3,4,10\n",
         ["name", "Mon in", "Mon out", "Tue in", "Tue out", "all"]),
        (",Mon,,Sat\nname,n,,n\nA,1,0,2\nB,3,0,4\n", ["name", "Mon n", "column_3", "Sat n"]),
        ("Riders,,\nname,n,n\nA,1,2\nB,3,4\n", ["name", "n", "n_3"]),
        ("name,n,\nA,n/a,n/a\nB,3,4\nC,5,6\n", ["name", "n", "column_3"]),
    ],
)  # fmt: skip
def test_a_header_may_name_hours_or_take_two_rows(tmp_path, text, names):
    table = read(tmp_path, text)
    assert list(table) == names
    assert table["name"][:2] == ["A", "B"]


def test_a_first_row_of_points_is_no_header(tmp_path):
    assert read(tmp_path, "A,5,POINT (1 2)\nB,6,POINT (3 4)\n")["column_1"] == ["A", "B"]


def test_a_joined_title_still_goes_by_its_lower_row(tmp_path):
    (tmp_path / "t.csv").write_text(",Place,,Mon,Sat\nname,e,n,count,count\nA,1,2,3,4\nB,5,6,7,8\n")
    found = whole_table.read_table(Records.at(tmp_path), coordinates=["e", "n"])
    assert found.xy.tolist() == [[1, 2], [5, 6]]


def test_two_columns_that_could_be_the_longitude_are_refused(tmp_path):
    with pytest.raises(InputError, match="Several columns could be the coordinates"):
        read(tmp_path, "name,lon,lon lat\nA,1.5,1.5 50.5\nB,1.6,1.6 50.6\n")
