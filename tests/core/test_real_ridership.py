"""Five cities' long tables, against pandas."""

import numpy as np
import pandas as pd
import pytest

from stationlens.core.records.period import Period
from stationlens.core.records.ridership.columns import TableFormat
from stationlens.core.records.ridership.counting import count_ridership
from stationlens.core.records.ridership.slots import Window
from stationlens.core.records.table import Records
from stationlens.core.stations.matching import StationFinder


def city(data, name, file, key="id", window=(), holidays="", **form):
    """The tool's fields, and the table."""
    stations = pd.read_csv(data / "cities" / name / "stations.csv", dtype={key: str})
    result = count_ridership(
        Records.at(data / "cities" / name / file),
        TableFormat(key, **form),
        StationFinder(stations[key].to_numpy(object), stations[["lon", "lat"]].to_numpy()),
        period=Period.parse(holidays=holidays),
        window=Window.parse(*window),
    )
    table = pd.read_csv(data / "cities" / name / file, dtype={key: str})
    assert result.ledger.total() == len(table) + 1
    return pd.DataFrame({c.name: c.values for c in result.columns()}, stations[key]), table


def assert_same(found, expected, rtol=1e-9):
    np.testing.assert_allclose(found, expected.reindex(found.index), rtol)


def test_londons_monday_to_thursday_counts_four_times(data):
    form = {"counts": "entries,exits", "day_type": "day_type", "hour": "hour"}
    found, table = city(data, "london", "by_hour_2019.csv", **form)
    day = table.pivot_table("entries", "id", "day_type", "sum")
    day = day.where(day.gt(0.01 * day.max(axis=1), axis=0))
    am = table[table.hour.between(7, 9)].pivot_table("exits", "id", "day_type", "sum")
    assert_same(found.entries_weekday, 0.8 * day.MTT + 0.2 * day.FRI)
    assert_same(found.exits_weekday_am, (0.8 * am.MTT + 0.2 * am.FRI)[day.MTT > 0])
    assert_same(found.entries_weekend, day[["SAT", "SUN"]].mean(axis=1))


def test_taipei_by_name(data):
    form = {"counts": "entries", "day_type": "day_type", "hour": "hour"}
    found, table = city(data, "taipei", "by_hour_2018_12.csv", "name", **form)
    pm = table[table.hour.between(16, 18)].pivot_table("entries", "name", "day_type", "sum")
    day = table.pivot_table("entries", "name", "day_type", "sum")
    assert_same(found.entries_weekday_pm, pm.weekday)
    assert_same(found.entries_weekend, day.weekend)


def test_bengalurus_new_line_counts_from_its_opening(data):
    form = {"counts": "entries", "date": "date", "hour": "hour", "holidays": "2025-08-15"}
    found, table = city(data, "bengaluru", "by_hour.csv", **form)
    days = table.groupby(["id", "date"]).entries.sum().reset_index()
    # Staff tapped in at the new stations before 11 August.
    days = days[(days.entries > 100) & (pd.to_datetime(days.date).dt.weekday < 5)]
    assert_same(found.entries_weekday, days[days.date != "2025-08-15"].groupby("id").entries.mean())
    found, _ = city(data, "bengaluru", "by_hour.csv", **form | {"holidays": ""})
    assert_same(found.entries_weekday, days.groupby("id").entries.mean())


def test_washingtons_named_periods(data):
    form = {"counts": "entries", "date": "month", "hour": "period", "day_type": "weekday"}
    window = "2015-10", "2015-10"
    found, table = city(data, "washington", "by_month_and_period.csv", window=window, **form)
    month = table[table.month == 201510].pivot_table("entries", "id", "period", "sum")
    assert_same(found.entries_weekday, month.sum(axis=1))
    assert_same(found.entries_weekday_am, month["AM Peak"])


def test_chicagos_means_and_totals_side_by_side(data):
    form = {"counts": "weekday,total", "date": "month", "window": ("2013", "2013")}
    found, table = city(data, "chicago", "by_month.csv", **form)
    year = table[table.month.str.startswith("2013")].pivot_table(
        ["weekday", "total"], "id", "month"
    )
    first = np.arange("2013-01", "2014-02", dtype="datetime64[M]").astype("datetime64[D]")
    weekdays = np.busday_count(first[:-1], first[1:])
    steady = year.weekday.min(axis=1) > 0.7 * year.weekday.median(axis=1)
    steady = steady.reindex(found.index, fill_value=False)
    assert steady.sum() > 110
    assert_same(found.weekday_weekday[steady], year.weekday @ weekdays / weekdays.sum())
    assert_same(found.total_daily[steady], year.total.sum(axis=1) / 365)
    # The Red Line's southern branch was shut from 19 May to 20 October.
    whole = year.weekday.loc["40450"].iloc[[0, 1, 2, 3, 10, 11]]
    assert found.weekday_weekday["40450"] == pytest.approx(whole.mean(), rel=0.01)
