"""The plugin's version, for reports."""

from __future__ import annotations

from configparser import ConfigParser
from pathlib import Path


def version() -> str:
    metadata = ConfigParser(interpolation=None)
    metadata.read(Path(__file__).resolve().parents[1] / "metadata.txt", encoding="utf-8")
    return metadata["general"]["version"]
