import numpy as np
import pytest

from stationlens.core.progress import Progress
from stationlens.core.tables.missing import missing_codes, without_codes


@pytest.mark.parametrize("code", [-99, -9999, -99999, -666666666, -32768, -3.4e38, 1e20, 999999999])
def test_a_code_among_incomes_is_missing_and_counted(code):
    said = []
    values = np.array([60_000, code, 0, np.nan, 250_000])
    found = without_codes(values, "income", Progress(warn=said.append))
    np.testing.assert_array_equal(found, [60_000, np.nan, 0, np.nan, 250_000])
    assert "“income”" in said[0]


@pytest.mark.parametrize(
    "values", [[9999, 4000, 120], [-999, -420, 800], [-99, -20, 5], [-1234, 3, 4], [99999], []]
)
def test_a_value_that_only_looks_like_a_code_stays(values):
    assert not missing_codes(np.array(values, dtype=float)).any()


@pytest.mark.parametrize(("code", "kind"), [(65535, "u2"), (-9999.9, "f4"), (-32768, "i2")])
def test_a_raster_of_any_type(code, kind):
    assert missing_codes(np.array([[code, 3], [0, 120]], kind)).tolist() == [[1, 0], [0, 0]]


def test_two_kinds_of_code_in_one_column():
    found = without_codes(np.array([50_000, -1, -9999, 30_000.0]), "income")
    np.testing.assert_array_equal(found, [50_000, np.nan, np.nan, 30_000])
