"""What a model says at one station: its effects, and the neighbours that they draw on."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import shapely
from scipy import special

from ...core.arrays import Floats
from ...core.formatting import number_text
from ...core.i18n import tr
from ...core.regression.design import INTERCEPT
from ...core.regression.engine.neighbourhoods import Neighbourhoods
from ...core.regression.inference.masking import MaskedTerm
from ...core.regression.settings import LocalSettings
from ...core.space.ground import geocentric
from ...core.study.effects import Effects
from ...processing.read.layers import Layer
from .models import Model, Row

NEGLIGIBLE_WEIGHT = 0.01
"""For kernels that never reach zero."""


@dataclass(frozen=True)
class Interval:
    """An estimate and its 95% interval."""

    estimate: float
    low: float
    high: float


@dataclass(frozen=True, kw_only=True)
class Effect:
    """Of the term's natural step, in the outcome's terms; in a lone layer, the coefficient."""

    term: str
    name: str
    step: str
    local: Interval
    significant: bool
    citywide: Interval | None
    span: float
    """The largest of all stations' estimates, so that the scale holds from one to the next."""
    text: Callable[[float], str]

    @property
    def reach(self) -> float:
        ends = [end for at in (self.local, self.citywide) if at for end in (at.low, at.high)]
        return float(np.nanmax(np.abs([self.span, *ends]))) or 1.0

    @property
    def description(self) -> str:
        def words(at: Interval) -> dict[str, str]:
            return {name: self.text(value) for name, value in vars(at).items()}

        lines = [tr("Here: {estimate} (95% interval {low} to {high})", **words(self.local))]
        if self.citywide:
            lines.append(tr("Citywide: {estimate} ({low} to {high})", **words(self.citywide)))
        return "\n".join(lines)


def effects_at(
    row: int, terms: Sequence[MaskedTerm], model: Model, rows: Layer, effects: Effects | None
) -> list[Effect]:
    """Empty if the station was left out of the model. The intercept has no step, and no row."""
    if any(np.isnan(masked.term.coefficients[row]) for masked in terms):
        return []
    return [
        _effect(row, masked, model, rows, effects)
        for masked in terms
        if effects is None or masked.term.name != INTERCEPT
    ]


def _effect(
    row: int, masked: MaskedTerm, model: Model, rows: Layer, effects: Effects | None
) -> Effect:
    term, name = masked.term, masked.term.name
    estimate, fitted = term.coefficients[row], int(np.isfinite(term.coefficients).sum())

    def shown(coefficients: Floats) -> Floats:
        return effects.of_step(name, coefficients) if effects else coefficients

    def interval(estimate: float, error: float, freedom: int) -> Interval:
        margin = special.stdtrit(freedom, 0.975) * error
        return Interval(*shown(estimate + margin * np.array([0, -1, 1])).tolist())

    about, finding, citywide = model.terms.get(name, {}), model.findings.get(name), None
    if finding and effects:
        # A group's figure is not that of the member, which the local estimate is.
        ends = (finding[end] / effects.factor for end in ("effect", "lower", "upper"))
        citywide = None if finding.get("group") else Interval(*ends)
    elif about.get("ols_se") is not None:
        citywide = interval(about["ols_estimate"], about["ols_se"], fitted - len(model.terms))
    error = rows.numbers(f"se_{name}")[row] if rows.has(f"se_{name}") else estimate / term.t[row]
    return Effect(
        term=name,
        name=effects.name(name) if effects else name,
        step=effects.step(name).text if effects else "",
        local=interval(estimate, error, fitted - 1),
        significant=bool(masked.significant[row]),
        citywide=citywide,
        span=float(np.nanmax(np.abs(shown(term.coefficients)))),
        text=effects.text if effects else lambda value: number_text(value, 2),
    )


def riders_at(row: int, outcome: str, rows: Layer) -> str:
    """The station's outcome beside what the model expects of it."""
    if not (rows.has(outcome) and rows.has("predicted")):
        return ""

    def value(field: str) -> float:
        return float(rows.numbers(field)[row])

    def rounded(field: str) -> str:
        return number_text(float(f"{value(field):.3g}"))

    if np.isnan(value("predicted")):
        return tr("This station was left out of the model: it lacks a value.")
    seen = {"outcome": rows.labels[outcome].title, "observed": number_text(value(outcome))}
    if not rows.has("expected_lower") or np.isnan(value("expected")):
        return tr("{outcome}: {observed}\nFitted: {fitted}", fitted=rounded("predicted"), **seen)
    return tr(
        "{outcome}: {observed}\nExpected from the other stations: {expected} (95% interval {low} "
        "to {high})",
        expected=rounded("expected"),
        low=rounded("expected_lower"),
        high=rounded("expected_upper"),
        **seen,
    )


def weights_at(row: int, masked: MaskedTerm, about: Row, rows: Layer) -> Floats:
    """The kernel's weight for each row, (n,): 0 where it is negligible or the row was left out."""
    fitted = np.isfinite(masked.term.coefficients)
    settings = LocalSettings(kernel=about["kernel"], adaptive=bool(about["adaptive"]))
    around = Neighbourhoods(rows.coordinates[fitted], settings, at=rows.coordinates[[row]])
    weights = np.zeros(len(fitted))
    weights[fitted] = around.weights(about["bandwidth"] or np.inf)[0]
    return np.where(weights > NEGLIGIBLE_WEIGHT * (settings.kernel != "bisquare"), weights, 0)


def station_at(lon: float, lat: float, rows: Layer) -> int:
    """The nearest station among those whose area holds the place, or else among all."""
    distances = np.linalg.norm(geocentric(rows.lonlat) - geocentric(np.array([[lon, lat]])), axis=1)
    inside = shapely.intersects_xy(rows.geometries, lon, lat)
    return int(np.nanargmin(np.where(inside, distances, np.nan) if inside.any() else distances))
