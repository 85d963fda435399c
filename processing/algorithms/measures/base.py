"""What the tools that measure station units share."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ....core.i18n import tr
from ...framework.fields import Field
from ...framework.inputs import Polygons
from ...framework.outputs import LayerOutput
from ...framework.parameters import Choice, Flag, Pairs, Text
from ...framework.tool import Group, Maybe, Tool

if TYPE_CHECKING:
    from ....core.arrays import Column
    from ....core.measures.measure import Measure
    from ....core.measures.presets import PoiPreset, RoadPreset
    from ....core.measures.rasters import Cells
    from ....core.space.units import Units
    from ...read.layers import Layer

AMOUNTS: dict[Cells, str] = {"count": tr("A count per cell"), "density": tr("A density per km²")}
POI_PRESETS: dict[PoiPreset, str] = {
    "automatic": tr("Automatic"),
    "none": tr("Each category on its own"),
    "general": tr("Ten general groups"),
    "beijing": tr(
        "Beijing study: restaurants-shopping, companies-banks, hotels-residences, schools-sports"
    ),
    "shanghai": tr("Shanghai study: residential, office, tourism"),
}
ROAD_PRESETS: dict[RoadPreset, str] = {
    "automatic": tr("Automatic"),
    "none": tr("Each category on its own"),
    "beijing": tr("Beijing study: primary, secondary, branch"),
    "detailed": tr("Seven classes, from motorway to path"),
}


def category_field(name: str, label: str, of: str) -> Maybe[str]:
    help = tr("Adds variables for each category or group. Letter case and spaces are ignored.")
    return Maybe(Field(name, label, of=of, help=help))


def groups_table(name: str, label: str, *, advanced: bool = False) -> Pairs:
    help = tr(
        "Your own grouping, which takes the place of a ready-made one. A * in a category stands "
        "for any text. Categories that are left out count in the total only."
    )
    return Pairs(name, label, (tr("Category"), tr("Group")), help=help, advanced=advanced)


def poi_preset(name: str, label: str, default: int) -> Choice[PoiPreset]:
    help = tr(
        "For OpenStreetMap's and Amap's category names. Automatic uses the general groups when it "
        "recognises a field of over 20 categories, and otherwise keeps each on its own."
    )
    return Choice(name, label, POI_PRESETS, default=default, help=help)


def road_preset(name: str, label: str, default: int) -> Choice[RoadPreset]:
    help = tr(
        "For OpenStreetMap's and Chinese road classes. Automatic uses primary, secondary and "
        "branch when it recognises the classes, and otherwise keeps each on its own."
    )
    return Choice(name, label, ROAD_PRESETS, default=default, help=help)


def absent_is_zero(
    name: str = "ABSENT_IS_ZERO", label: str = "", *, advanced: bool = False
) -> Flag:
    help = tr(
        "For a layer that is complete, such as a map of parks. Otherwise land that the layer does "
        "not cover is left out of densities, and a station there gets NULL."
    )
    label = label or tr("Count absent as zero (the layer is complete)")
    return Flag(name, label, help=help, advanced=advanced)


def prefix_text(default: str) -> Text:
    return Text(
        "PREFIX",
        tr("Prefix of the new fields"),
        default=default,
        help=tr("Such as bus, for bus_density."),
    )


class Measured(Tool):
    group = Group.MEASURES

    output = LayerOutput(
        "OUTPUT", tr("Measured units"), help=tr("The input, with a field for each variable.")
    )

    def write(self, columns: Sequence[Column], prefixes: Sequence[str], subject: str = "") -> None:
        """Every variable gets a style. The first density is the one that shows."""
        import numpy as np

        from ....core.measures.groups import MANY_GROUPS
        from ....core.measures.survey import earlier_results
        from ....core.symbology import sequential
        from ...write.output_layer import OutputLayer

        layer: Layer = self.value_of("INPUT")
        mapped = [c for c in columns if not c.name.endswith(("_count", "_total", "_cover"))]
        mapped.sort(key=lambda column: not column.name.endswith("_density"))
        mapped.sort(key=lambda c: len(np.unique(c.values[np.isfinite(c.values)].round(9))) < 2)
        stale = [
            name for prefix in prefixes for name in earlier_results(layer.fields.names(), prefix)
        ]
        styles = [sequential(column) for column in mapped[: 2 * MANY_GROUPS]]
        title = tr("Measured: {subject}", subject=subject) if subject else self.title
        self.output.write(OutputLayer(columns, layer, styles, stale=stale), title=title)


class UnitTool(Measured):
    units = Polygons(
        "INPUT",
        tr("Station units"),
        help=tr("Buffers, Thiessen units, walksheds or any other polygons."),
    )

    def apply(self, measure: Measure, units: Units) -> None:
        self.write(
            measure.measure(units, self.progress.part(0.4, 1)), [measure.prefix], measure.prefix
        )
