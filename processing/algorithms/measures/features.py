"""Tools that measure points, lines and the distance to them."""

from __future__ import annotations

from ....core.errors import InputError
from ....core.i18n import tr
from ...framework.fields import Field, Location
from ...framework.inputs import Features, Lines, Places
from ...framework.tool import Maybe
from .base import (
    Measured,
    UnitTool,
    absent_is_zero,
    category_field,
    groups_table,
    poi_preset,
    prefix_text,
    road_preset,
)


class MeasurePoints(UnitTool):
    id, title = "measurepoints", tr("Measure points")
    help = tr(
        "Counts points such as POIs or bus stops in each unit, and gives their density per km².\n\n"
        "With a category field, each group gets a density and a share, and the unit gets a mix "
        "from 0 (one group only) to 1 (all groups equally). A point on the edge between two "
        "units counts once. An empty unit gets 0, or NULL where the layer does not cover it."
    )
    tags = tr("POI, count, density, entropy, land-use mix, bus stops, parking, points in polygon")

    points = Places(
        "POINTS",
        tr("Points to count"),
        help=tr("What to count. A polygon, such as a car park, counts at one point inside it."),
        datum=True,
    )
    prefix = prefix_text("poi")
    category = category_field("CATEGORY_FIELD", tr("Category field"), "POINTS")
    preset = poi_preset("PRESET", tr("Ready-made grouping"), default=1)
    groups = groups_table("GROUPS", tr("Your own groups"))
    weight = Maybe(
        Field(
            "WEIGHT_FIELD",
            tr("Weight field"),
            of="POINTS",
            help=tr("What each point counts for, such as its jobs or its parking spaces."),
        )
    )
    absent_is_zero = absent_is_zero()

    def run(self) -> None:
        from ....core.layers.stations import units_of
        from ....core.measures.presets import poi_grouping
        from ...framework.measuring import point_measure, scan_points

        units = units_of(self.units)
        measure = point_measure(
            scan_points(self, "POINTS", self.category, self.weight),
            self.prefix,
            category=self.category,
            grouper=lambda seen: self.groups or poi_grouping(self.preset, seen, self.progress),
            weight=self.weight,
            absent_is_zero=self.absent_is_zero,
        )
        self.apply(measure, units)


class MeasureLines(UnitTool):
    id, title = "measurelines", tr("Measure lines")
    help = tr(
        "Gives the length of lines such as roads or bike lanes in each unit, and their density in "
        "km per km².\n\n"
        "Lines are cut at the unit's edge and measured on the ground. With a category field, each "
        "group gets a density. A line listed twice counts once; two carriageways count twice."
    )
    tags = tr("road, street, bike lane, length, density, sum line lengths")

    lines = Lines(
        "LINES", tr("Lines to measure"), help=tr("Such as roads or bike lanes."), datum=True
    )
    prefix = prefix_text("road")
    category = category_field("CATEGORY_FIELD", tr("Category field"), "LINES")
    preset = road_preset("PRESET", tr("Ready-made grouping"), default=1)
    groups = groups_table("GROUPS", tr("Your own groups"))
    absent_is_zero = absent_is_zero()

    def run(self) -> None:
        from ....core.layers.stations import units_of
        from ....core.measures.presets import road_grouping
        from ...framework.measuring import line_measure
        from ...framework.scanning import scan

        units = units_of(self.units)
        measure = line_measure(
            scan(self, "LINES", self.category),
            self.prefix,
            category=self.category,
            grouper=lambda seen: self.groups or road_grouping(self.preset, seen, self.progress),
            absent_is_zero=self.absent_is_zero,
        )
        self.apply(measure, units)


class MeasureDistance(Measured):
    id, title = "measuredistance", tr("Measure distance")
    help = tr(
        "Gives the straight-line distance in km from each station to a point such as the city "
        "centre, or to the nearest feature of a layer.\n\n"
        "Units made by StationLens are measured from their station, and other polygons from their "
        "centroid. The distance to a polygon is 0 inside it."
    )
    tags = tr("distance, CBD, city centre, nearest, bus stop, hub")

    stations = Places(
        "INPUT", tr("Stations or station units"), help=tr("Where distances are measured from.")
    )
    targets = Maybe(
        Features(
            "TARGETS",
            tr("Layer of targets"),
            help=tr("Points, lines or polygons, of which the nearest counts."),
            datum=True,
        )
    )
    point = Maybe(
        Location("POINT", tr("Target point"), help=tr("One place, instead of a layer or as well."))
    )
    prefix = prefix_text("cbd")
    absent_is_zero = absent_is_zero(advanced=True)

    def run(self) -> None:
        from ....core.layers.stations import stations_of
        from ...framework.measuring import distance_measure
        from ...framework.scanning import scan

        if not (self.targets or self.point):
            raise InputError(tr("Choose a layer of targets, or a target point."))
        targets = scan(self, "TARGETS") if self.targets else None
        measure = distance_measure(
            targets, self.prefix, self.point, absent_is_zero=self.absent_is_zero
        )
        self.write(
            measure.from_stations(stations_of(self.stations), self.progress), [], self.prefix
        )


TOOLS = [MeasurePoints, MeasureLines, MeasureDistance]
