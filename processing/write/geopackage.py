"""Layers and their saved styles inside a GeoPackage that may hold the user's other layers."""

from __future__ import annotations

import errno
import re
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from osgeo import gdal, ogr

from ...core.errors import InputError
from ...core.i18n import tr
from ..read.sources import STUDY_OWNER

STYLES = "layer_styles"
_VECTORS = ("features", "attributes", "aspatial")
_STYLE_FIELDS = (
    "f_table_catalog", "f_table_schema", "f_table_name", "f_geometry_column", "styleName",
    "styleQML", "styleSLD", "useAsDefault", "description", "owner", "ui", "update_time",
)  # fmt: skip


@contextmanager
def closing(dataset: Any) -> Iterator[Any]:
    """In place of a dataset's own ``with``. If that raises on closing, GDAL 3.10 closes the
    dataset again when Python frees it, and QGIS crashes."""
    try:
        yield dataset
    finally:
        with gdal.ExceptionMgr(useExceptions=False), ogr.ExceptionMgr(useExceptions=False):
            gdal.ErrorReset()
            dataset.Close()
            failure = gdal.GetLastErrorType() >= gdal.CE_Failure and gdal.GetLastErrorMsg()
    if failure:
        raise RuntimeError(failure)


@contextmanager
def _opened(path: Path, *, update: bool = False) -> Iterator[Any]:
    """GDAL's exceptions are switched on for this block only: other plugins rely on the default."""
    # GDAL opens a GeoPackage of raster tiles alone only as a raster, or for update.
    mode = gdal.OF_VECTOR | (gdal.OF_UPDATE if update else gdal.OF_RASTER)
    try:
        with (
            gdal.ExceptionMgr(),
            ogr.ExceptionMgr(),
            closing(gdal.OpenEx(str(path), mode)) as dataset,
        ):
            yield dataset
    except RuntimeError as error:
        raise InputError(
            tr(
                "“{file}” could not be written, and is unchanged. Close it in other programs, "
                "check the free disk space, or choose another file. ({reason})",
                file=path.name,
                reason=str(error)[-200:],
            )
        ) from None


@contextmanager
def _transaction(path: Path) -> Iterator[Any]:
    with _opened(path, update=True) as dataset:
        dataset.StartTransaction()
        try:
            yield dataset
        except BaseException:
            dataset.RollbackTransaction()
            raise
        dataset.CommitTransaction()


def _names(dataset: Any) -> list[str]:
    return [dataset.GetLayerByIndex(i).GetName() for i in range(dataset.GetLayerCount())]


def layer_names(path: Path) -> list[str]:
    """The layers of any vector file, in order; none if it does not exist yet."""
    if not path.is_file() or not path.stat().st_size:
        return []
    with _opened(path) as dataset:
        return [name for name in _names(dataset) if name != STYLES]


def descriptions(path: Path) -> dict[str, str]:
    """The description of each table of a GeoPackage, whether it holds features or tiles."""
    return _contents(path, "description")


def study_layers(path: Path) -> list[str]:
    own = f"StationLens {STUDY_OWNER}"
    return [name for name, text in descriptions(path).items() if text == own]


def _contents(path: Path, column: str) -> dict[str, str]:
    if not path.is_file() or not path.stat().st_size:
        return {}
    query = "SELECT table_name, description, data_type FROM gpkg_contents"
    with _opened(path) as dataset, dataset.ExecuteSQL(query) as rows:
        return {row["table_name"]: row[column] for row in rows}


def is_intact(path: Path) -> bool:
    """QGIS takes a damaged page for the end of a table, and gives the rows before it."""
    query = "PRAGMA quick_check(1)"
    with suppress(InputError), _opened(path) as dataset, dataset.ExecuteSQL(query) as rows:
        return [row.GetField(0) for row in rows] == ["ok"]
    return False


def read_tables(path: Path, *names: str) -> list[list[dict[str, Any]]]:
    """The rows of some small tables, and none for a table that is not there."""
    with _opened(path) as dataset:
        return [_rows(dataset, name) for name in names]


def _rows(dataset: Any, name: str) -> list[dict[str, Any]]:
    if name not in _names(dataset):
        return []
    table = dataset.GetLayerByName(name)
    fields = [field.GetName() for field in table.schema]
    return [{field: row.GetField(i) for i, field in enumerate(fields)} for row in table]


def check_layer_name(path: Path, layer: str) -> None:
    """Refuse, before the work, a name that the format or a raster in the file has taken."""
    rasters = {
        name.casefold()
        for name, kind in _contents(path, "data_type").items()
        if kind not in _VECTORS
    }
    if layer.casefold() in {*rasters, STYLES} or re.match(r"(?i)gpkg|sqlite_|rtree_", layer):
        raise InputError(
            tr(
                "A layer of “{file}” cannot be called “{layer}”: a raster or the format itself "
                "uses that name. Choose another.",
                file=path.name,
                layer=layer,
            )
        )


def save_styles(path: Path, layer: str, styles: Mapping[str, str]) -> None:
    """Store QML documents by name, as QGIS does, with the first as the layer's default."""
    with _transaction(path) as dataset:
        _save_styles(dataset, layer, styles)


def merge_all(pairs: Sequence[tuple[Path, Path]], cleared: Mapping[Path, str]) -> None:
    """Copy each draft's layers and styles over those of the same name in its target, and delete
    the layers that have the description for which a target is ``cleared``."""
    for draft, path in pairs:
        # Room for the new rows, and for a journal of those that they replace.
        if shutil.disk_usage(path.parent).free < 3 * draft.stat().st_size:
            raise OSError(errno.ENOSPC, str(path))
    try:
        with ExitStack() as open_files:
            for draft, path in pairs:
                source = open_files.enter_context(_opened(draft))
                target = open_files.enter_context(_transaction(path))
                for name in _names(target) if path in cleared else ():
                    if target.GetLayerByName(name).GetMetadataItem("DESCRIPTION") == cleared[path]:
                        _delete(target, name)
                _merge(source, target)
    except InputError:
        for _, path in pairs:
            with suppress(InputError):
                _recount(path)
        raise


def _recount(path: Path) -> None:
    """After SQLite has undone a failed write, GDAL still stores the row counts that it expected."""
    with _opened(path, update=True) as dataset:
        # GDAL counts a table afresh, and stores the result, when it finds no count.
        dataset.ExecuteSQL("UPDATE gpkg_ogr_contents SET feature_count = NULL")
        for layer in _names(dataset):
            dataset.GetLayerByName(layer).GetFeatureCount()


def _merge(source: Any, target: Any) -> None:
    styles = _rows(source, STYLES)
    for name in _names(source):
        if name == STYLES:
            continue
        _delete(target, name)
        _copy(source, name, target)
        own = {row["styleName"]: row["styleQML"] for row in styles if row["f_table_name"] == name}
        if own:
            _save_styles(target, name, own)


def _delete(dataset: Any, name: str) -> None:
    for index, old in enumerate(_names(dataset)):
        if old.casefold() == name.casefold():
            if STYLES in _names(dataset):
                _save_styles(dataset, old, {})
            dataset.DeleteLayer(index)


def _copy(source: Any, name: str, target: Any) -> None:
    layer = source.GetLayerByName(name)
    options = [
        f"FID={layer.GetFIDColumn()}",
        f"GEOMETRY_NAME={layer.GetGeometryColumn() or 'geom'}",
        f"DESCRIPTION={layer.GetMetadataItem('DESCRIPTION') or ''}",
    ]
    # With -gt 0, GDAL opens no transaction of its own inside ours.
    flags = ["-gt", "0", "-preserve_fid", "-nomd"]
    # Through Arrow, GDAL 3.10 would mark local times as UTC.
    with gdal.config_option("OGR2OGR_USE_ARROW_API", "NO"):
        gdal.VectorTranslate(
            target, source, options=flags, layers=[name], layerCreationOptions=options
        )
    target.GetLayerByName(name).SyncToDisk()


def _save_styles(dataset: Any, layer: str, styles: Mapping[str, str]) -> None:
    table = dataset.GetLayerByName(STYLES) if STYLES in _names(dataset) else _style_table(dataset)
    for row in list(table):
        if (row.GetField("f_table_name") or "").casefold() != layer.casefold():
            continue
        if row.GetField("owner") == "StationLens":
            table.DeleteFeature(row.GetFID())
        else:
            row["useAsDefault"] = False
            table.SetFeature(row)
    shared = {
        "f_table_catalog": "", "f_table_schema": "", "f_table_name": layer, "owner": "StationLens",
        "f_geometry_column": dataset.GetLayerByName(layer).GetGeometryColumn(),
    }  # fmt: skip
    for index, (name, qml) in enumerate(styles.items()):
        row = ogr.Feature(table.GetLayerDefn())
        own = {"styleName": name, "styleQML": qml, "useAsDefault": int(index == 0)}
        for field, value in (shared | own).items():
            row.SetField(row.GetFieldIndex(field), value)
        table.CreateFeature(row)


def _style_table(dataset: Any) -> Any:
    table = dataset.CreateLayer(STYLES, geom_type=ogr.wkbNone, options=["FID=id"])
    for name in _STYLE_FIELDS:
        kind = {"useAsDefault": ogr.OFTInteger, "update_time": ogr.OFTDateTime}
        field = ogr.FieldDefn(name, kind.get(name, ogr.OFTString))
        if name == "useAsDefault":
            field.SetSubType(ogr.OFSTBoolean)
        if name == "update_time":
            field.SetDefault("CURRENT_TIMESTAMP")
        table.CreateField(field)
    return table
