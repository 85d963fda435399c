"""The map layers of a study, arranged by the five Ds, for any tool that measures them."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from qgis.core import Qgis, QgsRasterLayer

from ....core.errors import InputError
from ....core.i18n import tr
from ...framework.fields import Field, Location
from ...framework.inputs import Features, Lines, Places, Points, Polygons, Raster
from ...framework.parameters import Choice, Flag
from ...framework.several import Several
from ...framework.tool import Maybe, Tool
from .base import AMOUNTS, absent_is_zero, category_field, groups_table, poi_preset, road_preset

if TYPE_CHECKING:
    from ....core.measures.measure import Measure
    from ....core.measures.rasters import Cells
    from ....core.measures.survey import Survey
    from ....core.progress import Progress
    from ...read.layers import Layer

_COUNTS = tr("Polygons such as census tracts, or points such as addresses or a grid.")
_COUNT_FIELD = tr("The count for each polygon or point. Without it, each point counts as one.")
_CELLS = tr("See the data's description: population comes both as counts and as densities.")


class PeopleLayers(Tool):
    """Population and jobs."""

    population = Maybe(Places("POPULATION", tr("Density: population"), help=_COUNTS, datum=True))
    population_field = Maybe(
        Field(
            "POPULATION_FIELD", tr("Density: population field"), of="POPULATION", help=_COUNT_FIELD
        )
    )
    population_raster = Maybe(
        Raster(
            "POPULATION_RASTER",
            tr("Density: population raster"),
            help=tr("A grid such as WorldPop, instead of a population layer."),
        )
    )
    population_cells = Choice(
        "POPULATION_CELLS", tr("Density: each population cell holds"), AMOUNTS, help=_CELLS
    )
    jobs = Maybe(Places("JOBS", tr("Density: jobs"), help=_COUNTS, datum=True))
    jobs_field = Maybe(Field("JOBS_FIELD", tr("Density: jobs field"), of="JOBS", help=_COUNT_FIELD))
    jobs_raster = Maybe(
        Raster(
            "JOBS_RASTER",
            tr("Density: jobs raster"),
            help=tr("Instead of a jobs layer."),
            advanced=True,
        )
    )
    jobs_cells = Choice(
        "JOBS_CELLS", tr("Density: each jobs cell holds"), AMOUNTS, help=_CELLS, advanced=True
    )
    density_zero = absent_is_zero(
        "DENSITY_ABSENT_IS_ZERO", tr("Density: count absent as zero"), advanced=True
    )

    def read_people(self) -> list[Measure]:
        people = self.population_field, self.population_raster, self.population_cells
        _check_choice(self.population, self.population_raster, self.population_field)
        _check_choice(self.jobs, self.jobs_raster, self.jobs_field)
        return [
            *self._density("pop", "POPULATION", *people),
            *self._density("job", "JOBS", self.jobs_field, self.jobs_raster, self.jobs_cells),
        ]

    def are_points_complete(self) -> bool:
        return False

    def _density(
        self, prefix: str, name: str, field: str | None, raster: QgsRasterLayer | None, cells: Cells
    ) -> Iterator[Measure]:
        from ...framework import measuring as measuring
        from ...framework.scanning import scan

        zero = self.density_zero
        if raster is not None:
            yield measuring.raster_measure(self, raster, prefix, cells, absent_is_zero=zero)
        elif layer := self.value_of(name):
            if layer.shape == Qgis.GeometryType.Point:
                found = measuring.scan_points(self, name, field)
                zero = zero or self.are_points_complete()
                yield measuring.point_measure(found, prefix, weight=field, absent_is_zero=zero)
            else:
                found = scan(self, name, field)
                yield measuring.area_measure(found, prefix, value=field, absent_is_zero=zero)


class MapLayers(PeopleLayers):
    """Every layer is optional. `read_map_layers` reads each of them once."""

    pois = Maybe(
        Places(
            "POIS",
            tr("Diversity: points of interest"),
            help=tr("Gives their density, and with categories their shares and mix."),
            datum=True,
        )
    )
    more_pois = Several(
        Places(
            "MORE_POIS",
            tr("Diversity: further POI layers"),
            help=tr(
                "Counted together with the first. A layer that lacks the category field is a "
                "category of its own, named after the layer."
            ),
            datum=True,
        )
    )
    poi_category = category_field("POI_CATEGORY", tr("Diversity: POI category field"), "POIS")
    poi_preset = poi_preset("POI_PRESET", tr("Diversity: ready-made POI grouping"), default=0)
    poi_groups = groups_table("POI_GROUPS", tr("Diversity: POI groups"), advanced=True)
    land_use = Maybe(
        Polygons(
            "LAND_USE",
            tr("Diversity: land use"),
            help=tr("Gives the share of each use, and their mix."),
            datum=True,
        )
    )
    land_use_category = category_field(
        "LAND_USE_CATEGORY", tr("Diversity: land use field"), "LAND_USE"
    )
    land_use_raster = Maybe(
        Raster(
            "LAND_USE_RASTER",
            tr("Diversity: land cover raster"),
            help=tr("Instead of a land use layer. Each cell holds a class."),
            advanced=True,
        )
    )
    land_use_groups = groups_table(
        "LAND_USE_GROUPS", tr("Diversity: land use groups"), advanced=True
    )
    land_use_zero = absent_is_zero(
        "LAND_USE_ABSENT_IS_ZERO", tr("Diversity: count absent land use as zero"), advanced=True
    )

    roads = Maybe(
        Lines(
            "ROADS",
            tr("Design: roads"),
            help=tr("Gives their density, in all and by class."),
            datum=True,
        )
    )
    road_category = category_field("ROAD_CATEGORY", tr("Design: road class field"), "ROADS")
    road_preset = road_preset("ROAD_PRESET", tr("Design: ready-made road grouping"), default=0)
    road_groups = groups_table("ROAD_GROUPS", tr("Design: road groups"), advanced=True)
    bike_lanes = Maybe(
        Lines("BIKE_LANES", tr("Design: bike lanes"), help=tr("Gives their density."), datum=True)
    )
    parking = Maybe(
        Places("PARKING", tr("Design: car parks"), help=tr("Gives their density."), datum=True)
    )

    cbd = Maybe(
        Features(
            "CBD",
            tr("Destination accessibility: city centres"),
            help=tr("Gives the distance to the nearest of them."),
            datum=True,
        )
    )
    cbd_point = Maybe(
        Location(
            "CBD_POINT",
            tr("Destination accessibility: city centre point"),
            help=tr("One place, instead of a layer or as well."),
        )
    )

    bus_stops = Maybe(
        Points(
            "BUS_STOPS",
            tr("Distance to transit: bus stops"),
            help=tr("Gives their density, and the distance to the nearest."),
            datum=True,
        )
    )

    @property
    def has_map_layers(self) -> bool:
        optional = (p for p in MapLayers.parameters() if isinstance(p, Maybe))
        return any(parameter.value(self) is not None for parameter in optional)

    complete = absent_is_zero(
        "ABSENT_IS_ZERO", tr("Points and lines: count absent as zero"), advanced=True
    )

    over_land = Flag(
        "OVER_LAND",
        tr("Densities of points and lines leave out the sea"),
        default=True,
        help=tr("The first polygons or raster show the shore. The papers use the whole unit."),
        advanced=True,
    )

    def are_points_complete(self) -> bool:
        return self.complete

    def read_map_layers(self, progress: Progress) -> Survey:
        from ....core.measures.survey import Survey

        _check_choice(self.land_use, self.land_use_raster, self.land_use_category)
        measures = []
        for measure in self._measures():
            measures.append(measure)
            progress.step(len(measures) / 10)
        if not measures:
            raise InputError(tr("Choose at least one map layer to measure."))
        return Survey(measures, self.over_land)

    def _is_mapped(self, layer: Layer | None) -> bool:
        """An OpenStreetMap extract of a town may well have no bike lane or car park."""
        if layer is not None and layer.source.featureCount() == 0:
            self.progress.warn(tr("“{layer}” has no rows, and is left out.", layer=layer.name))
            return False
        return layer is not None

    def _measures(self) -> Iterator[Measure]:
        from ....core.measures.presets import road_grouping
        from ...framework import measuring as measuring
        from ...framework.scanning import scan

        zero = self.complete
        yield from self.read_people()
        first = [(self.pois, self.job.opened["POIS"])] if self.pois else []
        if pois := [*first, *self.more_pois]:
            yield measuring.poi_measure(
                pois, self.poi_category, self.poi_preset, self.poi_groups, absent_is_zero=zero
            )
        if self.land_use:
            found = scan(self, "LAND_USE", self.land_use_category)
            yield measuring.area_measure(
                found,
                "landuse",
                category=self.land_use_category,
                groups=self.land_use_groups,
                absent_is_zero=self.land_use_zero,
            )
        if self.land_use_raster is not None:
            yield measuring.raster_measure(
                self,
                self.land_use_raster,
                "landuse",
                "class",
                groups=self.land_use_groups,
                absent_is_zero=self.land_use_zero,
            )
        if self.roads:
            yield measuring.line_measure(
                scan(self, "ROADS", self.road_category),
                "road",
                category=self.road_category,
                grouper=lambda seen: (
                    self.road_groups or road_grouping(self.road_preset, seen, self.progress)
                ),
                absent_is_zero=zero,
            )
        if self._is_mapped(self.bike_lanes):
            yield measuring.line_measure(scan(self, "BIKE_LANES"), "bike", absent_is_zero=zero)
        if self._is_mapped(self.parking):
            found = measuring.scan_points(self, "PARKING")
            yield measuring.point_measure(found, "parking", absent_is_zero=zero)
        if self.cbd or self.cbd_point:
            centres = scan(self, "CBD") if self.cbd else None
            yield measuring.distance_measure(centres, "cbd", self.cbd_point, absent_is_zero=True)
        if self.bus_stops:
            found = measuring.scan_points(self, "BUS_STOPS")
            yield measuring.point_measure(found, "bus", absent_is_zero=zero)
            yield measuring.distance_measure(found, "bus", absent_is_zero=zero)


def _check_choice(layer: Layer | None, raster: QgsRasterLayer | None, field: str | None) -> None:
    if layer and raster is not None:
        raise InputError(
            tr(
                "“{layer}” and “{raster}” would give the same variables. Choose one.",
                layer=layer.name,
                raster=raster.name(),
            )
        )
    if layer and layer.shape == Qgis.GeometryType.Polygon and field is None:
        raise InputError(tr("Choose the field of “{layer}” to measure.", layer=layer.name))
