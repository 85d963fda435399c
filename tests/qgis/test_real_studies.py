"""Three studies from real files as they are published.

The expected values come from pandas and plane geometry, with none of the product's code.
"""

import zipfile

import numpy as np
import pandas as pd
import pytest
import shapely
from osgeo import gdal

from stationlens.tests.support import Log, numbers, opened, run, values

POI_CLASSES = [
    "transport",
    "leisure",
    "company",
    "residential",
    "education",
    "shopping",
    "scenic",
    "food",
]


def positions(layer):
    return np.array([tuple(f.geometry().asPoint()) for f in opened(layer).getFeatures()])


def metres(a, b):
    """East and north between nearby longitudes and latitudes, by the ellipsoid's two radii."""
    latitude = np.radians((a[..., 1] + b[..., 1]) / 2)
    w = 1 - 0.00669438 * np.sin(latitude) ** 2
    east = np.radians(a[..., 0] - b[..., 0]) * 6378137 / w**0.5 * np.cos(latitude)
    return east, np.radians(a[..., 1] - b[..., 1]) * 6335439 / w**1.5


def nearest(points, stations, radius):
    """Each point's nearest station, or -1 beyond the radius."""
    best, found = np.full(len(points), float(radius)), np.full(len(points), -1)
    for row, station in enumerate(stations):
        near = np.flatnonzero(np.abs(points[:, 1] - station[1]) < radius / 100_000)
        distance = np.hypot(*metres(points[near], station))
        closer = distance < best[near]
        best[near[closer]], found[near[closer]] = distance[closer], row
    return found


def totals(points, stations, radius, weights=None):
    return np.bincount(nearest(points, stations, radius) + 1, weights, len(stations) + 1)[1:]


def assert_ols_is_least_squares(units, outcome, variables, folder):
    results = run(
        "comparemodels", INPUT=units, DEPENDENT=outcome, EXPLANATORY=variables, SCREEN=False,
        TRANSFORM=1, MODELS=[0, 1, 2], VALIDATION=2, OUTPUT=str(folder / "models.gpkg"),
    )  # fmt: skip
    table = pd.DataFrame({name: numbers(units, name) for name in (outcome, *variables)}).dropna()
    x = np.column_stack([np.ones(len(table)), table[variables]])
    unexplained = np.linalg.lstsq(x, table[outcome], rcond=None)[1][0]
    comparison = results["COMPARISON"]
    assert values(comparison, "model") == ["OLS", "GWR", "MGWR"]
    assert values(comparison, "n") == [len(table)] * 3
    r2 = 1 - unexplained / (len(table) * table[outcome].var(ddof=0))
    assert numbers(comparison, "r2")[0] == pytest.approx(r2)


def test_chicago_bike_trips_from_the_published_zip(data, tmp_path):
    city, trips = f"{data}/chicago/chicago.gpkg|layername=", data / "chicago"
    archive = trips / "202101-divvy-tripdata.zip"
    counted = run(
        "biketrips", INPUT=city + "stations", TRIPS=str(archive), START_TIME="started_at",
        ORIGIN="start_lng,start_lat", DESTINATION="end_lng,end_lat", HOLIDAYS="2021-01-01",
    )["OUTPUT"]  # fmt: skip

    with zipfile.ZipFile(archive) as packed, packed.open("202101-divvy-tripdata.csv") as file:
        rows = pd.read_csv(file, parse_dates=["started_at"]).dropna(subset="end_lat")
    rows = rows[(rows.started_at.dt.dayofweek < 5) & (rows.started_at.dt.day != 1)]
    ends = [rows[[f"{end}_lng", f"{end}_lat"]].to_numpy() for end in ("start", "end")]
    stations = positions(counted)
    origin, destination = (
        np.where((end.round(2) == end).all(axis=1), -1, nearest(end, stations, 150)) for end in ends
    )
    kept = (np.abs(metres(*ends)).sum(axis=0) <= 2000) & (origin != destination)
    for field, station in (("access_weekday", destination), ("egress_weekday", origin)):
        expected = np.bincount(station[kept] + 1, minlength=len(stations) + 1)[1:]
        assert expected.sum() > 5000
        found = numbers(counted, field)
        assert 20 * np.nan_to_num(found) == pytest.approx(expected, abs=1.01)
        assert "O'Hare" in np.array(values(counted, "name"))[np.isnan(found)]

    units = run("thiessenunits", INPUT=counted, RADIUS=800)["OUTPUT"]
    measured = run(
        "builtenvironment", INPUT=units, POPULATION=city + "tracts", POPULATION_FIELD="population",
        POIS=city + "poi", BUS_STOPS=city + "bus_stops",
    )  # fmt: skip
    variables = measured["VARIABLES"].split(";")
    assert_ols_is_least_squares(measured["OUTPUT"], "access_weekday", variables, tmp_path)


def test_shanghai_entries_from_files_in_two_datums(data, tmp_path):
    folder, log = data / "shanghai", Log()
    stations, pois, stops = (
        run("importtable", TABLE=str(folder / name), DATUM=datum)["OUTPUT"]
        for name, datum in (
            ("stations_gcj02.csv", 1),
            ("poi_gcj02.csv", 1),
            ("bus_stops_wgs84.csv", 0),
        )
    )
    join = {
        "INPUT": stations, "NAME_FIELD": "name", "TABLE": str(folder / "entries_2015-04-01.csv"),
        "TABLE_NAME_FIELD": "station", "FIELDS": "entries",
    }  # fmt: skip
    run("jointable", log, **join)
    aliases = {"上海野生动物园": "野生动物园", "李子园路": "李子园", "淞浜路": "淞滨路"}
    assert all(f"{alias} ({name}?)" in log for alias, name in aliases.items())
    joined = run("jointable", ALIASES=[n for pair in aliases.items() for n in pair], **join)[
        "OUTPUT"
    ]

    listed = pd.read_csv(folder / "stations_gcj02.csv")
    entries = pd.read_csv(join["TABLE"], index_col=0).entries.rename(str.strip).rename(aliases)
    entries.index = entries.index.str.removesuffix("站")
    expected = listed.name.str.removesuffix("站").map(entries)
    np.testing.assert_array_equal(numbers(joined, "entries"), expected)
    assert np.nansum(numbers(joined, "entries")) == entries.sum()

    units = run("thiessenunits", INPUT=joined, RADIUS=800)["OUTPUT"]
    measured = run(
        "builtenvironment", INPUT=units, POIS=pois, POI_CATEGORY="class", BUS_STOPS=stops,
        POI_GROUPS=",".join(f"{code},{name}" for code, name in enumerate(POI_CLASSES)),
    )["OUTPUT"]  # fmt: skip

    # Stations and POIs share a shift, so they can be compared as the files give them.
    food = pd.read_csv(folder / "poi_gcj02.csv").query("`class` == 7")[["lon", "lat"]].to_numpy()
    shifted = listed[["lng", "lat"]].to_numpy()
    counts = numbers(measured, "poi_food_density") * numbers(measured, "area_km2")
    counts *= numbers(measured, "poi_cover")
    expected = totals(food, shifted, 800)
    assert np.isnan(counts).sum() <= 2  # in Kunshan, which the POIs leave out
    assert np.nansum(np.abs(counts - expected)) < 0.01 * expected.sum()

    # The bus stops were never shifted: those named after a station must now lie beside it.
    buses = pd.read_csv(folder / "bus_stops_wgs84.csv")
    true = positions(joined)
    namesakes = (
        pd.Series(listed.index, listed.name + "地铁站(公交站)").reindex(buses.name).to_numpy()
    )
    named, places = np.isfinite(namesakes), buses[["lon", "lat"]].to_numpy()
    before, after = (
        np.median(np.hypot(*metres(places[named], at[namesakes[named].astype(int)])))
        for at in (shifted, true)
    )
    assert after < 200 < 400 < before
    counts = np.nan_to_num(numbers(measured, "bus_count"))
    assert counts == pytest.approx(totals(places, true, 800), abs=1)

    variables = ["poi_food_density", "poi_company_density", "bus_density"]
    assert_ols_is_least_squares(measured, "entries", variables, tmp_path)


def test_sao_paulo_variables_from_gtfs_and_openstreetmap(data):
    folder, temporary = data / "sao_paulo", "TEMPORARY_OUTPUT"
    log = Log()
    feed = run("importgtfs", log, FEED=str(folder / "spo.zip"), STATIONS=temporary)
    assert values(feed["STATIONS"], "name").count("Pinheiros") == 1 and "Pinheiros Metrô" not in log
    extract = str(folder / "spo_osm.pbf")
    osm = run("importosm", FILE=extract, STREETS=temporary, ENTRANCES=temporary)
    grid = run("importtable", TABLE=str(folder / "spo_hexgrid.csv"))["OUTPUT"]
    layers = {
        "POPULATION": grid, "POPULATION_FIELD": "population", "JOBS": grid, "JOBS_FIELD": "jobs",
        "ROADS": osm["STREETS"], "ROAD_CATEGORY": "highway",
    }  # fmt: skip
    units = run("thiessenunits", INPUT=feed["STATIONS"], RADIUS=800)["OUTPUT"]
    measured = run("builtenvironment", INPUT=units, **layers)["OUTPUT"]

    # The feed covers the region, but the other files only its centre.
    names, stations = values(measured, "name"), positions(feed["STATIONS"])
    centre, suburb = names.index("Sé"), names.index("Jundiai")
    for field in ("pop_density", "job_density", "road_density"):
        assert numbers(measured, field)[centre] > 0
        assert values(measured, field)[suburb] is None
    cells = pd.read_csv(folder / "spo_hexgrid.csv")
    for field, column in (("pop_total", "population"), ("job_total", "jobs")):
        known = np.isfinite(numbers(measured, field))
        expected = totals(cells[["lon", "lat"]].to_numpy(), stations, 800, cells[column])
        assert known.sum() > 15
        np.testing.assert_array_equal(numbers(measured, field)[known], expected[known])

    with gdal.ExceptionMgr(), gdal.OpenEx(extract) as file:
        lines = file.GetLayerByName("lines")
        lines.SetAttributeFilter("highway IN ('secondary', 'secondary_link')")
        ways = shapely.from_wkt([way.GetGeometryRef().ExportToWkt() for way in lines])
    unit = shapely.from_wkt(list(measured.getFeatures())[centre].geometry().asWkt())
    inside = shapely.transform(
        shapely.intersection(ways, unit), lambda xy: np.column_stack(metres(xy, stations[centre]))
    )
    km = (numbers(measured, "road_secondary_density") * numbers(measured, "area_km2"))[centre]
    assert km > 0.5
    assert km == pytest.approx(shapely.length(inside).sum() / 1000, rel=1e-3)

    walks = run(
        "walksheds", INPUT=feed["STATIONS"], NETWORK=osm["STREETS"], ENTRANCES=osm["ENTRANCES"]
    )
    assert 1 < numbers(walks["OUTPUT"], "area_km2")[centre] < 3
    assert values(walks["OUTPUT"], "area_km2")[suburb] is None
