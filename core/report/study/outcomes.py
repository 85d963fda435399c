"""Several outcomes side by side: one answer, one chart and one table."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from ...formatting import Number, p_value
from ...i18n import listing, sentences, tr
from ...regression.transforms import YES
from ...study.differences import Difference
from ...study.findings.finding import Finding
from ...study.sentences import sign_of
from ...symbology import DISTINCT
from ...wording.labels import Label
from ...wording.steps import effect_text
from ..decisions.validation import error_text
from ..document import Block, Bullets, Cell, Chart, Lead, Section, Table, Text
from .chart import Mark, Row, effects_chart
from .opening import MOST_CHARTED, MOST_NAMED, cautions, mark_of, variable_list
from .subject import Subject

_COLOURS = [DISTINCT[i] for i in (0, 5, 2, 4, 7, 1, 3, 6)]
_MOST_ACROSS = 5
"""Outcomes that fit the width of a page."""

Across = Mapping[str, Sequence[Finding | None]]
"""Each variable's finding for each outcome."""


def side_by_side(subjects: Sequence[Subject], differences: Sequence[Difference]) -> list[Block]:
    own = [{f.variable: f for f in subject.study.findings} for subject in subjects]
    variables = dict.fromkeys(f.variable for subject in subjects for f in subject.findings)
    across = {variable: [each.get(variable) for each in own] for variable in variables}
    across = dict(sorted(across.items(), key=lambda kv: -sum(f.is_clear for f in kv[1] if f)))
    tests = {each.variable: each for each in differences if each.variable in across}
    differing = sorted((each for each in tests.values() if each.differs), key=lambda d: d.p)
    said = [_sentence(subjects, across, difference) for difference in differing]
    return [
        Lead(_answer(subjects, across, differing, is_tested=bool(tests))),
        Text(_trust(subjects)),
        _chart(subjects, across),
        subjects[0].outcome_map(),
        *(caution for subject in subjects for caution in cautions(subject)),
        Section(tr("Outcomes side by side"), [*_tables(subjects, across, tests), Bullets(said)]),
    ]


def _first(subjects: Sequence[Subject], found: Sequence[Finding | None]) -> tuple[str, Finding]:
    """A variable's name, and a finding that gives its step."""
    return next((s.name_of(f), f) for s, f in zip(subjects, found, strict=True) if f)


def _named(subjects: Sequence[Subject], found: Sequence[Finding | None]) -> str:
    """A category is neither higher nor lower until its kinds are named."""
    name, finding = _first(subjects, found)
    name = Label(name).in_sentence
    return f"{name} ({finding.step.text})" if finding.level not in (None, YES) else name


def _answer(
    subjects: Sequence[Subject], across: Across, differing: Sequence[Difference], *, is_tested: bool
) -> str:
    kinds: dict[int, list[str]] = {1: [], -1: [], 0: []}
    for found in across.values():
        if any(f.is_clear for f in found if f):
            signs = {sign_of(f) if f else 0 for f in found}
            kinds[signs.pop() if len(signs) == 1 else 0].append(_named(subjects, found))
    higher, lower, some = map(variable_list, kinds.values())
    parts = [
        higher and tr("Linked with higher values of every outcome: {variables}.", variables=higher),
        lower and tr("Linked with lower values of every outcome: {variables}.", variables=lower),
        some
        and tr("Clear only for some outcomes, or in different ways: {variables}.", variables=some),
    ]
    if not any(parts):
        parts = [tr("None of the variables has a clear link with any of the outcomes.")]
    if differing:
        names = variable_list([_named(subjects, across[d.variable]) for d in differing])
        parts.append(
            tr("The effect differs between the outcomes for {variables}.", variables=names)
        )
    elif is_tested:
        parts.append(tr("No effect is shown to differ between the outcomes."))
    return sentences(parts)


def _trust(subjects: Sequence[Subject]) -> str:
    typical = {s.effects.outcome.in_sentence: s.study.typical_error for s in subjects}
    each = (tr("{error} for {outcome}", error=error_text(e), outcome=o) for o, e in typical.items())
    errors = listing(each, 8)
    if len(typical) > MOST_NAMED and np.isfinite([error.share for error in typical.values()]).all():
        low, *_, high = map(error_text, sorted(typical.values(), key=lambda error: error.share))
        errors = tr("{low} to {high}", low=low, high=high)
    return tr(
        "How far to trust it: at stations that they had not seen, the best models were typically "
        "within {errors}.",
        errors=errors,
    )


def _chart(subjects: Sequence[Subject], across: Across) -> Chart:
    relative = any(subject.effects.relative for subject in subjects)
    shown, rows = subjects[: len(_COLOURS)], []
    for found in list(across.values())[:MOST_CHARTED]:
        name, first = _first(subjects, found)
        marks = [
            _mark(subject, f, colour, relative) if f and f.step.text == first.step.text else None
            for subject, f, colour in zip(shown, found, _COLOURS, strict=False)
        ]
        rows += [Row(name, first.step, marks)] if any(marks) else []
    units = listing(filter(None, dict.fromkeys(subject.effects.unit for subject in shown)))
    notes = [tr("Lines are 95% intervals. A hollow dot is no clear link.")]
    if relative and not all(subject.effects.relative for subject in shown):
        notes.append(tr("An outcome without a logarithm is in per cent of its mean."))
    if len(across) > len(rows) or len(subjects) > len(shown):
        notes.append(tr("The table has them all."))
    return effects_chart(
        tr("What goes with each outcome"),
        rows,
        tr("Difference in the outcome (%)")
        if relative
        else tr("Difference in the outcome") + f" ({units})" * bool(units),
        [(subject.outcome, colour) for subject, colour in zip(shown, _COLOURS, strict=False)],
        relative=relative,
        note=sentences(notes),
    )


def _mark(subject: Subject, finding: Finding, colour: str, relative: bool) -> Mark:
    mark = mark_of(subject, finding, colour, not finding.is_clear)
    if finding.relative or not relative:
        return mark
    return mark.scaled(1 / subject.effects.factor / np.abs(subject.study.design.observed).mean())


def _tables(
    subjects: Sequence[Subject], across: Across, tests: Mapping[str, Difference]
) -> list[Table]:
    rows: list[list[Cell]] = []
    for variable, found in across.items():
        name, first = _first(subjects, found)
        cells: list[Cell] = []
        for subject, f in zip(subjects, found, strict=True):
            if f is None:
                cells.append(None)
                continue
            text = (
                f"{subject.effects.text(f.effect.estimate)}\n{subject.narrator.interval(f.effect)}"
            )
            text += f"\n{f.step.text}" * (f.step.text != first.step.text)
            cells.append(Number(f.effect.estimate, text, f.is_clear))
        test = tests.get(variable)
        p = replace(p_value(test.p), marked=test.differs) if test else None
        rows.append([name, first.step.text, p, *cells])
    header = [tr("Variable"), tr("For"), tr("Differs, p"), *(s.outcome for s in subjects)]
    note = tr(
        "Each effect stands above its 95% interval; clear ones are marked. The test allows for "
        "the outcomes being counted at the same stations, so it can tell effects apart whose "
        "intervals overlap."
    )
    groups = {
        listing(map(subject.effects.in_sentence, f.group.variables))
        for subject in subjects
        for f in subject.findings
        if f.group
    }
    if groups:
        members = tr("; ").join(sorted(groups))
        note = sentences([note, tr("Groups that share a figure: {members}.", members=members)])
    parts = np.array_split(np.arange(3, len(header)), -(-len(subjects) // _MOST_ACROSS))
    return [
        Table(
            tr("Effects on each outcome"),
            [header[column] for column in (0, 1, 2, *part)],
            [[row[column] for column in (0, 1, 2, *part)] for row in rows],
            note if part is parts[-1] else "",
        )
        for part in parts
    ]


def _sentence(subjects: Sequence[Subject], across: Across, difference: Difference) -> str:
    labels = subjects[0].labels
    words = {
        "variable": _first(subjects, across[difference.variable])[0],
        "step": difference.step.text,
        "size": effect_text(difference.gap, relative=difference.relative, signed=False),
        "one": labels[difference.highest].in_sentence,
        "other": labels[difference.lowest].in_sentence,
    }
    if not difference.relative and all(subject.effects.in_points for subject in subjects):
        words["size"] = subjects[0].effects.text(difference.gap, signed=False)
    if difference.relative:
        return tr(
            "{variable}: {step} goes with a ratio of {one} to {other} higher by {size}.", **words
        )
    return tr("{variable}: {step} goes with {one} gaining {size} on {other}.", **words)
