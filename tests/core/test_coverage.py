"""Which land a layer covers, and which of its rows are the same thing again."""

import geopandas
import numpy as np
import pandas as pd
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st

from stationlens.core.measures.areas import AreaMeasure
from stationlens.core.measures.cells import Raster
from stationlens.core.measures.distance import DistanceMeasure
from stationlens.core.measures.lines import LineMeasure
from stationlens.core.measures.points import PointMeasure
from stationlens.core.measures.rasters import RasterMeasure
from stationlens.core.measures.survey import Survey
from stationlens.core.space.buffers import station_buffers, thiessen_units
from stationlens.core.space.datum import convert
from stationlens.core.space.places import several_nearest
from stationlens.core.space.units import Stations
from stationlens.tests.ground_truth import (
    DATE_LINE,
    OSLO,
    boxes,
    logged,
    lonlat,
    on_earth,
    square_units,
    stations_at,
    table,
)

seeds = st.integers(0, 10_000)
CITY = shapely.box(-6000, -6000, 6000, 6000)


def scattered(land, per_km2=100, seed=0):
    points = np.random.default_rng(seed).uniform(-6000, 6000, (144 * per_km2, 2))
    return points[shapely.contains_xy(land, points)]


def measured(points, places, origin=OSLO, radius=1000, **options):
    targets = shapely.points(lonlat(points, origin))
    layers = [kind(targets, prefix="x", **options) for kind in (PointMeasure, DistanceMeasure)]
    return table(
        Survey(layers).measure(station_buffers(stations_at(places, origin), radius=radius))
    )


@pytest.mark.parametrize("origin", [OSLO, DATE_LINE])
@pytest.mark.parametrize("angle", [0, 20, 45])
def test_a_station_past_the_end_of_a_survey_is_null_and_one_inside_is_not_rescaled(angle, origin):
    west = shapely.affinity.rotate(shapely.box(-20_000, -20_000, 0, 20_000), angle, (0, 0))
    across = np.array([np.cos(np.radians(angle)), np.sin(np.radians(angle))])
    places = np.outer([-3000, -200, 700, 4000], across)
    x = measured(scattered(west), places, origin)
    land = np.pi * np.array([1, 1, np.nan, np.nan])
    assert x["x_density"] == pytest.approx(x["x_count"] / land, rel=1e-3, nan_ok=True)
    assert np.isnan(x["x_count"]).tolist() == [False, False, True, True]
    assert np.isnan(x["x_km"]).tolist() == [False, False, True, True]
    whole = measured(scattered(west), places, origin, absent_is_zero=True)
    assert whole["x_density"] == pytest.approx(whole["x_count"] / np.pi, rel=1e-3)
    assert (whole["x_count"][3], whole["x_km"][3]) == (0, pytest.approx(4, abs=0.1))


@pytest.mark.parametrize(
    "district", [shapely.Point(500, 0).buffer(1200), shapely.box(-1500, -2000, 3000, 2500)]
)
def test_a_missing_district_is_null(district):
    x = measured(scattered(CITY - district), [(500, 0), (-4000, 0)])
    assert np.isnan(x["x_density"]).tolist() == [True, False]


def test_a_park_is_covered_land():
    x = measured(scattered(CITY - shapely.box(-400, -2000, 400, 2000)), [(0, 0)], radius=350 + 99)
    assert x["x_cover"] == [1] and x["x_density"] < 20


@settings(max_examples=8)
@given(seeds, st.sampled_from([300, 3000, 30_000]))
def test_a_layer_that_thins_out_keeps_its_zeros_nearly_to_its_last_point(seed, count):
    random = np.random.default_rng(seed)
    points = random.normal(size=(count, 2))
    points *= (random.gamma(2, 2000, count) / np.hypot(*points.T))[:, None]
    reach = np.quantile(np.hypot(*points.T), 0.99)
    turn = np.linspace(0, 6, 30)
    places = [(0, 0), *(0.9 * reach * np.column_stack([np.cos(turn), np.sin(turn)]))]
    x = measured(points, places, radius=500)
    assert (x["x_count"] == 0).any() and np.isnan(x["x_count"]).mean() < 0.1


@pytest.mark.parametrize(
    ("towns", "each", "spread"), [(15, 400, 400), (6, 2000, 700), (3, 1000, 1000), (1, 200, 250)]
)
@pytest.mark.parametrize("seed", range(3))
def test_a_clustered_layer_is_complete(seed, towns, each, spread):
    random = np.random.default_rng(seed)
    points = random.uniform(-6000, 6000, (towns, 2)) + random.normal(0, spread, (each, towns, 2))
    x = measured(points.reshape(-1, 2), [*points[0], *random.uniform(-6000, 6000, (40, 2))])
    assert x["x_density"] == pytest.approx(x["x_count"] / np.pi, rel=1e-3)
    assert np.isfinite(x["x_km"]).all() and (x["x_count"] == 0).any()


@settings(max_examples=10)
@given(seeds, st.sampled_from([4, 10, 100]))
def test_no_station_within_an_even_layer_is_lost_whichever_others_are_measured(seed, per_km2):
    places = np.random.default_rng(seed + 1).uniform(-5950, 5950, (30, 2))
    points = scattered(CITY, per_km2, seed)
    x = measured(points, places)
    assert np.isfinite(x["x_density"] + x["x_km"]).all()
    assert measured(points[::-1], places[:7])["x_density"] == pytest.approx(x["x_density"][:7])


@pytest.mark.parametrize("ground", ["tracts", "raster"])
def test_a_station_on_a_spit_keeps_the_densities_of_its_land(ground):
    spit = shapely.box(-6000, -200, 6000, 200)
    people = AreaMeasure(on_earth([shapely.segmentize(spit, 100)]), prefix="pop", values=[4800])
    if ground == "raster":
        grid = {"west": 10.6, "north": 60.0018, "cell_width": 0.3, "cell_height": 0.0036}
        cells = Raster.in_degrees(np.full((1, 1), 1000.0), **grid)
        people = RasterMeasure(cells, prefix="pop", cells="density")
    units = station_buffers(stations_at([(0, 0), (0, 600)]))
    shops = PointMeasure(lonlat(scattered(spit, 400)), prefix="poi")
    x = table(Survey([shops, people]).measure(units))
    assert x["pop_density"] == pytest.approx([1000, np.nan], rel=0.01, nan_ok=True)
    assert x["poi_density"][0] == pytest.approx(400, rel=0.15)
    assert x["poi_cover"][0] == pytest.approx(0.253, abs=0.005)
    whole = table(Survey([shops, people], over_land=False).measure(units))
    few = table(Survey([PointMeasure(lonlat([(5, 5)]), prefix="poi"), people]).measure(units))
    assert whole["poi_cover"][0] == few["poi_cover"][0] == 1


def test_land_beyond_the_city_limit_is_not_taken_for_the_sea():
    city = AreaMeasure(boxes((-3000, -3000, 200, 3000)), prefix="pop", values=[1])
    shops = PointMeasure(lonlat(scattered(CITY)), prefix="poi")
    x = table(Survey([city, shops]).measure(station_buffers(stations_at([(0, 0)]))))
    assert x["pop_cover"] < 0.7 and x["poi_cover"] == [1]


def test_codes_for_no_data_are_land_without_data():
    log, progress = logged()
    tracts, unit = (
        boxes((-9, -9, 800, 1009), (800, -9, 1009, 1009)),
        square_units((0, 0, 1000, 1000)),
    )
    incomes = AreaMeasure(
        tracts, prefix="x", values=[60_000, -666_666_666], is_rate=True, progress=progress
    )
    x = table(incomes.measure(unit))
    assert (x["x_mean"][0], x["x_cover"][0]) == pytest.approx((60_000, 0.8), rel=1e-3)
    for cells in ("mean", "density"):
        grid = {"west": 10.0, "north": 61, "cell_width": 0.763, "cell_height": 2}
        raster = Raster.in_degrees(np.array([[12.0, -99_999]]), **grid)
        x = RasterMeasure(raster, prefix="x", cells=cells).measure(unit, progress)
        assert x[-2].values == pytest.approx([12]) and x[-1].values < 0.8
    assert "-666666666" in log[0] and "-99999" in log[-1]


@settings(max_examples=10)
@given(seeds)
def test_repeating_reversing_and_reordering_features_changes_nothing(seed):
    random = np.random.default_rng(seed)
    spots, kinds = random.uniform(-900, 900, (30, 2)), random.choice(["a", "b"], 30)
    lines = on_earth(shapely.linestrings(spots[:, None] + random.uniform(-200, 200, (30, 3, 2))))
    discs, people = (
        on_earth(shapely.buffer(shapely.points(spots), 150, quad_segs=2)),
        random.random(30),
    )
    names = np.array([f"P{row}" for row in range(30)])
    units = thiessen_units(stations_at(random.uniform(-900, 900, (4, 2))))

    def of(rows, turned):
        def some_turned(shapes):
            return np.where(turned, shapely.reverse(shapes[rows]), shapes[rows])

        own = {"categories": kinds[rows], "absent_is_zero": True}
        layers = [
            PointMeasure(lonlat(spots[rows]), prefix="p", names=names[rows], **own),
            LineMeasure(some_turned(lines), prefix="l", **own),
            AreaMeasure(some_turned(discs), prefix="a", values=people[rows], **own),
        ]
        return pd.DataFrame(table(Survey(layers).measure(units)))

    rows = random.permutation(np.append(np.arange(30), random.integers(0, 30, 25)))
    pd.testing.assert_frame_equal(of(rows, random.random(55) < 0.5), of(np.arange(30), False))


def test_a_stretch_that_two_lines_share_counts_once():
    route = [(100, 100), (400, 100), (400, 500), (900, 500)]
    lines = on_earth([shapely.LineString(route[:3]), shapely.LineString(route[:0:-1])])
    km = LineMeasure(lines, prefix="x").measure(square_units((0, 0, 1000, 1000)))[0].values
    assert km == pytest.approx([1.2], rel=1e-4)


@pytest.mark.parametrize(
    ("rows", "names", "count"),
    [
        ([0, 0, 1, 2], None, 4),
        ([0, 0, 1, 2], "abcd", 4),
        ([0, 0, 1, 2] * 3, None, 4),
        ([0, 1, 2] * 5, None, 15),
        ([0, 1, 1, 2, 2, 2] * 2, None, 12),
    ],
)
def test_shops_in_one_mall_all_count_unless_the_whole_layer_repeats(rows, names, count):
    points = lonlat([(10, 10), (20, 20), (30, 30)])[rows]
    measure = PointMeasure(points, prefix="x", names=names and list(names))
    assert measure.measure(square_units((0, 0, 99, 99)))[0].values == [count]


def test_shanghais_capped_bus_stops_give_no_distance_and_its_sparse_sights_give_zeros(data):
    stations = pd.read_csv(data / "shanghai/stations_gcj02.csv")[["lng", "lat"]]
    units = station_buffers(Stations.at(convert(stations, "gcj02", "wgs84")))
    stops = shapely.points(
        pd.read_csv(data / "shanghai/bus_stops_wgs84.csv")[["lon", "lat"]].to_numpy()
    )
    km = DistanceMeasure(stops, prefix="bus").measure(units)[0].values
    assert np.nanmax(km) < 3 and 12 <= np.isnan(km).sum() <= 16
    sights = pd.read_csv(data / "shanghai/poi_gcj02.csv").query("`class` == 6")[["lon", "lat"]]
    counts = PointMeasure(convert(sights, "gcj02", "wgs84"), prefix="x").measure(units)[0].values
    assert np.isfinite(counts).all() and (counts == 0).sum() > 40


def test_new_york_loses_no_station_to_the_sea(data):
    stations = pd.read_csv(data / "cities/new_york/stations.csv")
    zones = geopandas.read_file(data / "cities/new_york/zones.gpkg", layer="population")
    people = AreaMeasure(zones.to_crs(4326).geometry, prefix="pop", values=zones.population)
    x = table(people.measure(thiessen_units(Stations.at(stations[["lon", "lat"]]))))
    assert (x["pop_cover"] < 0.5).sum() > 60
    assert stations.name[np.isnan(x["pop_density"])].tolist() == ["Mets-Willets Point"]


def test_sparse_people_end_at_their_extent_and_sparse_stops_show_a_missing_district():
    grid = np.mgrid[-5750:6000:500, -5750:6000:500].reshape(2, -1).T
    x = measured(grid[(abs(grid) > 2000).any(axis=1)], [(0, 0), (4000, 0), (7000, 0)])
    assert np.isnan(x["x_density"]).tolist() == [True, False, True]
    units = station_buffers(stations_at([(0, 0), (9000, 0)]))
    for prefix, far in (("pop", np.nan), ("museum", 0)):
        counts = PointMeasure(lonlat(scattered(CITY, 1)), prefix=prefix).measure(units)[0].values
        assert counts[1] == pytest.approx(far, nan_ok=True)


@pytest.mark.parametrize("sites", [50, 40_000])
def test_the_several_nearest_sites_are_found_with_a_tree_and_without(sites):
    random = np.random.default_rng(sites)
    sites, points = (random.uniform(4e6, 4.01e6, (count, 2)) for count in (sites, 100))
    metres, rows = several_nearest(sites, points, 7)
    every = np.linalg.norm(points[:, None] - sites, axis=2)
    assert (rows == every.argsort()[:, :7]).all()
    assert metres == pytest.approx(np.sort(every)[:, :7])
