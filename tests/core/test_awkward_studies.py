"""Any small, awkward table gives a whole study with finite numbers, or a message."""

import re
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import example, given, reject, settings
from hypothesis import strategies as st

from stationlens.core.decisions.priorities import prioritise
from stationlens.core.errors import InputError
from stationlens.core.prediction.predictor import Predictor
from stationlens.core.prediction.validation import validate
from stationlens.core.regression.design import prepare
from stationlens.core.regression.settings import LocalSettings
from stationlens.core.report.maps import Basemap
from stationlens.core.report.saving import save_report
from stationlens.core.report.study.assembly import study_report
from stationlens.core.study.outcome import examined, fit_models

LAYOUTS = {
    "scattered": lambda places: places,
    "on a line": lambda places: places * [1, 0],
    "in pairs": lambda places: places[np.arange(len(places)) // 2],
    "mostly at one spot": lambda places: places * (np.arange(len(places)) % 3 == 0)[:, None],
    "in two cities": lambda places: places + 8e5 * (np.arange(len(places)) % 2)[:, None],
}
COLUMNS = {
    "normal": lambda z: z,
    "skewed": lambda z: np.exp(3 * z),
    "yes or no": lambda z: 1.0 * (z > 0),
    "at one station": lambda z: 1.0 * (z == z.max()),
    "with an outlier": lambda z: np.where(z == z.max(), 1e7, z),
}


@pytest.mark.filterwarnings("error::RuntimeWarning")
@settings(max_examples=30)
@example(0, 30, "scattered", ["normal"], "at one station", "bisquare", True)
@given(
    st.integers(0, 999),
    st.sampled_from([10, 30, 60]),
    st.sampled_from([*LAYOUTS]),
    st.lists(st.sampled_from([*COLUMNS]), min_size=1, max_size=3),
    st.sampled_from([*COLUMNS, "exact"]),
    st.sampled_from(["bisquare", "gaussian", "exponential"]),
    st.booleans(),
)
def test_every_number_is_finite(
    tmp_path_factory, seed, n, layout, kinds, outcome, kernel, adaptive
):
    random = np.random.default_rng(seed)
    places = LAYOUTS[layout](random.uniform(0, 20_000, (n, 2)))
    table = {f"x{j}": COLUMNS[kind](random.normal(size=n)) for j, kind in enumerate(kinds)}
    y = 2 * table["x0"] if outcome == "exact" else COLUMNS[outcome](random.normal(size=n))
    chosen = LocalSettings(kernel=kernel, adaptive=adaptive)
    try:
        design = prepare({"y": y, **table}, "y", [*table], places)
        study = examined(fit_models(design, settings=chosen))
    except InputError:
        reject()
    checks = filter(None, [validate(design, study.fits, "blocked", folds=3)])
    report = study_report([replace(study, validations=(*checks,))], Basemap(places / 1e5), title="")
    save_report(report, page=(page := tmp_path_factory.getbasetemp() / "awkward.html"))
    assert not re.search(r"(?<![a-z])(nan|inf)(?![a-z])", page.read_text(encoding="utf-8"))
    for result in study.local:
        fit = result.fit
        assert np.isfinite([fit.coefficients, fit.standard_errors, result.tests.p]).all()
        nearby = Predictor(fit).at(table, places + 50)
        assert np.isfinite([nearby.lower, nearby.upper]).all()
        assert (nearby.lower <= nearby.upper).all()
        assert np.isfinite(prioritise(fit).shortfall[fit.leverage < 0.999]).all()
