"""Reading an OpenStreetMap file in one pass, with GDAL's driver."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import shapely
from osgeo import gdal, ogr

from ...core.arrays import Column, Floats, Geometries
from ...core.errors import InputError
from ...core.i18n import tr
from ...core.measures.osm_tags import KEYS, Kind, Tags, Theme
from ...core.measures.osm_xml import tidied
from ...core.progress import Progress
from ...core.space.shapes import parts_of

_AREAS = (
    "amenity,landuse,leisure,natural,office,shop,tourism,waterway=riverbank,railway=station,"
    "railway=halt,highway=platform,public_transport=platform"
)
_FAST_INDEX = "OSM_USE_CUSTOM_INDEXING"
# The keys are fields so that GDAL can filter on them. All tags come in one, which is read faster.
_SETTINGS = f"closed_ways_are_polygons={_AREAS}\n" + "".join(
    f"[{kind}]\nall_tags=yes\nattributes={','.join(KEYS.get(kind, ['type']))}\n"
    for kind in (*KEYS, "multilinestrings", "other_relations")
)


def read_osm(
    path: Path, themes: Mapping[str, Theme], box: Floats | None, progress: Progress
) -> dict[str, tuple[list[Column], Geometries]]:
    """Each theme's fields and shapes. ``box`` is west, south, east and north, in degrees."""
    if not path.is_file():
        raise InputError(tr("There is no file at “{path}”.", path=path))
    with TemporaryDirectory() as folder:
        try:
            rows = _rows(tidied(path, Path(folder), progress), Path(folder), themes, box, progress)
        except RuntimeError as error:
            progress.check()
            raise InputError(
                tr(
                    "{file} cannot be read as an OpenStreetMap extract. It may be incomplete, "
                    "still packed, or another kind of file. ({reason})",
                    file=path.name,
                    reason=str(error)[-200:],
                )
            ) from None
    progress.check()
    layers = {}
    for name, theme in themes.items():
        fields = theme.field, *theme.carried
        wkbs, *values = np.array(rows.pop(name), dtype=object).reshape(-1, len(fields) + 1).T
        shapes = shapely.from_wkb(wkbs, on_invalid="ignore")
        if "points" in theme.kinds:
            shapes = shapely.point_on_surface(shapes)
        elif "lines" in theme.kinds:
            # A square is walked along its edges.
            is_area = shapely.get_dimensions(shapes) == 2
            shapes[is_area] = shapely.boundary(shapes[is_area])
            shapes, owners = parts_of(shapes, 1)
            values = [column[owners] for column in values]
        layers[name] = list(map(Column, fields, values)), shapes
    return layers


def _rows(
    path: Path,
    folder: Path,
    themes: Mapping[str, Theme],
    box: Floats | None,
    progress: Progress,
    *,
    in_order: bool = True,
) -> dict[str, list[tuple[Any, ...]]]:
    """The driver's fast index takes only nodes whose ids rise, as those of most files do."""
    rows: dict[str, list[tuple[Any, ...]]] = {name: [] for name in themes}
    kinds = {kind for theme in themes.values() for kind in theme.kinds}
    # Without a folder, the driver's index of nodes goes to the working one.
    options = {"CPL_TMPDIR": str(folder), _FAST_INDEX: "YES" if in_order else "NO"}
    try:
        with gdal.ExceptionMgr(), ogr.ExceptionMgr(), gdal.config_options(options):
            for kind, tags, feature in _features(path, folder, kinds, box, progress):
                for name, theme in themes.items():
                    if kind in theme.kinds and (label := theme.classify(tags)):
                        wkb = bytes(feature.GetGeometryRef().ExportToWkb())
                        rows[name].append((wkb, label, *map(tags.get, theme.carried)))
    except RuntimeError as error:
        if not in_order or _FAST_INDEX not in str(error):
            raise
        return _rows(path, folder, themes, box, progress, in_order=False)
    return rows


def _features(
    path: Path, folder: Path, kinds: set[Kind], box: Floats | None, progress: Progress
) -> Iterator[tuple[Kind, Tags, Any]]:
    """In the file's own order: read layer by layer, a large file overflows the driver's buffers."""

    def report(done: float, *_: object) -> bool:
        progress.show(progress.part(0, done).end)
        return not progress.is_cancelled()

    settings = folder / "osmconf.ini"
    settings.write_text(_SETTINGS, encoding="ascii")
    options = [f"CONFIG_FILE={settings}", "TAGS_FORMAT=JSON"]
    with gdal.OpenEx(str(path), gdal.OF_VECTOR, ["OSM"], options) as file:
        file.ExecuteSQL(f"SET interest_layers = {','.join(sorted(kinds))}")
        for kind in kinds:
            layer = file.GetLayerByName(kind)
            layer.SetAttributeFilter(" OR ".join(f'"{k}" IS NOT NULL' for k in KEYS[kind]))
            if box is not None:
                layer.SetSpatialFilterRect(*box)
        while (found := file.GetNextFeature(callback=report))[0] is not None:
            feature, kind = found[0], found[1].GetName()
            yield kind, json.loads(feature.GetFieldAsString(len(KEYS[kind]))), feature
