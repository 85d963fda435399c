"""The tiled sums against plain dense weights."""

import weakref

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist

from stationlens.core.regression.engine import neighbourhoods, radii, spacing
from stationlens.core.regression.engine.neighbourhoods import Neighbourhoods, Weights
from stationlens.core.regression.settings import LocalSettings

KERNELS = {
    "bisquare": lambda z: np.where(z < 1, (1 - z**2) ** 2, 0),
    "gaussian": lambda z: np.exp(-(z**2) / 2),
    "exponential": lambda z: np.exp(-z),
}


def layout(kind, n, random):
    points = random.normal(0, 8000, (n, 3 if kind == "globe" else 2))
    if kind == "grid":
        points = np.round(points / 4000) * 4000
    elif kind == "line":
        points[:, 1] = 0
    elif kind == "two cities":
        points[: n // 3] += 2e6
    return points + 4e6


@settings(max_examples=60)
@given(
    seed=st.integers(0, 10_000),
    kind=st.sampled_from(["city", "grid", "line", "two cities", "globe"]),
    n=st.sampled_from([5, 63, 65, 257, 513, 700]),
    kernel=st.sampled_from(["bisquare", "bisquare", "gaussian", "exponential"]),
    adaptive=st.booleans(),
    elsewhere=st.sampled_from([0, 0, 1, 600]),
    remembered=st.sampled_from([0, 3000, 10**7]),
)
def test_tiles_give_the_dense_sums(seed, kind, n, kernel, adaptive, elsewhere, remembered):
    random = np.random.default_rng(seed)
    stations = layout(kind, n, random)
    at = layout(kind, elsewhere, random) if elsewhere else None
    distances = cdist(stations if at is None else at, stations)
    values, back = random.normal(size=(n, 2)), random.normal(size=(len(distances), 2))
    counts = np.unique([*random.integers(2, n, 3), n])
    bandwidths = counts if adaptive else counts * 60_000 / n
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(neighbourhoods, "FEW_WEIGHTS", 0)
        patch.setattr(spacing, "ALL_PAIRS", 0)
        patch.setattr(neighbourhoods, "FEW_PAIRS", 0)
        patch.setattr(radii, "FIRST_PAIRS", 0)
        patch.setattr(radii, "REMEMBERED", remembered * len(distances) // 1000)
        around = Neighbourhoods(stations, LocalSettings(kernel=kernel, adaptive=adaptive), at=at)
        squares = {}
        for bandwidth in random.permutation(bandwidths):
            reach = np.sort(distances)[:, [bandwidth - 1]] * 1.0000001 if adaptive else bandwidth
            dense = KERNELS[kernel](distances / np.maximum(reach, 1e-6))
            assert_allclose(around.weights(bandwidth), dense, atol=1e-12)
            assert_allclose(around.sums(values, bandwidth), dense @ values, atol=1e-8)
            squared = around.sums(values[:, 0], bandwidth, squared=True)
            assert_allclose(squared, dense**2 @ values[:, 0], atol=1e-8)
            assert_allclose(Weights(around, bandwidth).spread(back), dense.T @ back, atol=1e-8)
            squares[bandwidth] = back[:, 0] @ dense @ values
        totals = around.totals(values, bandwidths, lambda sums, rows: sums @ back[rows, 0])
    assert_allclose(totals.T, [squares[bandwidth] for bandwidth in bandwidths], atol=1e-6)


def test_an_infinite_bandwidth_weighs_every_station_fully():
    stations = layout("city", 20, np.random.default_rng(0))
    around = Neighbourhoods(stations, LocalSettings(), at=stations[:3] + 5)
    assert_allclose(around.sums(np.arange(20), np.inf), [190] * 3)
    assert_allclose(around.weights(np.inf), np.ones((3, 20)))


def test_only_the_last_table_keeps_its_distances_and_only_while_it_lives():
    one, other = (layout("city", 20, np.random.default_rng(seed)) for seed in (0, 1))
    first = weakref.ref(spacing.spacing_of(one))
    assert spacing.spacing_of(one.copy()) is first()
    second = weakref.ref(spacing.spacing_of(other))
    assert first() is None and second() is not None
    other[0] += 1
    third = weakref.ref(spacing.spacing_of(other))
    assert (third().stations == other).all()
    del other
    assert third() is None
