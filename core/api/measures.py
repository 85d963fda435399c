"""Variables of station areas, and of the stations' places in the network."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from geopandas import GeoDataFrame

from ..errors import InputError
from ..i18n import tr
from ..layers.stations import stations_of, units_of
from ..measures.areas import AreaMeasure
from ..measures.distance import DistanceMeasure
from ..measures.lines import LineMeasure
from ..measures.measure import Measure
from ..measures.points import PointMeasure
from ..measures.presets import PoiPreset, RoadPreset, poi_grouping, road_grouping
from ..measures.survey import Survey, earlier_results
from ..network.lines import tracks_from
from ..network.survey import NetworkSurvey
from .arguments import checked
from .frames import LOG, Frame


@checked
def measure_points(
    units: GeoDataFrame,
    points: GeoDataFrame,
    *,
    prefix: str = "poi",
    category: str | None = None,
    groups: Mapping[str, str] | PoiPreset = "none",
    weight: str | None = None,
    absent_is_zero: bool = False,
) -> GeoDataFrame:
    """Counts and densities of points, and by category their shares and mix."""
    measure = _points(Frame(points, "points"), prefix, category, groups, weight, absent_is_zero)
    return _measured(units, measure)


@checked
def measure_lines(
    units: GeoDataFrame,
    lines: GeoDataFrame,
    *,
    prefix: str = "road",
    category: str | None = None,
    groups: Mapping[str, str] | RoadPreset = "none",
    absent_is_zero: bool = False,
) -> GeoDataFrame:
    """Kilometres of line, and their density."""
    return _measured(units, _lines(Frame(lines, "lines"), prefix, category, groups, absent_is_zero))


@checked
def measure_areas(
    units: GeoDataFrame,
    areas: GeoDataFrame,
    *,
    prefix: str = "pop",
    value: str | None = None,
    is_rate: bool = False,
    category: str | None = None,
    groups: Mapping[str, str] | None = None,
    absent_is_zero: bool = False,
) -> GeoDataFrame:
    """A count shared out by area, the mean of a rate, or the shares of land uses."""
    layer = Frame(areas, "areas")
    measure = AreaMeasure(
        layer.geometries, prefix=prefix, values=layer.numbers(value) if value else None,
        is_rate=is_rate, categories=layer.texts(category) if category else None,
        groups=list((groups or {}).items()), absent_is_zero=absent_is_zero, layer=layer.name,
        progress=LOG,
    )  # fmt: skip
    return _measured(units, measure)


@checked
def measure_distance(
    stations: GeoDataFrame,
    targets: GeoDataFrame,
    *,
    prefix: str = "cbd",
    absent_is_zero: bool = False,
) -> GeoDataFrame:
    """Kilometres from each station to the nearest target."""
    layer = Frame(stations, "stations")
    measure = _distance(Frame(targets, "targets"), prefix, absent_is_zero)
    return layer.with_columns(measure.from_stations(stations_of(layer), LOG))


@checked
def measure_network(
    stations: GeoDataFrame,
    *,
    lines: GeoDataFrame | None = None,
    feed: str | Path | None = None,
    **layers: Any,
) -> GeoDataFrame:
    """Spacing; with lines or a GTFS feed, interchanges and termini; and people and jobs served."""
    layer = Frame(stations, "stations")
    places, measures = stations_of(layer), map_layers(**layers)
    tracks = tracks_from(Frame.maybe(lines, "lines"), feed, progress=LOG)
    survey = NetworkSurvey.of(places, measures=measures, tracks=tracks)
    return layer.with_columns(survey.measure(places, LOG))


@checked
def built_environment(units: GeoDataFrame, **layers: Any) -> GeoDataFrame:
    """The 5Ds, from any of the layers that `map_layers` takes."""
    if not (measures := map_layers(**layers)):
        raise InputError(tr("Choose at least one map layer to measure."))
    layer = Frame(units, "units")
    stale = [name for m in measures for name in earlier_results(layer.field_names, m.prefix)]
    return layer.with_columns(Survey(measures).measure(units_of(layer), LOG), stale=stale)


@checked
def map_layers(
    *,
    population: GeoDataFrame | None = None,
    population_field: str | None = None,
    jobs: GeoDataFrame | None = None,
    jobs_field: str | None = None,
    pois: GeoDataFrame | None = None,
    poi_category: str | None = None,
    roads: GeoDataFrame | None = None,
    road_category: str | None = None,
    bike_lanes: GeoDataFrame | None = None,
    parking: GeoDataFrame | None = None,
    cbd: GeoDataFrame | None = None,
    bus_stops: GeoDataFrame | None = None,
) -> list[Measure]:
    measures: list[Measure] = []
    if layer := Frame.maybe(population, "population"):
        measures.append(_people(layer, "pop", population_field))
    if layer := Frame.maybe(jobs, "jobs"):
        measures.append(_people(layer, "job", jobs_field))
    if layer := Frame.maybe(pois, "pois"):
        measures.append(_points(layer, "poi", poi_category))
    if layer := Frame.maybe(roads, "roads"):
        measures.append(_lines(layer, "road", road_category))
    if layer := Frame.maybe(bike_lanes, "bike_lanes"):
        measures.append(_lines(layer, "bike"))
    if layer := Frame.maybe(parking, "parking"):
        measures.append(_points(layer, "parking"))
    if layer := Frame.maybe(cbd, "cbd"):
        measures.append(_distance(layer, "cbd", absent_is_zero=True))
    if layer := Frame.maybe(bus_stops, "bus_stops"):
        measures += [_points(layer, "bus"), _distance(layer, "bus")]
    return measures


def _measured(units: GeoDataFrame, measure: Measure) -> GeoDataFrame:
    layer = Frame(units, "units")
    stale = earlier_results(layer.field_names, measure.prefix)
    return layer.with_columns(measure.measure(units_of(layer), LOG), stale=stale)


def _people(layer: Frame, prefix: str, field: str | None) -> Measure:
    if layer.has_points:
        return _points(layer, prefix, weight=field)
    if field is None:
        raise InputError(tr("Choose the field of “{layer}” to measure.", layer=layer.name))
    return AreaMeasure(
        layer.geometries, prefix=prefix, values=layer.numbers(field), layer=layer.name, progress=LOG
    )


def _points(
    layer: Frame,
    prefix: str,
    category: str | None = None,
    groups: Mapping[str, str] | PoiPreset = "automatic",
    weight: str | None = None,
    absent_is_zero: bool = False,
) -> Measure:
    kinds = layer.texts(category) if category else None
    return PointMeasure(
        layer.geometries, prefix=prefix, categories=kinds,
        groups=poi_grouping(groups, kinds, LOG) if isinstance(groups, str) else [*groups.items()],
        weights=layer.numbers(weight) if weight else None,
        names=layer.texts(layer.naming_field) if layer.naming_field else None,
        absent_is_zero=absent_is_zero, layer=layer.name, progress=LOG,
    )  # fmt: skip


def _lines(
    layer: Frame,
    prefix: str,
    category: str | None = None,
    groups: Mapping[str, str] | RoadPreset = "automatic",
    absent_is_zero: bool = False,
) -> Measure:
    kinds = layer.texts(category) if category else None
    return LineMeasure(
        layer.geometries, prefix=prefix, categories=kinds,
        groups=road_grouping(groups, kinds, LOG) if isinstance(groups, str) else [*groups.items()],
        absent_is_zero=absent_is_zero, layer=layer.name, progress=LOG,
    )  # fmt: skip


def _distance(layer: Frame, prefix: str, absent_is_zero: bool = False) -> DistanceMeasure:
    return DistanceMeasure(
        layer.geometries,
        prefix=prefix,
        absent_is_zero=absent_is_zero,
        layer=layer.name,
        progress=LOG,
    )
