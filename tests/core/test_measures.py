import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import entropy

from stationlens.core.errors import InputError
from stationlens.core.measures import cells as grid_cells
from stationlens.core.measures.areas import AreaMeasure
from stationlens.core.measures.cells import Raster
from stationlens.core.measures.distance import DistanceMeasure
from stationlens.core.measures.lines import LineMeasure
from stationlens.core.measures.points import PointMeasure
from stationlens.core.measures.presets import POI_PRESETS, poi_grouping, road_grouping
from stationlens.core.measures.rasters import RasterMeasure
from stationlens.core.measures.survey import Survey, earlier_results
from stationlens.core.space.buffers import station_buffers, thiessen_units
from stationlens.core.space.units import Stations, Units
from stationlens.tests.ground_truth import (
    DATE_LINE,
    GEOD,
    OSLO,
    boxes,
    logged,
    lonlat,
    on_earth,
    on_paper,
    square_units,
    stations_at,
    table,
)

KM = (0, 0, 1000, 1000)
seeds = st.integers(0, 10_000)
origins = st.sampled_from([OSLO, DATE_LINE])


def close(expected, rel=1e-4):
    return pytest.approx(expected, rel=rel, abs=1e-5, nan_ok=True)


def texts(*values):
    return np.array(values, object)


def counted(categories, progress=None, **options):
    """The variables of a 1 km² unit that holds all the points, and of an empty one."""
    points = lonlat([(500, 500)] * len(categories))
    progress = progress or logged()[1]
    measure = PointMeasure(
        points, prefix="x", categories=texts(*categories), progress=progress, **options
    )
    return table(measure.measure(square_units(KM, (2000, 0, 3000, 1000)), progress))


def test_shares_are_of_all_points_and_the_mix_is_of_the_grouped():
    log, progress = logged()
    groups = [("cafe", "Food"), ("BAR", "food"), ("sch*", "school"), ("zoo", "fun")]
    x = counted(["cafe", "bar", "bar", "school", "bench"], progress, groups=groups)
    assert x["x_count"] == close([5, 0])
    assert x["x_food_density"] == close([3, 0])
    assert x["x_food_share"] == close([0.6, 0])
    assert x["x_fun_share"] == close([0, 0])
    assert x["x_mix"] == close([entropy([3, 1], base=2), 0])
    assert ["bench" in log[0], "fun" in log[1], "U1" in log[2]] == [True] * 3


def test_the_mix_counts_groups_that_lie_outside_every_unit():
    points = lonlat([(1, 1), (2, 2), (9000, 0)])
    measure = PointMeasure(points, prefix="x", categories=texts("a", "b", "c"))
    assert table(measure.measure(square_units(KM)))["x_mix"] == close([np.log(2) / np.log(3)])
    assert counted(["a", "a"])["x_mix"] == close([0, 0])


def test_untidy_categories_make_one_group_each_in_valid_fields():
    x = counted(
        ["Fast food", " fast  FOOD ", "fastfood", None, " ", "餐饮", 'a"b', "a'b", 7, 7.0, "７"]
    )
    shares = {name: round(v[0] * 11) for name, v in x.items() if name.endswith("share")}
    assert shares == {
        "x_unknown_share": 2,
        "x_fast_food_share": 3,
        "x_餐饮_share": 1,
        "x_a_b_share": 1,
        "x_a_b_2_share": 1,
        "x_7_share": 3,
    }


@pytest.mark.parametrize(
    ("categories", "options", "message"),
    [
        (range(300), {}, "300 different values"),
        (["a"], {"groups": [("b", "g")]}, "Its categories are: a"),
        (["a"], {"groups": [("a", "g"), ("A", "h")]}, "two groups"),
        (["a"], {"weights": np.array([-7.0])}, "negative"),
        (["a"], {"weights": np.array([np.nan])}, "no numbers"),
    ],
)
def test_unusable_points_are_refused(categories, options, message):
    with pytest.raises(InputError, match=message):
        counted(list(categories), **options)


def test_multipoints_polygons_and_missing_weights():
    shapes = on_earth(
        [
            shapely.MultiPoint([(5, 5), (5000, 5)]),
            shapely.box(1, 1, 9, 9),
            shapely.Point(5, 5),
            None,
        ]
    )
    log, progress = logged()
    weights = np.array([10, 2, np.nan, 7])
    weighted = PointMeasure(shapes, prefix="x", weights=weights, progress=progress)
    assert weighted.measure(square_units(KM))[0].values == close([7])
    assert PointMeasure(shapes, prefix="x").measure(square_units(KM))[0].values == close([3])
    assert len(log) == 2


def test_presets_read_amap_and_openstreetmap():
    amap = ["餐饮服务;中餐厅;川菜", "商务住宅;住宅区;别墅", "商务住宅;楼宇;商务写字楼"]
    x = counted([*amap, "体育休闲服务;娱乐场所;KTV", "atm"], groups=POI_PRESETS["beijing"])
    assert {name: v[0] for name, v in x.items() if name.endswith("share")} == close(
        {
            "x_restaurants_shopping_share": 0.2,
            "x_companies_banks_share": 0.4,
            "x_hotels_residences_share": 0.2,
            "x_schools_sports_share": 0,
        }
    )
    assert poi_grouping("automatic", texts(*(f"购物服务;{i}" for i in range(300))))
    assert not poi_grouping("automatic", texts("cafe", "bank"))
    assert not poi_grouping("automatic", texts(*range(300)))
    assert road_grouping("automatic", texts("Primary", "service"))
    assert not road_grouping("automatic", texts("primary", "blue"))


@given(seeds, origins)
def test_what_lies_on_the_edge_between_units_counts_once(seed, origin):
    places = np.random.default_rng(seed).uniform(-600, 600, (6, 2))
    units = thiessen_units(stations_at(places, origin))
    ring = shapely.get_coordinates(units.shapes[0])
    inner = np.hypot(*shapely.get_coordinates(on_paper(units.shapes[0], origin)).T) < 1000
    edges = np.stack([ring[:-1], ring[1:]], axis=1)[inner[:-1] & inner[1:]]
    points = np.concatenate([edges[:, 0], edges.mean(axis=1)])
    assert PointMeasure(points, prefix="x").measure(units)[0].values.sum() == len(points)
    lines = shapely.linestrings(edges)
    km = LineMeasure(lines, prefix="x").measure(units)[0].values.sum()
    assert km == close(sum(map(GEOD.geometry_length, lines)) / 1000)


@given(seeds, origins)
def test_points_lines_and_areas_agree_with_geos_on_paper(seed, origin):
    random = np.random.default_rng(seed)
    ring = shapely.Point(0, 0).buffer(900).difference(shapely.box(-200, -200, 300, 100))
    paper = np.array([ring, shapely.union(shapely.box(*KM), shapely.box(-900, -900, -500, -100))])
    units = Units.of(on_earth(shapely.segmentize(paper, 100), origin))

    points = random.uniform(-1200, 1200, (200, 2))
    count = PointMeasure(lonlat(points, origin), prefix="x").measure(units)[0].values
    assert count.tolist() == [shapely.contains_xy(unit, points).sum() for unit in paper]

    lines = shapely.segmentize(shapely.linestrings(random.uniform(-1200, 1200, (10, 3, 2))), 400)
    km = LineMeasure(on_earth(lines, origin), prefix="x").measure(units)[0].values
    assert km == close(shapely.length(shapely.intersection(paper[:, None], lines)).sum(1) / 1000)

    discs = shapely.buffer(shapely.points(points[:15]), 400)
    people = random.uniform(0, 100, 15)
    areas = AreaMeasure(on_earth(discs, origin), prefix="x", values=people, absent_is_zero=True)
    x = table(areas.measure(units))
    inside = shapely.area(shapely.intersection(paper[:, None], discs))
    assert x["x_total"] == close(inside / shapely.area(discs) @ people)
    covered = shapely.intersection(paper, shapely.union_all(discs))
    assert x["x_cover"] == close(shapely.area(covered) / shapely.area(paper))


def test_units_beyond_the_tracts_are_null_and_half_covered_ones_keep_their_density():
    units = square_units(KM, (500, 0, 1500, 1000), (700, 0, 1700, 1000), (5000, 0, 6000, 1000))
    log, progress = logged()
    tracts = boxes((0, 0, 1000, 1000), (1000, 0, 2000, 1000))
    measure = AreaMeasure(tracts, prefix="x", values=np.array([800, np.nan]))
    x = table(measure.measure(units, progress))
    assert x["x_density"] == close([800, 800, np.nan, np.nan])
    assert x["x_total"] == close([800, 400, np.nan, np.nan], 2e-4)
    assert x["x_cover"] == close([1, 0.5, 0.3, 0], 2e-4)
    assert "U2, U3" in log[0]


def test_rates_are_averaged_by_area():
    tracts = boxes((-500, -9, 250, 1009), (250, -9, 3000, 1009))
    measure = AreaMeasure(tracts, prefix="x", values=np.array([-10.0, 30]), is_rate=True)
    assert table(measure.measure(square_units(KM)))["x_mean"] == close([20], 1e-3)


def test_parks_that_overlap_count_once_and_absent_ones_are_zero():
    parks = boxes((100, 100, 500, 500), (100, 100, 500, 500), (300, 100, 700, 500))
    measure = AreaMeasure(parks, prefix="x", categories=texts("a", "a", "b"), absent_is_zero=True)
    x = table(measure.measure(square_units(KM, (2000, 0, 3000, 1000))))
    assert x["x_total"] == close([0.24, 0])
    assert x["x_a_share"] == close([0.16, 0])
    assert x["x_mix"] == close([1, 0])


def test_a_bow_tie_is_repaired_with_both_its_halves():
    log, progress = logged()
    tie = on_earth([shapely.Polygon([(100, 100), (900, 900), (900, 100), (100, 900)])])
    measure = AreaMeasure(tie, prefix="x", absent_is_zero=True, progress=progress)
    assert measure.measure(square_units(KM))[0].values == close([0.32])
    assert "Repaired 1" in log[0]


@pytest.mark.parametrize(
    "measure",
    [
        PointMeasure(lonlat([(9000, 0)]), prefix="x"),
        LineMeasure(on_earth([shapely.LineString([(9000, 0), (9100, 0)])]), prefix="x"),
        AreaMeasure(boxes((9000, 0, 9100, 100)), prefix="x"),
        RasterMeasure(
            Raster.in_degrees(np.ones((2, 2)), west=0, north=0, cell_width=1, cell_height=1),
            prefix="x",
        ),
    ],
)
def test_a_layer_that_touches_no_unit_is_an_error(measure):
    with pytest.raises(InputError, match="touches none"):
        measure.measure(square_units(KM))


@pytest.mark.parametrize("radius", [100, 700, 1100])
@pytest.mark.parametrize("block", [1, 1000])
def test_cells_are_weighted_by_exact_overlap(radius, block, monkeypatch):
    monkeypatch.setattr(grid_cells, "BLOCK", block)
    random = np.random.default_rng(radius)
    values = random.integers(1, 4, (6, 6)).astype(float)
    values[2, 2] = np.nan
    raster = Raster.in_degrees(values, west=10.7, north=60.03, cell_width=0.018, cell_height=0.009)
    row, column = np.indices(values.shape).reshape(2, -1)
    west, north = 10.7 + 0.018 * column, 60.03 - 0.009 * row
    cells = shapely.segmentize(shapely.box(west, north - 0.009, west + 0.018, north), 0.001)
    units = station_buffers(stations_at(random.uniform(-3000, 3000, (8, 2))), radius=radius)
    km2 = np.vectorize(lambda shape: abs(GEOD.geometry_area_perimeter(shape)[0]) / 1e6)
    inside = km2(shapely.intersection(units.shapes[:, None], cells))
    known = np.nan_to_num(values.ravel())

    def measured(kind):
        measure = RasterMeasure(raster, prefix="x", cells=kind, absent_is_zero=True)
        return table(measure.measure(units))

    assert measured("count")["x_total"] == close(inside / km2(cells) @ known, 3e-4)
    assert measured("density")["x_total"] == close(inside @ known, 3e-4)
    assert measured("count")["x_cover"] == close(inside @ (known > 0) / units.area_km2, 3e-4)
    assert measured("class")["x_2_share"] == close(inside @ (known == 2) / units.area_km2, 3e-4)


@pytest.mark.parametrize("west", [-180, 0])
def test_a_world_raster_goes_on_past_its_edge(west):
    values = np.ones((180, 360))
    values[:, 0] = 3
    raster = Raster.in_degrees(values, west=west, north=90, cell_width=1, cell_height=1)
    units = station_buffers(Stations.at(np.array([[west, 10.5]], float)))
    x = table(RasterMeasure(raster, prefix="x", cells="mean").measure(units))
    assert (x["x_mean"], x["x_cover"]) == (close([2]), close([1]))


def test_rasters_of_the_wrong_kind_are_refused():
    values = np.array([[0.5, -7]])
    raster = Raster.in_degrees(values, west=9, north=61, cell_width=1, cell_height=2)
    with pytest.raises(InputError, match="-7"):
        RasterMeasure(raster, prefix="x").measure(square_units(KM))
    with pytest.raises(InputError, match="do not look like classes"):
        RasterMeasure(raster, prefix="x", cells="class")


@pytest.mark.parametrize("origin", [OSLO, DATE_LINE])
def test_distance_is_to_the_nearest_point_line_or_polygon(origin):
    line = shapely.segmentize(shapely.LineString([(3000, -2000), (3000, 2000)]), 500)
    targets = on_earth([shapely.Point(-300, 400), line, shapely.box(0, 5000, 900, 6000)], origin)
    stations = stations_at([(0, 0), (2900, 123), (400, 5500), (400, 4000)], origin)
    km = DistanceMeasure(targets, prefix="x").from_stations(stations)[0].values
    assert km == close([0.5, 0.1, 0, 1], 2e-4)


def test_distance_to_another_continent_follows_the_ground_and_is_queried():
    log, progress = logged()
    measure = DistanceMeasure(shapely.points([[-87.6, 41.9]]), prefix="x")
    km = measure.from_stations(stations_at([(0, 0)]), progress)[0].values
    assert km == close([GEOD.inv(*OSLO, -87.6, 41.9)[2] / 1000], 1e-3)
    assert "CRS" in log[0]


def test_earlier_results_leave_other_fields_alone():
    fields = [
        "x_old_share",
        "x_count",
        "x_density",
        "x_a_density",
        "x_a_share",
        "x_mix",
        "x_b_share",
    ]
    assert earlier_results(fields, "x") == ["x_a_density", "x_a_share", "x_mix"]
    assert not earlier_results(["x_km", "x_density", "x_main_km", "x_main_density"], "x")


def scattered_layers(random, order):
    """Measures of random layers that lie within 1.5 km of the origin, with rows in some order."""
    points, kinds = random.uniform(-900, 900, (40, 2)), random.choice(texts("a", "b", "c"), 40)
    lines = shapely.linestrings(np.stack([points, points + random.uniform(-150, 150, (40, 2))], 1))
    discs, people = shapely.buffer(shapely.points(points), 150, quad_segs=2), random.random(40)
    points, lines, discs = lonlat(points[order]), on_earth(lines[order]), on_earth(discs[order])
    grouped = {"categories": kinds[order]}
    measures = [
        PointMeasure(points, prefix="p", weights=people[order], **grouped),
        LineMeasure(lines, prefix="l", **grouped),
        AreaMeasure(discs, prefix="a", values=people[order], absent_is_zero=True, **grouped),
        DistanceMeasure(lines, prefix="d"),
    ]
    return Survey(measures), people.sum(), sum(map(GEOD.geometry_length, lines)) / 1000


@settings(max_examples=10)
@given(seeds)
def test_thiessen_units_share_out_each_layer_whole_in_any_row_order(seed):
    random = np.random.default_rng(seed + 1)
    places = np.vstack([(0, 0), random.uniform(-900, 900, (6, 2))])
    survey, people, km = scattered_layers(np.random.default_rng(seed), np.arange(40))
    units = thiessen_units(stations_at(places))
    x = table(survey.measure(units))
    assert [x[name].sum() for name in ("p_count", "a_total", "l_km")] == close([people, people, km])
    assert sum(x[f"l_{kind}_density"] for kind in "abc") == close(x["l_density"])
    cells = random.random((4, 4))
    grid = Raster.in_degrees(cells, west=10.73, north=60.01, cell_width=0.01, cell_height=0.005)
    totals = RasterMeasure(grid, prefix="r", absent_is_zero=True).measure(units)[0].values
    assert totals.sum() == close(cells.sum())

    shuffled, *_ = scattered_layers(np.random.default_rng(seed), random.permutation(40))
    again = table(shuffled.measure(thiessen_units(stations_at(places[::-1]))))
    assert list(again) == list(x)
    for name, values in x.items():
        assert again[name][::-1] == pytest.approx(values, abs=1e-9), name


@pytest.mark.parametrize(("copies", "extra"), [(1, []), (2, []), (1, [(400, 400, 600, 600)])])
def test_tracts_that_share_their_edges_cover_a_unit_once_even_if_listed_twice(copies, extra):
    ticks = range(-1000, 2000, 500)
    tracts = boxes(*[(x, y, x + 500, y + 500) for x in ticks for y in ticks] * copies, *extra)
    measure = AreaMeasure(tracts, prefix="x")
    assert measure.measure(square_units((100, 100, 900, 900)))[0].values == close([0.64])


def test_many_targets_give_the_same_distances_as_few(monkeypatch):
    random = np.random.default_rng(0)
    lines, places = random.uniform(-3000, 3000, (20, 2, 2)), random.uniform(-3000, 3000, (30, 2))
    lines = shapely.segmentize(shapely.linestrings(lines), 100)
    expected = shapely.distance(shapely.points(places), shapely.union_all(lines)) / 1000
    for few in (0, 10**9):
        monkeypatch.setattr("stationlens.core.measures.distance._FEW_PAIRS", few)
        measure = DistanceMeasure(on_earth(lines), prefix="x")
        assert measure.from_stations(stations_at(places))[0].values == close(expected)


def test_layers_past_a_limit_are_refused(monkeypatch):
    with pytest.raises(InputError, match="100,001 different values"):
        poi_grouping("automatic", np.arange(100_001))
    with pytest.raises(InputError, match="121 groups"):
        counted(["1"], groups=[(number, number) for number in range(121)])
    long = shapely.linestrings([[(0, row / 99), (90, 60)] for row in range(400)])
    for kind in (LineMeasure, DistanceMeasure):
        with pytest.raises(InputError, match="too long or too many"):
            kind(long, prefix="x")
    fine = Raster.in_degrees(
        np.ones((2, 2)), west=10.76, north=60.001, cell_width=1e-11, cell_height=1
    )
    with pytest.raises(InputError, match="limit is 10,000,000,000"):
        RasterMeasure(fine, prefix="x").measure(square_units(KM))
    wide = square_units(*[(-9000, -9000, 9000, 9000)] * 3)
    for module, measure in (
        ("tally", PointMeasure(lonlat([(5, 5)] * 4), prefix="x")),
        ("areas", AreaMeasure(boxes(*[KM] * 4), prefix="x", values=np.arange(4))),
    ):
        monkeypatch.setattr(f"stationlens.core.measures.{module}.MAX_PAIRS", 11)
        with pytest.raises(InputError, match="has 12 features"):
            measure.measure(wide)


def test_a_unit_that_the_rasters_projection_tears_in_two_is_null():
    values = np.tile(np.arange(360.0), (180, 1))

    def to_grid(points):
        return np.column_stack([(points[:, 0] + 180) % 360, 90 - points[:, 1]])

    raster = Raster(180, 360, lambda rows, columns: values[rows, columns], to_grid)
    units = station_buffers(Stations.at(np.array([[180, 10.5], [179.5, 10.5]])))
    x = table(RasterMeasure(raster, prefix="x", cells="mean").measure(units))
    assert x["x_mean"] == close([np.nan, 359])
