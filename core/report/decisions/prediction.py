"""Predictions as fields, a style and a report."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ...arrays import Column, Texts
from ...decisions.scenarios.openings import record
from ...formatting import number_text
from ...i18n import listing, tr
from ...prediction.predictor import Prediction, reach
from ...regression.results import Fit
from ...symbology import Symbology, sequential
from ..document import (
    Block,
    Caution,
    Cell,
    Report,
    Section,
    Table,
    Text,
    associations_caution,
    settings_table,
)
from ..maps import Basemap

MOST_LISTED = 300
"""New places come first, as they may follow a whole network's existing stations."""


def prediction_columns(prediction: Prediction) -> list[Column]:
    causes = _causes(prediction)
    flags = np.where(np.isfinite(prediction.centre), [int(bool(c)) for c in causes], np.array(None))
    return [
        Column("predicted", prediction.predicted),
        Column("lower", prediction.lower),
        Column("upper", prediction.upper),
        Column("extrapolated", flags),
        Column("outside", np.array([";".join(c) or None for c in causes], dtype=object)),
    ]


def prediction_style(predicted: Column, fit: Fit) -> Symbology:
    heading = tr("Predicted {outcome} ({model})", outcome=fit.design.outcome, model=fit.model)
    return sequential(predicted, heading)


def prediction_warnings(prediction: Prediction, names: Texts) -> list[str]:
    design, warnings = prediction.design, []
    if (skipped := prediction.lacking.any(axis=1)).any():
        needs = np.array([*_fields(prediction), tr("a position")])
        warnings.append(
            tr(
                "No prediction for {count} of {total} places, for lack of {fields}: {stations}.",
                count=skipped.sum(),
                total=len(skipped),
                fields=listing(dict.fromkeys(needs[prediction.lacking.any(axis=0)])),
                stations=listing(names[skipped]),
            )
        )
    if prediction.remote.any():
        warnings.append(
            tr(
                "These places are over {km} km from every fitted station, so their intervals may "
                "be too narrow: {stations}.",
                km=number_text(reach(design.coordinates) / 1000, 2),
                stations=listing(names[prediction.remote]),
            )
        )
    if prediction.unseen.any():
        warnings.append(
            tr(
                "These places have {fields} outside the range at the fitted stations, so their "
                "intervals may be too narrow: {stations}.",
                fields=listing(dict.fromkeys(_fields(prediction)[prediction.unseen.any(axis=0)])),
                stations=listing(names[prediction.unseen.any(axis=1)]),
            )
        )
    return warnings


def _fields(prediction: Prediction) -> Texts:
    """Of each term: the kinds of a category share theirs."""
    design = prediction.design
    return np.array([design.encoding_of(term).field for term in design.variables], dtype=object)


def prediction_report(
    fit: Fit,
    prediction: Prediction,
    names: Texts,
    warnings: Sequence[str],
    basemap: Basemap | None,
    settings: Sequence[tuple[str, str]],
) -> Report:
    design, columns = fit.design, prediction_columns(prediction)
    lead = tr(
        "{model}, fitted to {rows:,} stations, predicts a median {outcome} of {median} at "
        "{count:,} places. About 19 in 20 real values should fall within their intervals.",
        model=fit.model,
        rows=design.n,
        outcome=design.outcome,
        median=number_text(float(np.nanmedian(prediction.predicted))),
        count=np.isfinite(prediction.centre).sum(),
    )
    findings: list[Block] = [Text(lead), *map(Caution, warnings)]
    details: list[Block] = [_table(prediction, names)]
    if basemap is not None:
        style = prediction_style(columns[0], fit)
        details.insert(0, basemap.chart(style.heading, style, columns))
    method = tr(
        "Intervals allow for the noise and for the error of the coefficients. They do not allow "
        "for a change in the network or the city as a whole."
    )
    mature = tr(
        "These are predictions for mature stations. Most real openings had fewer riders at first, "
        "and drew some from their neighbours: Scenario allows for both."
    )
    findings += [Text(mature), Text(record())]
    sections = [
        Section(tr("Findings"), [*findings, associations_caution()]),
        Section(tr("Predictions"), details),
        Section(tr("Settings"), [settings_table(settings)]),
        Section(tr("Methods"), [Text(fit.method), Text(method)]),
    ]
    return Report(
        tr("Predicted {outcome} ({model})", outcome=design.outcome, model=fit.model), sections
    )


def _causes(prediction: Prediction) -> list[list[str]]:
    names = np.array(["location", *_fields(prediction)], dtype=object)
    flags = np.column_stack([prediction.remote, prediction.unseen])
    return [list(dict.fromkeys(names[row])) for row in flags]


def _table(prediction: Prediction, names: Texts) -> Table:
    causes, limits = _causes(prediction), (prediction.predicted, prediction.lower, prediction.upper)
    rows: list[list[Cell]] = [
        [names[row], *(values[row] for values in limits), listing(causes[row])]
        for row in np.argsort(~prediction.is_new, kind="stable")[:MOST_LISTED]
    ]
    header = [
        tr("Place"),
        tr("Predicted"),
        tr("95% from"),
        tr("95% to"),
        tr("Outside the fitted data"),
    ]
    note = (
        tr("The first {count} are named here.", count=len(rows)) if len(rows) < len(names) else ""
    )
    return Table(tr("Predictions"), header, rows, note)
