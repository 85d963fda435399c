"""CPU seconds from a click to its forecast, in a synthetic city with every kind of layer.

python3 tools/dev.py run python -m stationlens.benchmarks.scenario_clicks [STATIONS]
"""

from __future__ import annotations

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from qgis.core import QgsCoordinateTransformContext, QgsProcessingFeedback

from ..core.decisions.scenarios.forecaster import Forecaster
from ..processing.algorithms.study.stored import open_study
from ..ui.scenarios.drafts import Draft, Edit
from .headless import start_qgis

AREAS = {"Thiessen units": 0, "walksheds": 2}
CLICKS = 8


def main(stations: int, folder: Path) -> None:
    import processing

    def run(tool: str, **given: object) -> dict[str, str]:
        quiet = QgsProcessingFeedback(False)
        return dict(processing.run(f"stationlens:{tool}", given, feedback=quiet))

    city = run("examplecity", STATIONS=stations, OUTPUT=str(folder))
    names = {"INPUT": "stations", "POPULATION": "census", "JOBS": "census", "POIS": "poi"}
    names |= {"ROADS": "streets", "NETWORK": "streets", "BUS_STOPS": "bus_stops", "CBD": "cbd"}
    layers = {key: f"{city['CITY']}|layername={name}" for key, name in names.items()}
    fields = {"DEPENDENT": "ridership", "POPULATION_FIELD": "population", "JOBS_FIELD": "jobs"}
    for title, area in AREAS.items():
        path = folder / f"study{area}.gpkg"
        options = {"AREA": area, "FEED": city["GTFS"], "VALIDATION": 2, "MODELS": [3]}
        run("study", **layers, **fields, **options, OUTPUT=str(path))
        stored = open_study(path, QgsCoordinateTransformContext())
        forecaster = Forecaster(stored.study, stored.recipe).warmed_up()
        table, seconds = stored.study.stations, []
        for lon, lat in table.lonlat[:: len(table) // CLICKS] + 0.003:
            edits = [Edit("open", lon, lat, "New"), Edit("add", lon, lat, "residents", 5000)]
            start = time.process_time()
            forecaster.forecast(Draft("", edits).plan(table))
            seconds.append(time.process_time() - start)
        print(f"{title}: median {np.median(seconds):.2f} s, slowest {max(seconds):.2f} s")


if __name__ == "__main__":
    application = start_qgis()
    with tempfile.TemporaryDirectory() as temporary:
        main(int(sys.argv[1]) if len(sys.argv) > 1 else 500, Path(temporary))
