from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial import cKDTree

from stationlens.benchmarks.local_tables import design_of, synthetic_table
from stationlens.core.prediction.validation import SCHEMES, assign_folds, validate
from stationlens.core.regression.design import prepare
from stationlens.core.regression.models import DEFAULT_MODELS
from stationlens.core.regression.ols import fit_ols
from stationlens.core.report.decisions.validation import validation_table
from stationlens.core.selection.screening import screen
from stationlens.core.study.outcome import fit_models, validated


@pytest.mark.parametrize("scheme", SCHEMES)
def test_folds_are_even_ignore_row_order_and_only_blocks_are_compact(scheme):
    table = synthetic_table(303, seed=1)
    order = np.random.default_rng(0).permutation(len(table))
    folds = assign_folds(design_of(table), scheme, 10)
    assert set(np.bincount(folds)) == {30, 31}
    np.testing.assert_array_equal(assign_folds(design_of(table[order]), scheme, 10), folds[order])
    nearest = cKDTree(table[:, :2]).query(table[:, :2], 2)[1][:, 1]
    assert (np.mean(folds == folds[nearest]) > 0.7) == (scheme == "blocked")


def test_ols_errors_are_those_of_refitting_by_hand():
    table = synthetic_table(80, 2, seed=2)
    design, x = design_of(table), np.column_stack([np.ones(80), table[:, 3:]])
    folds, expected = assign_folds(design, "blocked", 4), np.empty(80)
    for held in (folds == fold for fold in range(4)):
        expected[held] = (
            table[held, 2] - x[held] @ np.linalg.lstsq(x[~held], table[~held, 2], None)[0]
        )
    found = validate(design, [fit_ols(design)], "blocked", folds=4)
    np.testing.assert_allclose(found.errors["ols"], expected)


@pytest.mark.parametrize("model", DEFAULT_MODELS)
def test_a_folds_own_outcomes_reach_neither_its_scales_its_screening_nor_its_bandwidths(model):
    table = synthetic_table(120, seed=3)
    table[:, 2] -= table[:, 2].min() - 1
    held = assign_folds(design_of(table), "blocked", 3) == 0

    def predicted(y):
        columns = {"y": y, **{f"x{j}": x for j, x in enumerate(table.T[3:])}}
        design = prepare(columns, "y", list(columns)[1:], table[:, :2], transform=True)
        fits = fit_models(design, models=[model]).fits
        found = validate(design, fits, "blocked", folds=3, select=lambda f: screen(f).modelled)
        return design.transform.back(found.observed - found.errors[model])

    before, after = predicted(table[:, 2]), predicted(table[:, 2] * np.exp(held * table[:, 4]))
    np.testing.assert_allclose(after[held], before[held], rtol=1e-3)
    assert np.abs(after - before)[~held].max() > 1


@pytest.mark.parametrize("varies", [True, False])
def test_it_says_whether_a_local_model_predicts_better(varies):
    table = synthetic_table(250, 2, seed=4)
    if not varies:
        table[:, 2] = table[:, 3] + np.random.default_rng(4).normal(size=250)
    study = fit_models(design_of(table), models=("ols", "gwr", "mgwr"))
    table = validation_table(validated(study, folds=5).validations[:1], is_logged=False)
    assert any(row[-1].marked for row in table.rows[1:]) == varies


@pytest.mark.parametrize(("lead", "best"), [(0.99, "svc"), (0.7, "mgwr")])
def test_only_a_clear_lead_takes_the_place_of_svc(lead, best):
    study = validated(fit_models(design_of(synthetic_table(100, 2, seed=5))), folds=2)
    usual, other = np.random.default_rng(5).normal(size=(2, 100))
    other *= lead * np.linalg.norm(usual) / np.linalg.norm(other)
    errors = {"ols": 2 * usual, "gwr": 2 * usual, "mgwr": other, "svc": usual}
    study = replace(study, validations=(replace(study.validation, errors=errors),))
    assert study.validation.rmse("mgwr") < study.validation.rmse("svc")
    assert study.best_fit.model.id == best
