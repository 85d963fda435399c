"""Refusals and notes that GWR and MGWR share."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from ...arrays import Bools, Floats
from ...errors import InputError
from ...i18n import listing, tr
from ..design import Design
from ..independence import require_independent
from ..results import Bandwidth, Model
from ..settings import LocalSettings
from .bounds import greatest_distance, in_words, require_spread
from .neighbourhoods import Neighbourhoods
from .smoother import Singular

MOST_TERMS = 51
LEAST_FREEDOM = 1 / 3
"""The share of OLS's degrees of freedom that a local model must leave."""


class SingularTerm(InputError):
    """A term's effect cannot be estimated at some station."""

    def __init__(self, message: str, term: str) -> None:
        super().__init__(message)
        self.term = term


def require_within_limits(design: Design, model: Model, most_terms: int = MOST_TERMS) -> None:
    if len(design.terms) > most_terms:
        raise InputError(
            tr(
                "{model} takes at most {most} variables, not {count}. Screen them first.",
                model=model,
                most=most_terms - 1,
                count=len(design.variables),
            )
        )
    require_few_rows(design, model)


def require_few_rows(design: Design, model: Model) -> None:
    if design.n > (most := model.most_rows(len(design.terms))):
        message = [
            tr(
                "{model} with {count} variables takes at most {most:,} rows, and there are "
                "{rows:,}. Use a sample or a part of the area.",
                model=model,
                count=len(design.variables),
                most=most,
                rows=design.n,
            )
        ]
        if design.n <= model.most_rows(2):
            message.append(tr("With fewer variables it takes more rows."))
        message.append(tr("Other models may take more."))
        raise InputError(" ".join(message))


def local_terms(design: Design, settings: LocalSettings) -> Bools:
    """Check that the model can be fitted at all, and mark the terms that are not held global."""
    require_independent(design)
    require_spread(design.coordinates)
    if unknown := [term for term in settings.global_terms if term not in design.terms]:
        raise InputError(
            tr(
                "{unknown} cannot be held global, as the model's terms are {terms}.",
                unknown=listing(f"“{term}”" for term in unknown),
                terms=listing(design.terms, MOST_TERMS),
            )
        )
    local = np.array([term not in settings.global_terms for term in design.terms])
    if not local.any():
        raise InputError(tr("Every term is held global. Let at least one vary, or use OLS."))
    return local


def singular_error(
    design: Design, around: Neighbourhoods, singular: Singular, totals: Callable[[Floats], Floats]
) -> InputError:
    """Name the term and a station, and find the least bandwidth whose ``totals`` are not NaN."""
    settings, bandwidth, term = around.settings, singular.bandwidth, design.terms[singular.term]

    def works(wider: float) -> bool:
        return bool(np.isfinite(totals(np.array([wider]))).all())

    cause = tr(
        "With a bandwidth of {bandwidth}, the effect of “{term}” cannot be estimated at "
        "{stations}: among the stations in reach it does not vary, or follows from the others.",
        bandwidth=in_words(bandwidth, settings),
        term=term,
        stations=listing(sorted(design.stations[singular.rows], key=str), 3),
    )
    low = bandwidth
    high = design.n if settings.adaptive else np.ceil(2 * greatest_distance(around))
    if low >= high or not works(high):
        return SingularTerm(cause + " " + tr("Hold it global, or leave it out."), term)
    while high - low > max(1, 0.005 * low):
        middle = np.ceil(np.sqrt(low * high) - 0.5)
        middle = max(middle, np.floor(low) + 1)
        low, high = (low, middle) if works(middle) else (middle, high)
    remedy = tr(
        "Use at least {bandwidth}, hold it global, or leave it out.",
        bandwidth=in_words(high, settings),
    )
    return InputError(cause + " " + remedy)


def skipped_note(design: Design, settings: LocalSettings, widest: Singular) -> str:
    return tr(
        "The search skipped bandwidths up to {bandwidth}, at which “{term}” varies too little "
        "around {station} for its effect to be estimated.",
        bandwidth=in_words(widest.bandwidth, settings),
        term=design.terms[widest.term],
        station=min(design.stations[widest.rows], key=str),
    )


def require_freedom(hat_trace: float, design: Design) -> None:
    """Near saturation a model reproduces any outcome, and pure noise gets an R² of 0.9."""
    n = design.n
    if n - hat_trace <= max(2, LEAST_FREEDOM * (n - len(design.terms))):
        raise InputError(
            tr(
                "The model has {parameters:.1f} effective parameters for {rows} stations, which "
                "leaves too little to judge it by. Use a wider bandwidth or fewer variables.",
                parameters=hat_trace,
                rows=n,
            )
        )


def bound_notes(
    names: Sequence[str], bandwidths: Sequence[Bandwidth], settings: LocalSettings
) -> list[str]:
    """Sentences about the terms whose search ended at a bound, other than by being global."""
    groups: dict[tuple[str, float], list[str]] = {}
    for name, found in zip(names, bandwidths, strict=True):
        if found.at_bound and not found.is_global:
            groups.setdefault((found.at_bound, found.value), []).append(name)
    notes = []
    for (bound, value), members in groups.items():
        words = {"terms": listing(members), "bandwidth": in_words(value, settings)}
        if bound == "lower":
            note = tr(
                "The search for {terms} ended at its lower bound, {bandwidth}. A smaller "
                "bandwidth may fit better.",
                **words,
            )
        else:
            note = tr(
                "The search for {terms} ended at its upper bound, {bandwidth}. A larger "
                "bandwidth may fit better.",
                **words,
            )
        notes.append(note)
    return notes


def remote_notes(
    design: Design, around: Neighbourhoods, local: Bools, bandwidths: Sequence[Bandwidth]
) -> list[str]:
    """Name the station that set the lower bound of a distance, if the search ended there."""
    settings = around.settings
    at_lower = any(bandwidth.at_bound == "lower" for bandwidth in bandwidths)
    if settings.adaptive or settings.min_bandwidth is not None or not at_lower:
        return []
    note = tr(
        "The lower bound is set by {station}, which is the farthest from its neighbours. A "
        "bandwidth in neighbours, which adapts to the spacing, may fit better.",
        station=design.stations[around.nearest(int(local.sum()) + 1).argmax()],
    )
    return [note]


def local_r2(around: Neighbourhoods, bandwidth: float, y: Floats, fitted: Floats) -> Floats:
    """1 − Σ w e² / Σ w (y − ȳᵢ)², with ȳᵢ the weighted mean; NaN where y does not vary nearby."""
    centred = y - y.mean()
    values = np.column_stack([np.ones(len(y)), centred, centred**2, (y - fitted) ** 2])
    weight, total, squares, unexplained = around.sums(values, bandwidth).T
    spread = squares - total**2 / weight
    return np.asarray(1 - unexplained / np.where(spread > 1e-10 * squares, spread, np.nan))
