"""Coordinates stay right wherever the stations are, and whatever state PROJ and QGIS are in."""

import json
import os
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransformContext,
    QgsProject,
)

from stationlens.processing.read.crs import Projection
from stationlens.tests.support import Log, make_layer, numbers, run
from stationlens.tests.toys import bundle, double

RANDOM = np.random.default_rng(3)
OFFSETS = RANDOM.uniform(-0.1, 0.1, (60, 2))
X = RANDOM.normal(size=60)
Y = (1 + 10 * OFFSETS[:, 0]) * X + RANDOM.normal(scale=0.1, size=60)


def slopes(tool, places, kind="Point", log=None, repeat=1, **options):
    """The second city, if there is one, has the opposite effect."""
    y = np.concatenate([Y, -Y][:repeat])
    layer = make_layer(places, kind=kind, x=np.tile(X, repeat), y=y)
    settings = {"DEPENDENT": "y", "EXPLANATORY": ["x"], "STANDARDIZE": False, **options}
    return numbers(run(tool, log, INPUT=layer, **settings)["OUTPUT"], "beta_x")


@pytest.mark.parametrize("tool", ["gwr", "mgwr"])
def test_a_city_across_the_180th_meridian_fits_as_anywhere_else(tool):
    across = OFFSETS + np.array([180, -17])
    across[:, 0] -= 360 * (across[:, 0] > 180)
    expected = slopes(tool, OFFSETS + np.array([30, -17]))
    assert np.corrcoef(expected, OFFSETS[:, 0])[0, 1] > 0.9
    assert slopes(tool, across) == pytest.approx(expected, abs=1e-6)


def test_two_distant_cities_fit_as_each_does_alone():
    chicago, shanghai = OFFSETS + np.array([-87.6, 41.9]), OFFSETS + np.array([121.5, 31.2])
    alone = [slopes("gwr", city, BANDWIDTH=25) for city in (chicago, shanghai)]
    both = slopes("gwr", np.vstack([chicago, shanghai]), repeat=2, BANDWIDTH=25)
    assert both == pytest.approx(np.concatenate([alone[0], -alone[1]]), abs=1e-5)


def test_heights_and_multipoints_change_nothing_and_a_missing_place_is_named():
    places, log = OFFSETS + np.array([30, -17]), Log()
    raised = [f"MULTIPOINT Z (({x} {y} {1e4 * row}))" for row, (x, y) in enumerate(places)]
    expected = slopes("gwr", [None, *places[1:]])
    found = slopes("gwr", [None, *raised[1:]], "MultiPointZ", log)
    assert np.isnan(found).tolist() == [True] + [False] * 59
    assert found[1:] == pytest.approx(expected[1:])
    assert "row 1" in log


def test_a_crs_outlives_the_thread_that_first_made_it():
    def easting():
        crs = QgsCoordinateReferenceSystem("EPSG:32733")
        reference = Projection(crs, QgsCoordinateTransformContext(), "stations")
        return reference.from_lonlat(np.array([[15.0, -10.0]]))[0, 0]

    def has_definition():
        return bool(QgsCoordinateReferenceSystem("EPSG:32733").toWkt())

    with ThreadPoolExecutor(1) as later:
        later.submit(int).result()
        with ThreadPoolExecutor(1) as first:
            first.submit(easting).result()
            easting()
        # The thread's PROJ context is destroyed a moment after Python has joined it.
        threading.Event().wait(0.3)
        if later.submit(has_definition).result():
            pytest.skip("this QGIS keeps the definition")
        assert later.submit(easting).result() == pytest.approx(500000)


def test_a_project_of_layers_in_degrees_is_drawn_in_metres(tmp_path):
    project = QgsProject()
    assert project.read(bundle(output=tmp_path / "a.gpkg", PROJECT=tmp_path / "a.qgz")["PROJECT"])
    assert project.crs().authid() == "EPSG:32632"
    assert project.viewSettings().defaultViewExtent().contains(556300, 6652500)


class Refusing(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        self.send_error(404)  # PROJ would retry a 5xx for minutes

    def log_message(self, *_):
        pass


def test_a_datum_grid_that_cannot_be_fetched_stops_the_run(tmp_path):
    places = [(1176000, 1901000), (1179000, 1901000)]
    source = double(make_layer(places, "EPSG:3435", x=[1, 2]), tmp_path / "in.gpkg")["OUTPUT"]
    with HTTPServer(("127.0.0.1", 0), Refusing) as server:
        server.asked = []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        offline = {
            "PROJ_NETWORK": "ON",
            "PROJ_NETWORK_ENDPOINT": f"http://127.0.0.1:{server.server_port}",
            "PROJ_USER_WRITABLE_DIRECTORY": str(tmp_path),
            "no_proxy": "127.0.0.1",
        }
        output = tmp_path / "out.gpkg"
        done = subprocess.run(
            ["qgis_process", "run", "stationlens:stationbuffers", "-"],
            input=json.dumps({"inputs": {"INPUT": source, "OUTPUT": str(output)}}),
            env=os.environ | offline, capture_output=True, text=True, check=False, timeout=120,
        )  # fmt: skip
        server.shutdown()
    assert server.asked
    assert "set the environment variable PROJ_NETWORK to OFF" in done.stderr
    assert "Traceback" not in done.stderr
    assert (done.returncode, output.exists()) == (1, False)
