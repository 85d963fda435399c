"""Rasters as QGIS opens them: rotated, scaled, masked or damaged."""

import numpy as np
import pytest
from osgeo import gdal, gdal_array, osr
from qgis.core import (
    QgsProcessingException,
    QgsRasterLayer,
    QgsRasterRange,
)

from stationlens.tests.qgis.test_area_and_measure_tools import CENTRE, SCALE, UTM, buffer
from stationlens.tests.support import make_layer, numbers, run


def write_raster(path, cells, *, nodata=None, transform=None, scale=None, crs=32632):
    """Cells of 1 km, with the corner of the first two rows and columns at `CENTRE`."""
    dataset = gdal.GetDriverByName("GTiff").CreateCopy(str(path), gdal_array.OpenArray(cells))
    dataset.SetGeoTransform(transform or (CENTRE[0] - 1000, 1000, 0, CENTRE[1] + 1000, 0, -1000))
    if crs:
        reference = osr.SpatialReference()
        reference.ImportFromEPSG(crs)
        dataset.SetSpatialRef(reference)
    if nodata is not None:
        dataset.GetRasterBand(1).SetNoDataValue(nodata)
    if scale:
        dataset.GetRasterBand(1).SetScale(scale)
    return str(path)


@pytest.mark.parametrize("nodata", [None, -3.4e38])
def test_a_unit_smaller_than_a_cell_with_a_filler_for_no_data(nodata, tmp_path):
    cells = np.array([[100, 200], [600, -3.4e38]], np.float32)
    raster = write_raster(tmp_path / "r.tif", cells, nodata=nodata)
    result = run("measureraster", INPUT=buffer(200), RASTER=raster, PREFIX="x")["OUTPUT"]
    assert numbers(result, "x_cover") == pytest.approx([0.75], rel=1e-4)
    assert numbers(result, "x_density") == pytest.approx([300 * SCALE**2], rel=1e-4)
    assert numbers(result, "x_total") == pytest.approx([900 * 0.01 * np.pi * SCALE**2], rel=1e-4)


def test_scaled_and_rotated_rasters_and_the_layers_own_no_data(tmp_path):
    turned = (CENTRE[0] - 1400, 800, 600, CENTRE[1] + 200, 600, -800)
    cells = np.array([[100, 200], [600, 7]], np.int16)
    layer = QgsRasterLayer(write_raster(tmp_path / "r.tif", cells, transform=turned, scale=2))
    layer.dataProvider().setUserNoDataValue(1, [QgsRasterRange(14, 14)])
    result = run("measureraster", INPUT=buffer(200), RASTER=layer, PREFIX="x", CELLS=1)["OUTPUT"]
    assert numbers(result, "x_density") == pytest.approx([600], rel=1e-4)


def test_bad_choices_get_a_message(tmp_path):
    units, cells = buffer(), np.ones((2, 2))
    raster = write_raster(tmp_path / "r.tif", cells)
    unplaced = write_raster(tmp_path / "u.tif", cells, crs=None)
    names = make_layer([CENTRE] * 300, UTM, label=[f"n{i}" for i in range(300)])
    for tool, parameters, message in [
        ("builtenvironment", {}, "at least one"),
        ("builtenvironment", {"POPULATION": units}, "Choose the field"),
        ("builtenvironment", {"JOBS": names, "JOBS_RASTER": raster}, "Choose one"),
        ("builtenvironment", {"POIS": names, "POI_CATEGORY": "label"}, "300 different"),
        ("builtenvironment", {"POIS": names, "POI_PRESET": 3}, "no category field"),
        ("measuredistance", {}, "targets"),
        ("measurepoints", {"POINTS": make_layer([], UTM)}, "no rows"),
        ("measurepoints", {"POINTS": make_layer([None], UTM)}, "no features"),
        ("measurepoints", {"POINTS": make_layer([CENTRE])}, "metres or feet"),
        ("measurepoints", {"POINTS": names, "PREFIX": "?"}, "prefix"),
        ("measureraster", {"RASTER": raster, "BAND": 2}, "no band 2"),
        ("measureraster", {"RASTER": unplaced}, "no coordinate reference system"),
    ]:
        with pytest.raises(QgsProcessingException, match=message) as error:
            run(tool, INPUT=units, **parameters)
        assert "Traceback" not in str(error.value)


def density_of(raster):
    options = {"PREFIX": "x", "CELLS": 3}
    return numbers(
        run("measureraster", INPUT=buffer(200), RASTER=raster, **options)["OUTPUT"], "x_mean"
    )


@pytest.mark.parametrize("kind", [np.int8, np.uint16, np.int64, np.float64])
def test_a_south_up_raster_of_any_type_with_an_offset(kind, tmp_path):
    upward = (CENTRE[0] - 1000, 1000, 0, CENTRE[1] - 500, 0, 1000)
    cells = np.array([[-3, 9], [100, 100]]).astype(kind)
    path = write_raster(tmp_path / "人口 2020.tif", cells, transform=upward)
    with gdal.Open(path, gdal.GA_Update) as file:
        file.GetRasterBand(1).SetOffset(0.5)
    assert density_of(path) == pytest.approx([cells[0].mean() + 0.5], rel=1e-4)


def test_a_mask_and_a_no_data_value_both_count_unless_the_layer_switches_it_off(tmp_path):
    path = write_raster(tmp_path / "r.tif", np.array([[10, 20], [99, 400]], np.int16), nodata=99)
    with gdal.Open(path, gdal.GA_Update) as file:
        file.CreateMaskBand(gdal.GMF_PER_DATASET)
        file.GetRasterBand(1).GetMaskBand().WriteRaster(0, 0, 2, 2, bytes([255, 255, 255, 0]))
    layer = QgsRasterLayer(path)
    assert density_of(layer) == pytest.approx([15], rel=1e-4)
    layer.dataProvider().setUseSourceNoDataValue(1, False)
    assert density_of(layer) == pytest.approx([43], rel=1e-4)


def test_a_raster_with_open_options_is_read(tmp_path):
    path = write_raster(tmp_path / "r.tif", np.full((2, 2), 7.0))
    assert density_of(QgsRasterLayer(f"{path}|option:NUM_THREADS=1")) == pytest.approx([7])


def test_rasters_that_cannot_be_measured_get_a_message(tmp_path):
    tiny = (CENTRE[0], 1e-6, 0, CENTRE[1], 0, -1e-6)
    fine = write_raster(tmp_path / "fine.tif", np.ones((2, 2)), transform=tiny)
    cut = tmp_path / "cut.tif"
    gdal.Translate(str(cut), write_raster(tmp_path / "whole.tif", np.ones((300, 300))))
    cut.write_bytes(cut.read_bytes()[:3000])
    tied = str(tmp_path / "tied.tif")
    corners = [
        gdal.GCP(*(CENTRE + 500 * np.array([x, -y])).tolist(), 0, x, y) for x, y in np.ndindex(2, 2)
    ]
    gdal.Translate(tied, fine, GCPs=corners, outputSRS=UTM)
    for raster, message in [(fine, "the limit is"), (cut, "damaged"), (tied, "Warp")]:
        with pytest.raises(QgsProcessingException, match=message):
            density_of(str(raster))
