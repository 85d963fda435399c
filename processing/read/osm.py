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
from ...core.progress import Progress

_AREAS = (
    "amenity,landuse,leisure,natural,office,shop,tourism,waterway=riverbank,railway=station,"
    "railway=halt,highway=platform,public_transport=platform"
)
# The keys are fields so that GDAL can filter on them. All tags come in one, which is read faster.
_SETTINGS = f"closed_ways_are_polygons={_AREAS}\n" + "".join(
    f"[{kind}]\nall_tags=yes\nattributes={','.join(KEYS.get(kind, ['type']))}\n"
    for kind in (*KEYS, "multilinestrings", "other_relations")
)


def read_osm(
    path: Path, themes: Mapping[str, Theme], box: Floats | None, progress: Progress
) -> dict[str, tuple[list[Column], Geometries]]:
    """Each theme's fields and shapes. ``box`` is west, south, east and north, in degrees."""
    rows: dict[str, list[tuple[Any, ...]]] = {name: [] for name in themes}
    kinds = {kind for theme in themes.values() for kind in theme.kinds}
    for kind, tags, feature in _features(path, kinds, box, progress):
        for name, theme in themes.items():
            if kind in theme.kinds and (label := theme.classify(tags)):
                wkb = bytes(feature.GetGeometryRef().ExportToWkb())
                rows[name].append((wkb, label, *map(tags.get, theme.carried)))
    layers = {}
    for name, theme in themes.items():
        fields = theme.field, *theme.carried
        wkbs, *values = np.array(rows.pop(name), dtype=object).reshape(-1, len(fields) + 1).T
        shapes = shapely.from_wkb(wkbs, on_invalid="ignore")
        if "points" in theme.kinds:
            shapes = shapely.point_on_surface(shapes)
        layers[name] = list(map(Column, fields, values)), shapes
    return layers


def _features(
    path: Path, kinds: set[Kind], box: Floats | None, progress: Progress
) -> Iterator[tuple[Kind, Tags, Any]]:
    """In the file's own order: read layer by layer, a large file overflows the driver's buffers."""
    if not path.is_file():
        raise InputError(tr("There is no file at “{path}”.", path=path))

    def report(done: float, *_: object) -> bool:
        progress.show(progress.part(0, done).end)
        return not progress.is_cancelled()

    with TemporaryDirectory() as folder, gdal.ExceptionMgr(), ogr.ExceptionMgr():
        settings = Path(folder, "osmconf.ini")
        settings.write_text(_SETTINGS, encoding="ascii")
        options = [f"CONFIG_FILE={settings}", "TAGS_FORMAT=JSON"]
        try:
            with (
                # Or else the driver's index of nodes goes to the working folder.
                gdal.config_options({"CPL_TMPDIR": folder}),
                gdal.OpenEx(str(path), gdal.OF_VECTOR, ["OSM"], options) as file,
            ):
                file.ExecuteSQL(f"SET interest_layers = {','.join(sorted(kinds))}")
                for kind in kinds:
                    layer = file.GetLayerByName(kind)
                    layer.SetAttributeFilter(" OR ".join(f'"{k}" IS NOT NULL' for k in KEYS[kind]))
                    if box is not None:
                        layer.SetSpatialFilterRect(*box)
                while (found := file.GetNextFeature(callback=report))[0] is not None:
                    feature, kind = found[0], found[1].GetName()
                    yield kind, json.loads(feature.GetFieldAsString(len(KEYS[kind]))), feature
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
