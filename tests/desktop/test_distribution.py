"""The zip for QGIS, and the package for pip."""

import ast
import configparser
import os
import re
import shutil
import subprocess
import sys
import zipfile

import pytest

from stationlens.tools.package import FILES, FOLDERS, ROOT, build, metadata, shipped

OF_0_2_0 = """
from pathlib import Path

from stationlens.core.example.city import example_city
from stationlens.core.measures.areas import AreaMeasure
from stationlens.core.measures.points import PointMeasure
from stationlens.core.measures.survey import Survey, model_variables
from stationlens.core.regression.design import prepare
from stationlens.core.report.maps import Basemap
from stationlens.core.report.saving import save_report
from stationlens.core.report.study.assembly import study_report
from stationlens.core.space.buffers import thiessen_units
from stationlens.core.space.ground import ground_coordinates
from stationlens.core.space.units import Stations
from stationlens.core.study.outcome import examined, fit_models

city = example_city(stations=100).layers
stations = Stations.of(city["stations"].geometries, names=city["stations"]["name"])
units = thiessen_units(stations, radius=2000)

columns = Survey(
    [
        AreaMeasure(city["census"].geometries, prefix="pop", values=city["census"]["population"]),
        PointMeasure(city["bus_stops"].geometries, prefix="bus"),
    ]
).measure(units)
table = {column.name: column.values for column in columns}
table["ridership"] = city["stations"]["ridership"]

design = prepare(table, "ridership", model_variables(columns), ground_coordinates(stations.lonlat))
study = examined(fit_models(design))
print({fit.model: round(fit.aicc, 1) for fit in study.fits})

report = study_report([study], Basemap(stations.lonlat, units.shapes), title="Ridership")
save_report(report, page=Path("report.html"))
"""
"""The notebook in the manual of 0.2.0, which must keep working."""


def test_the_zip_meets_the_plugin_repositorys_rules(tmp_path):
    path = build(tmp_path)
    assert path.stat().st_size < 25e6
    with zipfile.ZipFile(path) as archive:
        files = {name: archive.read(name).decode() for name in archive.namelist()}
    assert {name.partition("/")[0] for name in files} == {"stationlens"}
    assert not [name for name in files if re.search(r"/\.|__pycache__|\.sh$", name)]
    assert "Version 2, June 1991" in files["stationlens/LICENSE"]
    parser = configparser.ConfigParser()
    parser.read_string(files["stationlens/metadata.txt"])
    about = parser["general"]
    assert all(about[key] for key in ("name", "description", "about", "qgisMinimumVersion"))
    assert path.name == f"stationlens-{about['version']}.zip"
    assert f"stationlens/{about['icon']}" in files
    for name in (name for name in files if name.endswith(".py")):
        for node in ast.walk(ast.parse(files[name], feature_version=(3, 10))):
            assert not (isinstance(node, ast.Name) and node.id in {"eval", "exec", "pickle"}), name
            assert not (isinstance(node, ast.keyword) and node.arg == "shell"), name


def test_no_file_of_the_plugin_is_left_out_of_the_zip():
    files = {file for folder in FOLDERS for file in (ROOT / folder).rglob("*.*")}
    assert {file for file in files if file.suffix != ".pyc"} <= set(shipped())


@pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")
def test_pip_installs_from_git_and_the_manuals_notebook_runs_without_qgis(tmp_path):
    source, site = tmp_path / "source", tmp_path / "site"
    for file in (*shipped(), ROOT / "pyproject.toml", ROOT / "py.typed"):
        (source / file.relative_to(ROOT)).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(file, source / file.relative_to(ROOT))
    variables = {k: v for k, v in os.environ.items() if not k.startswith(("GIT_", "PYTHONPATH"))}

    def call(*command):
        done = subprocess.run(
            command, cwd=tmp_path, env=variables, capture_output=True, text=True, check=False
        )
        assert done.returncode == 0, done.stderr

    git = ("git", "-C", source, "-c", "user.name=test", "-c", "user.email=test@example.invalid")
    for step in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Test"]):
        call(*git, *step)
    offline = ("--no-index", "--no-deps", "--no-build-isolation", "--no-compile")
    call(sys.executable, "-m", "pip", "install", *offline, "-t", site, f"git+{source.as_uri()}")
    assert (site / f"stationlens-{metadata()['version']}.dist-info").is_dir()
    wanted = (file.relative_to(ROOT) for file in shipped() if file.name not in FILES)
    assert [file for file in wanted if not (site / "stationlens" / file).is_file()] == []

    manual = (ROOT / "docs" / "python.md").read_text(encoding="utf-8")
    variables["PYTHONPATH"] = str(site)
    for notebook in (re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1], OF_0_2_0):
        call(sys.executable, "-c", f"import sys; sys.modules['qgis'] = None\n{notebook}")
        assert "MGWR" in (tmp_path / "report.html").read_text(encoding="utf-8")
        (tmp_path / "report.html").unlink()
