"""What a reviewer needs to repeat a study: settings, dropped rows and the methods."""

from __future__ import annotations

from collections.abc import Sequence

from ...i18n import listing, tr
from ...study.local import LocalResult
from ...study.outcome import OutcomeStudy
from ..document import Block, Cell, Section, Table, Text, settings_table
from ..screening import screening_method
from .bandwidths import CRITERIA
from .global_model import scale_note

MOST_ROWS_NAMED = 200


def record_sections(
    studies: Sequence[OutcomeStudy], settings: Sequence[tuple[str, str]]
) -> list[Section]:
    table = settings_table(settings)
    return [
        Section(tr("Settings"), [table]),
        Section(tr("Dropped rows"), [block for study in studies for block in _dropped(study)]),
        Section(tr("Methods"), [Text(_methods(max(studies, key=lambda s: len(s.fits))))]),
    ]


def _dropped(study: OutcomeStudy) -> list[Block]:
    design = study.design
    counts = {"outcome": design.outcome, "total": len(design.used), "count": len(design.left_out)}
    if not design.left_out:
        return [Text(tr("{outcome}: all {total:,} rows were used.", **counts))]
    rows: list[list[Cell]] = [
        [station, listing(lacks)] for station, lacks in design.left_out[:MOST_ROWS_NAMED]
    ]
    note = tr("They stay in the output layers, with empty results.")
    if len(rows) < len(design.left_out):
        note += " " + tr("The first {count} are named here.", count=len(rows))
    title = tr("{outcome}: {count:,} of {total:,} rows were left out", **counts)
    return [Table(title, [tr("Station"), tr("Lacks")], rows, note)]


def _methods(study: OutcomeStudy) -> str:
    parts = [
        tr(
            "Stations were modelled with StationLens, using the rows that have a position and a "
            "value for every variable."
        ),
        scale_note(study.design),
    ]
    if study.screening:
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
        parts += _local_methods(with_kernel)
    return " ".join(parts)


def _local_methods(results: Sequence[LocalResult]) -> list[str]:
    first, settings = results[0], results[0].fit.settings
    kernels = {
        "bisquare": tr("bisquare"),
        "gaussian": tr("Gaussian"),
        "exponential": tr("exponential"),
    }
    parts = []
    parts.append(
        tr(
            "The kernel was {kernel}, with {kind} bandwidths; those not given were chosen by "
            "{criterion}. AICc, σ² and adjusted R² follow the mgwr package (Oshan et al., 2019).",
            kernel=kernels[settings.kernel],
            kind=tr("adaptive") if settings.adaptive else tr("fixed"),
            criterion=CRITERIA[settings.criterion],
        )
    )
    parts.append(
        tr("Local coefficients were masked by this rule: {rule}.", rule=first.terms[0].rule_name)
    )
    if first.terms[0].rule.correction == "fdr":
        parts.append(first.tests.method)
    if first.variability:
        parts.append(first.variability.method)
    return parts
