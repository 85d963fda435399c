"""Every listed model answers the same questions, and a new one needs only to be listed."""

import sys
from dataclasses import dataclass

import numpy as np
import pytest

from stationlens.benchmarks.local_tables import design_of, synthetic_table
from stationlens.core.errors import InputError
from stationlens.core.prediction.predictor import Predictor
from stationlens.core.progress import SILENT
from stationlens.core.regression import kernel_fit
from stationlens.core.regression.design import prepare
from stationlens.core.regression.engine import folds
from stationlens.core.regression.gwr import fit_gwr
from stationlens.core.regression.mgwr import fit_mgwr
from stationlens.core.regression.models import DEFAULT_MODELS, MODELS
from stationlens.core.regression.results import Estimate, Fit, Model
from stationlens.core.regression.settings import DEFAULT_SETTINGS, LocalSettings
from stationlens.core.regression.spatial_baselines import station_weights
from stationlens.core.study.layers import study_layers
from stationlens.core.study.outcome import examined, fit_models, validated
from stationlens.core.study.tables import comparison_rows


@pytest.mark.parametrize("id", MODELS)
def test_every_model_predicts_new_and_left_out_stations_with_intervals_that_cover(id, monkeypatch):
    for package in ("mgwr", "spglm"):
        monkeypatch.setitem(sys.modules, package, None)
    rng = np.random.default_rng(0)
    places, x = rng.uniform(0, 2e4, (450, 2)), rng.normal(size=450)
    level = x + places[:, 0] / 2e4
    y = {
        "poisson": rng.poisson(np.exp(2 + level / 2)),
        "binomial": rng.uniform(size=450) < 1 / (1 + np.exp(-2 * level)),
    }.get(id, level + rng.normal(0, 0.5, 450))
    design = prepare({"y": y[:150], "x": x[:150]}, "y", ["x"], places[:150], scale_outcome=False)
    fit = MODELS[id].fit(design, DEFAULT_SETTINGS, SILENT)
    assert fit.model is MODELS[id]
    assert fit.citywide or fit.local
    new, left_out = Predictor(fit).at({"x": x[150:]}, places[150:]), Predictor(fit).left_out()
    for found, truth in ((new, y[150:]), (left_out, y[:150])):
        assert np.mean((found.predicted - truth) ** 2) < 0.8 * truth.var()
        assert 0.9 < np.mean((found.lower <= truth) & (truth <= found.upper)) < 0.995


@dataclass(frozen=True, kw_only=True)
class Oracle(Fit):
    """Knows that the outcome is the square of the first variable."""

    method = "It knows."

    def predict(self, x, places, progress=SILENT):
        return Estimate(centre=x[:, 1] ** 2, standard_error=np.ones(len(x)), limits=(-2, 2))

    def left_out(self, progress=SILENT):
        return self.predict(self.design.x, self.design.coordinates)


def test_a_new_model_is_compared_validated_and_mapped_once_it_is_listed(monkeypatch):
    def fit(design, *_):
        return Oracle(
            model=model, design=design, fitted=design.x[:, 1] ** 2, leverage=0 * design.y + 0.01
        )

    model = Model(id="oracle", name="Oracle", fit=fit, most_rows=lambda _: 100)
    monkeypatch.setitem(MODELS, model.id, model)
    rng = np.random.default_rng(0)
    x = rng.uniform(1, 5, 60)
    table = {"y": x**2 * rng.uniform(0.99, 1.01, 60), "x": x}
    design = prepare(table, "y", ["x"], rng.uniform(0, 9e3, (60, 2)), standardize=False)
    study = validated(examined(fit_models(design, models=["ols", "gwr", "oracle"])))
    assert list(study_layers(study)) == ["oracle", "gwr", "ols"]
    assert [row["preferred"] for row in comparison_rows(study, {})] == [False, False, True]
    assert study.typical_error.share == pytest.approx(np.median(np.abs(x**2 / table["y"] - 1)))


@pytest.mark.parametrize(
    "settings",
    [DEFAULT_SETTINGS, LocalSettings(kernel="gaussian", adaptive=False, global_terms=("x1",))],
)
def test_the_folds_coarse_grid_predicts_about_as_the_full_search_does(settings, monkeypatch):
    table = synthetic_table(150, 2, seed=5)
    study = fit_models(design_of(table), models=["gwr", "mgwr"], settings=settings)
    quick = validated(study, folds=4).validation
    monkeypatch.setattr(folds, "STATION_SCALE", 0)
    full = validated(study, folds=4).validation
    for model in ("gwr", "mgwr"):
        assert quick.rmse(model) == pytest.approx(full.rmse(model), rel=0.03)


@pytest.mark.parametrize("fit_model", [fit_gwr, fit_mgwr])
def test_residual_moran_is_standard_normal_under_independent_noise(fit_model, monkeypatch):
    rng = np.random.default_rng(0)
    places, x = rng.uniform(0, 2e4, (100, 2)), rng.normal(size=100)
    given = {"bandwidth": 25} if fit_model is fit_gwr else {"bandwidths": [25, 60]}
    found = []
    for _ in range(150):
        design = prepare({"y": x + rng.normal(size=100), "x": x}, "y", ["x"], places)
        fit = fit_model(design, **given)
        found.append(fit.residual_moran(station_weights(design)))
    z = [each.z for each in found]
    assert (np.mean(z), np.std(z)) == pytest.approx((0, 1), abs=0.2)
    monkeypatch.setattr(kernel_fit, "STATION_SCALE", 0)
    object.__setattr__(fit, "known_hat", None)
    sampled = fit.residual_moran(station_weights(design))
    assert sampled.expected == pytest.approx(found[-1].expected, abs=0.4 * sampled.variance**0.5)


@pytest.mark.parametrize(
    "job",
    [
        lambda design: fit_gwr(design, bandwidth=8),
        lambda design: fit_gwr(design, LocalSettings(min_bandwidth=2, criterion="aic")),
        lambda design: fit_mgwr(design, bandwidths=[5] * 5),
    ],
)
def test_a_model_that_would_reproduce_any_outcome_is_refused(job):
    table = synthetic_table(100, seed=1)
    table[:, 2] = np.random.default_rng(1).normal(size=100)
    with pytest.raises(InputError, match="effective parameters for 100 stations"):
        job(design_of(table))


@pytest.mark.parametrize("id", DEFAULT_MODELS)
def test_no_default_model_finds_a_pattern_in_residuals_of_independent_noise(id):
    rng, p = np.random.default_rng(1), []
    for _ in range(40):
        places, x = rng.uniform(0, 2e4, (80, 2)), rng.normal(size=80)
        y = x + (id == "svc") * np.sin(places[:, 0] / 4e3) + rng.normal(size=80)
        design = prepare({"y": y, "x": x}, "y", ["x"], places)
        fit = MODELS[id].fit(design, DEFAULT_SETTINGS, SILENT)
        p.append(fit.residual_moran(station_weights(design)).p)
    assert np.mean(np.array(p) < 0.05) <= 0.125
