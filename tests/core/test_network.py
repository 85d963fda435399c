"""The network's variables, on drawn toys whose answers are plain, and on Washington's feed."""

import numpy as np
import pandas as pd
import pytest
import shapely
from pyproj import Geod

from stationlens.core.errors import InputError
from stationlens.core.measures.areas import AreaMeasure
from stationlens.core.measures.cells import Raster
from stationlens.core.measures.dots import Dots
from stationlens.core.measures.points import PointMeasure
from stationlens.core.network.survey import NetworkSurvey, network_variables
from stationlens.core.network.tracks import Tracks
from stationlens.core.space.ground import Plane
from stationlens.core.space.units import Stations

PLANE = Plane.around(np.array([[10.0, 50.0]]))
CROSS = [(-2, 0), (-1, 0), (0, 0), (1, 0), (2, 0), (0, -1), (0, 1.5)]


def at(km):
    return PLANE.to_lonlat(1000 * np.array(km, dtype=float))


def lines(*paths, **fields):
    shapes = np.array([shapely.LineString(at(path)) for path in paths])
    return Tracks.of_lines(shapes, **{k: np.array(v, object) for k, v in fields.items()})


def measured(lonlat, **options):
    stations = Stations.at(lonlat)
    return {c.name: c.values for c in NetworkSurvey.of(stations, **options).measure(stations)}


def test_spacing_is_the_geodesic_to_the_nearest_station():
    lonlat = np.random.default_rng(0).uniform([179.9, 60], [180.1, 60.1], (30, 2))
    lonlat[:, 0] = (lonlat[:, 0] + 180) % 360 - 180
    pairs = np.broadcast_arrays(*lonlat.T[:, :, None], *lonlat.T[:, None])
    metres = Geod(ellps="WGS84").inv(*pairs)[2] + np.diag(np.full(30, np.inf))
    found = measured(np.vstack([lonlat, [np.nan, np.nan]]))["spacing_km"]
    np.testing.assert_allclose(found, [*metres.min(axis=1) / 1000, np.nan], rtol=1e-5)


def test_drawn_lines_give_interchanges_termini_and_minutes():
    tracks = lines(
        [(-2, 0), (0.5, 0)], [(0.5, 0), (2, 0)], [(0, -1), (0, 1.5)], names=["A", "a ", "B"]
    )
    found = measured(at(CROSS), tracks=tracks, centre=at([(0, 0)])[0])
    assert found["n_lines"].tolist() == [1, 1, 2, 1, 1, 1, 1]
    assert found["terminus"].tolist() == [1, 0, 0, 0, 1, 1, 1]
    km = np.abs(CROSS).sum(axis=1)
    np.testing.assert_allclose(found["centre_minutes"], (4 + km * 60 / 35) * (km > 0), atol=0.1)


def test_a_ring_has_no_terminus():
    corners = [(0, 0), (2, 0), (2, 2), (0, 2)]
    assert not measured(at(corners), tracks=lines([*corners, corners[0]]))["terminus"].any()


@pytest.mark.parametrize("drawn", [False, True])
def test_an_extension_moves_the_terminus(drawn):
    planned, tracks = at([(5, 0), (3.5, 0), (-0.5, 0.2)]), lines([(-2, 0), (2, 0)], names=["A"])
    if drawn:
        tracks += lines([(2.1, 0), (5, 0)], names=["a"])
    found = measured(np.vstack([at(CROSS[:5]), planned]), tracks=tracks.calling_at(planned))
    assert found["terminus"].tolist() == [1, 0, 0, 0, 0, 1, 0, 0]
    assert found["n_lines"].tolist() == [1] * 8


def test_lines_of_another_city_are_refused():
    with pytest.raises(InputError, match="No line calls"):
        measured(at(CROSS), tracks=lines([(50, 0), (60, 0)]))


def test_stations_share_the_people_between_them():
    homes = PointMeasure(at([(0, 0)]), prefix="pop", weights=np.array([1000.0]))
    alone = measured(at([(0.5, 0), (90, 0)]), measures=[homes])
    np.testing.assert_allclose(alone["pop_served"], [1000 / np.e, np.nan], rtol=1e-3)
    shared = measured(at([(0.5, 0), (0, 0.8)]), measures=[homes])
    shares = np.array([1, 1 / np.e]) / (1 + 1 / np.e)
    np.testing.assert_allclose(
        shared["pop_wider"], 1000 * shares * np.exp([-0.2, -0.32]), rtol=1e-3
    )


def test_an_even_density_gives_the_integral_of_the_decay():
    square = shapely.Polygon(at([(-6, -6), (6, -6), (6, 6), (-6, 6)]))
    corners = np.mgrid[-6:6, -6:6].reshape(2, -1, 1).T[0, :, None] + [
        (0, 0),
        (1, 0),
        (1, 1),
        (0, 1),
    ]
    zones = np.array([shapely.Polygon(at(ring)) for ring in corners])
    assert shapely.union_all(zones).area == pytest.approx(square.area, rel=1e-3)
    jobs = AreaMeasure(zones, prefix="job", values=np.full(len(zones), 1000.0))
    found = measured(at([(0, 0)]), measures=[jobs])
    assert found["job_served"][0] == pytest.approx(1000 * 2 * np.pi * 0.5**2, rel=0.01)


@pytest.mark.parametrize("cell", [0.0005, 0.01])
def test_a_raster_keeps_its_total(cell):
    counts = np.random.default_rng(1).uniform(0, 9, (round(0.15 / cell),) * 2)
    raster = Raster.in_degrees(counts, west=9.93, north=50.07, cell_width=cell, cell_height=cell)
    dots = Dots.of_raster(raster, at([(0, 0)]), per_km2=False)
    assert dots.amounts.sum() == pytest.approx(counts.sum())


def test_washington_from_its_feed(data):
    table = pd.read_csv(data / "cities/washington/stations.csv")
    table = table[table.opened_year != 2022]
    stations = Stations.at(table[["lon", "lat"]].to_numpy())
    centre = table.set_index("name").loc["Metro Center", ["lon", "lat"]].to_numpy(float)
    tracks = Tracks.of_feed(data / "gtfs/wmata.zip")
    columns = NetworkSurvey.of(stations, tracks=tracks, centre=centre).measure(stations)
    found = pd.DataFrame({c.name: c.values for c in columns}, index=table.name)
    assert (found.terminus.to_numpy() == table.terminal_2022).mean() > 0.97
    assert (found.n_lines.to_numpy() == table.n_lines).mean() > 0.85
    assert 36 < found.centre_minutes["Shady Grove"] < 45
    assert "mode" not in network_variables(columns)


def test_an_infill_station_gets_the_trains_that_passed(data):
    table = pd.read_csv(data / "cities/washington/stations.csv")
    ends = np.flatnonzero(table.name.str.startswith(("Dunn Loring", "West Falls")))
    lonlat = table[["lon", "lat"]].to_numpy()
    planned = lonlat[ends].mean(axis=0, keepdims=True) + 0.001
    tracks = Tracks.of_feed(data / "gtfs/wmata.zip").calling_at(planned)
    found = measured(np.vstack([lonlat, planned]), tracks=tracks)
    assert (found["n_lines"][-1], found["terminus"][-1]) == (1, 0)
    for name in ("departures", "centre_minutes"):
        assert found[name][-1] == pytest.approx(found[name][ends].mean(), rel=0.02)


def test_a_line_that_ends_beside_a_wide_interchange_calls_there_and_one_that_passes_does_not():
    tracks = lines([(0, -1), (0, 1)], [(2, 0), (0.2, 0)], [(-2, 1.2), (2, 1.2)])
    found = measured(at([(0, -1), (0, 0), (0, 1), (1, 0), (2, 0)]), tracks=tracks)
    assert found["n_lines"].tolist() == [1, 2, 1, 1, 1]
    assert found["terminus"].tolist() == [1, 0, 1, 0, 1]
