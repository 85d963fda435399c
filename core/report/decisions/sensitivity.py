"""Every variable's finding under every catchment, in one chart."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial

from ...arrays import Column
from ...decisions.sensitivity import FINDINGS, LEAST_SHARE, Catchment, Robustness, Verdict
from ...formatting import fixed
from ...i18n import listing, tr
from ...symbology import BLUES, GREY, NO_DATA, REDS, MapClass, Symbology
from ..document import (
    Bullets,
    Caution,
    Cell,
    Chart,
    Report,
    Section,
    Table,
    Text,
    associations_caution,
    settings_table,
)
from ..drawing.canvas import Canvas
from ..drawing.plot import keys_above


def agreement_style(column: Column, variable: str) -> Symbology:
    edges: list[tuple[str, str, float | None, float | None]] = [
        (tr("Positive in all"), REDS[2], 0.999, None),
        (tr("Positive in most"), REDS[0], 0.5, 0.999),
        (tr("In half or fewer"), GREY, -0.500001, 0.5),
        (tr("Negative in most"), BLUES[0], -0.999, -0.500001),
        (tr("Negative in all"), BLUES[2], None, -0.999),
    ]
    classes = [
        MapClass(label, colour, column.name, low, high) for label, colour, low, high in edges
    ]
    classes.append(MapClass(tr("No data"), NO_DATA, column.name, is_null=True))
    heading = tr("{variable}: significant across catchments", variable=variable)
    return Symbology(variable, heading, classes)


def sensitivity_report(
    outcome: str,
    catchments: Sequence[Catchment],
    found: Sequence[Robustness],
    kinds: Mapping[str, str],
    notes: Sequence[str],
    settings: Sequence[tuple[str, str]],
) -> Report:
    """``kinds`` gives each kind of unit its label."""
    labels = [f"{kinds[catchment.kind]}\n{catchment.radius:g} m" for catchment in catchments]
    note = tr("Each cell has that catchment's finding, and the share of stations where it holds.")
    size = (min(10.0, max(7.0, 3 + 0.75 * len(catchments))), 1.5 + 0.32 * len(found))
    chart = Chart(tr("Findings by catchment"), partial(_grid, labels, found), size, note)
    sections = [
        Section(tr("Findings"), [Bullets(_sentences(found)), chart, associations_caution()]),
        Section(tr("Catchments"), [_table(catchments, labels), *map(Caution, notes)]),
        Section(tr("Settings"), [settings_table(settings)]),
    ]
    method = tr(
        "For each catchment the variables were measured and modelled afresh. Under SVC, findings "
        "are judged as in a study. Otherwise the variables were screened, the model that best "
        "predicts left-out stations was taken, and a sign counts from {share:.0%} of the stations.",
        share=LEAST_SHARE,
    )
    sections.append(Section(tr("Methods"), [Text(method)]))
    return Report(tr("Catchment sensitivity: {outcome}", outcome=outcome), sections)


def _looks() -> dict[Verdict, tuple[str, str, str]]:
    """Label, colour and sign."""
    return {
        "positive": (tr("Positive"), REDS[0], "+"),
        "negative": (tr("Negative"), BLUES[0], "−"),
        "both": (tr("Both signs"), "#c2a5cf", "±"),
        "insignificant": (tr("Not significant"), GREY, ""),
        "screened": (tr("Screened out"), "#efefef", ""),
        "location": (tr("Cannot be told from location"), "#fee8b0", ""),
        "absent": (tr("Not measured"), NO_DATA, ""),
    }


def _sentences(found: Sequence[Robustness]) -> list[str]:
    words = {"positive": tr("positive"), "negative": tr("negative"), "both": tr("of both signs")}
    sentences = []
    for each in found:
        verdict, count = each.commonest
        if verdict is None:
            continue
        values = {"variable": each.label, "sign": words[verdict], "total": each.tried}
        if each.reverses:
            text = tr("{variable} changes sign with the catchment: do not rely on it.", **values)
        elif count == each.tried:
            text = tr("{variable} holds: it is {sign} in all {total} catchments.", **values)
        else:
            text = tr(
                "{variable} is {sign} in {count} of {total} catchments.", count=count, **values
            )
        sentences.append(text)
    if never := [each.label for each in found if each.commonest[0] is None]:
        sentences.append(
            tr("No catchment gives a finding for {variables}.", variables=listing(never, 30))
        )
    return sentences


def _table(catchments: Sequence[Catchment], labels: Sequence[str]) -> Table:
    rows: list[list[Cell]] = []
    for catchment, label in zip(catchments, labels, strict=True):
        fit = None if catchment.adj_r2 is None else fixed(catchment.adj_r2)
        rows.append([label.replace("\n", ", "), catchment.model, catchment.rows, fit])
    return Table(
        tr("Catchments"), [tr("Catchment"), tr("Model"), tr("Stations"), tr("Adjusted R²")], rows
    )


def _grid(labels: Sequence[str], found: Sequence[Robustness], canvas: Canvas) -> None:
    looks, seen = _looks(), {finding.verdict for each in found for finding in each.findings}
    canvas = keys_above(canvas, [look[:2] for verdict, look in looks.items() if verdict in seen])
    left = min(max(canvas.text_width(each.label) for each in found) + 8, canvas.width / 3)
    width, height = (canvas.width - left) / len(labels), (canvas.height - 30) / len(found)
    for column, label in enumerate(labels):
        for line, text in enumerate(label.split("\n")):
            x = left + (column + 0.5) * width
            canvas.text(x, 8 + 13 * line, text, size=10, anchor="middle", room=width)
    for row, each in enumerate(found):
        y = 30 + row * height
        canvas.text(left - 6, y + height / 2, each.label, anchor="end", room=left - 6)
        for column, finding in enumerate(each.findings):
            (_, colour, sign), x = looks[finding.verdict], left + column * width
            canvas.box(x + 1, y + 1, width - 2, height - 2, colour)
            if finding.verdict in FINDINGS:
                text = f"{sign} {finding.share:.0%}"
                canvas.text(x + width / 2, y + height / 2, text, anchor="middle")
