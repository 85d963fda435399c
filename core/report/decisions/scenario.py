"""A scenario's forecast as sentences, styles and a report."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

import numpy as np

from ...arrays import Column, Ints
from ...decisions.scenarios.openings import kind_labels, record
from ...decisions.scenarios.result import Account, Forecast
from ...formatting import Number, fixed, number_text
from ...i18n import listing, sentences, tr
from ...space.backdrop import Backdrop
from ...symbology import BLUES, GREY, NO_DATA, REDS, MapClass, Symbology, sequential
from ..document import (
    Block,
    Caution,
    Cell,
    Chart,
    Lead,
    Report,
    Section,
    Table,
    Text,
    settings_table,
)
from ..drawing.canvas import Canvas
from ..drawing.plot import Axis, Plot
from ..maps import Basemap

PLANNED, CLOSED = "#117733", "#222222"
MOST_LISTED, _MOST_DRAWN = 200, 25


def rounded(value: float, *, signed: bool = False, beside: float = 0) -> Number:
    """To two figures, as a forecast is not known to more; whole, ``beside`` a large number."""
    is_whole = abs(beside) >= 100
    shown = float(f"{np.round(value) if is_whole else value:.2g}") + 0.0
    return Number(value, "+" * (signed and shown > 0) + number_text(shown, 1 if is_whole else 2))


def span(lower: float, upper: float, *, signed: bool = False) -> str:
    low, high = (rounded(end, signed=signed, beside=upper - lower).text for end in (lower, upper))
    return tr("{low} to {high}", low=low, high=high) if np.isfinite(lower + upper) else ""


def scenario_styles(columns: Sequence[Column]) -> list[Symbology]:
    named = {column.name: column for column in columns}

    def by_change(label: str, colour: str, above: float | None, up_to: float | None) -> MapClass:
        size = 1.6 if colour == GREY else 3.2
        return MapClass(label, colour, "change_pct", above, up_to, size=size)

    classes = [
        MapClass(tr("Planned"), PLANNED, "status", equals="planned", size=4.2),
        MapClass(tr("Closed"), CLOSED, "status", equals="closed", size=3.2),
        by_change(tr("Gains over 10%"), REDS[2], 10, None),
        by_change(tr("Gains 1 to 10%"), REDS[0], 1, 10),
        by_change(tr("About the same"), GREY, -1, 1),
        by_change(tr("Loses 1 to 10%"), BLUES[0], -10, -1),
        by_change(tr("Loses over 10%"), BLUES[2], -99.999, -10),
        MapClass(tr("Not known"), NO_DATA, "predicted", is_null=True),
    ]
    table = {name: column.values for name, column in named.items()}
    shown = [each for each in classes if each.members(table).any()]
    return [Symbology(tr("Change"), tr("Change"), shown), sequential(named["predicted"])]


def headline(forecast: Forecast) -> str:
    """The answer, in a sentence or two."""
    account, planned = forecast.account, np.flatnonzero(forecast.future.is_planned)
    outcome, parts = forecast.outcome.in_sentence, []
    if len(planned) == 1:
        row = planned[0]
        parts.append(
            tr(
                "{station}: about {after} ({range}).",
                station=forecast.future.names[row],
                after=rounded(forecast.predicted[row]).text,
                range=span(forecast.lower[row], forecast.upper[row]),
            )
        )
    elif len(planned) and account:
        total = rounded(forecast.predicted[planned].sum()).text
        parts.append(
            tr(
                "The {count} planned stations: about {total} in all.",
                count=len(planned),
                total=total,
            )
        )
    if account and account.opened:
        share = -account.drawn / account.opened
        parts.append(tr("About {share:.0%} of that is drawn from neighbours.", share=share))
    if account and account.closed:
        share = -account.moved / account.closed
        parts.append(
            tr("About {share:.0%} of the closed stations' riders move to a neighbour.", share=share)
        )
    if account and account.surroundings and (account.opened or account.closed):
        size = rounded(account.surroundings, signed=True, beside=account.opened or account.closed)
        parts.append(tr("Changes in land use and lines: {size}.", size=size.text))
    if account:
        parts.append(
            tr(
                "Net change in {outcome}: {net} ({range}).",
                outcome=outcome,
                net=rounded(account.net, signed=True).text,
                range=span(account.lower, account.upper, signed=True),
            )
        )
        if account.surroundings and not account.opened and account.lower < 0 < account.upper:
            parts.append(tr("The study cannot tell whether that is a gain or a loss."))
    elif not len(planned):
        parts.append(tr("The study gives no total for this scenario."))
    return sentences(parts)


def what_is_built(forecast: Forecast) -> list[str]:
    """A sentence, if anything is."""
    things = [f"{what} {amount:+,g}".replace(" -", " −") for what, amount in forecast.added.items()]
    return [tr("The changes in land use: {things}.", things=listing(things))] if things else []


def listed_rows(forecast: Forecast) -> Ints:
    """Planned stations in their order, then the others by the size of their change."""
    rows = np.flatnonzero(forecast.affected)
    size = np.where(forecast.future.is_planned, np.inf, np.nan_to_num(np.abs(forecast.change)))
    return rows[np.argsort(-size[rows], kind="stable")]


def scenario_report(forecast: Forecast, settings: Sequence[tuple[str, str]]) -> Report:
    future, rows, columns = forecast.future, listed_rows(forecast), forecast.columns()
    answer: list[Block] = [Lead(headline(forecast)), *map(Text, what_is_built(forecast))]
    answer += map(Caution, forecast.cautions)
    if forecast.rests_on_effects:
        answer.append(Caution(associations_note()))
    answer.append(Text(record()))
    if forecast.account:
        answer.append(_account_table(forecast.account, forecast.outcome.title))
    stations: list[Block] = []
    if future.is_planned.any():
        stations.append(_planned_table(forecast))
    if len(others := rows[~future.is_planned[rows]]):
        stations.append(_existing_table(forecast, others))
    if len(drawn := rows[np.isfinite(forecast.change[rows])][:_MOST_DRAWN]):
        size = (5.7, 0.9 + 0.22 * len(drawn))
        stations.append(
            Chart(tr("Change, with 95% intervals"), partial(_bars, forecast, drawn), size)
        )
    stations.append(change_map(forecast, rows, columns))
    sections = [
        Section(tr("Findings"), answer),
        Section(tr("Stations"), stations),
        Section(tr("Methods"), _methods(forecast)),
        Section(tr("Settings"), [settings_table(settings)], folded=True),
    ]
    return Report(tr("Scenario: {outcome}", outcome=forecast.outcome.text), sections)


def _account_table(account: Account, outcome: str) -> Table:
    parts = {
        tr("At the planned stations"): account.opened,
        tr("Drawn from their neighbours"): account.drawn,
        tr("At the closed stations"): account.closed,
        tr("Moved to their neighbours"): account.moved,
        tr("From changes in land use and lines"): account.surroundings,
    }
    parts = {label: value for label, value in parts.items() if value}
    rows: list[list[Cell]] = [
        [label, Number(value, "+" * (value > 0) + number_text(value))]
        for label, value in {**parts, tr("Net change"): account.net}.items()
    ]
    return Table(tr("Where the riders come from"), ["", outcome], rows)


def _planned_table(forecast: Forecast) -> Table:
    kinds = kind_labels()
    rows: list[list[Cell]] = [
        [
            forecast.future.names[row],
            *(rounded(v[row]) for v in (forecast.predicted, forecast.lower, forecast.upper)),
            kinds[forecast.kind[row]],
            fixed(forecast.factor[row], 2),
            rounded(forecast.predicted[row] / forecast.factor[row]),
        ]
        for row in np.flatnonzero(forecast.future.is_planned)[:MOST_LISTED]
    ]
    header = [tr("Station"), tr("Forecast"), tr("95% from"), tr("95% to"), tr("Kind of opening")]
    header += [tr("Opening factor"), tr("A mature station like it")]
    note = tr(
        "The forecast is for the first few years. The opening factor is what real openings of "
        "that kind had, over mature stations like them. Raise it for a line that is faster or more "
        "frequent than today's, or for the long run."
    )
    return Table(tr("Planned stations"), header, rows, note)


def _existing_table(forecast: Forecast, listed: Ints) -> Table:
    rows: list[list[Cell]] = []
    for row in listed[:MOST_LISTED]:
        before = forecast.before[row]
        changes = (v[row] - before for v in (forecast.predicted, forecast.lower, forecast.upper))
        share = forecast.change[row] / before if before else np.nan
        rows.append([
            forecast.future.names[row], before, forecast.predicted[row],
            *(rounded(change, signed=True, beside=before) for change in changes),
            Number(share, f"{share:+.0%}".replace("-", "−") if np.isfinite(share) else "–"),
            tr("Closed") if forecast.future.is_closed[row] else forecast.notes[row],
        ])  # fmt: skip
    header = [tr("Station"), tr("Before"), tr("After"), tr("Change"), tr("95% from"), tr("95% to")]
    note = tr("Those that change by 0.5% or more. Each starts from its real count.")
    return Table(tr("Today's stations"), [*header, "%", tr("Note")], rows, note)


def _bars(forecast: Forecast, rows: Ints, canvas: Canvas) -> None:
    change, before = forecast.change[rows], forecast.before[rows]
    ends = np.column_stack([forecast.lower[rows] - before, forecast.upper[rows] - before])
    across = Axis.around([0, *ends.ravel()], forecast.outcome.title)
    plot = Plot(canvas, across, Axis.rows(list(forecast.future.names[rows])))
    plot.vertical(0)
    for place, row in enumerate(rows):
        colour = (
            PLANNED if forecast.future.is_planned[row] else (BLUES, REDS)[int(change[place] > 0)][2]
        )
        plot.line(ends[place], place, colour)
        plot.dots([change[place]], [place], colour, 6)


def change_map(
    forecast: Forecast, listed: Ints, columns: Sequence[Column], backdrop: Backdrop | None = None
) -> Chart:
    """The part of the network that changes."""
    future, xyz = forecast.future, forecast.future.xyz
    near = np.isfinite(xyz[:, 0])
    if len(listed):
        metres = np.linalg.norm(xyz - np.nanmean(xyz[listed], axis=0), axis=1)
        twentieth = np.sort(metres[near])[:20][-1]
        near &= metres <= max(1.3 * np.nanmax(metres[listed]), twentieth)
    rows = np.flatnonzero(near)
    shown = [Column(c.name, c.values[rows], c.unit, c.label) for c in columns]
    named = np.searchsorted(rows, listed[near[listed]][:12]).tolist()
    tips = [rounded(change, signed=True).text for change in forecast.change[rows]]
    basemap = Basemap(future.lonlat[rows], names=future.names[rows], backdrop=backdrop)
    return basemap.chart(tr("Change"), scenario_styles(shown)[0], shown, named=named, tips=tips)


def _methods(forecast: Forecast) -> list[Block]:
    return [
        Text(
            tr(
                "Planned stations are measured as the study measured today's, in the network as "
                "it would be, and predicted by the study's {model}. Values beyond the range of "
                "today's stations count as the end of that range. Their intervals add the error "
                "seen at real openings to the model's own.",
                model=forecast.model,
            )
        ),
        Text(
            tr(
                "A new station draws riders from those within a walk of them, and from a terminus "
                "that it overtakes; a closed station's riders move likewise. The intervals of "
                "today's stations are those of the scenario's effect, without the drift that "
                "their counts would have anyway."
            )
        ),
    ]


def associations_note() -> str:
    return tr(
        "The effects of land use and of lines rest on associations: the differences between "
        "neighbouring stations, with what merely goes with the district taken out. They have not "
        "been tested on real developments."
    )
