"""Out-of-sample error, with every choice made again without the stations being predicted."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ..arrays import Bools, Floats, Ints, Texts
from ..errors import InputError
from ..progress import SILENT, Progress
from ..regression.design import Design
from ..regression.engine.threads import one_blas_thread
from ..regression.independence import independent
from ..regression.models import REFERENCE
from ..regression.results import Fit
from ..statistics import is_constant

Scheme = Literal["random", "blocked"]
SCHEMES: tuple[Scheme, ...] = ("random", "blocked")
MOST_ZEROS = 0.25
Select = Callable[[Design], Sequence[str]]


@dataclass(frozen=True)
class TypicalError:
    """Half of the predictions are closer than this."""

    amount: float
    """In the outcome's own units."""
    share: float
    """Of the observed value; NaN if that is often 0 or less."""

    @classmethod
    def of(cls, observed: Floats, predicted: Floats) -> TypicalError:
        known = np.isfinite(predicted)
        observed, sizes = observed[known], np.abs(predicted - observed)[known]
        share = np.nan
        if observed.min() >= 0 and np.mean(observed == 0) < MOST_ZEROS:
            share = float(np.median(sizes[observed > 0] / observed[observed > 0]))
        return cls(float(np.median(sizes)), share)


@dataclass(frozen=True, kw_only=True)
class Validation:
    """Errors in the outcome's own units, or in its logarithm if that is what is modelled."""

    scheme: Scheme
    folds: int
    stations: Texts
    observed: Floats
    errors: Mapping[str, Floats]
    """By the model's id, at the stations that every model could predict."""
    typical: Mapping[str, TypicalError]
    failed: int
    """Stations in folds where some model could not be fitted."""

    def rmse(self, model: str) -> float:
        return float(np.sqrt(np.mean(self.errors[model] ** 2)))

    def mae(self, model: str) -> float:
        return float(np.mean(np.abs(self.errors[model])))

    def r2(self, model: str) -> float:
        return 1 - self.rmse(model) ** 2 / float(self.observed.var())

    def against_ols(self, model: str) -> float:
        """The RMSE's change as a share of OLS's; 0 if OLS is exact, and NaN without it."""
        if REFERENCE not in self.errors:
            return np.nan
        return (self.rmse(model) - self.rmse(REFERENCE)) / (self.rmse(REFERENCE) or np.inf)

    def beats_ols(self, model: str) -> bool:
        return REFERENCE in self.errors and is_smaller(self.errors[model], self.errors[REFERENCE])


def is_smaller(errors: Floats, others: Floats) -> bool:
    """Whether the squares are lower by over two standard errors of their paired difference."""
    gains = others**2 - errors**2
    return len(gains) > 1 and bool(gains.mean() > 2 * gains.std(ddof=1) / np.sqrt(len(gains)))


@one_blas_thread()
def validate(
    design: Design,
    fits: Sequence[Fit],
    scheme: Scheme,
    *,
    folds: int = 10,
    select: Select | None = None,
    seed: int = 1,
    progress: Progress = SILENT,
) -> Validation | None:
    """Test the models of ``fits``. None if few folds can be fitted.

    ``design`` holds every candidate, and ``select`` screens a fold's.
    """
    folds = min(folds, design.n)
    fold_of = assign_folds(design, scheme, folds, seed)
    predicted = np.full((len(fits), design.n), np.nan)
    for fold, part in progress.over(range(folds)):
        held = fold_of == fold
        with suppress(InputError):
            predicted[:, held] = _predict_fold(design, held, fits, select, part.quiet())
    by_model = {
        fit.model.id: values
        for fit, values in zip(fits, predicted, strict=True)
        if np.isfinite(values).mean() >= 0.5
    }
    done = np.isfinite(list(by_model.values())).all(axis=0)
    if not by_model or done.mean() < 0.5 or is_constant(design.observed[done]):
        return None
    observed, forward = design.observed[done], design.transform.forward
    return Validation(
        scheme=scheme,
        folds=folds,
        stations=design.stations[done],
        observed=forward(observed),
        errors={id: forward(observed) - forward(values[done]) for id, values in by_model.items()},
        typical={id: TypicalError.of(observed, values[done]) for id, values in by_model.items()},
        failed=int((~done).sum()),
    )


def assign_folds(design: Design, scheme: Scheme, folds: int, seed: int = 1) -> Ints:
    """Folds of equal size: dealt at random, or compact blocks cut across the longer side."""
    rows, fold_of = design.canonical_order(), np.empty(design.n, dtype=np.int64)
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
    whole: Design, held: Bools, fits: Sequence[Fit], select: Select | None, progress: Progress
) -> Floats:
    """(fits, held rows) in the outcome's own units; NaN for a model that cannot be fitted."""
    offered = whole.on_rows(~held)
    table = {name: column[held] for name, column in whole.values.items()}
    places = whole.coordinates[held]
    designs = {False: offered}
    if any(fit.model.screened for fit in fits):
        designs[True] = offered.with_variables(select(offered)) if select else independent(offered)
    terms = {key: design.terms_at(table, len(places)) for key, design in designs.items()}
    centres = np.full((len(fits), len(places)), np.nan)
    for row, fit in zip(centres, fits, strict=True):
        with suppress(InputError):
            key = fit.model.screened
            row[:] = fit.predict_fold(designs[key], terms[key], places, progress)
    return offered.in_outcome_units(centres)
