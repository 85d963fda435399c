import geopandas
import numpy as np
import pandas as pd
import pytest
import shapely

from stationlens.core.errors import InputError
from stationlens.core.measures.areas import AreaMeasure
from stationlens.core.measures.distance import DistanceMeasure
from stationlens.core.measures.lines import LineMeasure
from stationlens.core.measures.points import PointMeasure
from stationlens.core.measures.survey import Survey
from stationlens.core.space.buffers import thiessen_units
from stationlens.core.space.ground import ground_coordinates
from stationlens.core.space.units import Stations, Units
from stationlens.tests.ground_truth import on_earth, stations_at, table


def test_the_columns_of_a_shuffled_frame_go_by_position():
    random = np.random.default_rng(0)
    points = shapely.points(random.uniform(-900, 900, (60, 2)))
    discs = shapely.buffer(points, 200, quad_segs=2)
    frame = pd.DataFrame(
        {
            "point": on_earth(points),
            "disc": on_earth(discs),
            "line": on_earth(shapely.boundary(discs)),
            "name": [f"S{row}" for row in range(60)],
            "kind": pd.array(random.choice(["a", "b", None], 60), "string"),
            "size": pd.array([None, *range(59)], "Int64"),
        }
    )

    def measured(rows):
        stations = Stations.of(geopandas.GeoSeries(rows.point), names=rows["name"])
        assert stations.names[0] == rows["name"].iloc[0]
        kinds, sizes = {"categories": rows.kind}, rows["size"]
        measures = [
            PointMeasure(rows.point, prefix="p", weights=sizes, **kinds),
            LineMeasure(rows.line, prefix="l", **kinds),
            AreaMeasure(rows.disc, prefix="a", values=sizes, **kinds),
            DistanceMeasure(rows.line, prefix="d"),
        ]
        columns = Survey(measures).measure(thiessen_units(stations, radius=300))
        return pd.DataFrame(table(columns), rows.index).sort_index()

    pd.testing.assert_frame_equal(measured(frame.sample(frac=1, random_state=1)), measured(frame))
    assert "p_unknown_share" in measured(frame)


UTM = np.array([[450_000.0, 4_420_000], [451_000, 4_420_500]])
DISCS = shapely.buffer(shapely.points(UTM), 99)


@pytest.mark.parametrize(
    "call",
    [
        lambda: Stations.of(shapely.points(UTM)),
        lambda: Stations.at(UTM),
        lambda: Stations.at([[39.9, 116.4]]),
        lambda: Units.of(DISCS),
        lambda: ground_coordinates(UTM),
        lambda: thiessen_units(stations_at([(0, 0)]), boundary=DISCS),
        lambda: PointMeasure(UTM, prefix="x"),
        lambda: PointMeasure(shapely.points(UTM), prefix="x"),
        lambda: LineMeasure(shapely.boundary(DISCS), prefix="x"),
        lambda: AreaMeasure(DISCS, prefix="x"),
        lambda: DistanceMeasure(DISCS, prefix="x"),
    ],
)
def test_metres_are_not_taken_for_degrees(call):
    with pytest.raises(InputError, match="not a longitude and a latitude"):
        call()
