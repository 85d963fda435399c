"""Operators' publications: workbooks, and a column for each time or station. Synthetic."""

import re

import pytest

from stationlens.core.errors import InputError
from stationlens.core.records.ridership.columns import TableFormat
from stationlens.core.records.ridership.counting import count_ridership
from stationlens.core.records.table import Records
from stationlens.core.tables.ledger import RowStatus
from stationlens.tests.core.test_ridership import (
    BY_LINE,
    DAYS,
    EXPECTED,
    MONTHS,
    NAMES,
    NULL,
    by_line,
    count,
    fields,
    finder,
)

LINES = [("Alder", 1, 100), ("Alder", 2, 300), ("Birch", 1, 50), ("Cedar", 2, 80)]
DAILY = {"riders_daily": [400, 50, 80, NULL]}
GERMAN = "Jan,Feb,Mär,Apr,Mai,Juni,Juli,Aug,Sept,Okt,Nov,Dez"


def by_month(*first):
    return [
        (*first, s, line, *(n * m.days_in_month for m in MONTHS), n * 365) for s, line, n in LINES
    ]


@pytest.mark.parametrize("form", ["%Y-%m", "%b %Y", "%b-%y", "%Y年%m月", "%m/%Y", "riders_%Y_%m"])
def test_a_column_a_month(tmp_path, form):
    # Windows cannot pass Chinese through strftime.
    months = (re.sub(r"%\w", lambda code, m=m: m.strftime(code[0]), form) for m in MONTHS)
    header = f"station,line,{','.join(months)},Total 2019"
    assert fields(count(tmp_path, header, by_month(), counts="*")) == DAILY


@pytest.mark.parametrize("months", [GERMAN, ",".join(f"{n}月" for n in range(1, 13))])
def test_months_beside_a_column_of_years(tmp_path, months):
    header = f"year,station,line,{months},Total"
    assert fields(count(tmp_path, header, by_month(2019), counts="*", date="year")) == DAILY


def test_months_without_any_year_are_not_taken_for_days(tmp_path):
    with pytest.raises(InputError, match="without their year"):
        count(tmp_path, f"station,line,{GERMAN},Total", by_month(), counts="*")


@pytest.mark.parametrize("form", ["%Y-%m-%d", "%d.%m.%Y"])
def test_a_column_a_day(tmp_path, form):
    header = ",".join(["station", "line", *(day.strftime(form) for day in DAYS)])
    rows = [(s, line, *(n // (1 + (d.weekday() > 4)) for d in DAYS)) for s, line, n in LINES]
    assert fields(count(tmp_path, header, rows, counts="*")) == EXPECTED


def test_a_column_a_year(tmp_path):
    rows = [(s, line, 7, n * 365, "3%") for s, line, n in LINES]
    header = "station,line,2018,2019,2018-2019 change"
    result = count(tmp_path, header, rows, counts="*", values="totals", window=("2019", "2019"))
    assert fields(result) == DAILY


def test_entries_and_exits_under_each_month(tmp_path):
    header = "station," + ",,".join(MONTHS.strftime("%Y-%m")) + ",\n" + ",in,out" * 12
    rows = [("Alder", *(n * m.days_in_month for m in MONTHS for n in (100, 90)))]
    result = count(tmp_path, header, rows, counts="*", names=["Alder"])
    assert fields(result) == {"in_daily": [100], "out_daily": [90]}


def test_a_column_a_station(tmp_path):
    rows = [
        (d, f"{d:%A}", *(n // (1 + (d.weekday() > 4)) for n in (400, 50, 80, 530))) for d in DAYS
    ]
    header, form = "date,day,Alder,Birch,Cedar,Total", {"station": "*", "counts": "*"}
    assert fields(count(tmp_path, header, rows, date="date", day_type="day", **form)) == EXPECTED


@pytest.mark.parametrize("suffix", [".xlsx", ".ods"])
def test_a_workbook_with_notes_and_a_sheet_a_week(tmp_path, suffix):
    gdal, openpyxl = pytest.importorskip("osgeo.gdal"), pytest.importorskip("openpyxl")
    book, path = openpyxl.Workbook(), tmp_path / f"book{suffix}"
    book.active.append(["Counted at the gates"])
    sheets = {"first": by_line()[:28], "second": by_line()[28:]}
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in (["Ridership"], [], BY_LINE.split(","), *rows):
            sheet.append(row)
    book.save(tmp_path / "book.xlsx")
    if suffix == ".ods":
        gdal.VectorTranslate(str(path), str(tmp_path / "book.xlsx"), format="ODS")
    form = TableFormat("station", "riders", date="date")
    for location, rows in ((path, 56), (f"{path}|layername=second", 28)):
        result = count_ridership(Records.at(location, encoding="GBK"), form, finder(*NAMES))
        assert fields(result) == EXPECTED
        assert sum(n for status, n in result.ledger.items() if status.is_used) == rows
    with pytest.raises(InputError, match="no sheet “third”"):
        Records.at(f"{path}|layername=third")


def test_a_workbook_that_counts_from_1904_is_refused(tmp_path):
    pytest.importorskip("osgeo")
    openpyxl = pytest.importorskip("openpyxl")
    book = openpyxl.Workbook()
    book.epoch = openpyxl.utils.datetime.MAC_EPOCH
    book.save(tmp_path / "mac.xlsx")
    with pytest.raises(InputError, match="from 1904"):
        Records.at(tmp_path / "mac.xlsx")


@pytest.mark.parametrize("counts", ["in,out", "*"])
def test_out_is_no_october(tmp_path, counts):
    rows = [(DAYS[0], "Alder", 5, 7)]
    found = fields(count(tmp_path, "date,station,in,out", rows, counts=counts, date="date"))
    assert found["out_weekday"] == [7, NULL, NULL, NULL]


@pytest.mark.parametrize(
    "header",
    [
        "station,07:00,,17:00,\n,in,out,in,out",
        "station,07:00,07:00,17:00,17:00\n,in,out,in,out",
        "Counts\n,07:00,,17:00,\nstation,in,out,in,out",
        ",in,,out,\nstation,07:00,17:00,07:00,17:00",
    ],
)
def test_a_header_of_two_rows_is_one_of_joined_titles(tmp_path, header):
    by_way = header.startswith(",in")
    rows = [(name, *((1, 4, 2, 8) if by_way else (1, 2, 4, 8))) for name in NAMES]
    result = count(tmp_path, header, rows, counts="*:00*")
    found = fields(result)
    assert (found["in_daily"], found["out_daily"]) == ([5] * 4, [10] * 4)
    assert set(result.ledger) == {RowStatus.HEADER, RowStatus.COUNT}


def test_types_of_day_above_one_title_are_not_added_up(tmp_path):
    header = "Counts,,,,\n,Mon-Fri,Saturday,Sunday,12-week\nstation,entries,entries,entries,all"
    rows = [(name, 100, 50, 20, 6000 + n) for n, name in enumerate([*NAMES, "Elm", "Fir"])]
    assert fields(count(tmp_path, header, rows, counts="*entries")) == {
        "Mon_Fri_entries_weekday": [100] * 4,
        "Saturday_entries_weekend": [50] * 4,
        "Sunday_entries_weekend": [20] * 4,
    }
    by_name = count(tmp_path, counts="Saturday entries")
    assert fields(by_name) == {"Saturday_entries_weekend": [50] * 4}


def test_columns_of_one_name_stay_apart(tmp_path):
    found = count(tmp_path, "station,n,n", [("Alder", 5, 7)], counts="*", names=["Alder"])
    assert fields(found) == {"n_2_daily": [5], "n_3_daily": [7]}


@pytest.mark.parametrize(
    "years",
    [("2009", "2010"), ("2009-10", "2010-11"), ("2013-14", "2014-15"), ("FY2021/22", "FY2022/23")],
)
@pytest.mark.parametrize("is_wide", [True, False])
def test_calendar_and_fiscal_years_are_neither_months_nor_hours(tmp_path, years, is_wide):
    totals = {year: n * 365 for year, n in zip(years, (100, 120), strict=True)}
    if is_wide:
        header = "station," + ",".join(f"{year} total" for year in years)
        result = count(tmp_path, header, [("Alder", *totals.values())], counts="*total")
    else:
        rows = [("Alder", *pair) for pair in totals.items()]
        result = count(tmp_path, "station,year,total", rows, counts="total", date="year")
    assert fields(result) == {"total_daily": [110, NULL, NULL, NULL]}


def test_one_month_of_several_years_is_not_taken_for_those_years(tmp_path):
    header, form = "station,Oct 2018 riders,Oct 2019 riders", {"counts": "*", "names": ["Alder"]}
    result = count(tmp_path, header, [("Alder", 5, 7)], **form)
    assert list(fields(result).values()) == [[5], [7]]
