"""Moving a layer between WGS 84 and the datums of Chinese web maps."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from qgis.core import QgsAbstractGeometryTransformer

from ....core.i18n import tr
from ...framework.inputs import DATUMS, Features
from ...framework.outputs import LayerOutput
from ...framework.parameters import Choice
from ...framework.tool import Group, Tool

if TYPE_CHECKING:
    from ....core.arrays import Floats

_OPTIONS = {**DATUMS, "wgs84": "WGS 84"}


class _Vertices(QgsAbstractGeometryTransformer):
    """Notes the vertices that it visits or, given new ones, puts those in their place.

    Going through QGIS rather than shapely keeps curves, Z and M.
    """

    def __init__(self, new: Iterator[list[float]] | None = None) -> None:
        super().__init__()
        self.seen: list[tuple[float, float]] = []
        self.new = new

    def transformPoint(
        self, x: float, y: float, z: float, m: float
    ) -> tuple[bool, float, float, float, float]:
        if self.new is None:
            self.seen.append((x, y))
        else:
            x, y = next(self.new)
        return True, x, y, z, m


class ConvertDatum(Tool):
    id = "convertdatum"
    title = tr("Convert Chinese map coordinates")
    group = Group.PREPARE
    tags = tr("datum, GCJ-02, BD-09, WGS 84, Amap, Gaode, Baidu, Tencent, Mars, offset, shift")
    help = tr(
        "Moves a layer between WGS 84 and the shifted coordinates of Chinese web maps.\n\n"
        "Amap and Tencent give GCJ-02, which is up to 700 m off; Baidu gives BD-09, which is about "
        "900 m further. GPS and OpenStreetMap give WGS 84. A file does not say which it holds, so "
        "go by where it came from, and check the result against OpenStreetMap.\n\n"
        "The output keeps the layer's CRS, fields, curves and heights. Places outside China "
        "do not move."
    )

    layer = Features("INPUT", tr("Layer"), help=tr("Points, lines or polygons, in any CRS."))
    source = Choice(
        "FROM", tr("From"), _OPTIONS, help=tr("The datum that the layer is in now."), default=1
    )
    target = Choice("TO", tr("To"), _OPTIONS, help=tr("The datum that you want."))
    output = LayerOutput("OUTPUT", tr("Converted layer"), help=tr("The layer, moved."))

    def run(self) -> None:
        import numpy as np

        from ....core.arrays import Column
        from ....core.space.datum import convert
        from ....core.symbology import plain
        from ...write.output_layer import OutputLayer

        layer, before = self.layer, _Vertices()
        self._visit(before, 0.0)
        lonlat = layer.reference.to_lonlat(np.array(before.seen, dtype=float).reshape(-1, 2))
        moved = convert(lonlat, self.source, self.target)
        self._describe(lonlat, moved)
        self._visit(_Vertices(iter(layer.reference.from_lonlat(moved).tolist())), 0.5)

        columns, own = [], layer.station_fields
        if own:
            stations = np.column_stack([layer.numbers(field) for field in own])
            columns = list(map(Column, own, convert(stations, self.source, self.target).T))
        self.output.write(OutputLayer(columns, layer, [plain(_OPTIONS[self.target], "#41b6c4")]))

    def _visit(self, vertices: _Vertices, start: float) -> None:
        features = self.layer.features
        for row, feature in enumerate(features):
            if not row % 1024:
                self.progress.step(start + 0.4 * row / len(features))
            geometry = feature.geometry()
            if (shape := geometry.get()) is not None and not shape.isEmpty():
                shape.transform(vertices)
                feature.setGeometry(geometry)

    def _describe(self, before: Floats, after: Floats) -> None:
        import numpy as np

        from ....core.space.datum import in_china
        from ....core.space.ground import geocentric

        inside = in_china(before)
        if self.source == self.target:
            self.progress.warn(tr("From and To are the same, so nothing moved."))
        elif not inside.all():
            message = tr(
                "{count} of {total} vertices lie outside China, and did not move.",
                count=(~inside).sum(),
                total=len(inside),
            )
            self.progress.warn(message)
        if inside.any():
            shift = np.linalg.norm(geocentric(after[inside]) - geocentric(before[inside]), axis=1)
            self.progress.info(tr("The median shift is {metres:.0f} m.", metres=np.median(shift)))


TOOLS = [ConvertDatum]
