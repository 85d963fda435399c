"""Predictions with 95% intervals, at new places and at each station without its own outcome."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import cKDTree

from ..arrays import Bools, Floats
from ..errors import InputError
from ..i18n import tr
from ..progress import SILENT, Progress
from ..regression.design import Design
from ..regression.engine.threads import one_blas_thread
from ..regression.results import Estimate, Fit
from ..regression.transforms import as_field

MOST_PLACES = 250_000


@dataclass(frozen=True, kw_only=True)
class Interval(Estimate):
    """An estimate that can be read in the outcome's own units."""

    design: Design

    @property
    def predicted(self) -> Floats:
        return self.design.in_outcome_units(self.centre)

    @property
    def lower(self) -> Floats:
        return self.design.in_outcome_units(self.centre + self.limits[0] * self.standard_error)

    @property
    def upper(self) -> Floats:
        return self.design.in_outcome_units(self.centre + self.limits[1] * self.standard_error)


@dataclass(frozen=True, kw_only=True)
class Prediction(Interval):
    lacking: Bools
    """(places, variables + 1): which values a place lacks; the last column is its position."""
    unseen: Bools
    """(places, variables): which of its values lie outside the range at the fitted stations."""
    is_new: Bools
    """Whether it has a prediction, and is not the place of a fitted station."""
    remote: Bools
    """Whether it is farther than `reach` from every fitted station."""


def reach(stations: Floats) -> float:
    """Twice the spacing that 95% of stations are within: how far the fitted data speaks."""
    places = np.unique(stations, axis=0)
    if len(places) < 2:
        return 0.0
    return 2 * float(np.quantile(cKDTree(places).query(places, 2)[0][:, 1], 0.95))


class Predictor:
    """A fit's answers in the fields' own units, with what makes each of them doubtful."""

    def __init__(self, fit: Fit, *, progress: Progress = SILENT) -> None:
        self.fit, self._progress = fit, progress

    @one_blas_thread()
    def left_out(self) -> Interval:
        """Each station from the others."""
        return Interval(design=self.fit.design, **vars(self.fit.left_out(self._progress)))

    @one_blas_thread()
    def at(self, table: Mapping[str, ArrayLike], places: Floats) -> Prediction:
        """``table`` has the design's `fields` in their own units, and ``places`` its frame."""
        design = self.fit.design
        if len(places) > MOST_PLACES:
            raise InputError(tr("Predict at up to {most:,} places at a time.", most=MOST_PLACES))
        x = design.terms_at(table, len(places))
        lacking = ~np.column_stack([np.isfinite(x[:, 1:]), np.isfinite(places).all(axis=1)])
        known = ~lacking.any(axis=1)
        centre, errors, gap = np.full((3, len(places)), np.nan)
        limits = (np.nan, np.nan)
        if known.any():
            found = self.fit.predict(x[known], places[known], self._progress)
            centre[known], errors[known], limits = found.centre, found.standard_error, found.limits
            gap[known] = cKDTree(design.coordinates).query(places[known])[0]
        slack = 1e-9 * np.ptp(design.x, axis=0)
        unseen = (x < design.x.min(axis=0) - slack) | (x > design.x.max(axis=0) + slack)
        for encoding in design.encodings:
            first = design.terms.index(design.terms_of([encoding.field])[0])
            unseen[:, first] |= encoding.unseen(as_field(table[encoding.field]))
        return Prediction(
            design=design,
            centre=centre,
            standard_error=errors,
            limits=limits,
            lacking=lacking,
            unseen=unseen[:, 1:],
            is_new=gap > 1,
            remote=gap > reach(design.coordinates),
        )
