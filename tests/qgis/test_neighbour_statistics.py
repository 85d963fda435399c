"""Hot spots, Geary's C, bivariate Moran's I, further weights, and weights files."""

import esda
import libpysal
import numpy as np
import pytest
from qgis.core import QgsProcessingException
from scipy.spatial import Delaunay
from scipy.spatial.distance import cdist

from stationlens.tests.support import legend, make_layer, numbers, run, values

RANDOM = np.random.default_rng(1)
PLACES = RANDOM.uniform(0, 10_000, (100, 2)) + np.array([495_000, 4_000_000])
RIDERS = np.sin(PLACES[:, 0] / 1500) + RANDOM.normal(0, 0.3, 100)
NOISE = RANDOM.normal(size=100)
CODES = np.array([f"{code:03}" for code in RANDOM.permutation(100) + 1])
APART = cdist(PLACES, PLACES)
OTHERS = ~np.eye(100, dtype=bool)


def stations(order=slice(None), places=PLACES):
    columns = {"riders": RIDERS[order], "noise": NOISE[order], "code": CODES[order]}
    return make_layer(places[order], "EPSG:32633", columns=columns)


def moran_i(layer=None, **options):
    table = run("moransi", INPUT=layer or stations(), FIELDS="riders", **options)["OUTPUT"]
    return numbers(table, "moran_i")[0]


def by_definition(weights):
    z = RIDERS - RIDERS.mean()
    return z @ (weights / weights.sum(axis=1, keepdims=True)) @ z / (z @ z)


def test_hot_spots_are_ord_and_getis_z_scores_for_any_weights(tmp_path):
    inverse = np.where(OTHERS & (APART <= 2500), 1 / np.maximum(APART, 1), 0)
    nearest = 1.0 * (OTHERS & (np.sort(APART, axis=1)[:, [8]] >= APART))
    for weights, options in ((inverse, {"WEIGHTS": 3, "DISTANCE": 2500}), (nearest, {})):
        star = weights + np.diag(weights.max(axis=1))
        total = star.sum(axis=1)
        spread = RIDERS.std() * np.sqrt((100 * (star**2).sum(axis=1) - total**2) / 99)
        page = tmp_path / "spots.html"
        done = run("hotspots", INPUT=stations(), FIELD="riders", REPORT=str(page), **options)
        z, spot = numbers(done["OUTPUT"], "gi_z"), np.array(values(done["OUTPUT"], "spot"))
        assert z == pytest.approx((star @ RIDERS - RIDERS.mean() * total) / spread)
        assert z[spot == "Hot spot"].min() > 1 > -1 > z[spot == "Cold spot"].max()
        assert done["SIGNIFICANT"] == (spot != "Not significant").sum()
        assert f"{(spot == 'Hot spot').sum()} are in a hot spot" in page.read_text(encoding="utf-8")
    assert "Cold spot" in legend(done["OUTPUT"])


def test_noise_has_no_hot_spots():
    assert run("hotspots", INPUT=stations(), FIELD="noise")["SIGNIFICANT"] == 0


def test_geary_and_bivariate_moran_join_the_table(tmp_path):
    table = run(
        "moransi", INPUT=stations(), FIELDS="riders;noise", GEARY=True, SECOND_FIELD="riders",
        REPORT=str(tmp_path / "report.html"),
    )["OUTPUT"]  # fmt: skip
    nearest = (OTHERS & (np.sort(APART, axis=1)[:, [8]] >= APART)) / 8
    gaps = (RIDERS[:, None] - RIDERS) ** 2
    assert numbers(table, "geary_c")[0] == pytest.approx(
        (nearest * gaps).sum() / 200 / RIDERS.var(ddof=1)
    )
    assert numbers(table, "geary_p")[0] < 0.001 < 0.05 < numbers(table, "geary_p")[1]
    z, other = ((v - v.mean()) / v.std() for v in (NOISE, RIDERS))
    assert numbers(table, "bivariate_i")[1] == pytest.approx(z @ nearest @ other / 100)
    np.random.seed(0)  # noqa: NPY002
    theirs = esda.Moran_BV(NOISE, RIDERS, libpysal.weights.KNN(PLACES, 8), permutations=2999)
    assert numbers(table, "bivariate_p_sim")[1] == pytest.approx(2 * theirs.p_sim, abs=0.1)


def test_the_permutation_p_does_not_depend_on_the_order_of_the_rows():
    def p(order):
        return numbers(run("moransi", INPUT=stations(order), FIELDS="noise")["OUTPUT"], "p_sim")[0]

    assert len({p(np.random.default_rng(seed).permutation(100)) for seed in range(4)}) == 1


def test_triangulations_and_the_kernel_follow_their_definitions():
    delaunay = np.zeros((100, 100))
    for triangle in Delaunay(PLACES).simplices:
        delaunay[np.ix_(triangle, triangle)] = 1
    squares = APART**2
    gabriel = ((squares[:, None] + squares[None]).min(axis=2) >= squares - 1e-6) & OTHERS
    kernel = np.exp(-squares / 2 / 2500**2) * (APART <= 2500)
    assert moran_i(WEIGHTS=4) == pytest.approx(by_definition(delaunay * OTHERS))
    assert moran_i(WEIGHTS=5) == pytest.approx(by_definition(gabriel))
    assert moran_i(WEIGHTS=6, DISTANCE=2500) == pytest.approx(by_definition(kernel * OTHERS))


@pytest.mark.parametrize("kind", [4, 5, 6])
def test_stations_at_one_place_are_neighbours(kind, tmp_path):
    places = np.vstack([PLACES[1], PLACES[1:]])
    moran_i(stations(places=places), WEIGHTS=kind, WEIGHTS_OUTPUT=str(tmp_path / "w.gal"))
    assert 2 in libpysal.graph.read_gal(tmp_path / "w.gal").neighbors[1]


@pytest.mark.parametrize(("suffix", "kind"), [("gal", 0), ("gwt", 3)])
def test_a_weights_file_finds_its_stations_by_id(tmp_path, suffix, kind):
    file = str(tmp_path / f"weights.{suffix}")
    first = moran_i(WEIGHTS=kind, ID_FIELD="code", WEIGHTS_OUTPUT=file)
    assert libpysal.io.open(file).read().n == 100
    assert moran_i(stations(slice(None, None, -1)), WEIGHTS_FILE=file) == pytest.approx(first, 1e-5)
    with pytest.raises(QgsProcessingException, match="is for 100 stations"):
        moran_i(stations(slice(50)), WEIGHTS_FILE=file)


def test_the_distances_in_a_geoda_file_are_not_taken_for_weights(tmp_path):
    band = OTHERS & (APART <= 2500)
    lines = [f"{i + 1} {j + 1} {APART[i, j]:.3f}" for i, j in np.argwhere(band)]
    file = tmp_path / "geoda.gwt"
    file.write_bytes("\r\n".join(['0 100 "my stations" ogc_fid', *lines]).encode())
    assert moran_i(WEIGHTS_FILE=str(file)) == pytest.approx(by_definition(band))
    file.write_bytes(b"name,riders\n")
    with pytest.raises(QgsProcessingException, match="is not a GAL or GWT file"):
        moran_i(WEIGHTS_FILE=str(file))
