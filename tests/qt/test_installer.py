"""The packages dialog with the real pip, on wheels that the tests make."""

import shlex
import subprocess
import sys
import zipfile
from importlib.util import find_spec

import numpy as np
import pytest
from qgis.PyQt.QtTest import QTest

from stationlens.core.packages import Package
from stationlens.ui.packages import dialog, folder, pip

NAME = "stationlens_probe"


@pytest.fixture
def window(keep, tmp_path, monkeypatch):
    for module in (folder, pip):
        monkeypatch.setattr(module, "packages_folder", lambda: tmp_path / "my profile" / "packages")
    monkeypatch.setattr(dialog, "packages", lambda: [Package("numpy", ""), Package(NAME, "", 1)])
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path))
    made = keep(dialog.PackagesDialog())
    made.refresh()
    yield made
    made.shut_down()
    folder.detach()
    sys.modules.pop(NAME, None)


def wheel(place, name=NAME, version="1.0", needs="numpy", code=""):
    info = f"{name}-{version}.dist-info"
    with zipfile.ZipFile(place / f"{name}-{version}-py3-none-any.whl", "w") as archive:
        archive.writestr(f"{name}/__init__.py", code)
        about = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
        archive.writestr(f"{info}/METADATA", about + (needs and f"Requires-Dist: {needs}\n"))
        archive.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        archive.writestr(f"{info}/RECORD", "")


def install(window):
    window.install.click()
    for _ in range(2400):
        if window.installation is None:
            return
        QTest.qWait(50)
    pytest.fail("pip did not end")


def test_what_is_missing_is_installed_last_on_the_path(window, tmp_path):
    wheel(tmp_path)
    assert window.table.topLevelItem(1).text(2) == "Missing"
    install(window)
    assert window.status.text() == "Everything is installed.", window.log.toPlainText()
    assert find_spec(NAME).origin.startswith(sys.path[-1])
    assert not list(tmp_path.rglob("numpy"))
    folder.detach()
    assert find_spec(NAME) is None


def test_a_package_that_would_replace_numpy_is_refused(window, tmp_path):
    wheel(tmp_path, needs="numpy>=99")
    wheel(tmp_path, "numpy", "99.0", needs="")
    install(window)
    assert f"(constraint) numpy=={np.__version__}" in window.log.toPlainText()
    assert find_spec(NAME) is None and not list(tmp_path.rglob("numpy"))


def test_a_package_that_does_not_load_is_taken_back(window, tmp_path):
    wheel(tmp_path, code="raise ImportError('built for another numpy')")
    install(window)
    assert "built for another numpy" in window.log.toPlainText()
    assert not list(tmp_path.rglob(NAME))


def test_the_command_shown_after_a_failure_works(window, tmp_path):
    install(window)
    assert window.status.text().startswith("Nothing was installed")
    wheel(tmp_path)
    subprocess.run(window.command.toPlainText(), shell=True, check=True, capture_output=True)
    window.check.click()
    assert window.status.text() == "Everything is installed."


@pytest.mark.parametrize("in_qgis_too", [False, True])
def test_after_macos_refuses_its_python_a_package_qgis_tries_itself(window, tmp_path, in_qgis_too):
    refusal = "raise ImportError('mapping process and mapped file have different Team IDs')"
    wheel(tmp_path, code=f"import sys\nif {in_qgis_too} or 'qgis' not in sys.modules: {refusal}")
    install(window)
    assert bool(list(tmp_path.rglob(NAME))) != in_qgis_too
    assert ("conda-forge" if in_qgis_too else "Everything is installed.") in window.status.text()


def test_in_flatpak_the_command_runs_the_sandboxs_python(window, monkeypatch):
    monkeypatch.setenv("FLATPAK_ID", "org.qgis.qgis")
    words = shlex.split(pip.manual_commands(["scipy"]).splitlines()[-1])
    assert " ".join(words[:7]) == "flatpak run --devel --command=python3 org.qgis.qgis -m pip"


def test_cancelling_leaves_nothing(window, tmp_path):
    wheel(tmp_path)
    window.install.click()
    window.stop.click()
    assert window.installation is None and window.command.isHidden()
    assert not list(tmp_path.rglob("pip-*"))


@pytest.mark.parametrize(
    ("platform", "qgis", "python"),
    [
        ("win32", "bin/qgis-bin.exe", "apps/Python312/python.exe"),
        ("darwin", "Contents/MacOS/QGIS", "Contents/MacOS/bin/python3"),
    ],
)
def test_pip_is_run_by_python_and_not_by_qgis(monkeypatch, tmp_path, platform, qgis, python):
    (tmp_path / python).parent.mkdir(parents=True)
    (tmp_path / python).touch()
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", platform)
        patch.setattr(sys, "executable", str(tmp_path / qgis))
        patch.setattr(sys, "exec_prefix", str(tmp_path / "apps" / "Python312"))
        found = pip.python_program()
    assert found == str(tmp_path / python)
