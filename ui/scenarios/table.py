"""The stations that a scenario changes, or two scenarios side by side."""

from __future__ import annotations

import html
from collections.abc import Sequence

import numpy as np
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import QAbstractItemView, QHeaderView, QTableWidget, QTableWidgetItem

from ...core.decisions.scenarios.openings import kind_labels
from ...core.decisions.scenarios.result import Forecast
from ...core.formatting import number_text
from ...core.i18n import tr
from ...core.report.decisions.scenario import listed_rows, rounded, span

MOST_ROWS = 60


class ChangesTable(QTableWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        self.setWordWrap(False)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 6)
        self.setMinimumHeight(10 * self.fontMetrics().height())

    def show_one(self, forecast: Forecast) -> None:
        rows, future = [], forecast.future
        for row in listed_rows(forecast)[:MOST_ROWS]:
            before = forecast.before[row] if np.isfinite(forecast.before[row]) else 0.0
            limits = span(forecast.lower[row] - before, forecast.upper[row] - before, signed=True)
            limits = "" if future.is_closed[row] else limits
            rows.append([future.names[row], _change(forecast, row), limits, _about(forecast, row)])
        self._fill([tr("Station"), tr("Change"), tr("95% interval")], rows)

    def show_two(self, names: Sequence[str], forecasts: Sequence[Forecast]) -> None:
        """The totals, then each scenario's own planned stations, then the stations they share."""
        accounts = [forecast.account for forecast in forecasts]
        totals = {
            tr("Net change"): [a and rounded(a.net, signed=True).text for a in accounts],
            tr("95% interval"): [a and span(a.lower, a.upper, signed=True) for a in accounts],
            tr("Drawn from neighbours"): [a and rounded(-a.drawn).text for a in accounts],
        }
        rows = [[label, *(cell or "?" for cell in cells), ""] for label, cells in totals.items()]
        shared: dict[int, str] = {}
        for side, forecast in enumerate(forecasts):
            for row in listed_rows(forecast)[: MOST_ROWS // 2].tolist():
                if forecast.future.is_planned[row]:
                    cells = [_change(forecast, row) if side == each else "" for each in (0, 1)]
                    rows.append([forecast.future.names[row], *cells, _about(forecast, row)])
                else:
                    shared[row] = forecast.future.names[row]
        for row, name in shared.items():
            cells = [_change(each, row) if each.affected[row] else "" for each in forecasts]
            rows.append([name, *cells, _about(forecasts[0], row)])
        self._fill(["", *names], rows)

    def _fill(self, header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
        """Each row ends with its tooltip."""
        self.setColumnCount(len(header))
        self.setRowCount(len(rows))
        self.setHorizontalHeaderLabels(header)
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Interactive)
        for row, (*cells, tip) in enumerate(rows):
            for column, text in enumerate(cells):
                item = QTableWidgetItem(text)
                item.setToolTip("<p>" + html.escape(f"{cells[0]}. {tip}") + "</p>")
                if column:
                    item.setTextAlignment(
                        Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
                    )
                self.setItem(row, column, item)
        self.resizeColumnsToContents()
        self.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)


def _change(forecast: Forecast, row: int) -> str:
    value = forecast.predicted[row] if forecast.future.is_planned[row] else forecast.change[row]
    return rounded(value, signed=True).text if np.isfinite(value) else tr("not known")


def _about(forecast: Forecast, row: int) -> str:
    if not forecast.future.is_planned[row]:
        text = tr("Before: {count}.", count=number_text(forecast.before[row]))
    else:
        kind = kind_labels()[forecast.kind[row]]
        text = tr("{kind}: opening factor {factor:.2f}.", kind=kind, factor=forecast.factor[row])
    return f"{text} {forecast.notes[row] or ''}"
