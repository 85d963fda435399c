"""Outputs are written aside, and take their places only when the whole run has succeeded."""

from __future__ import annotations

import os
import shutil
import stat
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from qgis.core import QgsMapLayer
from qgis.PyQt.QtCore import QLockFile

from ...core.errors import InputError
from ...core.i18n import tr
from ...core.progress import Progress
from ..read.sources import EVERY_LAYER, Place, files_behind, is_geopackage, same_file
from .style_files import place_styles
from .swapping import confirm_written, hidden_folder, not_written, outdated_by, swapped


class Stage(ExitStack):
    """The files that one run reads and writes.

    ``edited`` are the layers in editing mode, and ``project`` is the open project's file.
    """

    def __init__(self, edited: Iterable[Place] = (), project: str = "") -> None:
        super().__init__()
        self._edited, self._project = set(edited), project
        self._inputs: set[Place] = set()
        self._claimed: set[tuple[str, str]] = set()
        self._drafts: dict[Path, Path] = {}
        self._cleared: dict[Path, str] = {}
        self._merged: set[Path] = set()

    def __enter__(self) -> Stage:
        return self

    def protect(self, path: str, layer: str | None = None) -> None:
        """Refuse any output that would replace this input."""
        if path:
            self._inputs.add((Path(path).resolve(), layer))

    def protect_layer(self, layer: QgsMapLayer) -> None:
        self._inputs |= files_behind(layer)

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

    def clear(self, path: Path, description: str) -> None:
        """Delete a GeoPackage's layers of this description, in the transaction that writes this
        run's. They are looked for only then, as another run may finish first."""
        self._cleared[path.resolve()] = description

    def commit(self, progress: Progress) -> None:
        moves = {
            folder / draft.relative_to(drafts): draft
            for folder, drafts in self._drafts.items()
            for draft in sorted(drafts.rglob("*"))
            if draft.is_file()
        }
        with ExitStack() as turns:
            for path in sorted(filter(is_geopackage, moves)):
                turns.enter_context(_one_at_a_time(path, progress))
            self._move(moves, progress)

    def has_several_layers(self, path: Path) -> bool:
        """Of a GeoPackage that has been committed. A new one need not be opened to tell."""
        from .geopackage import layer_names

        if (path := path.resolve()) in self._merged:
            return len(layer_names(path)) > 1
        return sum(file == str(path).casefold() for file, _ in self._claimed) > 1

    def _move(self, moves: dict[Path, Path], progress: Progress) -> None:
        """Renaming can be undone, so it comes before the merge into existing GeoPackages."""
        merges = [
            (moves.pop(path), path)
            for path in list(moves)
            if is_geopackage(path) and path.exists() and path.stat().st_size
        ]
        self._merged = {path for _, path in merges}
        moves, outdated = place_styles(moves, [path for path, _ in self._inputs], progress)
        for path, draft in moves.items():
            self._check_unused(path, None)
            self.check_writable(path)
            confirm_written(draft, path.name, sync=True)
            outdated += outdated_by(path)
        with swapped(moves, [path for path in outdated if not _among(self._inputs, path, None)]):
            if merges:
                from .geopackage import merge_all

                merge_all(merges, self._cleared)

    def _check_unused(self, path: Path, layer: str | None) -> None:
        file = f"{path.name}: {layer}" if layer else path.name
        if _among(self._inputs, path, layer):
            raise InputError(
                tr(
                    "“{file}” is an input of this run. Choose another name for the output.",
                    file=file,
                )
            )
        if self._project and same_file(Path(self._project).resolve(), path):
            raise InputError(
                tr("“{file}” is the open project. Choose another name for the output.", file=file)
            )
        if _among(self._edited, path, layer):
            raise InputError(
                tr(
                    "“{file}” is being edited in the project. Save or discard the edits and stop "
                    "editing, or choose another name for the output.",
                    file=file,
                )
            )


@contextmanager
def _one_at_a_time(path: Path, progress: Progress) -> Iterator[None]:
    """Two runs that both found no GeoPackage would each put their own in its place."""
    path.parent.mkdir(parents=True, exist_ok=True)
    lock = QLockFile(str(path.with_name(f".{path.name}.lock")))
    while not lock.tryLock(200):
        if lock.error() != QLockFile.LockError.LockFailedError:
            raise not_written(path.name, lock.error())
        progress.check()
    try:
        yield
    finally:
        lock.unlock()


def _nearest_existing(path: Path) -> Path:
    """A drive that is not there has no such place: the caller then fails on its root."""
    return next((place for place in (path, *path.parents) if place.exists()), Path(path.anchor))


def _among(places: Iterable[Place], path: Path, layer: str | None) -> bool:
    return any(same_file(file, path) and _overlaps(path, name, layer) for file, name in places)


def _overlaps(path: Path, read: str | None, written: str | None) -> bool:
    if written is None or read == EVERY_LAYER:
        return True
    if read is None:
        from .geopackage import layer_names

        read = next(iter(layer_names(path)), "")
    return read.casefold() == written.casefold()
