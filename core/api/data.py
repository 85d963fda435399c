"""Data to start from: the example city, and ridership from an operator's table."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

from geopandas import GeoDataFrame

from ..example import city
from ..wording.labels import Labels
from .arguments import Between, Names, as_list, checked
from .frames import LABELS, LOG, Frame, table_of


@checked
def example_city(
    *, stations: int = 300, seed: Annotated[int, Between(0, 2**31)] = 1
) -> dict[str, GeoDataFrame]:
    """The layers of a synthetic city with known effects, by name."""
    frames = {}
    for name, layer in city.example_city(stations=stations, seed=seed).layers.items():
        frames[name] = GeoDataFrame(table_of(layer.columns), geometry=layer.geometries, crs=4326)
        frames[name].attrs[LABELS] = Labels.from_columns(layer.columns).aliases
    return frames


@checked
def ridership(
    stations: GeoDataFrame,
    table: str | Path,
    *,
    name_field: str,
    station: str,
    counts: Names,
    date: str = "",
    day_type: str = "",
    hour: str = "",
    periods: Mapping[str, str] | None = None,
    first: str = "",
    last: str = "",
    holidays: str = "",
    aliases: Mapping[str, str] | None = None,
    encoding: str = "UTF-8",
) -> GeoDataFrame:
    """Mean riders a day. ``table`` is a file, folder or wildcard, whose columns are named."""
    from ..records.period import Period
    from ..records.ridership.columns import TableFormat
    from ..records.ridership.counting import count_ridership
    from ..records.ridership.slots import Window
    from ..records.table import Records
    from ..stations.matching import StationFinder

    layer, columns = Frame(stations, "stations"), ",".join(as_list(counts))
    found = count_ridership(
        Records.at(table, encoding=encoding),
        TableFormat(station=station, counts=columns, date=date, day_type=day_type, hour=hour),
        StationFinder(layer.texts(name_field), layer.lonlat, list((aliases or {}).items())),
        period=Period.parse(holidays=holidays, parts=list((periods or {}).items())),
        window=Window.parse(first, last),
        progress=LOG,
    )
    return layer.with_columns(found.columns())
