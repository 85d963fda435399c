import re
import shutil
import subprocess
import unicodedata

import numpy as np
import pytest
from qgis.core import (
    QgsLayoutExporter,
    QgsLayoutItemMap,
    QgsLayoutItemPicture,
    QgsLayoutItemScaleBar,
    QgsProcessingException,
    QgsVectorLayer,
)
from qgis.PyQt.QtGui import QImage

from stationlens.tests.support import Log, make_layer, numbers, run, run_command

needs_poppler = pytest.mark.skipif(not shutil.which("pdftotext"), reason="pdftotext is absent")


@pytest.fixture
def source(study):
    return f"{study}|layername=y_mgwr"


def text_of(pdf):
    done = subprocess.run(["pdftotext", pdf, "-"], capture_output=True, text=True, check=True)
    return unicodedata.normalize("NFKC", done.stdout)


def items(layout, kind):
    return [item for item in layout.items() if isinstance(item, kind)]


def coefficients(count, **where):
    rising = np.linspace(-1, 1, 20)
    columns = {f"{p}_v{i}": k * rising for i in range(count) for p, k in (("beta", 1), ("t", 6))}
    return make_layer([(10 + i / 50, 60 + i % 5 / 50) for i in range(20)], columns=columns, **where)


@needs_poppler
def test_the_command_line_prints_each_variable_under_a_title_that_stays_text(source, tmp_path):
    run_command("printlayout", INPUT=source, TITLE="[% 1 + 1 %]", OUTPUT=tmp_path / "maps.pdf")
    text = text_of(tmp_path / "maps.pdf")
    for part in ("[% 1 + 1 %]", "x, 1 more", "Difference in y", "false discovery rate 5%"):
        assert part in text
    assert text.count("Not significant") == text.count("No data") == text.count(" km") == 1
    assert re.search(r"^S\d{3}$", text, re.MULTILINE)
    assert re.search(
        r'Not mapped: z "b", 1 more \(−0.5\d* to −0.\d+ at every', " ".join(text.split())
    )


@needs_poppler
def test_many_maps_fill_pages_of_a_pdf_but_one_png(plugin, tmp_path):
    run("printlayout", INPUT=coefficients(7), OUTPUT=str(tmp_path / "maps.pdf"))
    assert text_of(tmp_path / "maps.pdf").count("\f") == 2
    run("printlayout", INPUT=coefficients(7), OUTPUT=str(tmp_path / "maps.png"), DPI=50)
    assert sorted(file.name for file in tmp_path.iterdir()) == ["maps.pdf", "maps.png"]
    picture = QImage(str(tmp_path / "maps.png"))
    assert picture.width() == pytest.approx(297 / 25.4 * 50, abs=1)
    assert picture.height() > picture.width()


def test_a_map_in_degrees_is_true_to_scale(project):
    results = run("printlayout", INPUT=coefficients(1), OUTPUT=None, ADD_TO_PROJECT=True)
    layout = project.layoutManager().layoutByName(results["LAYOUT"])
    (item,), (bar,) = items(layout, QgsLayoutItemMap), items(layout, QgsLayoutItemScaleBar)
    # 0.38° of longitude at 60° N are 21.2 km, and the margins add 8%.
    assert item.extent().width() == pytest.approx(1.08 * 21_200, rel=0.01)
    assert bar.linkedMap() is item and 2 <= bar.unitsPerSegment() <= 10
    assert not items(layout, QgsLayoutItemPicture)[0].isMissingImage()


def test_a_saved_layout_prints_the_same_after_the_layer_is_restyled(project, source, tmp_path):
    def page():
        layout = project.layoutManager().layoutByName("y_mgwr")
        picture = QgsLayoutExporter(layout).renderPageToImage(0, dpi=60)
        pixels = picture.constBits().asstring(picture.sizeInBytes())
        return np.frombuffer(pixels, np.uint8).astype(int)

    layer = project.addMapLayer(QgsVectorLayer(source, "y_mgwr"))
    names = [run("printlayout", INPUT=layer, OUTPUT=None, ADD_TO_PROJECT=True) for _ in range(2)]
    assert [results["LAYOUT"] for results in names] == ["y_mgwr", "y_mgwr (2)"]
    before = page()
    layer.setRenderer(type(layer.renderer()).defaultRenderer(layer.geometryType()))
    assert project.write(str(tmp_path / "p.qgs")) and project.read(str(tmp_path / "p.qgs"))
    assert (abs(page() - before) > 60).mean() < 0.0005 < (before < 200).mean()


def test_a_mask_that_differs_from_the_layers_is_said(source, tmp_path):
    for alpha, differs in ((0.05, False), (0.0001, True)):
        log = Log()
        options = {"VARIABLES": " X ", "ALPHA": alpha, "OUTPUT": str(tmp_path / "maps.pdf")}
        run("printlayout", log, INPUT=source, **options)
        assert ("another level or rule" in log) == differs


@needs_poppler
@pytest.mark.parametrize(
    ("mask", "named"),
    [
        ({"CORRECTION": 2, "ALPHA": 0.1}, "uncorrected, 10%"),
        ({"CORRECTION": 1}, "Fotheringham, 5%"),
    ],
)
def test_a_layer_keeps_its_own_mask(source, tmp_path, mask, named):
    masked = run("masksignificance", INPUT=source, **mask)["OUTPUT"]
    run("printlayout", log := Log(), INPUT=masked, OUTPUT=str(tmp_path / "maps.pdf"))
    text = " ".join(text_of(tmp_path / "maps.pdf").split())
    share = np.isfinite(numbers(masked, "sig_x")).sum() / 99
    assert named in text and f"at {share:.0%} of the" in text and "another level" not in log


@needs_poppler
def test_a_study_its_priorities_and_a_scenario_are_printed_and_briefed(study, tmp_path):
    def printed(algorithm, **inputs):
        run(algorithm, OUTPUT=str(tmp_path / "out.pdf"), **inputs)
        return " ".join(text_of(tmp_path / "out.pdf").split())

    text = printed("printlayout", STUDY=str(study))
    assert "x, 1 more" in text and "No other effect is shown to vary" in text
    ranked = run("stationpriorities", STUDY=str(study))["OUTPUT"]
    first = next(f["name"] for f in ranked.getFeatures() if f["priority"] == 1)
    text = printed("printlayout", INPUT=ranked)
    assert "About as expected" in text and first in text
    text = printed("brief", STUDY=str(study))
    assert text_of(tmp_path / "out.pdf").count("\f") == 2 and first in text

    columns = {"name": ["Newtown"], "x": [0.0], 'z "b"': [0.0]}
    planned = make_layer([(354_500, 3_454_500)], "EPSG:32651", columns=columns)
    brief = str(tmp_path / "brief.pdf")
    forecast = run("scenario", STUDY=str(study), PLANNED=planned, BRIEF=brief)["OUTPUT"]
    assert "Newtown: about" in text_of(brief) and text_of(brief).count("\f") == 2
    assert "Newtown" in printed("printlayout", INPUT=forecast)


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        ("y_ols", {}, "no local coefficients"),
        ("y_mgwr", {"VARIABLES": "w"}, "no coefficients for w"),
        ("y_mgwr", {"OUTPUT": "maps.docx"}, r"\.pdf|extension"),
        ("y_mgwr", {"OUTPUT": None}, "Choose a file"),
    ],
)
def test_bad_input_is_refused(study, tmp_path, monkeypatch, table, options, message):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(QgsProcessingException, match=message):
        run("printlayout", INPUT=f"{study}|layername={table}", **{"OUTPUT": "maps.pdf", **options})
    assert not list(tmp_path.iterdir())


@needs_poppler
@pytest.mark.parametrize("outcome", ["predicted", "Expected"])
def test_an_outcome_named_like_a_result_is_mapped_as_it_was_observed(plugin, outcome, tmp_path):
    random = np.random.default_rng(0)
    x, places = random.normal(size=40), random.uniform(0, 9000, (40, 2)) + np.array([350e3, 3450e3])
    columns = {outcome: [987, *random.integers(100, 200, 39).tolist()], "x": x}
    study, pdf = str(tmp_path / "study.gpkg"), str(tmp_path / "maps.pdf")
    stations = make_layer(places, "EPSG:32651", columns=columns)
    run("comparemodels", INPUT=stations, DEPENDENT=[outcome], EXPLANATORY=["x"], OUTPUT=study)
    run("printlayout", STUDY=study, OUTPUT=pdf)
    assert "to 987" in text_of(pdf)
