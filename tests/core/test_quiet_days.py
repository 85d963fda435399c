"""Days that are quiet for good reason, in synthetic tables."""

import numpy as np
import pytest

from stationlens.tests.core.test_ridership import DAYS, MONTHS, NAMES, count, fields


@pytest.mark.parametrize(
    "riders",
    [
        lambda day, name: 10_000 if name == "Cedar" and day.day in (6, 8, 10, 14) else 200,
        lambda day, name: 150 if day.day == 14 else 1000,
        lambda day, name: 3 * (day.day % 2) if name == "Cedar" else 500,
    ],
    ids=["a stadium", "a quiet holiday", "a halt with real zeros"],
)
def test_quiet_days_that_are_no_closure_count(tmp_path, riders):
    rows = [(day, name, riders(day, name)) for day in DAYS for name in NAMES]
    found = fields(count(tmp_path, "date,station,riders", rows, date="date"))
    for kind, is_weekend in (("weekday", False), ("weekend", True)):
        days = [day for day in DAYS if (day.weekday() > 4) == is_weekend]
        assert found[f"riders_{kind}"] == [np.mean([riders(d, n) for d in days]) for n in NAMES]


def test_a_beachs_december_is_no_part_month(tmp_path):
    rows = [
        (
            month,
            name,
            month.days_in_month * (1000 if name == "Cedar" and 5 < month.month < 10 else 200),
        )
        for month in MONTHS
        for name in NAMES
    ]
    found = fields(count(tmp_path, "month,station,riders", rows, date="month"))
    assert found["riders_daily"] == [200, 200, 200 + 800 * 122 / 365, 200]
