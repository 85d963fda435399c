"""How 0.2.0.zip was made: a synthetic city, studied in the panel and saved as a project.

In a checkout of 0.2.0: python3 tools/dev.py run python THIS_FILE 0.2.0.zip
"""

import sys
import tempfile
import zipfile
from pathlib import Path

import numpy as np
from qgis.core import QgsProject, QgsVectorLayer
from qgis.PyQt.QtTest import QTest

from stationlens.benchmarks.headless import start_qgis


def write(folder):
    import processing
    from qgis.testing.mocked import get_iface

    from stationlens.tests.support import make_layer, run
    from stationlens.ui.explorer.panel import Explorer
    from stationlens.ui.study.panel import StudyPanel

    rng, corner, crs = np.random.default_rng(4), np.array([350_000, 3_450_000]), "EPSG:32651"
    xy, (exits, noise) = rng.uniform(0, 8000, (60, 2)), rng.normal(size=(2, 60))
    riders = np.exp(7 + exits * (xy[:, 0] / 6000 - 0.3) + rng.normal(0, 0.1, 60))
    columns = {"name": [f"S{i}" for i in range(60)], "riders": riders, "exits": exits}
    columns |= {"noise": [None, *noise[1:]], "evening": 500 + 90 * exits + rng.normal(0, 40, 60)}
    layers = {
        "stations": make_layer(xy + corner, crs, columns=columns),
        "shops": make_layer(rng.uniform(0, 8000, (200, 2)) + corner, crs),
    }
    project = QgsProject.instance()
    project.setFileName(str(folder / "project.qgs"))
    for name, layer in layers.items():
        path = str(folder / f"{name}.geojson")
        processing.run("native:savefeatures", {"INPUT": layer, "OUTPUT": path})
        layers[name] = project.addMapLayer(QgsVectorLayer(path, name))
    panel = StudyPanel(get_iface())
    panel.form.show_settings({
        "INPUT": layers["stations"].id(), "PARKING": layers["shops"].id(), "REACH": 700,
        "AREAS": "stationbuffers", "DEPENDENT": ["riders", "evening"], "LOG_OUTCOME": True,
        "EXPLANATORY": ["exits", "noise"], "VALIDATE": False,
    })  # fmt: skip
    panel.start.click()
    while panel.run:
        QTest.qWait(50)
    explorer = Explorer(get_iface())
    explorer.open(str(folder / "study.gpkg"))
    explorer.choices.offer(explorer.choices.all_models, {"model": "GWR", "alpha": 0.01})
    explorer.choices.changed.emit()
    project.write()
    run(
        "comparemodels", INPUT=layers["stations"], DEPENDENT="riders", EXPLANATORY="exits",
        MIN_BANDWIDTH=55, VALIDATION=2, OUTPUT=str(folder / "bounded.gpkg"),
    )  # fmt: skip
    project.clear()


if __name__ == "__main__":
    started = start_qgis()
    with tempfile.TemporaryDirectory() as temporary:
        write(Path(temporary))
        with zipfile.ZipFile(sys.argv[1], "w", zipfile.ZIP_LZMA) as archive:
            for path in sorted(Path(temporary).iterdir()):
                if path.suffix in {".gpkg", ".qgs", ".geojson"}:
                    archive.write(path, path.name)
