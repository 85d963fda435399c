"""What a model says at one station: its effects, and the neighbours that they draw on."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import shapely
from scipy import special

from ...core.arrays import Floats
from ...core.regression.engine.neighbourhoods import Neighbourhoods
from ...core.regression.inference.masking import MaskedTerm
from ...core.regression.settings import LocalSettings
from ...core.space.ground import geocentric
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

    @classmethod
    def of(cls, estimate: float, error: float, freedom: int) -> Interval:
        margin = float(special.stdtrit(freedom, 0.975)) * error
        return cls(estimate, estimate - margin, estimate + margin)


@dataclass(frozen=True, kw_only=True)
class Effect:
    term: str
    local: Interval
    significant: bool
    citywide: Interval | None
    span: tuple[float, float]
    """Of all stations' estimates, so that the axis holds still from one station to the next."""


def effects_at(row: int, terms: Sequence[MaskedTerm], model: Model, rows: Layer) -> list[Effect]:
    """Empty if the station was left out of the model."""
    effects = []
    for masked in terms:
        term, about = masked.term, model.terms.get(masked.term.name, {})
        estimate, fitted = term.coefficients[row], int(np.isfinite(term.coefficients).sum())
        if np.isnan(estimate):
            return []
        field = f"se_{term.name}"
        error = rows.numbers(field)[row] if rows.has(field) else estimate / term.t[row]
        citywide = None
        if about.get("ols_se") is not None:
            citywide = Interval.of(about["ols_estimate"], about["ols_se"], fitted - len(terms))
        effects.append(
            Effect(
                term=term.name,
                local=Interval.of(estimate, error, fitted - 1),
                significant=bool(masked.significant[row]),
                citywide=citywide,
                span=(np.nanmin(term.coefficients), np.nanmax(term.coefficients)),
            )
        )
    return effects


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
