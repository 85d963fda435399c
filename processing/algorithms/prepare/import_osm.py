"""A study's map layers from an OpenStreetMap extract."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Literal

from qgis.core import Qgis

from ....core.errors import InputError
from ....core.i18n import listing, tr
from ...framework.inputs import Features
from ...framework.outputs import LayerOutput
from ...framework.parameters import File, Metres
from ...framework.tool import Group, Maybe, Tool

if TYPE_CHECKING:
    from ....core.arrays import Floats

MOST_MEGABYTES = 500
WIDEST_REGION = 5
_XML_GROWTH = 10


def _layer(
    name: str, label: str, kind: Literal["points", "lines", "polygons"], help: str
) -> LayerOutput:
    return LayerOutput(name, label, kind, help=help, optional=True, by_default=True)


class ImportOsm(Tool):
    id, title, group = "importosm", tr("Import OpenStreetMap extract"), Group.PREPARE
    tags = tr("OSM, OpenStreetMap, pbf, Geofabrik, streets, roads, POI, land use, entrances")
    help = tr(
        "Sorts an OpenStreetMap file into the layers that Walksheds and Built environment take.\n\n"
        "Places that are mapped as areas become points. Benches, bins and the like are not "
        "points of interest, and unbuilt roads are not streets.\n\n"
        "For the file of a whole region, give the stations, so that only their surroundings are "
        "kept. Credit the data as © OpenStreetMap contributors."
    )

    file = File(
        "FILE",
        tr("OpenStreetMap file"),
        help=tr("An extract, as .osm.pbf or as .osm."),
        kinds="OpenStreetMap (*.pbf *.osm)",
    )
    around = Maybe(
        Features(
            "AROUND",
            tr("Keep only what is around"),
            help=tr("Stations or a boundary. Their extent is kept, with a margin."),
        )
    )
    margin = Metres(
        "MARGIN",
        tr("Margin"),
        help=tr("Make it wider than the station areas."),
        default=3000,
        maximum=100_000,
    )
    streets = _layer(
        "STREETS", tr("Streets"), "lines", tr("Roads and paths. Their class field is highway.")
    )
    bike_lanes = _layer(
        "BIKE_LANES", tr("Bike lanes"), "lines", tr("Cycleways, and streets with a lane or track.")
    )
    pois = _layer(
        "POIS",
        tr("Points of interest"),
        "points",
        tr("Amenities, shops, offices, tourism and leisure. Their class field is category."),
    )
    parking = _layer("PARKING", tr("Car parks"), "points", tr("Public and private ones."))
    bus_stops = _layer(
        "BUS_STOPS", tr("Bus stops"), "points", tr("The two sides of a street are two stops.")
    )
    stations = _layer(
        "STATIONS",
        tr("Stations"),
        "points",
        tr("Of every railway: choose by category, such as subway, and run Merge stations."),
    )
    entrances = _layer("ENTRANCES", tr("Entrances"), "points", tr("Of metro and railway stations."))
    land_use = _layer(
        "LAND_USE", tr("Land use"), "polygons", tr("With parks. Their class field is category.")
    )
    water = _layer("WATER", tr("Water"), "polygons", tr("Barriers for Walksheds."))

    def run(self) -> None:
        from ....core.measures.osm_tags import THEMES
        from ....core.symbology import plain
        from ...read.osm import read_osm
        from ...write.output_layer import OutputLayer

        point, line, area = Qgis.WkbType.Point, Qgis.WkbType.LineString, Qgis.WkbType.MultiPolygon
        outputs = [
            (self.water, area, "#a6cee3", None),
            (self.land_use, area, "#e8e0cf", None),
            (self.streets, line, "#999999", 0.2),
            (self.bike_lanes, line, "#33a02c", 0.4),
            (self.pois, point, "#e08214", 0.9),
            (self.parking, point, "#6a3d9a", 0.9),
            (self.bus_stops, point, "#2166ac", 0.9),
            (self.entrances, point, "#1b7837", 1.2),
            (self.stations, point, "#b2182b", 2.0),
        ]
        outputs = [entry for entry in outputs if entry[0].wanted]
        if not outputs:
            raise InputError(tr("Choose at least one layer to write."))
        themes = {output.name: THEMES[output.name] for output, *_ in outputs}
        path, box = Path(self.file), self._box()
        _check_size(path, box)
        found = read_osm(path, themes, box, self.progress.part(0, 0.7))
        counts = {output.label: len(found[output.name][1]) for output, *_ in outputs}
        if not any(counts.values()):
            raise InputError(
                tr("The file has nothing for the chosen layers. Check that it covers your city.")
            )
        found_counts = (f"{label} {count:,}" for label, count in counts.items())
        self.progress.info(tr("Found: {counts}.", counts=listing(found_counts)))
        for output, shape, colour, size in outputs:
            columns, geometries = found[output.name]
            style = plain(output.label, colour, size=size)
            output.write(OutputLayer(columns, None, [style], geometries, shape))

    def _box(self) -> Floats | None:
        import numpy as np
        import shapely

        if self.around is None:
            return None
        box = shapely.total_bounds(self.around.geometries)
        if np.isnan(box).any():
            raise InputError(
                tr("No row of layer “{layer}” has a position.", layer=self.around.name)
            )
        # A degree of latitude is never shorter than this.
        north = self.margin / 110_500
        east = north / np.cos(np.radians(np.abs(box[1::2]).max()))
        return np.asarray(box + np.array([-east, -north, east, north]))


def _check_size(path: Path, box: Floats | None) -> None:
    """What is kept is held in memory, so a country's file must be cut to a region."""
    limit = MOST_MEGABYTES * (1 if path.suffix.lower() == ".pbf" else _XML_GROWTH)
    is_region = box is not None and (box[2:] - box[:2]).max() <= WIDEST_REGION
    if not is_region and path.is_file() and path.stat().st_size > limit * 10**6:
        raise InputError(
            tr(
                "{file} is over {limit:,} MB, too much to keep whole. Give the stations of one "
                "region, at most {degrees}° across, as the layer to keep around (AROUND).",
                file=path.name,
                limit=limit,
                degrees=WIDEST_REGION,
            )
        )


TOOLS = [ImportOsm]
