"""What a reviewer needs to repeat a study: the methods, the settings and the dropped rows."""

from __future__ import annotations

from collections.abc import Sequence

from ...i18n import listing, sentences, tr
from ...regression.svc import levels
from ...study import differences
from ...study.local import LocalResult
from ...study.outcome import OutcomeStudy
from ...version import version
from ..decisions.validation import favourite_note
from ..document import Block, Cell, Section, Table, Text, settings_table
from ..screening import screening_method
from .bandwidths import CRITERIA
from .subject import Subject

MOST_ROWS_NAMED = 200


def record_sections(
    subjects: Sequence[Subject],
    settings: Sequence[tuple[str, str]],
    recipe: str,
    *,
    compares_outcomes: bool,
) -> list[Section]:
    fullest = max((subject.study for subject in subjects), key=lambda study: len(study.fits))
    methods = [
        _data(subjects, recipe),
        _models(fullest),
        sentences([_findings(fullest), differences.method() * compares_outcomes]),
        _validation(subjects),
    ]
    dropped = [block for subject in subjects for block in _dropped(subject)]
    return [
        Section(tr("Settings"), [settings_table(settings)], folded=True),
        Section(tr("Dropped rows"), dropped, folded=True),
        Section(tr("Methods"), [Text(text) for text in methods if text], folded=True),
    ]


def _dropped(subject: Subject) -> list[Block]:
    design = subject.study.design
    lost = len(design.used) - design.n
    counts = {"outcome": subject.outcome, "total": len(design.used), "count": lost}
    if not lost:
        return [Text(tr("{outcome}: all {total:,} rows were used.", **counts))]
    rows: list[list[Cell]] = [
        [station, tr("Lacks {fields}", fields=listing(subject.labels[each].text for each in lacks))]
        for station, lacks in design.left_out[:MOST_ROWS_NAMED]
    ]
    rows += [[station, tr("Repeats another row")] for station in design.repeats[:MOST_ROWS_NAMED]]
    note = tr("They stay in the output layers, with empty results.")
    if len(rows) < lost:
        note = sentences([note, tr("The first {count} are named here.", count=len(rows))])
    title = tr("{outcome}: {count:,} of {total:,} rows were left out", **counts)
    return [Table(title, [tr("Station"), tr("Reason")], rows, note)]


def _data(subjects: Sequence[Subject], recipe: str) -> str:
    labels, designs = subjects[0].labels, [subject.study.design for subject in subjects]

    def named(field: str) -> str:
        return field if labels[field].text == field else f"{labels[field].title} [{field}]"

    outcomes = [
        tr("{outcome} at {rows:,} stations", outcome=named(design.outcome), rows=design.n)
        for design in designs
    ]
    fields = dict.fromkeys(field for design in designs for field in design.fields)
    parts = [
        tr(
            "StationLens {version} was used to model {outcomes}, those with a position and a value "
            "for every variable.",
            version=version(),
            outcomes=listing(outcomes, len(outcomes)),
        ),
        recipe,
        tr("The variables were {variables}.", variables=listing(map(named, fields), len(fields))),
    ]
    if dropped := dict.fromkeys(field for design in designs for field in design.dropped):
        names = listing(map(named, dropped), len(dropped))
        parts.append(
            tr(
                "These had too many gaps, or never varied, and were left out: {variables}.",
                variables=names,
            )
        )
    notes = dict.fromkeys(note for design in designs for note in design.notes)
    parts += notes or [tr("No variable was transformed.")]
    if designs[0].is_standardized:
        parts.append(tr("Variables were standardised before fitting."))
    return sentences(parts)


def _models(study: OutcomeStudy) -> str:
    parts = []
    if study.screening:
        screened = listing(fit.model for fit in study.fits if fit.model.screened)
        parts += [tr("For {models}, the variables were screened.", models=screened)] * bool(
            screened
        )
        parts.append(screening_method(study.screening))
    parts += dict.fromkeys(fit.method for fit in study.fits)
    if study.weights:
        parts.append(
            tr(
                "Spatial autocorrelation was measured by Moran's I ({weights}), with Cliff and "
                "Ord's (1981) moments for OLS residuals.",
                weights=study.weights.description,
            )
        )
    if with_kernel := [result for result in study.local if result.fit.bandwidths]:
        parts += _kernel_methods(with_kernel[0])
    return sentences(parts)


def _kernel_methods(result: LocalResult) -> list[str]:
    settings = result.fit.settings
    kernels = {
        "bisquare": tr("bisquare"),
        "gaussian": tr("Gaussian"),
        "exponential": tr("exponential"),
    }
    parts = [
        tr(
            "The kernel was {kernel}, with {kind} bandwidths; those not given were chosen by "
            "{criterion}. AICc, σ² and adjusted R² follow the mgwr package (Oshan et al., 2019).",
            kernel=kernels[settings.kernel],
            kind=tr("adaptive") if settings.adaptive else tr("fixed"),
            criterion=CRITERIA[settings.criterion],
        ),
        tr("Local coefficients were masked by this rule: {rule}.", rule=result.terms[0].rule_name),
    ]
    if result.terms[0].rule.correction == "fdr":
        parts.append(result.tests.method)
    if result.variability:
        parts.append(result.variability.method)
    return parts


def _findings(study: OutcomeStudy) -> str:
    if not study.findings:
        return ""
    return tr(
        "The findings come from one spatially varying coefficient model of all the variables, "
        "with none selected. A link holds between neighbours if p < {level:g} once the district's "
        "part of the variable is allowed for, and p < {without:g} if that part's effect is not "
        "shrunk. One that shows only as a "
        "curve or as variation over space needs p < {further:g}, and one that shows only with the "
        "district p < {district:g}. Each must keep "
        "p < {without:g} with any one station left out. Effects are for a step from a typical "
        "value, with the other variables held equal.",
        level=levels.LEVEL,
        district=levels.DISTRICT_LEVEL,
        further=levels.FURTHER_LEVEL,
        without=levels.WITHOUT_ONE,
    )


def _validation(subjects: Sequence[Subject]) -> str:
    found = [subject.study.validation for subject in subjects]
    parts = []
    if first := next(filter(None, found), None):
        parts.append(
            tr(
                "Predictions were tested by {folds}-fold cross-validation, with random folds and "
                "with spatial blocks. The best model has the lowest root mean square error in the "
                "random folds.",
                folds=first.folds,
            )
        )
    if not all(found):
        parts.append(
            tr(
                "Without cross-validation, each station was predicted from the others at the whole "
                "fit's settings, which flatters the error a little."
            )
        )
    parts.append(favourite_note([fit.model.id for s in subjects for fit in s.study.fits]))
    return sentences([*parts, tr("The typical error is the median absolute error.")])
