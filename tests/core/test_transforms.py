import numpy as np
import pytest
from scipy import stats

from stationlens.core.errors import InputError
from stationlens.core.regression.transforms import (
    as_field,
    encodings,
    is_known,
    outcome_transform,
    require_terms,
    transform_notes,
    variable_transform,
)

SKEWED = np.random.default_rng(0).lognormal(8, 1, 200)
EVEN = np.random.default_rng(0).normal(50, 10, 200)


def encoded(values):
    return encodings({"kind": as_field(values)}, automatic=True)[0]


def test_a_skewed_outcome_gets_the_plain_logarithm_and_an_even_one_none():
    np.testing.assert_allclose(outcome_transform(SKEWED).forward(SKEWED), np.log(SKEWED))
    np.testing.assert_array_equal(outcome_transform(EVEN).forward(EVEN), EVEN)


@pytest.mark.parametrize("zeros", [1, 20, 120])
@pytest.mark.parametrize("whole", [True, False])
def test_zeros_come_back_and_do_not_lie_far_below_the_rest(zeros, whole):
    values = np.r_[np.zeros(zeros), np.round(SKEWED) if whole else SKEWED / 7]
    transform = outcome_transform(values)
    logs = transform.forward(values)
    assert transform.is_log
    assert logs[0] > logs.mean() - 5 * logs.std()
    np.testing.assert_allclose(transform.back(logs), values, atol=1e-9)
    assert transform.back(-50) == 0


def test_rates_stay_between_0_and_1_and_changes_may_be_negative():
    for a, b in [(1, 8), (8, 1), (3, 3)]:
        transform = outcome_transform(np.random.default_rng(1).beta(a, b, 200))
        assert transform.back([-800, 800]).tolist() == [0, 1]
    assert outcome_transform(SKEWED - 2000).back(-5) == -5


@pytest.mark.parametrize("seed", range(20))
def test_a_variable_keeps_its_order_and_is_never_made_more_skewed(seed):
    rng = np.random.default_rng(seed)
    values = rng.lognormal(rng.normal(), rng.uniform(0.1, 2), 80) * (rng.random(80) > seed % 3 / 4)
    values -= np.median(values) * (seed % 4 == 0)
    transform = variable_transform(values)
    assert abs(stats.skew(transform.forward(values))) <= abs(stats.skew(values))
    np.testing.assert_allclose(transform.back(transform.forward(values)), values, atol=1e-9)
    beyond = transform.forward(np.linspace(-1, 2, 50) * values.max())
    assert np.isfinite(beyond).all()
    assert (np.diff(beyond) > 0).all()


def test_the_unit_of_a_variable_does_not_matter():
    values = np.r_[0, SKEWED]
    metres, kilometres = (variable_transform(v).forward(v) for v in (values, values / 1000))
    np.testing.assert_allclose(metres - kilometres, np.log(1000))


def test_yes_and_no_in_any_spelling_are_one_flag():
    encoding = encoded(["Y", "no", "N", " yes", "TRUE", "n"])
    assert encoding.terms == ("kind",)
    np.testing.assert_array_equal(encoding.columns(["y", "No", None, 1.0])[:, 0], [1, 0, np.nan, 1])


def test_levels_are_compared_with_the_commonest_and_rare_ones_pooled():
    values = ["Subway"] * 40 + ["At grade", "at  grade"] * 10 + ["cut"] * 3 + ["viaduct"] * 3
    encoding = encoded(values)
    assert encoding == encoded(values[::-1])
    assert encoding.terms == ("kind_at_grade", "kind_other")
    new = ["SUBWAY", "At Grade", "cut", "monorail"]
    assert encoding.columns(new).tolist() == [[0, 0], [1, 0], [0, 1], [0, 1]]
    assert encoding.unseen(new).tolist() == [False, False, False, True]
    notes = transform_notes("riders", outcome_transform(SKEWED), [encoding])
    assert "ln(riders)" in notes[0]
    assert "cut, viaduct" in notes[1]


def test_many_levels_are_cut_to_what_the_rows_can_bear():
    assert len(encoded([f"line {i % 20}" for i in range(100)]).terms) == 9


def test_a_field_of_names_is_refused():
    with pytest.raises(InputError, match=r"“kind” holds text"):
        require_terms([encoded([f"station {i}" for i in range(50)])])


def test_numbers_in_text_are_numbers_and_blanks_are_missing():
    assert is_known(as_field(["1.5", " ", None, "2"])).tolist() == [True, False, False, True]
    assert as_field(["1.5", ""]).dtype == float
    assert is_known(as_field(["a", "", None, float("nan")])).tolist() == [True] + [False] * 3
