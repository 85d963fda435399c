"""OpenStreetMap XML as editors and query services save it, put in the order that GDAL needs."""

from __future__ import annotations

import mmap
import re
from pathlib import Path

from ..progress import Progress

_KINDS = b"node", b"way", b"relation"
_OBJECT = re.compile(
    rb"""<(node|way|relation)((?:\s+[\w:]+\s*=\s*(?:"[^"<]*"|'[^'<]*'))*)\s*(/?)>"""
)
_GONE = re.compile(rb"""\s(?:action=["']delete|visible=["']false)""")
_ID = re.compile(rb"""\sid\s*=\s*["']([^"']*)""")


def tidied(path: Path, folder: Path, progress: Progress) -> Path:
    """The file itself, or a copy in `folder` with each living object once, and the nodes first.

    JOSM keeps deleted objects in its files. Overpass lists ways before their nodes, and some
    nodes twice.
    """
    if path.suffix.lower() == ".pbf" or not path.stat().st_size:
        return path
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as text:
        marks = (b'action="delete', b"action='delete", b'visible="false', b"visible='false")
        is_mixed = any(
            0 <= text.find(b"<" + late + b" ") < text.rfind(b"<" + early + b" ")
            for early, late in ((b"node", b"way"), (b"way", b"relation"))
        )
        is_whole = b"</osm>" in text[-1000:]
        if not is_whole or not (is_mixed or any(text.find(mark) >= 0 for mark in marks)):
            return path
        spans: dict[bytes, dict[bytes, slice]] = {kind: {} for kind in _KINDS}
        first = None
        for found in _OBJECT.finditer(text):
            progress.check()
            first = found.start() if first is None else first
            kind, attributes, is_empty = found.groups()
            end = found.end() if is_empty else text.find(b"</" + kind, found.end()) + len(kind) + 3
            if end < found.end():
                return path
            if (own := _ID.search(attributes)) and not _GONE.search(attributes):
                # Of two copies, the longer has the tags.
                known = spans[kind].get(own[1])
                if known is None or end - found.start() > known.stop - known.start:
                    spans[kind][own[1]] = slice(found.start(), end)
        with (copy := folder / "tidied.osm").open("wb") as output:
            output.write(text[:first])
            output.writelines(text[span] for kind in _KINDS for span in spans[kind].values())
            output.write(b"</osm>")
        return copy
