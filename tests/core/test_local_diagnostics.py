import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from mgwr.gwr import MGWR
from mgwr.sel_bw import Sel_BW

from stationlens.benchmarks.local_tables import design_of, synthetic_design, synthetic_table
from stationlens.core.errors import Cancelled
from stationlens.core.progress import Progress
from stationlens.core.regression.design import prepare
from stationlens.core.regression.gwr import fit_gwr
from stationlens.core.regression.inference.collinearity import local_collinearity
from stationlens.core.regression.inference.crosscheck import cross_check
from stationlens.core.regression.mgwr import fit_mgwr
from stationlens.core.regression.settings import LocalSettings
from stationlens.core.report.collinearity import collinearity_blocks
from stationlens.core.report.document import Caution, Text


def test_gwr_collinearity_matches_the_georgia_figures(data):
    table = pd.read_csv(data / "gwr4/georgia/GData_utm.csv")
    variables = ["PctRural", "PctPov", "PctBlack"]
    design = prepare(table, "PctBach", variables, table[["X", "Y"]], standardize=False)
    found = local_collinearity(fit_gwr(design, bandwidth=90))
    for ours, name in (found.condition, "cn"), (found.vif, "vif"), (found.proportions, "vdp"):
        expected = pd.read_csv(data / f"gwr4/georgia_other/local_{name}.csv").to_numpy().squeeze()
        np.testing.assert_allclose(ours, expected, atol=1e-6)
    assert isinstance(collinearity_blocks(found)[0], Text)


def test_mgwr_collinearity_matches_the_mgwr_program(data):
    folder = data / "mgwr_desktop/WD_400_Thi"
    theirs, table = (
        pd.read_csv(folder / "WD_400_Thi_results.csv"),
        pd.read_csv(folder / "WD_400_Thi.csv"),
    )
    variables = [name[5:] for name in theirs if name.startswith("beta_")][1:]
    design = prepare({**table, "y": theirs["y"]}, "y", variables, theirs[["x_coor", "y_coor"]])
    lines = (folder / "WD_400_Thi_summary.txt").read_text().partition("MGWR bandwidths")[2]
    bandwidths = [float(lines.partition(f"\n{term} ")[2].split()[0]) for term in design.terms]
    found = local_collinearity(fit_mgwr(design, bandwidths=bandwidths, inference=False))
    np.testing.assert_allclose(found.condition, np.minimum(theirs["local_CN"], 1e7), rtol=1e-6)
    regular = found.condition < 1e6
    np.testing.assert_allclose(
        found.proportions[regular], theirs.filter(like="local_vdp")[regular], atol=1e-6
    )


@pytest.mark.parametrize("bandwidths", [[300, 300, 300], [200, np.inf, 700]])
def test_a_large_table_matches_a_singular_value_decomposition(bandwidths):
    design = synthetic_design(2500, 2)
    fit = fit_gwr(design, bandwidth=300, inference=False)
    given = tuple(replace(fit.bandwidths[0], value=value) for value in bandwidths)
    found = local_collinearity(replace(fit, bandwidths=given))
    for row in 0, 1234, 2499:
        distance = np.linalg.norm(design.coordinates - design.coordinates[row], axis=1)
        radii = [np.sort(distance)[b - 1] * 1.0000001 if b < np.inf else b for b in bandwidths]
        weights = np.maximum(1 - (distance[:, None] / radii) ** 2, 0) ** 2
        weighted = weights * design.x
        expected = np.linalg.cond(weighted / np.linalg.norm(weighted, axis=0))
        assert found.condition[row] == pytest.approx(expected)
        spread = np.cov(design.x[:, 1:].T, aweights=weights[:, 2])
        assert found.vif[row, 1] == pytest.approx(np.linalg.inv(spread)[1, 1] * spread[1, 1])


def test_the_variables_that_move_together_in_one_district_are_named():
    table = synthetic_table(300, 3)
    east = table[:, 0] > 500_000
    table[east, 5] = table[east, 3] + 0.02 * table[east, 5]
    found = local_collinearity(fit_gwr(design_of(table), bandwidth=50))
    names = found.fault_column().values
    assert names[table[:, 0].argmax()].endswith("x1;x3")
    assert names[table[:, 0].argmin()] is None
    warning = collinearity_blocks(found)[0]
    assert isinstance(warning, Caution)
    assert "x1 (" in warning.text
    assert "x2" not in warning.text


def test_a_variable_that_is_constant_nearby_spoils_no_other_in_mgwr():
    table = synthetic_table(150, 2)
    table[:, 4] = table[:, 0] > np.quantile(table[:, 0], 0.9)
    found = local_collinearity(
        fit_mgwr(design_of(table), bandwidths=[100, 30, 30], inference=False)
    )
    west = table[:, 0].argmin()
    assert found.vif[west] == pytest.approx([1, 1e10])
    assert np.isfinite(found.condition).all()


@pytest.mark.parametrize(
    ("settings", "bandwidths"),
    [
        (LocalSettings(), [40, 30, 70]),
        (LocalSettings(kernel="gaussian", adaptive=False), [9000, np.inf, 20_000]),
    ],
)
def test_cross_check_agrees_with_no_stdout_or_stderr(settings, bandwidths, monkeypatch):
    monkeypatch.setattr(sys, "stdout", None)
    monkeypatch.setattr(sys, "stderr", None)
    design = synthetic_design(80, 2)
    for fit in (
        fit_gwr(design, settings, bandwidth=bandwidths[0]),
        fit_mgwr(design, settings, bandwidths=bandwidths),
    ):
        check = cross_check(fit)
        assert max(check.coefficients, check.standard_errors, check.aicc) < 1e-6
        assert f"mgwr {check.version}" in check.sentence


def test_cross_check_measures_the_distance_from_mgwrs_own_backfitting():
    design, bandwidths = synthetic_design(60, 1), [30, 45]
    given = design.coordinates, design.y[:, None], design.x[:, 1:]
    selector = Sel_BW(*given, multi=True, n_jobs=1)
    selector.search(
        multi_bw_min=bandwidths, multi_bw_max=bandwidths, tol_multi=1e-10, init_multi=40
    )
    theirs = MGWR(*given, selector, n_jobs=1).fit()
    fit = fit_mgwr(design, bandwidths=bandwidths)
    check = cross_check(
        replace(fit, coefficients=theirs.params + 0.25, standard_errors=theirs.bse - 0.5)
    )
    assert (check.coefficients, check.standard_errors) == pytest.approx((0.25, 0.5))


def test_cross_check_says_what_mgwr_cannot_do():
    table = synthetic_table(60, 2)
    table[:7, 3] = 0
    design = design_of(table, standardize=False)
    mixed = cross_check(fit_gwr(design, LocalSettings(global_terms=("x1",)), bandwidth=40))
    assert np.isnan(mixed.aicc)
    assert "held global" in mixed.sentence
    fit = fit_mgwr(design, bandwidths=[40, 50, 60])
    assert "7 values were not compared" in cross_check(fit).sentence
    with pytest.raises(Cancelled):
        cross_check(fit, progress=Progress(is_cancelled=lambda: True))
