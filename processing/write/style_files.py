"""QML files beside an output.

QGIS opens ``out.shp`` and ``out.geojson`` alike with ``out.qml``. So each file says whose style it
is, and takes that short name only if it is not another's.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping
from pathlib import Path

from ...core.i18n import listing, tr
from ...core.progress import Progress

_MARK = re.compile(rb"<!-- StationLens (\w+) -->\s*$")


def write_style(draft: Path, qml: str, name: str = "") -> None:
    """Draft a style of a drafted file. The one with no name is the default."""
    ending = "." + re.sub(r"[^\w-]", "_", name)[:60] if name else ""
    marked = f"{qml}<!-- StationLens {draft.name.encode().hex()} -->\n"
    draft.with_name(f"{draft.name}{ending}.qml").write_text(marked, encoding="utf-8")


def place_styles(
    drafts: Mapping[Path, Path], inputs: Collection[Path], progress: Progress
) -> tuple[dict[Path, Path], list[Path]]:
    """The drafts by their final paths, and the styles of the files that they replace."""
    owners = {path: _owner(draft) for path, draft in drafts.items() if path.suffix == ".qml"}
    placed = {path: draft for path, draft in drafts.items() if not owners.get(path)}
    outdated = [
        style
        for path in placed
        if path.exists()
        for style in path.parent.glob("*.qml")
        if style.name.startswith(path.stem) and _owner(style) == path.name
    ]
    stems = {str(path.parent / path.stem).casefold() for path in inputs}
    diverted = []
    for path, owner in filter(lambda pair: pair[1], owners.items()):
        short = path.with_name(Path(owner).stem + path.name.removeprefix(owner))
        is_taken = short in placed or (short.exists() and _owner(short) != owner)
        if is_taken or str(short.with_suffix("")).casefold() in stems:
            diverted.append(path.name)
            short = path
        placed[short] = drafts[path]
    if diverted:
        progress.info(
            tr(
                "The usual style file belongs to another layer or was saved by you, and was left "
                "alone. To use the new style, load it in the layer's properties: {files}.",
                files=listing(diverted),
            )
        )
    return placed, outdated


def _owner(style: Path) -> str:
    mark = _MARK.search(style.read_bytes()[-1000:])
    return bytes.fromhex(mark[1].decode()).decode() if mark else ""
