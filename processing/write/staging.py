"""Outputs are written aside, and take their places only when the whole run has succeeded."""

from __future__ import annotations

import os
import shutil
import stat
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path

from qgis.core import QgsMapLayer

from ...core.errors import InputError
from ...core.i18n import tr
from ...core.progress import Progress
from ..read.sources import Place, file_of, is_geopackage, same_file
from .style_files import place_styles
from .swapping import confirm_written, hidden_folder, outdated_by, swapped

_SHAPEFILE_PARTS = (".dbf", ".shx", ".prj", ".cpg")


class Stage(ExitStack):
    """The files that one run reads and writes. ``edited`` are the layers in editing mode."""

    def __init__(self, edited: Iterable[Place] = ()) -> None:
        super().__init__()
        self._edited = set(edited)
        self._inputs: set[Place] = set()
        self._claimed: set[tuple[str, str]] = set()
        self._drafts: dict[Path, Path] = {}
        self._dropped: list[tuple[Path, str]] = []

    def __enter__(self) -> Stage:
        return self

    def protect(self, path: str) -> None:
        """Refuse any output that would replace this input."""
        if path:
            self._inputs.add((Path(path).resolve(), None))

    def protect_layer(self, layer: QgsMapLayer) -> None:
        if found := file_of(layer):
            self._inputs.add(found)
            if found[0].suffix.lower() == ".shp":
                self._inputs |= {(found[0].with_suffix(part), None) for part in _SHAPEFILE_PARTS}

    def claim(self, path: Path, layer: str | None = None) -> None:
        """Check that a file, or one layer of it, may be written."""
        path = path.resolve()
        self._check_unused(path, layer)
        # Windows and macOS ignore letter case.
        key = (str(path).casefold(), (layer or "").casefold())
        if key in self._claimed:
            raise InputError(
                tr("Two outputs go to “{file}”. Give each its own name.", file=path.name)
            )
        self._claimed.add(key)
        self.check_writable(path)

    @staticmethod
    def check_writable(path: Path) -> None:
        existing = _nearest_existing(path)
        # Windows marks folders such as Documents read-only, and writes to them all the same.
        is_read_only = existing.is_file() and not existing.stat().st_mode & stat.S_IWUSR
        is_misplaced = existing.is_dir() == (existing == path)
        if is_read_only or is_misplaced or not os.access(existing, os.W_OK):
            raise InputError(
                tr(
                    "“{file}” cannot be written: it or its folder is read-only, or a folder and "
                    "a file share a name. Choose another place.",
                    file=path,
                )
            )
        if existing == path and not is_geopackage(path):
            # Windows refuses this while another program has the file open. SQLite's own locks
            # would be dropped by it, so GeoPackages are left to SQLite.
            path.open("r+b").close()

    def draft(self, path: Path) -> Path:
        """Where to write ``path`` for now. Files written beside the draft go along with it."""
        path = path.resolve()
        if path.parent not in self._drafts:
            self._drafts[path.parent] = hidden_folder(_nearest_existing(path.parent))
            self.callback(shutil.rmtree, self._drafts[path.parent], ignore_errors=True)
        return self._drafts[path.parent] / path.name

    def drop(self, path: Path, layer: str) -> None:
        """Delete a layer of a GeoPackage, in the transaction that writes this run's layers."""
        self.claim(path, layer)
        self._dropped.append((path.resolve(), layer))

    def commit(self, progress: Progress) -> None:
        """Renaming can be undone, so it comes before the merge into existing GeoPackages."""
        moves = {
            folder / draft.relative_to(drafts): draft
            for folder, drafts in self._drafts.items()
            for draft in sorted(drafts.rglob("*"))
            if draft.is_file()
        }
        merges = [
            (moves.pop(path), path)
            for path in list(moves)
            if is_geopackage(path) and path.exists() and path.stat().st_size
        ]
        moves, outdated = place_styles(moves, [path for path, _ in self._inputs], progress)
        for path, draft in moves.items():
            self._check_unused(path, None)
            self.check_writable(path)
            confirm_written(draft, path.name, sync=True)
            outdated += outdated_by(path)
        with swapped(moves, [path for path in outdated if not _among(self._inputs, path, None)]):
            if merges:
                from .geopackage import merge_all

                merge_all(merges, self._dropped)

    def _check_unused(self, path: Path, layer: str | None) -> None:
        file = f"{path.name}: {layer}" if layer else path.name
        if _among(self._inputs, path, layer):
            raise InputError(
                tr(
                    "“{file}” is an input of this run. Choose another name for the output.",
                    file=file,
                )
            )
        if _among(self._edited, path, layer):
            raise InputError(
                tr(
                    "“{file}” is being edited in the project. Save or discard the edits and stop "
                    "editing, or choose another name for the output.",
                    file=file,
                )
            )


def _nearest_existing(path: Path) -> Path:
    """A drive that is not there has no such place: the caller then fails on its root."""
    return next((place for place in (path, *path.parents) if place.exists()), Path(path.anchor))


def _among(places: Iterable[Place], path: Path, layer: str | None) -> bool:
    return any(same_file(file, path) and _overlaps(path, name, layer) for file, name in places)


def _overlaps(path: Path, read: str | None, written: str | None) -> bool:
    if written is None:
        return True
    if read is None:
        from .geopackage import layer_names

        read = next(iter(layer_names(path)), "")
    return read.casefold() == written.casefold()
