"""What 0.2.0 stored opens whole. The files were written by that release: see tests/stored."""

import zipfile
from pathlib import Path

import numpy as np
import pytest

from stationlens.core.errors import InputError
from stationlens.processing.algorithms.study.stored import open_study
from stationlens.processing.write.geopackage import layer_names
from stationlens.tests.support import numbers, run
from stationlens.ui.explorer.panel import Explorer
from stationlens.ui.study.panel import StudyPanel
from stationlens.ui.study.steps import study_steps


@pytest.fixture
def folder(project, tmp_path):
    with zipfile.ZipFile(Path(__file__).parents[1] / "stored" / "0.2.0.zip") as archive:
        archive.extractall(tmp_path)
    return tmp_path


def test_every_model_comes_out_as_it_was_stored(project, folder):
    study = open_study(folder / "study.gpkg", project.transformContext()).study
    assert study.outcomes == ("riders", "evening")
    for outcome in study.outcomes:
        for model in ("ols", "gwr", "mgwr"):
            fit = study.fit(outcome, model)
            stored = numbers(f"{folder}/study.gpkg|layername={outcome}_{model}", "predicted")
            found = fit.design.on_all_rows(fit.design.in_outcome_units(fit.fitted))
            np.testing.assert_allclose(found, stored, rtol=1e-5)
            assert np.isnan(found[0])


def test_a_model_whose_settings_were_not_stored_is_refused_rather_than_changed(project, folder):
    study = open_study(folder / "bounded.gpkg", project.transformContext()).study
    assert study.fit(model="ols").design.n == 60
    with pytest.raises(InputError, match="no longer comes out as the study stored it"):
        study.fit(model="gwr")


def test_the_panel_shows_the_saved_form(project, folder, iface, keep):
    panel = keep(StudyPanel(iface))
    assert project.read(str(folder / "project.qgs"))
    given = next(study_steps(panel.form.settings())).parameters
    expected = {
        "AREA": 1, "RADIUS": 700, "DEPENDENT": ["riders", "evening"], "LOG_OUTCOME": True,
        "STATION_FIELDS": ["exits", "noise"], "VALIDATION": 2, "OUTPUT": str(folder / "study.gpkg"),
    }  # fmt: skip
    assert {name: given[name] for name in expected} == expected
    assert project.mapLayer(given["PARKING"]).name() == "shops"
    assert not project.isDirty()


def test_the_explorer_masks_and_printing_start_where_the_project_left_off(
    project, folder, iface, keep
):
    assert project.read(str(folder / "project.qgs"))
    explorer = keep(Explorer(iface))
    explorer.open()
    layer = explorer.choices.draw()
    assert layer.name() == "riders: GWR"
    assert (explorer.choices.maps.currentData(), explorer.choices.rule.alpha) == (
        "beta_exits",
        0.01,
    )
    masked = run("masksignificance", INPUT=layer, ALPHA=0.01)["OUTPUT"]
    count = np.isfinite(numbers(masked, "sig_exits")).sum()
    assert count and f"at {count} of 59" in explorer.summary.text()
    run("printlayout", INPUT=layer, OUTPUT=str(folder / "maps.pdf"))
    assert (folder / "maps.pdf").read_bytes().startswith(b"%PDF")


def test_a_new_study_takes_the_place_of_the_old_one_in_its_file_and_the_project(project, folder):
    assert project.read(str(folder / "project.qgs"))
    run(
        "comparemodels", INPUT=str(folder / "stations.geojson"), DEPENDENT="riders",
        EXPLANATORY="exits", VALIDATION=2, OUTPUT=str(folder / "study.gpkg"),
    )  # fmt: skip
    assert not [name for name in layer_names(folder / "study.gpkg") if "evening" in name]
    assert [group.name() for group in project.layerTreeRoot().findGroups()] == ["riders"]
    assert all(layer.isValid() for layer in project.mapLayers().values())


def test_priorities_and_the_brief_start_from_it(folder):
    study = str(folder / "study.gpkg")
    ranked = run("stationpriorities", STUDY=study, OUTCOME="evening")["OUTPUT"]
    expected = numbers(ranked, "expected")
    known = np.isfinite(expected)
    assert not known[0] and known.sum() > 50
    assert np.corrcoef(expected[known], numbers(ranked, "evening")[known])[0, 1] > 0.8
    run("brief", STUDY=study, OUTPUT=str(folder / "brief.pdf"))
    assert (folder / "brief.pdf").read_bytes().startswith(b"%PDF")
