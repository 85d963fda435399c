"""Each station before and after, and an account of the riders that adds up."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ...arrays import Bools, Column, Floats, Texts
from ...i18n import tr
from ...wording.labels import Label
from .network import Future, Table

NOTICEABLE = 0.005
"""The share of a station's riders from which a change is listed."""


@dataclass(frozen=True, kw_only=True)
class Account:
    """Riders over the whole network. The parts add up to `net`."""

    opened: float
    drawn: float
    """Negative: from neighbours, to the new stations."""
    closed: float
    moved: float
    surroundings: float
    """From changes in land use and lines."""
    lower: float
    upper: float

    @property
    def net(self) -> float:
        return self.opened + self.drawn + self.closed + self.moved + self.surroundings


@dataclass(frozen=True, kw_only=True)
class Forecast:
    """On the rows of `future`. `predicted` is NaN where the model cannot see the only change."""

    field: str
    outcome: Label
    model: str
    future: Future
    variables: Table
    """The study's, after every change."""
    before: Floats
    """0 at a planned station, if the outcome is a count."""
    predicted: Floats
    lower: Floats
    upper: Floats
    kind: Texts
    factor: Floats
    outside: Texts
    """The variables whose values lie beyond those of today's stations."""
    notes: Texts
    account: Account | None
    """None if the outcome is a rate, or nothing in the plan could be seen."""
    cautions: tuple[str, ...]
    added: Mapping[str, float]
    """The total of each thing that is built, by its label."""
    rests_on_effects: bool
    """Whether land use or lines moved any variable."""

    @property
    def status(self) -> Texts:
        kinds = [self.future.is_planned, self.future.is_closed]
        return np.select(kinds, ["planned", "closed"], "existing").astype(object)

    @property
    def change(self) -> Floats:
        return self.predicted - self.before

    @property
    def affected(self) -> Bools:
        """Stations that open, close, change noticeably, or have a change that cannot be seen."""
        changes = np.abs(self.change) > NOTICEABLE * np.abs(self.before)
        unseen = np.isnan(self.predicted) & np.isfinite(self.before)
        return np.asarray(self.future.is_planned | self.future.is_closed | changes | unseen)

    def columns(self) -> list[Column]:
        unit = self.outcome.unit
        with np.errstate(divide="ignore", invalid="ignore"):
            percent = np.where(self.before > 0, 100 * self.change / self.before, np.nan)
        return [
            Column("status", self.status, label=tr("Status")),
            Column("before", self.before, unit, tr("Before")),
            Column("predicted", self.predicted, unit, tr("After")),
            Column("lower", self.lower, unit, tr("After, at least")),
            Column("upper", self.upper, unit, tr("After, at most")),
            Column("change", self.change, unit, tr("Change")),
            Column("change_lower", self.lower - self.before, unit, tr("Change, at least")),
            Column("change_upper", self.upper - self.before, unit, tr("Change, at most")),
            Column("change_pct", percent, "%", tr("Change")),
            Column("opening", self.kind, label=tr("Kind of opening")),
            Column("opening_factor", self.factor, label=tr("Opening factor")),
            Column("extrapolated", self.outside.astype(bool).astype(np.int64)),
            Column("outside", self.outside, label=tr("Outside the fitted data")),
            Column("note", self.notes, label=tr("Note")),
        ]
