"""A report's first screen: the answer, how far to trust it, the effects, and a map."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ...i18n import listing, sentences, tr
from ...prediction.validation import TypicalError
from ...study.findings.finding import Finding
from ...study.sentences import sign_of
from ...symbology import BLUES, REDS
from ..decisions.validation import error_text
from ..document import Block, Bullets, Caution, Chart, Lead, Section, Text
from ..drawing import MUTED
from .chart import Mark, Row, curve_chart, effects_chart
from .fitted import fitted_opening
from .subject import Subject

MOST_NAMED = 4
MOST_UNCLEAR = 6
"""More are folded, so that they do not bury the clear findings."""
MOST_CHARTED = 12


def opening(subject: Subject) -> list[Block]:
    if not subject.findings:
        return [*fitted_opening(subject, trust(subject)), *cautions(subject)]
    maps = [chart for finding in subject.findings if (chart := subject.effect_map(finding))]
    maps = [*maps, subject.outcome_map()]
    curves = [curve_chart(f, f.curve, subject.effects) for f in subject.findings if f.curve]
    clear = sum(finding.is_clear for finding in subject.findings)
    said = [subject.narrator.sentence(finding) for finding in subject.findings]
    shown = clear if 0 < clear < len(said) - MOST_UNCLEAR else len(said)
    rest = (
        [Section(tr("No clear link"), [Bullets(said[shown:])], folded=True)] if said[shown:] else []
    )
    return [
        Lead(answer(subject)),
        Text(trust(subject)),
        findings_chart(subject),
        maps[0],
        *cautions(subject),
        Section(tr("Findings"), [Bullets(said[:shown]), *curves, *maps[1:], *rest]),
    ]


def answer(subject: Subject) -> str:
    clear, outcome = (
        [f for f in subject.findings if f.is_clear],
        subject.effects.outcome.in_sentence,
    )
    if not clear:
        return tr(
            "None of the variables has a clear link with {outcome} at these {rows:,} stations.",
            outcome=outcome,
            rows=subject.study.design.n,
        )

    def named(finding: Finding) -> str:
        effects, narrator = subject.effects, subject.narrator
        size = effects.text(finding.effect.estimate)
        parts = [tr("{effect} for {step}", effect=size, step=finding.step.text)]
        if others := narrator.companions(finding):
            names = listing(map(effects.in_sentence, others), 3)
            parts.append(tr("jointly with {variables}", variables=names))
        if _is_district(finding):
            parts.append(tr("may reflect the district"))
        elif narrator.may_be_chance(finding):
            parts.append(tr("may be chance"))
        elif other := narrator.rests_on(finding):
            parts.append(tr("with {other} held equal", other=other))
        name = effects.label(finding.variable).in_sentence
        return tr("{variable} ({remarks})", variable=name, remarks=tr("; ").join(parts))

    parts = []
    if higher := [named(f) for f in clear if sign_of(f) > 0]:
        variables = variable_list(higher)
        parts.append(
            tr("Linked with higher {outcome}: {variables}.", outcome=outcome, variables=variables)
        )
    if lower := [named(f) for f in clear if sign_of(f) < 0]:
        variables = variable_list(lower)
        parts.append(
            tr("Linked with lower {outcome}: {variables}.", outcome=outcome, variables=variables)
        )
    if uneven := [subject.in_sentence(f) for f in clear if not sign_of(f)]:
        variables = variable_list(uneven)
        parts.append(
            tr("Linked in ways that differ by place or by value: {variables}.", variables=variables)
        )
    return sentences(parts)


def variable_list(names: Sequence[str]) -> str:
    """Its end must not read as a step, as "and 2 more" would."""
    if len(names) <= MOST_NAMED + 1:
        return listing(names)
    shown = listing(names[:MOST_NAMED])
    return tr("{shown} and {count} other variables", shown=shown, count=len(names) - MOST_NAMED)


def trust(subject: Subject) -> str:
    study = subject.study
    best, observed = study.best_fit.model, study.design.observed
    error, guess = (
        study.typical_error,
        TypicalError.of(observed, 0 * observed + np.median(observed)),
    )
    words = {"model": best.label, "error": error_text(error), "guess": error_text(guess)}
    if is_no_better(error, guess):
        return tr(
            "How far to trust it: at stations that it had not seen, {model} was typically within "
            "{error} of the real figure. That is no better than guessing the median station, so "
            "do not use it for forecasts.",
            **words,
        )
    if len(study.fits) > 1:
        words["model"] = tr("the best model ({model})", model=best.label)
    parts = [
        tr(
            "How far to trust it: at stations that it had not seen, {model} was typically within "
            "{error} of the real figure, against {guess} for guessing the median station.",
            **words,
        )
    ]
    for check in study.validations:
        if check.scheme == "blocked" and (far := check.typical.get(best.id)):
            if is_no_better(far, guess):
                parts.append(tr("In a whole district left out it did no better than that guess."))
            else:
                parts.append(
                    tr("In a whole district left out it was within {error}.", error=error_text(far))
                )
    return sentences(parts)


def is_no_better(error: TypicalError, guess: TypicalError) -> bool:
    """By less than a twentieth, in the measure that `error_text` states."""
    if np.isnan(error.share):
        return error.amount > 0.95 * guess.amount
    return error.share > 0.95 * guess.share


def findings_chart(subject: Subject, most: int = MOST_CHARTED) -> Chart:
    shown = subject.findings[:most]
    looks = {
        1: (tr("Higher"), REDS[2]),
        -1: (tr("Lower"), BLUES[2]),
        0: (tr("Differs by place or value"), "#762a83"),
        None: (tr("No clear link"), MUTED),
    }
    kinds = [sign_of(f) if f.is_clear else None for f in shown]
    rows = [
        Row(
            subject.effects.label(f.variable).text,
            f.step,
            [mark_of(subject, f, looks[kind][1], _is_district(f))],
            tr("with its group") if f.group else "",
        )
        for f, kind in zip(shown, kinds, strict=True)
    ]
    notes = [tr("Lines are 95% intervals, with the other variables held equal.")]
    if any(f.group for f in shown):
        notes.append(tr("A group is of variables that move together, and share one figure."))
    if any(map(_is_district, shown)):
        notes.append(tr("A hollow dot may only reflect the district."))
    if len(subject.findings) > most:
        notes.append(
            tr("Not drawn: {count} more, with weaker evidence.", count=len(subject.findings) - most)
        )
    return effects_chart(
        tr("What goes with {outcome}", outcome=subject.effects.outcome.in_sentence),
        rows,
        subject.effects.title,
        [look for kind, look in looks.items() if kind in kinds],
        relative=subject.effects.relative,
        note=sentences(notes),
    )


def mark_of(subject: Subject, finding: Finding, colour: str, is_hollow: bool) -> Mark:
    return Mark(finding.effect, colour, subject.narrator.headline(finding), is_hollow).for_axis(
        subject.effects
    )


def cautions(subject: Subject) -> list[Block]:
    """What a reader must know before using the answer."""
    study, design = subject.study, subject.study.design
    found = []
    if lost := len(design.used) - design.n:
        found.append(
            tr(
                "Rows left out: {count:,} of {total:,}. See “Dropped rows”.",
                count=lost,
                total=len(design.used),
            )
        )
    if design.sparse:
        names = listing(subject.labels[field].text for field in design.sparse)
        found.append(
            tr("Left out, as too few stations have a value: {variables}.", variables=names)
        )
    found += [
        tr("{model} did not converge, so its results are approximate.", model=fit.model)
        for fit in study.fits
        if not fit.converged
    ]
    return [*map(Caution, found)]


def _is_district(finding: Finding) -> bool:
    return finding.strength == "with the district"
