"""The two scans with which QGIS's plugin repository blocks an upload, run on our zip."""

from __future__ import annotations

import json
import subprocess
import tempfile
import zipfile
from pathlib import Path

from environments import SCANNERS
from package import build

NOT_ENABLED = "B404"
"""The repository does not count importing ``subprocess`` as a finding."""


def main() -> int:
    programs = SCANNERS.install() / "bin"
    with tempfile.TemporaryDirectory() as folder:
        with zipfile.ZipFile(build(Path(folder))) as archive:
            archive.extractall(folder)
        plugin = Path(folder, "stationlens")
        options = ("--quiet", "--ignore-nosec", "--skip", NOT_ENABLED, "--format", "custom")
        bandit = subprocess.run([programs / "bandit", "-r", ".", *options], cwd=plugin, check=False)
        command = [str(programs / "detect-secrets"), "scan", "--all-files", "--no-verify"]
        secrets = json.loads(subprocess.check_output(command, cwd=plugin))["results"]
    for file, hits in secrets.items():
        print(*(f"{file}:{hit['line_number']}: {hit['type']}" for hit in hits), sep="\n")
    return bandit.returncode or bool(secrets)
