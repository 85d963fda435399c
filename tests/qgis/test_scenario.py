"""Scenarios on a synthetic grid city whose riders follow its residents with a known elasticity."""

import numpy as np
import pytest
import shapely
from qgis.core import QgsProcessingException

from stationlens.tests.support import Log, legend, make_layer, numbers, run, values

CRS, CORNER = "EPSG:32632", np.array([500_000, 5_500_000])
GRID = 1200.0 * np.mgrid[0:9, 0:9].reshape(2, -1).T
MIDDLE = 40


def points(xy, **fields):
    return make_layer(
        np.array(xy, dtype=float) + CORNER, CRS, columns=fields or {"id": range(len(xy))}
    )


@pytest.fixture(scope="module")
def city(tmp_path_factory):
    rng, folder = np.random.default_rng(4), tmp_path_factory.mktemp("grid")
    xy = GRID + rng.uniform(-100, 100, GRID.shape)
    people = np.round(8000 * rng.lognormal(0, 0.7, len(xy)))
    exits = rng.integers(1, 5, len(xy))
    riders = np.round(20 * people**0.6 * np.exp(0.2 * exits + rng.normal(0, 0.08, len(xy))))
    names = [f"S{row}" for row in range(len(xy))]
    stations = points(
        xy, name=names, riders=riders, share=riders / 1e5, exits=exits, pop_500m=people
    )
    # Homes lie all around each station, and on past the edge of the network.
    ring = 250 * np.array([(1, 0), (0, 1), (-1, 0), (0, -1)])
    edge = [(-4000, -4000), (16000, 16000)]
    homes = points(
        [*(xy[:, None] + ring).reshape(-1, 2), *edge], n=[*np.repeat(people / 4, 4), 1, 1]
    )
    census = str(folder / "homes.gpkg")
    import processing

    processing.run("native:savefeatures", {"INPUT": homes, "OUTPUT": census})
    common = {"INPUT": stations, "MODELS": [0, 3], "FOLDS": 3}
    layers = {"POPULATION": census, "POPULATION_FIELD": "n", "RADIUS": 900}
    found = {"xy": xy, "riders": riders, "people": people, "census": census}
    found["layers"] = run(
        "study", **common, **layers, DEPENDENT="riders", STATION_FIELDS=["exits"],
        OUTPUT=str(folder / "layers.gpkg"),
    )["OUTPUT"]  # fmt: skip
    found["fields"] = run(
        "comparemodels", **common, DEPENDENT=["riders", "share"], EXPLANATORY=["pop_500m", "exits"],
        OUTPUT=str(folder / "fields.gpkg"),
    )["OUTPUT"]  # fmt: skip
    return found


def adds_up(result):
    layer = result["OUTPUT"]
    before, after, change = (numbers(layer, f) for f in ("before", "predicted", "change"))
    np.testing.assert_allclose(after - before, change, atol=1e-6)
    assert result["NET_NEW"] == pytest.approx(np.nansum(change), abs=1e-6)
    assert (
        not (numbers(layer, "lower") > after).any() and not (numbers(layer, "upper") < after).any()
    )
    assert not (numbers(layer, "lower")[after > 0] <= 0).any()
    return change


def test_an_empty_scenario_leaves_the_real_counts(city):
    result = run("scenario", STUDY=city["layers"])
    assert not adds_up(result).any()
    np.testing.assert_array_equal(numbers(result["OUTPUT"], "predicted"), city["riders"])


def test_a_new_station_draws_from_its_neighbours_only(city, tmp_path):
    place, log, page = city["xy"][MIDDLE] + (500, 0), Log(), tmp_path / "report.html"
    planned = points([place], name=["<b>New"], exits=[2])
    result = run("scenario", log, STUDY=city["layers"], PLANNED=planned, REPORT=str(page))
    change, layer = adds_up(result), result["OUTPUT"]
    assert values(layer, "status") == ["existing"] * 81 + ["planned"]
    assert values(layer, "name")[-2:] == ["S80", "<b>New"]
    metres = np.linalg.norm(city["xy"] - place, axis=1)
    assert (change[:-1] <= 0).all() and change[MIDDLE] < -0.05 * change[-1]
    assert (np.abs(change[:-1][metres > 3500]) < 1).all()
    assert 0 < result["NET_NEW"] == pytest.approx(change[-1] - result["DRAWN"])
    assert numbers(layer, "spacing_km")[[MIDDLE, -1]] == pytest.approx(0.5, abs=0.002)
    assert "Planned" in legend(layer) and "real openings" in log
    html = page.read_text(encoding="utf-8")
    assert "real openings" in html and "&lt;b&gt;New" in html and "<b>New" not in html


def test_only_nearby_areas_are_redrawn_yet_all_match_a_whole_new_study(city):
    xy = np.vstack([np.delete(city["xy"], 10, axis=0), city["xy"][MIDDLE] + (600, 500)])
    given = {"PLANNED": points(xy[-1:]), "CLOSED": points(city["xy"][10:11])}
    layer = run("scenario", STUDY=city["layers"], **given)["OUTPUT"]
    whole = run("thiessenunits", INPUT=points(xy), RADIUS=900)["OUTPUT"]
    areas = np.delete(numbers(layer, "area_km2"), 10)
    np.testing.assert_allclose(areas, numbers(whole, "area_km2"), rtol=1e-3)
    homes = {"POPULATION": city["census"], "POPULATION_FIELD": "n"}
    whole = run("measurenetwork", INPUT=points(xy), **homes)["OUTPUT"]
    for name in ("pop_served", "pop_wider"):
        np.testing.assert_allclose(np.delete(numbers(layer, name), 10), numbers(whole, name), 1e-3)
    assert "exits" in values(layer, "note")[-1]


def test_the_opening_factor_is_shown_and_can_be_set(city):
    place, own = [city["xy"][MIDDLE] + (600, 600)], {"pop_500m": [8000], "exits": [2]}

    def forecast(planned, **options):
        layer = run("scenario", STUDY=city["fields"], PLANNED=planned, **options)["OUTPUT"]
        return numbers(layer, "predicted")[-1], numbers(layer, "opening_factor")[-1]

    mature, one = forecast(points(place, **own), OPENING_FACTOR=1)
    assert one == 1 and mature == pytest.approx(20 * 8000**0.6 * np.exp(0.4), rel=0.1)
    usual, factor = forecast(points(place, **own))
    assert usual == pytest.approx(factor * mature)
    assert forecast(points(place, **own, opening_factor=[2]))[0] == pytest.approx(2 * mature)


def test_a_closed_station_gives_some_riders_to_its_neighbours(city):
    result = run("scenario", STUDY=city["fields"], CLOSED=points([city["xy"][MIDDLE] + 20]))
    change = adds_up(result)
    assert values(result["OUTPUT"], "status")[MIDDLE] == "closed"
    assert change[MIDDLE] == -city["riders"][MIDDLE] < result["NET_NEW"] < 0
    assert (np.delete(change, MIDDLE) >= 0).all()
    with pytest.raises(QgsProcessingException, match="not within 150 m"):
        run("scenario", STUDY=city["fields"], CLOSED=points([city["xy"][MIDDLE] + 500]))


@pytest.mark.parametrize("study", ["layers", "fields"])
def test_more_residents_give_the_planted_gain(city, study):
    homes = points([city["xy"][MIDDLE] + (250, 0)], Residents=[city["people"][MIDDLE]])
    result = run("scenario", STUDY=city[study], CHANGES=homes)
    gain = adds_up(result) / city["riders"]
    assert gain[MIDDLE] == pytest.approx(2**0.6 - 1, rel=0.25)
    assert numbers(result["OUTPUT"], "change_lower")[MIDDLE] > 0 and abs(gain[0]) < 1e-6


def test_a_change_that_the_model_cannot_see_is_null_and_not_0(city):
    log = Log()
    result = run(
        "scenario", log, STUDY=city["layers"], CHANGES=points(city["xy"][[3]], bus_stops=[5])
    )
    assert values(result["OUTPUT"], "change")[3] is None and result["NET_NEW"] is None
    assert "cannot see bus_stops" in values(result["OUTPUT"], "note")[3]
    assert "It can see residents" in log
    with pytest.raises(QgsProcessingException, match="no amounts to add"):
        run("scenario", STUDY=city["layers"], CHANGES=points(city["xy"][[3]]))


def test_a_rate_is_not_drawn_from_neighbours(city):
    planned = points([city["xy"][MIDDLE] + 600], pop_500m=[8000], exits=[2])
    result = run("scenario", STUDY=city["fields"], OUTCOME="Share", PLANNED=planned)
    assert numbers(result["OUTPUT"], "predicted")[-1] == pytest.approx(0.0655, rel=0.1)
    assert result["NET_NEW"] is None and values(result["OUTPUT"], "change")[MIDDLE] is None


def test_an_overtaken_terminus_loses_more_than_its_distance_suggests(tmp_path):
    rng = np.random.default_rng(0)
    xy = np.array(
        [(3000 * k * np.cos(a), 3000 * k * np.sin(a)) for a in (0, 2, 4) for k in range(1, 13)]
    )
    size = rng.lognormal(8, 0.5, len(xy))
    stations = points(xy, riders=size * rng.lognormal(0, 0.2, len(xy)), size=size)
    options = {"DEPENDENT": "riders", "EXPLANATORY": ["size"], "MODELS": [0], "VALIDATION": 2}
    study = run("comparemodels", INPUT=stations, **options, OUTPUT=str(tmp_path / "s.gpkg"))[
        "OUTPUT"
    ]
    planned = points([(40_000, 0), (44_000, 0), (16_500, 0)], size=[5000] * 3)
    result = run("scenario", STUDY=study, PLANNED=planned)
    assert values(result["OUTPUT"], "opening")[-3:] == ["extension", "terminus", "infill"]
    lost = -adds_up(result)[:36] / numbers(stations, "riders")
    assert lost[11] > 0.15 and lost[10] < 0.01


def test_predict_and_priorities_start_from_the_study(city):
    places = points([(600, 600)], pop_500m=[8000], exits=[2])
    layer = run("predict", STUDY=city["fields"], LOCATIONS=places)["OUTPUT"]
    assert numbers(layer, "predicted")[0] == pytest.approx(20 * 8000**0.6 * np.exp(0.4), rel=0.1)
    layer = run("stationpriorities", STUDY=city["fields"], DEPENDENT="share")["OUTPUT"]
    assert np.nanmax(numbers(layer, "expected")) < 1
    with pytest.raises(QgsProcessingException, match="Choose a stored study"):
        run("stationpriorities")


def test_a_new_line_brings_riders_to_the_stations_that_it_joins(tmp_path):
    import processing

    def lines(paths):
        shapes = [shapely.LineString(np.array(path) + CORNER) for path in paths]
        return make_layer(
            shapes, CRS, "LineString", columns={"name": [str(path) for path in paths]}
        )

    rows = [[(0, y), (9600, y)] for y in 1200 * np.arange(9)]
    columns = [[(x, 0), (x, 9600)] for x in (1200, 4800, 7200)]
    count = 1 + np.isin(GRID[:, 0], (1200, 4800, 7200))
    riders = 1000 * 2.0**count * np.random.default_rng(1).lognormal(0, 0.1, len(GRID))
    file = str(tmp_path / "lines.gpkg")
    processing.run("native:savefeatures", {"INPUT": lines(rows + columns), "OUTPUT": file})
    study = run(
        "study", INPUT=points(GRID, riders=riders), DEPENDENT="riders", LINES=file, MODELS=[3],
        EXPLANATORY="n_lines", VALIDATION=2, OUTPUT=str(tmp_path / "study.gpkg"),
    )["OUTPUT"]  # fmt: skip
    new, planned = lines([[(2400, 6000), (2400, 12000)]]), points([(2400, 12000)])
    result = run("scenario", STUDY=study, LINES=new, PLANNED=planned)
    joined = (GRID[:, 0] == 2400) & (GRID[:, 1] >= 6000)
    gain = adds_up(result)[:-1] / riders
    assert gain[joined] == pytest.approx(1, abs=0.25) and np.abs(gain[~joined]).max() < 0.05
    assert numbers(result["OUTPUT"], "terminus")[-1] == 1
    # Between two lines it is on a spur, which is no terminus; past a line's end it is one.
    result = run("scenario", STUDY=study, PLANNED=points([(3600, 4150), (11000, 2400)]))
    assert numbers(result["OUTPUT"], "terminus")[-2:].tolist() == [0, 1]


def test_predict_measures_what_the_places_lack(city):
    xy = [city["xy"][MIDDLE] + (600, 600), city["xy"][7]]
    planned = run("scenario", STUDY=city["layers"], PLANNED=points(xy[:1], exits=[2]))["OUTPUT"]
    stations = f"{city['layers']}|layername=study_stations"
    fields = ("pop_density", "pop_served", "pop_wider", "spacing_km")
    given = {name: [numbers(planned, name)[-1], numbers(stations, name)[7]] for name in fields}
    bare, filled = (
        numbers(run("predict", STUDY=city["layers"], LOCATIONS=places)["OUTPUT"], "predicted")
        for places in (points(xy, exits=[2, 1]), points(xy, exits=[2, 1], **given))
    )
    np.testing.assert_allclose(bare, filled)
    with pytest.raises(QgsProcessingException, match="no field “exits”"):
        run("predict", STUDY=city["layers"], LOCATIONS=points(xy))


@pytest.mark.parametrize("added", [0, 5000])
def test_predict_says_that_it_cannot_see_an_edited_total(city, added):
    total, log = numbers(f"{city['layers']}|layername=study_stations", "pop_total")[7], Log()
    places = points([city["xy"][7]], name=["S7"], pop_total=[total + added])
    run("predict", log, STUDY=city["layers"], LOCATIONS=places)
    assert ("cannot see the edits of pop_total at S7" in log) == bool(added)


def test_codes_and_rows_without_counts_are_no_riders(city, tmp_path):
    """The stations' layer already lists the planned one, and another has a code for its count."""
    place, forecasts = city["xy"][-1] + (2500, 0), []
    for listed in (0, 1):
        stations = points(
            [*city["xy"], *[place] * listed],
            riders=[-1, *city["riders"][1:], *[None] * listed],
            pop_500m=[*city["people"], *[None] * listed],
            blank=[1.0, *[None] * (80 + listed)],
        )
        study = run(
            "comparemodels", INPUT=stations, DEPENDENT="riders", EXPLANATORY=["pop_500m", "blank"],
            MODELS=[0], VALIDATION=2, OUTPUT=str(tmp_path / f"{listed}.gpkg"),
        )["OUTPUT"]  # fmt: skip
        result = run("scenario", STUDY=study, PLANNED=points([place], pop_500m=[-9999]))
        adds_up(result)
        layer = result["OUTPUT"]
        assert values(layer, "before")[0] is None and "pop_500m" in values(layer, "note")[-1]
        assert values(layer, "status")[-2:] == ["existing", "planned"]
        forecasts.append([result["NET_NEW"], numbers(layer, "predicted")[-1]])
    np.testing.assert_allclose(*forecasts, rtol=1e-6)


def test_mistaken_plans_are_refused_or_named(city):
    study, log = city["fields"], Log()
    with pytest.raises(QgsProcessingException, match="over 200 km"):
        run("scenario", STUDY=study, CHANGES=points([(0, 900_000)], residents=[5]))
    with pytest.raises(QgsProcessingException, match="at most 20"):
        run("scenario", STUDY=study, PLANNED=points([(600, 600)], opening_factor=[80]))
    run("scenario", log, STUDY=study, PLANNED=points([city["xy"][3]], name=["Again"]))
    assert "second stations beside it: Again" in log
