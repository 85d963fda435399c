"""The opening of a report that has no findings, and so states what its best model gives."""

from __future__ import annotations

import numpy as np

from ...formatting import percent
from ...i18n import listing, sentences, tr
from ...regression.results import Coefficients, Fit
from ...study.effects import Effects
from ...study.findings.finding import Effect, Variation
from ...study.local import LocalResult
from ...symbology import BLUES, REDS
from ..document import Block, Bullets, Caution, Lead, Section, Text
from ..drawing import MUTED
from .chart import Mark, Row, effects_chart
from .local_model import term_maps
from .subject import Subject

LEVEL = 0.05


def fitted_opening(subject: Subject, trust: str) -> list[Block]:
    """The model is the one that was asked for, where OLS is there only to compare it with."""
    study = subject.study
    result = study.preferred or (study.local[0] if len(study.local) == 1 else None)
    fit = result.fit if result else study.best_fit
    effects = Effects.of(fit, subject.labels)
    if not fit.design.variables:
        lead = tr(
            "None of the {count} variables passed the screening for {outcome}.",
            count=len(study.design.variables),
            outcome=effects.outcome.in_sentence,
        )
        return [Lead(lead), subject.outcome_map()]
    figures: list[Block] = [subject.outcome_map()]
    said: list[str] = []
    if result:
        said = local_sentences(subject, result)
        figures = [*term_maps(result, subject, _by_reach(result))[:1], *figures]
    elif fit.citywide:
        rows, said = _citywide(subject, fit.citywide, effects)
        title = tr("What goes with {outcome}", outcome=effects.outcome.in_sentence)
        note = tr("Lines are 95% intervals, with the other variables held equal.")
        chart = effects_chart(title, rows, effects.title, [], relative=effects.relative, note=note)
        figures.insert(0, chart)
    return [
        Lead(_verdict(subject, fit)),
        Text(trust),
        *figures,
        Section(tr("Findings"), [Bullets(said), *_dominated(fit)]),
    ]


def local_sentences(subject: Subject, result: LocalResult) -> list[str]:
    effects = Effects.of(result.fit, subject.labels)
    return [_local(subject, result, effects, term) for term in _by_reach(result)]


def _by_reach(result: LocalResult) -> list[int]:
    terms = result.terms
    return sorted(range(1, len(terms)), key=lambda j: (terms[j].term.confounded, -terms[j].share))


def _verdict(subject: Subject, fit: Fit) -> str:
    values = {"model": fit.model, "share": percent(max(fit.adj_r2, 0)).text, "rows": fit.design.n}
    if fit.family != "gaussian":
        parts = [tr("{model} accounts for {share} of the deviance at {rows:,} stations.", **values)]
    else:
        parts = [
            tr(
                "{model} accounts for {share} of the differences among {rows:,} stations "
                "(adjusted R²).",
                **values,
            )
        ]
    left = subject.study.residual_moran.get(fit.model.id)
    if left and left.p < LEVEL and left.z > 0:
        parts.append(
            tr(
                "What it leaves unexplained is still clustered (Moran's I {value:.2f}), so "
                "something local is missing and its p-values are too small.",
                value=left.i,
            )
        )
    return sentences(parts)


def _citywide(
    subject: Subject, found: Coefficients, effects: Effects
) -> tuple[list[Row], list[str]]:
    rows, said, limits = [], [], found.interval()
    for j in np.argsort(found.p, kind="stable"):
        if (term := found.terms[j]) not in effects.design.variables:
            continue
        effect = Effect(*effects.of_step(term, [found.estimates[j], *limits[j]]).tolist())
        is_clear, step = bool(found.p[j] < LEVEL), effects.step(term)
        said.append(subject.narrator.citywide(term, step, effect, is_clear=is_clear))
        colour = (REDS if effect.estimate > 0 else BLUES)[2] if is_clear else MUTED
        rows.append(
            Row(effects.label(term).text, step, [Mark(effect, colour, said[-1]).for_axis(effects)])
        )
    return rows, said


def _local(subject: Subject, result: LocalResult, effects: Effects, term: int) -> str:
    masked = result.terms[term]
    name, clear = masked.term.name, masked.significant
    if masked.term.confounded:
        return tr(
            "{variable}: cannot be told apart from location, so its local coefficients are not "
            "stated as findings.",
            variable=effects.name(name),
        )
    if not clear.any():
        return tr(
            "{variable}: no station shows a significant association.", variable=effects.name(name)
        )
    effect = effects.of_step(name, masked.term.coefficients)
    local = Variation(effect=effect, higher=clear & (effect > 0), lower=clear & (effect < 0))
    parts = [
        tr(
            "{variable}: a local link with {outcome}, given here for {step}.",
            variable=effects.label(name).text,
            step=effects.step(name).text,
            outcome=effects.outcome.in_sentence,
        ),
        *subject.narrator.stations(local),
    ]
    if result.variability is not None and result.variability.p[term] <= LEVEL:
        parts.append(subject.narrator.unevenness(local))
    elif result.variability is not None and result.variability.p[term] > LEVEL:
        parts.append(tr("There is no clear sign that the strength differs from place to place."))
    return sentences(parts)


def _dominated(fit: Fit) -> list[Block]:
    if not (dominant := fit.cooks_distance > 1).any():
        return []
    caution = tr(
        "The results lean heavily on {stations} (Cook's distance over 1 in {model}). Check the "
        "values there, and run the study without it too.",
        stations=listing(fit.design.stations[dominant]),
        model=fit.model,
    )
    return [Caution(caution)]
