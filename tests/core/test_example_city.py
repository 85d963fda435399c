import csv
import io
import zlib
from collections import Counter, defaultdict
from datetime import datetime
from itertools import pairwise

import numpy as np
import pytest
import shapely
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from stationlens.core.errors import Cancelled, InputError
from stationlens.core.example.city import example_city
from stationlens.core.example.metro import LEAST_SPACING, make_metro
from stationlens.core.example.terrain import PLANE, make_terrain
from stationlens.core.example.variables import VARIABLES
from stationlens.core.gtfs.network import import_gtfs
from stationlens.core.progress import Progress
from stationlens.core.regression.design import prepare
from stationlens.core.regression.mgwr import fit_mgwr
from stationlens.core.selection.screening import screen
from stationlens.core.space.datum import convert
from stationlens.core.space.geohash import decode
from stationlens.core.stations.names import parse_name


@pytest.fixture(scope="module")
def town():
    return example_city(stations=30, seed=5)


def metres(layer):
    return PLANE.to_metres(shapely.get_coordinates(layer.geometries))


def test_a_seed_gives_the_same_city_on_every_platform():
    """This runs on Linux and under Wine, with different versions of numpy and GEOS."""
    city = example_city()
    assert city.layers["stations"]["ridership"].sum() == 5_399_997
    assert zlib.crc32(city.files["bike_trips.csv"]) == 1_769_473_243


def test_screening_and_mgwr_find_what_was_planted():
    city = example_city()
    units, xy = city.layers["units"], metres(city.layers["stations"])
    planted = ["pop_density", "bus_density", "parking_density"]
    selected = screen(prepare(units, "ridership", VARIABLES, xy)).selected
    # Each of the four idle variables has one chance in ten of getting in.
    assert set(planted) <= set(selected) and len(selected) <= 4
    design = prepare(units, "ridership", planted, xy)
    fit = fit_mgwr(design)
    for term, estimate in zip(design.terms, fit.coefficients.T, strict=True):
        assert np.sqrt(np.mean((estimate - units[f"true_{term}"]) ** 2)) < 0.13
    assert fit.bandwidths[design.terms.index("pop_density")].value > 250
    parking = fit.coefficients[:, design.terms.index("parking_density")]
    assert parking.min() < -0.4 < 0.3 < parking.max()
    worst = np.argsort(design.y - fit.fitted)[: units["underperformer"].sum()]
    assert units["underperformer"][worst].tolist() == [1] * 5


@pytest.mark.parametrize(("count", "seed"), [(30, 1), (31, 2), (57, 3), (144, 4), (1000, 5)])
def test_a_metro_of_any_size_has_spaced_stations_on_land_and_interchanges(count, seed):
    rng = np.random.default_rng(seed)
    terrain = make_terrain(rng, count)
    metro = make_metro(rng, terrain, count)
    assert len(metro.xy) == len(metro.n_lines) == count
    assert metro.n_lines.min() == 1 < metro.n_lines.max()
    assert KDTree(metro.xy).query(metro.xy, 2)[0][:, 1].min() >= LEAST_SPACING
    assert terrain.is_land(np.vstack([metro.entrances, metro.planned])).all()
    for names in (metro.names, metro.chinese_names):
        assert len({parse_name(name).core for name in names}) == count


def test_a_seed_fixes_the_city(town):
    assert example_city(stations=30, seed=5).files == town.files
    assert example_city(stations=30, seed=6).files["gtfs.zip"] != town.files["gtfs.zip"]


def test_sizes_beyond_the_limits_are_refused_and_cancelling_stops():
    for count in (29, 3001):
        with pytest.raises(InputError, match="30 to 3000"):
            example_city(stations=count)
    with pytest.raises(Cancelled):
        example_city(stations=30, progress=Progress(is_cancelled=lambda: True))


def test_streets_are_one_noded_network_that_few_bridges_carry_over_the_river(town):
    streets = town.layers["streets"]
    _, node = np.unique(metres(streets), axis=0, return_inverse=True)
    edges = node.reshape(-1, 2).T
    graph = coo_matrix((np.ones(edges.shape[1]), edges), shape=[node.max() + 1] * 2)
    assert connected_components(graph, directed=False)[0] == 1
    ground = streets.geometries[~np.isin(streets["highway"], ["motorway", "motorway_link"])]
    assert shapely.STRtree(ground).query(ground, "crosses").size == 0
    wet = shapely.intersects(town.layers["river"].geometries[0], streets.geometries)
    assert set(streets["highway"][wet]) <= {"primary", "secondary", "motorway", "motorway_link"}
    assert set(streets["bridge"][wet]) == {"yes"}


def test_every_shape_is_valid(town):
    assert all(shapely.is_valid(layer.geometries).all() for layer in town.layers.values())


def test_the_census_and_the_raster_hold_the_same_people(town):
    census = town.layers["census"]["population"].sum()
    assert town.population.counts.clip(0).sum() == pytest.approx(census, rel=0.05)


def test_taps_hold_the_true_transfers(town):
    cards = defaultdict(list)
    for name, content in town.files.items():
        for line in content.decode("gbk").splitlines() if name.startswith("taps/") else ():
            card, date, time, place, mode, fare, _ = line.split(",")
            kind = mode if mode != "地铁" else "entries" if fare == "0.00" else "exits"
            when = datetime.fromisoformat(f"{date} {time}").timestamp()
            cards[card].append((when, kind, place.partition("号线")[2]))
    counted = Counter()
    for taps in map(sorted, cards.values()):
        counted.update(tap[1:] for tap in taps)
        for (then, first, origin), (now, second, place) in pairwise(taps):
            counted["bus_to_metro", place] += (first, second) == (
                "公交",
                "entries",
            ) and now - then <= 3600
            counted["metro_to_bus", origin] += (first, second) == (
                "exits",
                "公交",
            ) and now - then <= 1800
    truth = town.layers["truth_shanghai"]
    for field in ("entries", "exits", "bus_to_metro", "metro_to_bus"):
        assert [counted[field, name] for name in truth["name_zh"]] == truth[field].tolist()


def test_trips_hold_the_true_daily_use(town):
    trips = list(csv.DictReader(io.StringIO(town.files["bike_trips.csv"].decode())))
    start, end = (
        PLANE.to_metres(
            convert(decode(np.array([t[key] for t in trips], object)), "gcj02", "wgs84")
        )
        for key in ("geohashed_start_loc", "geohashed_end_loc")
    )
    short = np.abs(start - end).sum(axis=1) <= 2000
    weekend = np.array([datetime.fromisoformat(t["starttime"]).weekday() > 4 for t in trips])
    entrances, truth = town.layers["entrances"], town.layers["truth_beijing"]
    for direction, xy in (("access", end), ("egress", start)):
        distance, nearest = KDTree(metres(entrances)).query(xy)
        for kind, today, days in (("weekday", ~weekend, 5), ("weekend", weekend, 2)):
            counted = Counter(entrances["station_id"][nearest[short & today & (distance <= 150)]])
            daily = [counted[station] / days for station in truth["station_id"]]
            assert daily == truth[f"{direction}_{kind}"].tolist()


def test_the_feed_describes_the_same_stations(town, tmp_path):
    (tmp_path / "gtfs.zip").write_bytes(town.files["gtfs.zip"])
    network = import_gtfs(tmp_path / "gtfs.zip")
    found = {column.name: column.values.tolist() for column in network.stations.columns}
    for field in ("name", "n_lines", "n_exits"):
        assert found[field] == town.layers["stations"][field].tolist()
    assert len(network.bus_stops.geometries) == len(town.layers["bus_stops"].geometries)
