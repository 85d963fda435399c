"""What a study found, in plain sentences."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from ...arrays import Floats
from ...formatting import number_text, p_value, percent
from ...i18n import listing, tr
from ...regression.ols import OlsFit
from ...regression.results import Fit
from ...study.local import LocalResult
from ...study.outcome import OutcomeStudy
from ..document import Block, Bullets, Caution, Text
from .effects import effect, effect_range, family, outcome_words, spread, where

LEVEL = 0.05
Labels = Mapping[str, str]


def findings(study: OutcomeStudy, points: Floats, labels: Labels) -> list[Block]:
    """``points`` are the fitted stations, in metres east and north."""
    if not study.fits:
        return [
            Text(
                tr(
                    "None of the {count} variables passed the screening, so no model was fitted "
                    "to {outcome}.",
                    count=len(study.design.variables),
                    outcome=study.design.outcome,
                )
            )
        ]
    result, ols = study.preferred, study.ols
    terms = range(1, len(study.fits[0].design.terms))
    if result is not None:
        by_reach = sorted(
            terms, key=lambda j: (result.terms[j].term.confounded, -result.terms[j].share)
        )
        sentences = [_local_finding(result, j, points, ols, labels) for j in by_reach]
    else:
        assert ols is not None
        sentences = [_global_finding(ols, j, labels) for j in sorted(terms, key=lambda j: ols.p[j])]
    if result and ols and any(_is_citywide_only(result, ols, j) for j in terms):
        sentences.append(
            tr(
                "“Citywide only” comes from OLS, and may reflect differences between districts: "
                "the association is not significant around any one station."
            )
        )
    if study.screening:
        unused = [v for v in study.design.variables if v not in study.screening.selected]
        if unused:
            sentences.append(
                tr(
                    "Screened out, as adding too little or repeating other variables: {variables}.",
                    variables=listing(unused, most=20),
                )
            )
    unsettled = [
        Caution(tr("{model} did not converge, so its results are approximate.", model=r.fit.model))
        for r in study.local
        if not r.fit.converged
    ]
    return [Text(_verdict(study)), Bullets(sentences), *unsettled, *_dominated(study)]


def _dominated(study: OutcomeStudy) -> list[Block]:
    fit = study.fits[0]
    if not (dominant := fit.cooks_distance > 1).any():
        return []
    caution = tr(
        "The results lean heavily on {stations} (Cook's distance over 1 in {model}). Check the "
        "values there, and run the study without it too.",
        stations=listing(fit.design.stations[dominant]),
        model=fit.model,
    )
    return [Caution(caution)]


def associations_caution() -> Caution:
    return Caution(
        tr(
            "These are associations, not causes. They show what goes together at these "
            "stations, and do not by themselves show what would happen if something changed."
        )
    )


def _verdict(study: OutcomeStudy) -> str:
    result, ols, design = study.preferred, study.ols, study.design
    fit = result.fit if result else study.fits[0]
    values = {"model": fit.model, "share": percent(max(fit.adj_r2, 0)).text, "rows": design.n}
    if family(fit) != "gaussian":
        parts = [tr("{model} accounts for {share} of the deviance at {rows:,} stations.", **values)]
    else:
        parts = [
            tr(
                "{model} accounts for {share} of the differences among {rows:,} stations "
                "(adjusted R²).",
                **values,
            )
        ]
    if result and ols:
        parts.append(
            tr(
                "It fits clearly better than one equation for the whole city (OLS: {share}; "
                "AICc lower by {gain:.1f}).",
                share=percent(max(ols.adj_r2, 0)).text,
                gain=ols.aicc - fit.aicc,
            )
        )
    elif study.local and ols:
        parts.append(
            tr(
                "Letting the effects vary from place to place does not fit clearly better, so the "
                "findings are those of one equation for the whole city."
            )
        )
    if design.left_out:
        parts.append(
            tr("{count:,} more lack a value, and are left out.", count=len(design.left_out))
        )
    left = study.residual_moran.get(fit.model.id)
    if left and left.p < LEVEL and left.z > 0:
        parts.append(
            tr(
                "What it leaves unexplained is still clustered (Moran's I {value:.2f}), so "
                "something local is missing and its p-values are too small.",
                value=left.i,
            )
        )
    return " ".join(parts)


def _global_finding(fit: OlsFit, term: int, labels: Labels) -> str:
    variable = fit.design.terms[term]
    if not fit.p[term] < LEVEL:
        return tr(
            "{variable}: no clear citywide association (p = {p}).",
            variable=variable,
            p=p_value(fit.p[term]).text,
        )
    low, high = fit.citywide.interval()[term]
    return tr(
        "{association}: {effect} for every {step} more (95% interval {low} to {high}).",
        association=_association(fit, term, labels, rises=fit.coefficients[term] > 0),
        step=number_text(spread(fit, term)),
        effect=effect(fit, term, fit.coefficients[term]).text,
        low=effect(fit, term, low).text,
        high=effect(fit, term, high).text,
    )


def _association(fit: Fit, term: int, labels: Labels, *, rises: bool) -> str:
    variable, outcome = (labels.get(n, n) for n in (fit.design.terms[term], fit.design.outcome))
    names = {"variable": variable, "outcome": outcome_words(fit, outcome)}
    if rises:
        return tr("Higher {variable} goes with higher {outcome}", **names)
    return tr("Higher {variable} goes with lower {outcome}", **names)


def _local_finding(
    result: LocalResult, term: int, points: Floats, ols: OlsFit | None, labels: Labels
) -> str:
    fit, masked = result.fit, result.terms[term]
    name, coefficients = masked.term.name, masked.term.coefficients
    if masked.term.confounded:
        return tr(
            "{variable}: cannot be told apart from location, so its local coefficients are not "
            "stated as findings.",
            variable=name,
        )
    if not masked.significant.any():
        if ols is None or not _is_citywide_only(result, ols, term):
            return tr("{variable}: no station shows a significant association.", variable=name)
        return tr(
            "{citywide} Citywide only.",
            citywide=_global_finding(ols, term, labels),
        )
    sides = {rises: masked.significant & ((coefficients > 0) == rises) for rises in (True, False)}
    sentences = []
    for rises, side in sorted(sides.items(), key=lambda item: -item[1].sum()):
        if not side.any():
            continue
        values = {
            "association": _association(fit, term, labels, rises=rises),
            "effect": effect_range(fit, term, coefficients[side]),
            "step": number_text(spread(fit, term)),
        }
        if side.all():
            sentence = tr(
                "{association} at every station: {effect} for every {step} more.", **values
            )
        else:
            sentence = tr(
                "{association} at {count:,} of {rows:,} stations, {where}: {effect} for every "
                "{step} more.",
                count=side.sum(),
                rows=len(side),
                where=where(points, side),
                **values,
            )
        sentences.append(sentence)
    return " ".join([*sentences, _variation(result, term)]).strip()


def _is_citywide_only(result: LocalResult, ols: OlsFit, term: int) -> bool:
    masked = result.terms[term]
    return bool(ols.p[term] < LEVEL) and not (masked.term.confounded or masked.significant.any())


def _variation(result: LocalResult, term: int) -> str:
    if result.variability is None or np.isnan(result.variability.p[term]):
        return ""
    if result.variability.p[term] <= LEVEL:
        return tr("The strength really differs from place to place.")
    return tr("There is no clear sign that the strength differs from place to place.")
