"""The plugin in a QGIS that has none of the optional packages."""

import ast
import json
import subprocess
import sys

from stationlens.core.packages import Package, packages
from stationlens.tools.package import shipped
from stationlens.tools.reference import PAGE, reference

BARE = """
import json, sys
from qgis.testing import start_app
start_app(cleanup=False)
import processing
sys.modules.update(dict.fromkeys(sys.argv[1:]))
from stationlens import classFactory
import stationlens.ui.menu, stationlens.ui.packages.dialog, stationlens.ui.study.panel
plugin = classFactory(None)
plugin.initGui()
try:
    processing.run("stationlens:examplecity", {"OUTPUT": "TEMPORARY_OUTPUT"})
except Exception as error:
    print(json.dumps([sorted(a.id() for a in plugin.provider.algorithms()), str(error)]))
"""


def test_every_algorithm_is_listed_with_no_package_and_says_what_it_needs(plugin, tmp_path):
    command = [sys.executable, "-c", BARE, *(package.name for package in packages())]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert "Traceback" not in done.stderr, done.stderr
    listed, message = json.loads(done.stdout.splitlines()[-1])
    assert listed == sorted(algorithm.id() for algorithm in plugin.provider.algorithms())
    assert "stationlens:comparemodels" in listed
    assert "“numpy”" in message and "Python packages" in message


def test_the_packages_dialog_lists_exactly_what_is_imported():
    imported = set()
    # Whoever calls the Python functions has made GeoDataFrames already.
    for file in (f for f in shipped() if f.suffix == ".py" and f.parent.name != "api"):
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                imported |= {alias.name.partition(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and not node.level:
                imported.add(node.module.partition(".")[0])
    imported -= {*sys.stdlib_module_names, "qgis", "osgeo", "processing"}
    # spglm comes with mgwr.
    assert imported - {"spglm"} == {package.name for package in packages()}


def test_a_package_is_present_missing_or_too_old():
    assert Package("shapely", "", 2).state == "present"
    assert Package("shapely", "", 99).state == "old"
    assert Package("stationlens_absent", "").state == "missing"


def test_every_algorithm_has_an_icon_that_draws(plugin):
    from qgis.PyQt.QtSvg import QSvgRenderer

    for item in (plugin.provider, *plugin.provider.algorithms()):
        assert QSvgRenderer(item.svgIconPath()).isValid(), item.id()


def test_the_algorithm_reference_is_current(plugin):
    current = PAGE.read_text(encoding="utf-8") == reference(plugin.provider)
    assert current, "run: python3 tools/dev.py reference"


ON_WINDOWS = """
import json, sys
from pathlib import Path
sys.modules.update(dict.fromkeys(sys.argv[1:]))
from stationlens.benchmarks import calls, headless
headless.start_qgis()
from stationlens.tests.support import run
city, fitted = run("examplecity", STATIONS=60, OUTPUT="city"), str(Path("fitted.gpkg").resolve())
run("gwr", **calls.inputs(city, fitted)["gwr"], OUTPUT=fitted)
failures = {}
for name, inputs in calls.inputs(city, fitted).items():
    outputs = calls.outputs(name, Path("out", name).resolve()) | {"WEIGHTS_OUTPUT": None}
    try:
        run(name, **inputs, **outputs)
    except Exception as error:
        failures[name] = str(error)
print(json.dumps(failures))
from qgis.core import QgsApplication
QgsApplication.exitQgis()  # or its cached transforms outlive PROJ, and crash
"""


def test_every_tool_runs_with_what_the_windows_installer_ships_or_names_the_package(tmp_path):
    absent = ["esda", "libpysal", "mgwr", "spreg", "spglm", "sklearn", "threadpoolctl"]
    command = [sys.executable, "-c", ON_WINDOWS, *absent]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr[-3000:]
    failures = json.loads(done.stdout.splitlines()[-1])
    assert list(failures) == ["hotspots"], failures
    assert "package “libpysal”" in failures["hotspots"] or "“esda”" in failures["hotspots"]
