"""Windows Python under Wine, with the oldest packages that QGIS's Windows installer ships."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
from pathlib import Path

from environments import CURRENT, Environment, pip_install
from sandbox import CHECKOUT, plugin_folder

TESTS = ("tests/core", "tests/qt")


class _Windows(Environment):
    def complete(self) -> None:
        target = ("--target", str(self.prefix / "Lib" / "site-packages"), "--upgrade")
        wheels: tuple[str, ...] = (
            "--platform",
            "win_amd64",
            "--python-version",
            "3.12",
            "--only-binary",
            ":all:",
        )
        wheels += ("--no-compile", "--no-warn-conflicts")
        pip_install(str(CURRENT.install() / "bin" / "python"), *target, *wheels, *self.pypi)
        # Wine 8 cannot load it, and Python does without.
        (self.prefix / "DLLs" / "_wmi.pyd").unlink(missing_ok=True)
        (self.prefix / "wine").mkdir(exist_ok=True)
        _wine(self.prefix, "winecfg", "-v", "win10")


# pip reads a requirement's conditions for this machine, so those for Windows are named here.
WINDOWS = _Windows(
    "windows",
    ("python 3.12.*",),
    (
        "numpy==1.26.4", "scipy==1.13.*", "pandas==2.2.*", "shapely==2.0.*", "pyarrow==19.*",
        "contourpy", "jinja2", "openpyxl", "geopandas", "PyQt6==6.8.*", "pip", "tzdata", "colorama",
        "libpysal", "esda", "mgwr", "spreg", "statsmodels", "pytest", "pytest-xdist", "hypothesis",
    ),
    platform="win-64",
)  # fmt: skip


def test(*arguments: str) -> int:
    if not shutil.which("wine"):
        sys.exit("Install Wine first: sudo apt-get install wine wine64")
    prefix = WINDOWS.install()
    named = any(argument.startswith("tests") for argument in arguments)
    options = arguments if named else (*TESTS, *(arguments or ("-n", "auto")))
    return _wine(prefix, str(prefix / "python.exe"), "-m", "pytest", *options)


def _wine(prefix: Path, *command: str) -> int:
    def as_windows(*paths: Path) -> str:
        return ";".join("Z:" + str(path).replace("/", "\\") for path in paths)

    variables = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
    variables |= {
        "WINEPREFIX": str(prefix / "wine"),
        "WINEDEBUG": "-all",
        "WINEDLLOVERRIDES": "ucrtbase=n,b;mscoree=;mshtml=;winedbg.exe=d",
        "WINEPATH": as_windows(prefix, prefix / "Library" / "bin"),
        "PYTHONPATH": as_windows(plugin_folder()),
        "PYTHONSAFEPATH": "1",
        # Wine takes the default encoding from the locale: this gives Windows-1252.
        "LC_ALL": "C.UTF-8",
    }
    # Python under Wine starts only if its streams are pipes.
    with subprocess.Popen(
        ["wine", *command], env=variables, cwd=CHECKOUT,
        stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
    ) as process:  # fmt: skip
        for chunk in iter(lambda: os.read(process.stdout.fileno(), 4096), b""):  # type: ignore[union-attr]
            sys.stdout.buffer.write(chunk)
            sys.stdout.flush()
    return process.returncode
