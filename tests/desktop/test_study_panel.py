"""The study panel's form, and what it asks of the algorithms."""

import gc

import numpy as np
import pytest
from qgis.core import QgsField, QgsPointXY
from qgis.PyQt.QtCore import QMetaType, Qt
from qgis.PyQt.QtTest import QTest

from stationlens.processing.algorithms.study.stored import open_study
from stationlens.processing.read.sources import file_of
from stationlens.tests.support import make_layer, numbers, run, values
from stationlens.ui.study.groups import GROUP
from stationlens.ui.study.panel import StudyPanel


@pytest.fixture
def panel(project, iface, keep, tmp_path):
    gc.collect()  # or a worker thread may come to free the Qt objects of earlier tests
    project.setFileName(str(tmp_path / "project.qgs"))
    return keep(StudyPanel(iface))


@pytest.fixture
def city(project, panel):
    """Stations near Shanghai, and POIs from a Chinese web map."""
    rng = np.random.default_rng(1)
    places = rng.uniform([121.3, 31.1], [121.5, 31.3], (3060, 2))
    columns = {"riders": [f"{n}" for n in rng.integers(100, 999, 60)], "lines": rng.normal(size=60)}
    stations = make_layer(places[:60], name="stations", columns={"name": ["A"] * 60, **columns})
    kinds = rng.choice(["餐饮服务;中餐厅", "Cafe ", "cafe", "bank", "bench"], 3000)
    pois = make_layer(places[60:], name="pois", kind="Point", columns={"type": kinds})
    project.addMapLayers([stations, pois])
    panel.form.show_settings(
        {"INPUT": stations.id(), "DEPENDENT": ["riders"], "POIS": pois.id(), "POI_CATEGORY": "type"}
    )
    return stations, pois


def finish(panel):
    for _ in range(2400):
        if panel.run is None:
            return panel.status.text()
        QTest.qWait(50)
    pytest.fail("the run did not end")


def test_the_first_step_that_is_not_ready_is_named(panel, city):
    stations = {"INPUT": city[0].id()}
    for step, settings in (
        (1, {}),
        (1, stations | {"SELECTED": True}),
        (2, stations | {"AREAS": "walksheds"}),
        (3, stations),
        (4, stations | {"DEPENDENT": ["riders"]}),
    ):
        panel.form.show_settings(settings)
        panel.start.click()
        assert panel.run is None and panel.status.text().startswith(f"Step {step}")


def test_numbers_are_offered_even_as_text(panel, city):
    outcomes = panel.form.inputs["DEPENDENT"]
    assert [outcomes.itemText(i) for i in range(outcomes.count())] == ["riders", "lines"]


def test_only_the_chosen_stations_fields_are_watched(panel, city):
    stations, pois = city
    offers = []
    panel.form.inputs["EXPLANATORY"].offer = offers.append
    for layer in (pois, stations, pois, stations):
        panel.form.inputs["INPUT"].layers.setLayer(layer)
    offers.clear()
    for layer in city:
        layer.addExpressionField("1", QgsField("added", QMetaType.Type.Int))
    assert offers == [["riders", "lines", "added"]]


def test_the_panel_gives_what_the_algorithms_give(panel, city, tmp_path):
    stations, pois = city
    source = panel.form.inputs["POIS"]
    dialog = source.groups_dialog()
    dialog.presets.setCurrentIndex(2)
    dialog.presets.activated.emit(2)
    rows = {dialog.table.item(r, 0).text(): r for r in range(dialog.table.rowCount())}
    groups = {name: dialog.table.item(row, GROUP).text() for name, row in rows.items()}
    assert groups == {"餐饮服务;中餐厅": "food", "cafe": "food", "bank": "business", "bench": ""}
    assert dialog.choice() == (2, [])
    dialog.table.selectRow(rows["bench"])
    dialog.name.setEditText("Seats")
    dialog.assign.click()

    stations.selectByIds(list(range(1, 51)))
    more = {
        "POI_GROUPS": dialog.choice()[1],
        "POIS_DATUM": 1,
        "SELECTED": True,
        "SCREEN": False,
        "VALIDATE": False,
    }
    panel.form.show_settings(
        panel.form.settings() | more | {"AREAS": "stationbuffers", "REACH": 1500}
    )
    panel.start.click()
    assert finish(panel) == "Done. The results are in study.gpkg.", panel.log.toPlainText()

    units = run("stationbuffers", INPUT=stations, RADIUS=1500)["OUTPUT"]
    own = ["cafe", "food", "餐饮*", "food", "bench", "seats"]
    options = {"POIS": pois, "POIS_DATUM": 1, "POI_CATEGORY": "type", "POI_GROUPS": own}
    expected = run("builtenvironment", INPUT=units, **options)["OUTPUT"]
    result = f"{tmp_path}/study.gpkg|layername=riders_mgwr"
    for field in ("poi_food_density", "poi_seats_density"):
        found = dict(zip(values(result, "lines"), values(result, field), strict=True))
        wanted = zip(values(expected, "lines")[:50], values(expected, field), strict=False)
        assert found == pytest.approx(dict(wanted))
    assert np.isfinite(numbers(result, "beta_poi_seats_density")).sum() > 45
    assert (tmp_path / "study_report.html").is_file()


def test_an_algorithms_refusal_is_shown(panel, city, project, tmp_path):
    city[0].setCrs(type(city[0].crs())())
    panel.start.click()
    assert "has no coordinate reference system" in finish(panel)
    assert panel.form.isEnabled() and not list(tmp_path.glob("*.gpkg"))


def test_a_removed_layer_is_not_replaced_by_the_next(panel, city, project):
    project.removeMapLayer(city[1])
    assert "POIS" not in panel.form.settings()


def test_closing_the_project_stops_the_run_and_empties_the_form(panel, city, project, tmp_path):
    panel.start.click()
    project.clear()
    QTest.qWait(200)
    assert panel.run is None and "INPUT" not in panel.form.settings()
    assert not project.isDirty() and not project.mapLayers() and not list(tmp_path.glob("*.gpkg"))


def test_station_types_are_offered_as_variables_and_names_are_not(panel, project):
    layer = make_layer(
        [(10 + i / 100, 50) for i in range(30)],
        columns={
            "name": [f"S{i}" for i in range(30)],
            "mode": ["tram", "metro"] * 15,
            "n": range(30),
        },
    )
    panel.form.inputs["INPUT"].layers.setLayer(project.addMapLayer(layer))
    offered = panel.form.inputs["EXPLANATORY"]
    assert [offered.itemText(i) for i in range(offered.count())] == ["n", "mode"]


def test_further_pois_and_a_clicked_centre_reach_the_study(panel, city, project, iface, tmp_path):
    rng = np.random.default_rng(2)
    schools = make_layer(rng.uniform([121.3, 31.1], [121.5, 31.3], (400, 2)), name="schools")
    pois = panel.form.inputs["POIS"]
    pois.more.click()
    pois.further[0].layers.setLayer(project.addMapLayer(schools))
    iface.mapCanvas().setDestinationCrs(schools.crs())
    panel.form.centre.tool.canvasClicked.emit(QgsPointXY(121.4, 31.2), Qt.MouseButton.LeftButton)
    panel.form.show_settings(panel.form.settings() | {"VALIDATE": False, "SCREEN": False})
    panel.start.click()
    assert finish(panel).startswith("Done"), panel.log.toPlainText()

    stored = open_study(tmp_path / "study.gpkg", project.transformContext())
    assert {"poi_schools_density", "cbd_km"} <= set(stored.study.variables)
    lon, lat = stored.study.stations.lonlat.T
    km = np.hypot((lon - 121.4) * 95.3, (lat - 31.2) * 110.9)
    np.testing.assert_allclose(stored.study.stations.columns["cbd_km"], km, rtol=0.005)
    assert len(stored.recipe.survey.measures) == 2


def test_two_studies_of_one_outcome_have_their_own_groups(panel, city, project):
    for name in ("first", "second", "second"):
        panel.form.show_settings(
            panel.form.settings() | {"VALIDATE": False, "SCREEN": False, "OUTPUT": name}
        )
        panel.start.click()
        assert finish(panel).startswith("Done"), panel.log.toPlainText()
    files = {
        group.name(): {file_of(node.layer())[0].stem for node in group.findLayers()}
        for group in project.layerTreeRoot().findGroups()
    }
    assert files == {"riders": {"first"}, "riders (second)": {"second"}}
