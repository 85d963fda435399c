"""The main job on a real city, through qgis_process, against geopandas, statsmodels and mgwr."""

import geopandas
import numpy as np
import pytest
import shapely
import statsmodels.api as sm
from mgwr.gwr import GWR
from mgwr.sel_bw import Sel_BW
from scipy.stats import zscore

from stationlens.tests.support import legend, run_command

LOCAL = "+proj=aeqd +lat_0=41.88 +lon_0=-87.68 +datum=WGS84"
VARIABLES = ["pop_density", "poi_density", "road_density", "bus_density", "cbd_km", "n_lines"]


@pytest.fixture(scope="module")
def study(data, tmp_path_factory):
    folder, city = tmp_path_factory.mktemp("chicago"), data / "chicago" / "chicago.gpkg"
    layer = f"{city}|layername={{}}".format
    units = run_command(
        "thiessenunits", INPUT=layer("stations"), RADIUS=800, OUTPUT=folder / "u.gpkg"
    )
    measured = run_command(
        "builtenvironment", INPUT=units["OUTPUT"], POPULATION=layer("tracts"),
        POPULATION_FIELD="population", POIS=layer("poi"), ROADS=layer("roads"),
        BUS_STOPS=layer("bus_stops"), CBD_POINT="-87.6278,41.8820 [EPSG:4326]",
        OUTPUT=folder / "v.gpkg",
    )  # fmt: skip
    return run_command(
        "comparemodels", INPUT=measured["OUTPUT"], DEPENDENT="log_entries", EXPLANATORY=VARIABLES,
        KEEP="n_lines", OUTPUT=folder / "s.gpkg", REPORT=folder / "r.html",
    )  # fmt: skip


def test_the_variables_match_an_independent_computation(study, data):
    def read(layer):
        return geopandas.read_file(data / "chicago" / "chicago.gpkg", layer=layer).to_crs(LOCAL)

    ours, points = (
        geopandas.read_file(study["OUTPUT"], layer="log_entries_mgwr"),
        read("stations").geometry,
    )
    cells = shapely.get_parts(shapely.voronoi_polygons(shapely.multipoints(points.values)))
    cells = cells[shapely.STRtree(cells).query(points.values, "within")[1]]
    units = shapely.intersection(points.buffer(800, 256).values, cells)
    area = shapely.area(units) / 1e6
    np.testing.assert_allclose(ours["area_km2"], area, rtol=1e-3)

    for name, layer in [("bus_count", "bus_stops"), ("poi_count", "poi")]:
        counts = np.bincount(read(layer).sindex.query(units, "contains")[0], minlength=143)
        known = ours[name].notna()
        assert known.sum() >= 140
        np.testing.assert_allclose(ours[name][known], counts[known], atol=1)
    roads = read("roads")
    unit, road = roads.sindex.query(units, "intersects")
    lengths = shapely.length(shapely.intersection(units[unit], roads.geometry.values[road]))
    np.testing.assert_allclose(ours["road_km"], np.bincount(unit, lengths, 143) / 1e3, 2e-3, 2e-3)

    tracts = read("tracts")
    shapes = tracts.make_valid().values
    unit, tract = tracts.sindex.query(units, "intersects")
    overlap = shapely.area(shapely.intersection(units[unit], shapes[tract]))
    people = np.bincount(unit, overlap * (tracts["population"] / shapes.area).values[tract], 143)
    covered = np.bincount(unit, overlap, 143) / 1e6
    density = np.divide(people, covered, out=np.full(143, np.nan), where=covered >= area / 2)
    assert 10 < np.isnan(density).sum() < 30
    np.testing.assert_allclose(ours["pop_density"], density, rtol=5e-3)

    centre = geopandas.GeoSeries([shapely.Point(-87.6278, 41.8820)], crs=4326).to_crs(LOCAL)[0]
    np.testing.assert_allclose(ours["cbd_km"], points.distance(centre) / 1e3, 1e-3, 2e-3)


def test_the_models_match_statsmodels_and_mgwr(study):
    comparison = geopandas.read_file(study["OUTPUT"], layer="comparison").set_index("model")
    terms = geopandas.read_file(study["OUTPUT"], layer="terms").query("model == 'GWR'")
    layer = geopandas.read_file(study["OUTPUT"], layer="log_entries_gwr")
    assert len(layer) == 143
    rows = layer.dropna(subset=VARIABLES)
    y, x = (
        zscore(rows[["log_entries"]].to_numpy()),
        zscore(rows[list(terms["term"][1:])].to_numpy()),
    )
    ols = sm.OLS(y, sm.add_constant(x)).fit()
    assert comparison.loc["OLS", "adj_r2"] == pytest.approx(ols.rsquared_adj)

    places = geopandas.points_from_xy(rows["station_lon"], rows["station_lat"], crs=4326)
    places = shapely.get_coordinates(places.to_crs(LOCAL))
    bandwidth = int(terms["bandwidth"].iloc[0])
    theirs = GWR(places, y, x, bandwidth, n_jobs=1).fit()
    np.testing.assert_allclose(rows[[f"beta_{t}" for t in terms["term"]]], theirs.params, atol=1e-3)
    best = Sel_BW(places, y, x, n_jobs=1).search(bw_min=bandwidth - 1)
    assert comparison.loc["GWR", "aicc"] <= GWR(places, y, x, best, n_jobs=1).fit().aicc + 0.1


def test_the_layers_open_styled(study):
    labels = legend(f"{study['OUTPUT']}|layername=log_entries_mgwr")
    assert "false discovery rate 5%" in "".join(labels)
    assert labels[-2:] == ["Not significant", "No data"]
