import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from statsmodels.stats.outliers_influence import variance_inflation_factor

from stationlens.core.errors import InputError
from stationlens.core.regression.design import prepare
from stationlens.core.report.document import Caution, Table
from stationlens.core.report.screening import screening_blocks
from stationlens.core.selection.screening import screen


def screened(table, order=None, **options):
    names = order or [name for name in table if name != "y"]
    return screen(prepare(table, "y", names, 1e3 * np.indices((len(table["y"]), 2))[0]), **options)


def correlated(seed, n=80, count=8):
    random = np.random.default_rng(seed)
    x = random.normal(size=(n, 3)) @ random.normal(size=(3, count))
    x += random.normal(size=(n, count)) * random.uniform(0.2, 1, count)
    y = x[:, :3] @ [0.5, -0.4, 0.2] + random.normal(size=n)
    return {"y": y} | {f"x{j}": x[:, j] for j in range(count)}


def by_statsmodels(table):
    """The definition, with one regression for every number."""

    def matrix(names):
        return np.column_stack([np.ones(len(table["y"])), *(table[name] for name in names)])

    def p_of(names):
        return dict(zip(names, sm.OLS(table["y"], matrix(names)).fit().pvalues[1:], strict=True))

    names, dropped = [name for name in table if name != "y"], {}
    while True:
        vif = {v: variance_inflation_factor(matrix(names), j) for j, v in enumerate(names, 1)}
        worst = max(vif, key=vif.get)
        if vif[worst] <= 10:
            break
        dropped[worst] = vif[worst]
        names.remove(worst)
    model, steps = [], []
    while True:
        inside = p_of(model)
        outside = {name: p_of([*model, name])[name] for name in names if name not in model}
        if max(inside.values(), default=0) > 0.15:
            steps.append(max(inside.items(), key=lambda item: item[1]))
            model.remove(steps[-1][0])
        elif min(outside.values(), default=1) < 0.10:
            steps.append(min(outside.items(), key=lambda item: item[1]))
            model.append(steps[-1][0])
        else:
            return dropped, vif, steps, inside | outside, {v for v in model if inside[v] < 0.10}


def test_follows_the_definition_step_by_step():
    fates = set()
    for seed in range(40):
        table = correlated(seed)
        dropped, vif, steps, p, selected = by_statsmodels(table)
        found = screened(table)
        assert list(found.collinear) == list(dropped)
        assert found.collinear == pytest.approx(dropped)
        for name in vif:
            x = np.column_stack([table[v] for v in (name, *sorted(selected - {name}))])
            correlations = np.atleast_2d(np.corrcoef(x.T))
            assert found.final_vif[name] == pytest.approx(np.linalg.inv(correlations)[0, 0])
        assert [(s.variable, pytest.approx(s.p)) for s in found.steps] == steps
        assert found.p == pytest.approx(p)
        assert set(found.selected) == selected
        if steps:
            assert found.steps[-1].aicc == pytest.approx(found.fit.aicc)
            assert found.steps[-1].adj_r2 == pytest.approx(found.fit.adj_r2)
        fates |= {found.fate(name) for name in found.first_vif}
    assert fates >= {"selected", "removed", "not_entered", "collinear"}


def with_shares(seed):
    table = correlated(seed)
    shares = np.random.default_rng(seed).dirichlet([2, 2, 2], 80).T
    extra = {"homes": shares[0], "jobs": shares[1], "shops": shares[2], "twin": 2 * table["x0"]}
    return table | extra | {"y": table["y"] + 8 * shares[0] - 8 * shares[1]}


def test_one_of_each_exactly_dependent_set_is_dropped():
    found = screened(with_shares(1))
    infinite = {name for name, vif in found.first_vif.items() if np.isinf(vif)}
    assert infinite == {"homes", "jobs", "shops", "twin", "x0"}
    assert "shops" in found.collinear
    assert {"homes", "jobs"} <= set(found.selected)


@given(st.integers(0, 99), st.randoms(use_true_random=False))
def test_column_order_does_not_matter(seed, random):
    table = with_shares(seed)
    first = screened(table)
    other = screened(table, random.sample(list(first.first_vif), len(first.first_vif)))
    assert (other.selected, list(other.collinear)) == (first.selected, list(first.collinear))
    assert [s.variable for s in other.steps] == [s.variable for s in first.steps]


def test_more_candidates_than_rows_still_give_a_model_and_a_warning():
    found = screened(correlated(5, n=15, count=40), p_enter=1, p_remove=1, max_vif=1e6)
    assert len(found.stepwise) == 15 - 4
    assert "by chance" in found.notes[0]


def test_pinned_variables_stay_whatever_their_vif_and_p():
    table = correlated(2)
    table["copy"] = table["x7"] + np.random.default_rng(0).normal(0, 0.01, 80)
    found = screened(table, keep=["x7", "copy"])
    assert {"x7", "copy"} <= set(found.selected)
    assert "copy, x7" in found.notes[0]


def test_nothing_enters_after_an_exact_fit():
    table = correlated(3)
    assert screened(table | {"y": table["x0"] - table["x1"]}, max_vif=1e3).selected == ("x0", "x1")


def test_none_surviving_is_a_result_and_the_report_says_so():
    found = screened({"y": np.tile([1.0, 1, 2, 2], 5), "x": np.tile([1.0, 2], 10)})
    blocks = screening_blocks(found)
    assert found.selected == ()
    assert "No variable passed" in next(b.text for b in blocks if isinstance(b, Caution))


def test_a_kept_variable_that_another_determines_is_dropped_and_named():
    found = screened(with_shares(1), keep=["twin", "x0"])
    assert {found.fate("twin"), found.fate("x0")} == {"pinned", "collinear"}


def test_report_has_a_row_for_each_candidate_and_step():
    found = screened(with_shares(1))
    candidates, steps = (b for b in screening_blocks(found) if isinstance(b, Table))
    assert {row[0]: row[1].text for row in candidates.rows}["shops"] == "∞"
    assert [row[1] for row in steps.rows] == [step.variable for step in found.steps]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"p_enter": 0.2}, "enter and leave"),
        ({"max_vif": 0.5}, "never below 1"),
        ({"keep": ["absent"]}, "absent"),
    ],
)
def test_bad_settings_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        screened(with_shares(1), **options)
