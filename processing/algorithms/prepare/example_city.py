"""A synthetic city on which to try every tool."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, cast

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsProcessingContext,
    QgsProcessingUtils,
)

from ....core.example.limits import FEWEST_STATIONS, MOST_STATIONS
from ....core.i18n import tr
from ...framework.destinations import Folder, open_when_done
from ...framework.outputs import FolderOutput, Result
from ...framework.parameters import Integer
from ...framework.tool import Group, Tool

if TYPE_CHECKING:
    from ....core.example.places import PopulationGrid


class ExampleCity(Tool):
    id = "examplecity"
    title = tr("Create example city")
    group = Group.PREPARE
    tags = tr("demo, sample, synthetic, simulate, tutorial, test data")
    help = tr(
        "Makes a synthetic metro city with known effects, and every kind of input that the other "
        "tools take.\n\n"
        "Ridership rises with pop_density by the same amount everywhere, and with bus_density "
        "more in the east than in the west. It falls with parking_density in the south and rises "
        "with it in the north. The other variables have no effect. Run Study on the "
        "stations, and set its beta_ fields beside the true_ fields.\n\n"
        "The folder also gets card taps for the Shanghai study, bike trips for the Beijing study, "
        "a GTFS feed, a population raster and a yearly table. An earlier example city in the "
        "folder is replaced; other files are left alone."
    )

    stations = Integer(
        "STATIONS",
        tr("Number of stations"),
        help=tr("From 30 to 3,000. Local effects need a few hundred stations to show."),
        default=300,
        minimum=FEWEST_STATIONS,
        maximum=MOST_STATIONS,
    )
    seed = Integer(
        "SEED", tr("Random seed"), help=tr("The same seed gives the same city."), default=1
    )
    folder = FolderOutput("OUTPUT", tr("Folder"), help=tr("Where the city's files go."))
    package = Result[str]("CITY", tr("GeoPackage of the city's layers"), "file")
    raster = Result[str]("RASTER", tr("Population raster"), "raster")
    feed = Result[str]("GTFS", tr("GTFS feed"), "file")
    taps = Result[str]("TAPS", tr("Card taps"), "file")
    trips = Result[str]("TRIPS", tr("Bike trips"), "file")
    yearly = Result[str]("YEARLY", tr("Yearly table"), "vector")

    def run(self) -> None:
        from ....core.example.city import example_city
        from ....core.example.terrain import EPSG
        from ...write.output_layer import OutputLayer

        folder = cast(Folder, self.folder)
        city = example_city(
            stations=self.stations, seed=self.seed, progress=self.progress.part(0, 0.5)
        )
        package, crs = folder.package("city.gpkg"), QgsCoordinateReferenceSystem(f"EPSG:{EPSG}")
        layers = list(reversed(city.layers.values()))
        group = tr("Example city (synthetic)")
        for rank, (layer, _) in enumerate(self.progress.part(0.5, 1).over(layers)):
            package.write(
                layer.name,
                OutputLayer(
                    layer.columns, styles=layer.styles, geometries=layer.geometries, crs=crs
                ),
                title=layer.title,
                group=group,
                rank=2 * rank,
                visible=layer.shown,
            )
        for name, content in city.files.items():
            folder.draft(name).write_bytes(content)
        _write_raster(city.population, folder.draft("population.tif"))

        self.package = str(package.path)
        self.raster = raster = str(folder.path / "population.tif")
        self.feed = str(folder.path / "gtfs.zip")
        self.taps = str(folder.path / "taps")
        self.trips = str(folder.path / "bike_trips.csv")
        self.yearly = str(folder.path / "yearly.csv")
        if project := self.job.context.project():
            hint = QgsProcessingUtils.LayerHint.Raster
            details = QgsProcessingContext.LayerDetails(tr("Population raster"), project, "", hint)
            details.forceName, details.groupName = True, group
            details.layerSortKey = 2 * [layer.name for layer in layers].index("census") + 1
            open_when_done(self.job, raster, details, visible=False)


def _write_raster(population: PopulationGrid, path: Path) -> None:
    import numpy as np

    from ....core.arrays import Column
    from ....core.example.places import NO_DATA
    from ....core.symbology import RISING
    from ...read.crs import wgs84
    from ...write.grids import Grid

    counts, (west, cell_width, _, north, _, down) = population.counts, population.transform
    stops = [round(counts.max() * step / 4, -2) for step in range(5)]
    band = Column("population", np.where(counts == NO_DATA, np.nan, counts))
    grid = Grid(wgs84(), west, north, cell_width, -down, *counts.shape[::-1])
    grid.write(path, [band], list(zip(stops, RISING, strict=True)))


TOOLS = [ExampleCity]
