import numpy as np
from qgis.core import QgsCoordinateReferenceSystem, QgsPointXY, QgsRasterLayer

from stationlens.core.arrays import Column
from stationlens.processing.write.grids import Grid


def test_a_grid_is_written_with_its_style_and_no_other_file(tmp_path):
    path = tmp_path / "surface.tif"
    grid = Grid(QgsCoordinateReferenceSystem("EPSG:32632"), 500_000, 6_650_000, 10, 20, 3, 2)
    cells = np.array([1, 2, np.nan, 4, 5, 6])
    bands = [Column(name, cells * sign) for name, sign in zip("abc", (-1, 1, 2), strict=True)]
    grid.write(path, bands, [(-6, "#0000ff"), (-1, "#ff0000")])
    assert sorted(file.name for file in tmp_path.iterdir()) == ["surface.tif", "surface.tif.qml"]

    layer = QgsRasterLayer(str(path))
    assert layer.loadNamedStyle(f"{path}.qml")[1]
    read = [layer.dataProvider().sample(QgsPointXY(*xy), 2)[0] for xy in grid.centres]
    np.testing.assert_array_equal(read, cells)
    drawn = layer.renderer().block(1, layer.extent(), 3, 2).image()
    colours = [drawn.pixelColor(x, y) for x, y in [(0, 0), (2, 1), (2, 0)]]
    assert [colours[0].name(), colours[1].name(), colours[2].alpha()] == ["#ff0000", "#0000ff", 0]
