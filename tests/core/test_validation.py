from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial import cKDTree

from stationlens.benchmarks.local_tables import design_of, synthetic_design, synthetic_table
from stationlens.core.prediction.validation import SCHEMES, assign_folds, validate
from stationlens.core.report.decisions.validation import validation_findings
from stationlens.core.selection.screening import screen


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
    np.testing.assert_allclose(validate(design, "blocked", folds=4).errors["OLS"], expected)


def test_a_folds_own_outcomes_reach_neither_its_screening_nor_its_bandwidths():
    design = synthetic_design(120, seed=3)
    held = assign_folds(design, "blocked", 3) == 0
    changed = replace(design, y=design.y + 9 * held * design.x[:, 4])

    def predicted(design):
        found = validate(design, "blocked", folds=3, select=lambda fold: screen(fold).selected)
        return found.observed - found.errors["MGWR"]

    before, after = predicted(design), predicted(changed)
    np.testing.assert_allclose(after[held], before[held])
    assert np.abs(after - before)[~held].max() > 1


@pytest.mark.parametrize("varies", [True, False])
def test_it_says_whether_a_local_model_predicts_better(varies):
    table = synthetic_table(250, 2, seed=4)
    if not varies:
        table[:, 2] = table[:, 3] + np.random.default_rng(4).normal(size=250)
    (block,) = validation_findings([validate(design_of(table), "random", folds=5)])
    assert ("lower than that of OLS" in block.text) == varies
    assert ("predict no better than OLS" in block.text) != varies
