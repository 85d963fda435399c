"""Putting finished files in the place of earlier ones: all of them, or none."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from uuid import uuid4

from ...core.errors import InputError
from ...core.i18n import tr

_JOURNALS = ("{name}-wal", "{name}-shm", "{name}-journal")
_PYRAMIDS = ("{name}.ovr", "{name}.aux.xml")
# Indexes, overviews and journals, which would be believed about a file that they never saw.
_COMPANIONS = {
    ".shp": ("{stem}.qix", "{stem}.sbn", "{stem}.sbx", "{stem}.prj", "{stem}.qpj"),
    ".gml": ("{stem}.gfs",),
    ".gpkg": _JOURNALS,
    ".sqlite": _JOURNALS,
    ".tif": _PYRAMIDS,
    ".tiff": _PYRAMIDS,
}
_PROBE_BYTES = 65536


def hidden_name() -> str:
    return f".stationlens-{uuid4().hex[:8]}"


def hidden_folder(inside: Path) -> Path:
    """Not from `tempfile`: on Windows, files made in its folders stay private when moved out."""
    folder = inside / hidden_name()
    folder.mkdir()
    return folder


def not_written(file: str, reason: object) -> InputError:
    return InputError(
        tr(
            "“{file}” could not be written. Check the free disk space, or choose another format. "
            "({reason})",
            file=file,
            reason=str(reason)[-300:],
        )
    )


def confirm_written(draft: Path, name: str, *, sync: bool = False) -> None:
    """Refuse a closed file that has no room to grow, as it may have been cut short.

    QGIS, Qt and most of GDAL's drivers ignore a write that fails while a file is being closed.
    """
    if draft.is_dir():
        return
    try:
        with draft.open("r+b") as file:
            size = file.seek(0, os.SEEK_END)
            file.write(bytes(_PROBE_BYTES))
            file.truncate(size)
            if sync:
                os.fsync(file.fileno())
    except OSError as error:
        raise not_written(name, error.strerror) from None


def outdated_by(path: Path) -> list[Path]:
    names = _COMPANIONS.get(path.suffix.lower(), ())
    return [path.with_name(name.format(name=path.name, stem=path.stem)) for name in names]


@contextmanager
def swapped(drafts: Mapping[Path, Path], outdated: Iterable[Path] = ()) -> Iterator[None]:
    """Move each draft to its key, and remove the outdated files. A failure puts all back."""
    spares: dict[Path, Path] = {}
    with ExitStack() as undo:
        for path in dict.fromkeys([*drafts, *outdated]):
            if not path.exists():
                continue
            if path.parent not in spares:
                spares[path.parent] = hidden_folder(path.parent)
                # This removes only an empty folder: a file that could not go back is kept.
                undo.callback(_remove_if_empty, spares[path.parent])
            if path in drafts:
                with suppress(OSError):  # some disks have no permissions
                    shutil.copymode(path, drafts[path])
            _set_aside(path, spares[path.parent] / path.name)
            undo.callback((spares[path.parent] / path.name).replace, path)
        for path, draft in drafts.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            draft.replace(path)
            undo.callback(path.unlink)
        yield
        undo.pop_all()
    for folder in spares.values():
        shutil.rmtree(folder, ignore_errors=True)


def _set_aside(path: Path, spare: Path) -> None:
    try:
        path.replace(spare)
    except PermissionError:
        raise InputError(
            tr(
                "“{file}” is in use, so nothing was written. Remove it from the project and close "
                "it in other programs, or choose another name.",
                file=path.name,
            )
        ) from None


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()
