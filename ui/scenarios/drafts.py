"""Scenarios as lists of clicks, which the project keeps."""

from __future__ import annotations

import math
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

import numpy as np
import shapely
from qgis.core import QgsFeature, QgsField, QgsGeometry, QgsPointXY, QgsVectorLayer
from qgis.PyQt.QtCore import QMetaType

from ...core.decisions.scenarios.plan import Addition, Plan, rows_to_close
from ...core.formatting import number_text
from ...core.i18n import tr
from ...core.study.stations import StationTable
from ..memory import recall, remember

Kind = Literal["open", "close", "add"]


@dataclass(frozen=True)
class Edit:
    """`name` is a station's, or the thing that is added."""

    kind: Kind
    lon: float
    lat: float
    name: str
    amount: float = 0.0

    def text(self, things: dict[str, str]) -> str:
        if self.kind == "add":
            amount = "+" * (self.amount > 0) + number_text(self.amount, 1)
            return f"{things.get(self.name, self.name)} {amount}"
        if self.kind == "open":
            return tr("Open {station}", station=self.name)
        return tr("Close {station}", station=self.name)


@dataclass
class Draft:
    name: str
    edits: list[Edit] = field(default_factory=list)
    opening_factor: float = 0.0
    """0 for that of real openings."""

    def of_kind(self, kind: Kind) -> list[Edit]:
        return [edit for edit in self.edits if edit.kind == kind]

    def plan(self, stations: StationTable) -> Plan:
        opened, closed = _table(self.of_kind("open")), _table(self.of_kind("close"))
        things: dict[str, list[Edit]] = {}
        for edit in self.of_kind("add"):
            things.setdefault(edit.name, []).append(edit)
        return Plan(
            planned=opened if len(opened) else None,
            closed=rows_to_close(stations, closed.lonlat, closed.names),
            additions=[
                Addition(
                    what, shapely.points(_table(own).lonlat), np.array([e.amount for e in own])
                )
                for what, own in things.items()
            ],
            opening_factor=self.opening_factor or None,
        )

    def layers(self) -> dict[str, QgsVectorLayer]:
        """The same plan as the layers that the scenario algorithm takes, by parameter."""
        kinds: dict[Kind, str] = {"open": "PLANNED", "close": "CLOSED", "add": "CHANGES"}
        titles = tr("Planned stations"), tr("Stations to close"), tr("Changes in land use")
        return {
            parameter: _layer(edits, f"{self.name}: {title}")
            for (kind, parameter), title in zip(kinds.items(), titles, strict=True)
            if (edits := self.of_kind(kind))
        }


@dataclass
class Saved:
    """All that the panel shows. `chosen` and `beside` are places in `drafts`; -1 for none."""

    study: str = ""
    outcome: str = ""
    drafts: list[Draft] = field(default_factory=list)
    chosen: int = 0
    beside: int = -1

    @classmethod
    def from_project(cls) -> Saved:
        stored = recall("scenarios", "study")
        try:
            drafts = [_draft(each) for each in stored["drafts"]]
            chosen, beside = (min(int(stored[k]), len(drafts) - 1) for k in ("chosen", "beside"))
            return cls(str(stored["study"]), str(stored["outcome"]), drafts, max(chosen, 0), beside)
        except (KeyError, TypeError, ValueError):
            return cls()

    def to_project(self) -> None:
        remember("scenarios", asdict(self), "study")


def _draft(stored: dict[str, Any]) -> Draft:
    edits = [
        Edit(e["kind"], float(e["lon"]), float(e["lat"]), str(e["name"]), float(e["amount"]))
        for e in stored["edits"]
    ]
    edits = [edit for edit in edits if math.isfinite(edit.lon + edit.lat + edit.amount)]
    return Draft(str(stored["name"]), edits, max(float(stored["opening_factor"]), 0.0))


def _table(edits: list[Edit]) -> StationTable:
    lonlat = np.array([(edit.lon, edit.lat) for edit in edits]).reshape(-1, 2)
    return StationTable(columns={}, lonlat=lonlat, names=np.array([e.name for e in edits], object))


def _layer(edits: list[Edit], title: str) -> QgsVectorLayer:
    layer = QgsVectorLayer("Point?crs=EPSG:4326", title, "memory")
    is_amount = edits[0].kind == "add"
    names = list(dict.fromkeys(edit.name for edit in edits)) if is_amount else ["name"]
    kind = QMetaType.Type.Double if is_amount else QMetaType.Type.QString
    layer.dataProvider().addAttributes([QgsField(name, kind) for name in names])
    layer.updateFields()
    for edit in edits:
        feature = QgsFeature(layer.fields())
        feature.setGeometry(QgsGeometry.fromPointXY(QgsPointXY(edit.lon, edit.lat)))
        feature[edit.name if is_amount else "name"] = edit.amount if is_amount else edit.name
        layer.dataProvider().addFeature(feature)
    layer.updateExtents()
    return layer
