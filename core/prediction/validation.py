"""Out-of-sample error, with every choice made again without the stations being predicted."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ..arrays import Bools, Floats, Ints, Texts
from ..errors import InputError
from ..progress import SILENT, Progress
from ..regression.design import Design, prepare
from ..regression.gwr import fit_gwr
from ..regression.mgwr import fit_mgwr
from ..regression.ols import fit_ols
from ..regression.results import Fit
from ..regression.settings import DEFAULT_SETTINGS, LocalSettings, settings_for
from ..statistics import is_constant
from .interpolation import coefficients_at
from .predictor import canonical_order, scaled_terms

Scheme = Literal["random", "blocked"]
SCHEMES: tuple[Scheme, ...] = ("random", "blocked")
Select = Callable[[Design], Sequence[str]]


@dataclass(frozen=True, kw_only=True)
class Validation:
    """Errors in the outcome's own units, or in its logarithm if that is what is modelled."""

    scheme: Scheme
    folds: int
    stations: Texts
    observed: Floats
    errors: Mapping[str, Floats]
    """By model, at the stations that every model could predict."""
    failed: int
    """Stations in folds where some model could not be fitted."""

    def rmse(self, model: str) -> float:
        return float(np.sqrt(np.mean(self.errors[model] ** 2)))

    def mae(self, model: str) -> float:
        return float(np.mean(np.abs(self.errors[model])))

    def r2(self, model: str) -> float:
        return 1 - self.rmse(model) ** 2 / float(self.observed.var())

    def against_ols(self, model: str) -> float:
        """The RMSE's change as a share of OLS's; 0 if OLS is exact."""
        return (self.rmse(model) - self.rmse("OLS")) / (self.rmse("OLS") or np.inf)

    def beats_ols(self, model: str) -> bool:
        """Whether the squared errors are lower by over two standard errors of the difference."""
        gains = self.errors["OLS"] ** 2 - self.errors[model] ** 2
        return bool(gains.mean() > 2 * gains.std(ddof=1) / np.sqrt(len(gains)))


def validate(
    design: Design,
    scheme: Scheme,
    *,
    folds: int = 10,
    select: Select | None = None,
    settings: LocalSettings = DEFAULT_SETTINGS,
    multiscale: bool = True,
    seed: int = 1,
    progress: Progress = SILENT,
) -> Validation | None:
    """``design`` holds every candidate, and ``select`` screens a fold's. None if few folds fit."""
    folds = min(folds, design.n)
    fold_of = assign_folds(design, scheme, folds, seed)
    observed = design.y * design.y_scale + design.y_centre
    models = ["OLS", "GWR", "MGWR"][: 2 + multiscale]
    predicted = np.full((len(models), design.n), np.nan)
    for fold, part in progress.over(range(folds)):
        held = fold_of == fold
        try:
            predicted[:, held] = _predict_fold(design, held, select, settings, multiscale, part)
        except InputError:
            continue
    done = np.isfinite(predicted).all(axis=0)
    if done.mean() < 0.5 or is_constant(observed[done]):
        return None
    errors = dict(zip(models, (observed - predicted)[:, done], strict=True))
    return Validation(
        scheme=scheme,
        folds=folds,
        stations=design.stations[done],
        observed=observed[done],
        errors=errors,
        failed=int((~done).sum()),
    )


def assign_folds(design: Design, scheme: Scheme, folds: int, seed: int = 1) -> Ints:
    """Folds of equal size: dealt at random, or compact blocks cut across the longer side."""
    rows, fold_of = canonical_order(design), np.empty(design.n, dtype=np.int64)
    if scheme == "random":
        fold_of[rows] = np.random.default_rng(seed).permutation(design.n) % folds
        return fold_of

    def cut(rows: Ints, first: int, count: int) -> None:
        if count == 1:
            fold_of[rows] = first
            return
        places, half = design.coordinates[rows], count // 2
        rows = rows[np.argsort(places[:, places.std(axis=0).argmax()], kind="stable")]
        split = round(len(rows) * half / count)
        cut(rows[:split], first, half)
        cut(rows[split:], first + half, count - half)

    cut(rows, 0, folds)
    return fold_of


def _predict_fold(
    whole: Design,
    held: Bools,
    select: Select | None,
    settings: LocalSettings,
    multiscale: bool,
    progress: Progress,
) -> Floats:
    x = whole.x * whole.x_scale + whole.x_centre
    table = dict(zip(whole.terms, x.T, strict=True))
    table[whole.outcome] = whole.y * whole.y_scale + whole.y_centre
    varying = np.array(whole.terms)[~is_constant(x[~held])].tolist()
    design = prepare(
        {name: values[~held] for name, values in table.items()},
        whole.outcome,
        varying,
        whole.coordinates[~held],
        standardize=whole.is_standardized,
    )
    design = design.with_variables(select(design)) if select else design
    settings, quiet = settings_for(design.terms, settings), progress.quiet()
    fits: list[Fit] = [fit_ols(design)] * (2 + multiscale)
    if design.variables:
        fits[1] = gwr = fit_gwr(design, settings, inference=False, progress=quiet)
        if multiscale:
            fits[2] = fit_mgwr(design, settings, start=gwr, inference=False, progress=quiet)
    terms = scaled_terms(design, table, whole.n)[held]
    places = whole.coordinates[held]
    scaled = [(terms * coefficients_at(fit, places, progress=quiet)).sum(axis=1) for fit in fits]
    return design.in_outcome_units(np.array(scaled))
