"""Tools that measure polygons and rasters."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ....core.i18n import tr
from ...framework.fields import Field
from ...framework.inputs import Polygons, Raster
from ...framework.parameters import Choice, Flag, Integer
from ...framework.tool import Maybe
from .base import (
    AMOUNTS,
    UnitTool,
    absent_is_zero,
    category_field,
    groups_table,
    prefix_text,
)

if TYPE_CHECKING:
    from ....core.measures.rasters import Cells

CELLS: dict[Cells, str] = {
    **AMOUNTS,
    "class": tr("A class, such as land cover"),
    "mean": tr("A value to average, such as height"),
}


class MeasureAreas(UnitTool):
    id, title = "measureareas", tr("Measure areas")
    help = tr(
        "Shares out the values of polygons such as census tracts among the units by exact "
        "overlap, or gives the share of each land use.\n\n"
        "The field that ends in cover is the share of the unit that has data. Densities and "
        "shares are over that part, so the sea does not dilute them. With no value field, "
        "the total is the polygons' area in km². Invalid polygons are repaired."
    )
    tags = tr("census, population, jobs, land use, zoning, parks, areal interpolation, overlap")

    areas = Polygons(
        "AREAS", tr("Areas to measure"), help=tr("Such as census tracts or land use."), datum=True
    )
    prefix = prefix_text("pop")
    value = Maybe(
        Field(
            "VALUE_FIELD",
            tr("Value field, such as population"),
            of="AREAS",
            help=tr("A count such as population, taken as spread evenly over its polygon."),
        )
    )
    is_rate = Flag(
        "VALUE_IS_RATE",
        tr("The value is a rate to average"),
        help=tr("For densities, prices or incomes. Gives a mean weighted by area, and no total."),
    )
    absent_is_zero = absent_is_zero()
    category = category_field("CATEGORY_FIELD", tr("Category field"), "AREAS")
    groups = groups_table("GROUPS", tr("Your own groups"))

    def run(self) -> None:
        from ....core.layers.stations import units_of
        from ...framework.measuring import area_measure
        from ...framework.scanning import scan

        units = units_of(self.units)
        measure = area_measure(
            scan(self, "AREAS", self.value, self.category),
            self.prefix,
            value=self.value,
            is_rate=self.is_rate,
            absent_is_zero=self.absent_is_zero,
            category=self.category,
            groups=self.groups,
        )
        self.apply(measure, units)


class MeasureRaster(UnitTool):
    id, title = "measureraster", tr("Measure raster")
    help = tr(
        "Gives each unit's total and density from a raster such as WorldPop, or the share of each "
        "class of a land cover map.\n\n"
        "Every cell is weighted by its exact overlap with the unit, so cells may be larger than "
        "the units. The field that ends in cover is the share of the unit that has data. "
        "Densities and shares are over that part, so the sea does not dilute them."
    )
    tags = tr("zonal statistics, population, WorldPop, land cover, grid, exact overlap")

    raster = Raster("RASTER", tr("Raster"), help=tr("A raster file, in any CRS."))
    prefix = prefix_text("pop")
    cells = Choice(
        "CELLS",
        tr("Each cell holds"),
        CELLS,
        help=tr("See the data's description: population comes both as counts and as densities."),
    )
    absent_is_zero = absent_is_zero()
    band = Integer(
        "BAND", tr("Band"), default=1, minimum=1, help=tr("Counted from 1."), advanced=True
    )
    groups = groups_table("GROUPS", tr("Your own groups"), advanced=True)

    def run(self) -> None:
        from ....core.layers.stations import units_of
        from ...framework.measuring import raster_measure

        units = units_of(self.units)
        measure = raster_measure(
            self,
            self.raster,
            self.prefix,
            self.cells,
            band=self.band,
            absent_is_zero=self.absent_is_zero,
            groups=self.groups,
        )
        self.apply(measure, units)


TOOLS = [MeasureAreas, MeasureRaster]
