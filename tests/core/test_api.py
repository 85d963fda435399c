"""The public Python functions."""

import re
import subprocess
import sys
from pathlib import Path

import geopandas
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from libpysal.graph import Graph

import stationlens as sl
from stationlens.core.api.frames import Frame

pytestmark = pytest.mark.filterwarnings("ignore::stationlens.core.errors.StationLensWarning")
MANUAL = Path(__file__).resolve().parents[2] / "docs" / "python.md"
VARIABLES = ["pop_density", "bus_density"]


@pytest.fixture(scope="module")
def city():
    return sl.example_city(stations=60)


def test_names_are_found_in_a_field_of_any_name_and_codes_and_kinds_are_not():
    names = [f"Plaza {letter}" for letter in "ABCDEFGHIJJJ"]
    columns = {"TIPO": ["Terminal", "Intermedia"] * 6, "CVE": [f"STC01{n:02}" for n in range(12)]}
    points = geopandas.points_from_xy(range(12), range(12), crs=4326)
    frame = geopandas.GeoDataFrame(columns, geometry=points)
    assert Frame(frame, "stations").name_field is None
    assert Frame(frame.assign(ESTACION=names), "stations").names.tolist() == names


def scrambled(frame, crs, seed=0):
    """In another order and CRS, under an index that is no position."""
    return (
        frame.set_axis([f"id{row}" for row in frame.index])
        .sample(frac=1, random_state=seed)
        .to_crs(crs)
    )


def in_first_order(frame):
    return frame.loc[[f"id{row}" for row in range(len(frame))]]


def test_the_manuals_examples_run_and_name_every_function(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    page, names = MANUAL.read_text(encoding="utf-8"), {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), names)
    assert "Population density" in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert len(capsys.readouterr().out) < 8000
    assert list(names["plan"].status.tail(2)) == ["planned"] * 2
    assert names["plan"].net_new == pytest.approx(names["plan"].change.sum())
    assert [name for name in sl.__all__ if name not in page or not getattr(sl, name)] == []


def test_importing_the_package_loads_nothing():
    code = "import sys, stationlens; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True).returncode == 0


@pytest.mark.parametrize("crs", [32651, 3857, "+proj=utm +zone=51 +units=us-ft"])
def test_neither_the_crs_nor_the_order_changes_what_is_measured(city, crs):
    def measured(stations, pois, streets, census):
        units = sl.station_buffers(stations, radius=800)
        units = sl.measure_points(units, pois, category="category")
        units = sl.measure_lines(units, streets)
        units = sl.measure_distance(units, pois.sort_values("category").query("category == 'bank'"))
        return sl.measure_network(sl.measure_areas(units, census, value="population"))

    layers = [city[name] for name in ("stations", "poi", "streets", "census")]
    plain, given = measured(*layers), [scrambled(layer, crs) for layer in layers]
    before = given[0].copy()
    other = measured(*given)
    assert other.index.equals(given[0].index) and other.crs == given[0].crs
    pd.testing.assert_frame_equal(given[0], before)
    assert other.to_crs(32651).area.to_numpy() == pytest.approx(np.pi * 800**2, rel=0.005)
    numbers = plain.select_dtypes("number")
    assert len(numbers.columns) > 30
    assert in_first_order(other)[numbers.columns].to_numpy() == pytest.approx(
        numbers.to_numpy(), rel=1e-4, abs=1e-6, nan_ok=True
    )


def test_a_study_does_not_depend_on_the_order_or_the_crs(city):
    plain, other = (
        sl.compare_models(units, "Ridership", VARIABLES, models=["OLS", "svc"])
        for units in (city["units"], scrambled(city["units"], 3857))
    )
    assert other.findings.effect.to_numpy() == pytest.approx(plain.findings.effect, rel=1e-4)
    places = scrambled(city["units"], 32651, seed=1)
    assert in_first_order(sl.predict(other, places)).predicted.to_numpy() == pytest.approx(
        plain.predict(city["units"]).predicted, rel=1e-4
    )
    assert other.results().index.equals(other.stations.index)
    assert len(repr(plain)) < 100 < len(plain.summary()) < 1000


def test_ols_agrees_with_statsmodels_and_keeps_a_row_with_a_gap(city):
    units = scrambled(city["units"], 4326).astype({"pop_density": "Float64"})
    units.loc["id3", "pop_density"] = pd.NA
    with pytest.warns(sl.StationLensWarning, match="1 of 60 rows"):
        fit = sl.ols(units, "ridership", VARIABLES, standardize=False)
    complete = units.drop("id3")
    theirs = sm.OLS(complete.ridership, sm.add_constant(complete[VARIABLES].astype(float))).fit()
    assert fit.terms.estimate.to_numpy() == pytest.approx(theirs.params)
    assert fit.predicted.drop("id3").to_numpy() == pytest.approx(theirs.fittedvalues)
    assert np.isnan(fit.predicted["id3"])


@pytest.mark.parametrize("model", ["gwr", "mgwr", "svc"])
def test_a_local_model_gives_a_frame_with_a_summary_and_a_report(city, model, tmp_path):
    fit = getattr(sl, model)(city["units"], "ridership", VARIABLES)
    assert (fit.beta_pop_density > 0).all()
    assert model.upper() in fit.summary() and len(fit.summary()) < 800
    fit.save_report(tmp_path / "report.html")
    assert model.upper() in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_a_graph_is_matched_by_its_ids(city):
    stations = scrambled(city["stations"], 32651)
    graph = Graph.build_knn(in_first_order(stations), 8)
    ours = sl.morans_i(stations, "ridership")
    assert sl.morans_i(stations, "ridership", weights=graph).to_numpy() == pytest.approx(ours)
    pd.testing.assert_frame_equal(
        sl.hotspots(stations, "ridership", weights=graph), sl.hotspots(stations, "ridership")
    )
    with pytest.raises(sl.InputError, match="not among the rows"):
        sl.local_moran(city["stations"], "ridership", weights=graph)


def test_walksheds_lie_within_their_distance(city):
    stations = city["stations"].to_crs(32651)
    sheds = sl.walksheds(stations, city["streets"], distance=500)
    assert sheds.within(stations.buffer(510)).all() and (sheds.area > 50_000).all()


def test_ridership_is_the_mean_day_of_each_type(city, tmp_path):
    stations = city["stations"].head(2)
    days = pd.date_range("2024-03-04", periods=14)
    rows = [(name, day, 10 if day.weekday() > 4 else 30) for name in stations.name for day in days]
    pd.DataFrame(rows, columns=["stop", "day", "on"]).to_csv(tmp_path / "t.csv", index=False)
    found = sl.ridership(
        stations, tmp_path / "t.csv", name_field="name", station="stop", counts="on", date="day"
    )
    assert (list(found.on_weekday), list(found.on_weekend)) == ([30, 30], [10, 10])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda s: sl.thiessen_units(pd.DataFrame(s)), "must be GeoDataFrame"),
        (lambda s: sl.thiessen_units(s.set_crs(None, allow_override=True)), "with a CRS"),
        (lambda s: sl.thiessen_units(geopandas.GeoDataFrame({"a": [1]})), "with a CRS"),
        (lambda s: sl.thiessen_units(s.to_crs(32651).set_crs(4326, allow_override=True)), "metres"),
        (lambda s: sl.thiessen_units(s.set_crs(32651, allow_override=True)), "are degrees"),
        (lambda s: sl.thiessen_units(s.head(0)), "no rows"),
        (lambda s: sl.thiessen_units(s, radius="800"), "“radius” must be float"),
        (lambda s: sl.thiessen_units(s, radius=-1), "“radius” must be float"),
        (lambda s: sl.thiessen_units(s, radius=np.nan), "“radius” must be float"),
        (lambda s: sl.thiessen_units(s, radios=800), "It takes stations, radius"),
        (lambda s: sl.measure_points(s, s), "No station unit has an area"),
        (lambda s: sl.gwr(s, "ridershp", "n_lines"), "Did you mean “ridership”"),
        (lambda s: sl.gwr(s, "ridership", "n_lines", kernel="box"), "'bisquare' | 'gaussian'"),
        (lambda s: sl.ols(s, "ridership", [1]), "“variables” must be"),
        (lambda s: sl.ols(s, "ridership", []), "at least one field"),
        (lambda s: sl.compare_models(s, "ridership", "n_lines", models=["forest"]), "among ols"),
        (lambda s: sl.study(s, "ridership", area="walkshed"), "layer of streets"),
        (lambda s: sl.predict(s, s), "“study” must be Study"),
    ],
)
def test_a_bad_argument_gets_our_own_error(city, call, message):
    with pytest.raises(sl.InputError, match=re.escape(message)):
        call(city["stations"])


@pytest.mark.parametrize("riders", [0, 28])
def test_a_closed_station_is_no_priority(city, riders):
    units = city["units"].copy()
    usual = sl.station_priorities(sl.compare_models(units, "ridership", VARIABLES, models=["ols"]))
    shut = usual.expected.sort_values().index[40]
    units.loc[shut, "ridership"] = riders
    found = sl.station_priorities(sl.compare_models(units, "ridership", VARIABLES, models=["ols"]))
    assert (found.standing[shut], found.outside[shut]) == ("outside", "ridership")
    assert pd.isna(found.priority[shut]) and pd.notna(usual.priority[shut])
