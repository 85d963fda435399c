import itertools

import esda
import libpysal
import numpy as np
import pytest
import shapely
import spreg
from hypothesis import given
from hypothesis import strategies as st

from stationlens.core.autocorrelation.moran import local_moran, moran
from stationlens.core.autocorrelation.tester import Tester as MoranTester
from stationlens.core.autocorrelation.weights import distance_band, nearest_neighbours, queen
from stationlens.core.errors import Cancelled, InputError
from stationlens.core.progress import Progress
from stationlens.core.regression.design import prepare
from stationlens.core.regression.inference.residuals import smoothed_moran
from stationlens.core.regression.ols import fit_ols


def city(seed, n=120):
    random = np.random.default_rng(seed)
    places = random.uniform(0, 10_000, (n, 2))
    return places, np.sin(places[:, 0] / 2000) + random.normal(0, 0.5, n)


def grid(side):
    return np.array(list(itertools.product(range(side), repeat=2))) * 100.0


PLACES, VALUES = city(1)
PYSAL = libpysal.weights
KINDS = {
    "nearest": lambda: (nearest_neighbours(PLACES), PYSAL.KNN(PLACES, 8)),
    "band with islands": lambda: (
        distance_band(PLACES, 800),
        PYSAL.DistanceBand(PLACES, 800, silence_warnings=True),
    ),
    "inverse": lambda: (
        distance_band(PLACES, 2500, inverse=True),
        PYSAL.DistanceBand(PLACES, 2500, binary=False),
    ),
    "queen": lambda: (
        queen(shapely.box(*grid(10).T, *(grid(10) + 100).T)),
        PYSAL.lat2W(10, 10, rook=False),
    ),
}


@pytest.mark.filterwarnings("ignore:divide by zero")
@pytest.mark.parametrize("kind", KINDS)
def test_statistics_match_pysal_on_its_own_weights(kind):
    ours, theirs = KINDS[kind]()
    values = VALUES[: ours.n]
    found, expected = moran(values, ours), esda.Moran(values, theirs, permutations=0)
    assert (found.i, found.z, found.p) == pytest.approx(
        (expected.I, expected.z_rand, expected.p_rand)
    )
    local = esda.Moran_Local(values, theirs, permutations=0)
    clusters = local_moran(values, ours, alpha=1)
    np.testing.assert_allclose(clusters.i, np.where(ours.islands, np.nan, local.Is))
    quadrants = np.array(["High-High", "Low-High", "Low-Low", "High-Low"])[local.q - 1]
    assert list(clusters.cluster) == list(np.where(ours.islands, "No neighbours", quadrants))


def test_ols_residual_moments_match_spreg():
    x = np.column_stack([PLACES[:, 0], np.random.default_rng(2).normal(size=120)])
    fit = fit_ols(prepare({"y": VALUES, "a": x[:, 0], "b": x[:, 1]}, "y", ["a", "b"], PLACES))
    theirs = PYSAL.KNN(PLACES, 8)
    theirs.transform = "r"
    expected = spreg.MoranRes(spreg.OLS(VALUES[:, None], x), theirs, z=True)
    found = fit.residual_moran(nearest_neighbours(PLACES))
    assert (found.i, found.z) == pytest.approx((expected.I, expected.zI))
    hat = fit.basis @ fit.basis.T
    general = smoothed_moran(fit.residuals, hat, nearest_neighbours(PLACES))
    assert (general.i, general.z) == pytest.approx((expected.I, expected.zI))


def exact_p(simulated, observed):
    tails = np.mean(simulated >= observed - 1e-9), np.mean(simulated <= observed + 1e-9)
    return min(1, 2 * min(tails))


@pytest.mark.parametrize("values", [[3.0, 1, 4, 1.5, 9, 2, 6], [0.0, 0, 1, 0, 1, 1, 0]])
def test_permutations_approach_the_full_enumeration(values):
    values, weights = np.array(values), distance_band(PLACES[:7], inverse=True)
    dense, z = weights.matrix.toarray(), values - values.mean()
    orders = np.array(list(itertools.permutations(range(7))))
    lags = z[orders] @ dense.T
    whole = exact_p((z[orders] * lags).sum(axis=1), z @ dense @ z)
    each = [exact_p(lags[orders[:, i] == i, i], dense[i] @ z) for i in range(7)]
    assert moran(values, weights, permutations=19_999).p_sim == pytest.approx(whole, abs=0.02)
    assert local_moran(values, weights, permutations=19_999).p_sim == pytest.approx(each, abs=0.02)


def test_noise_has_five_percent_of_small_p_and_rarely_a_cluster():
    weights, random = nearest_neighbours(PLACES), np.random.default_rng(3)
    runs = [local_moran(random.normal(size=120), weights, seed=seed) for seed in range(40)]
    assert np.mean([run.p_sim <= 0.05 for run in runs]) == pytest.approx(0.05, abs=0.015)
    assert sum((run.cluster != "Not significant").any() for run in runs) <= 4


def test_a_small_cluster_gets_the_permutations_that_it_needs():
    places, values = grid(20), np.random.default_rng(5).normal(size=400)
    middle = 10 * 20 + 10
    values[np.linalg.norm(places - places[middle], axis=1) < 150] += 3
    found = local_moran(values, nearest_neighbours(places))
    assert found.cluster[middle] == "High-High"
    assert (found.cluster != "Not significant").sum() < 16, "999 permutations could pass 16"
    assert found.notes == ()
    uncorrected = local_moran(values, nearest_neighbours(places), correct=False)
    assert uncorrected.p_sim[middle] == 0.002


def test_clusters_are_named_for_the_station_and_then_its_neighbours():
    places = grid(12)
    values = np.where(places[:, 0] < 600, 1.0, -1.0) + np.random.default_rng(4).normal(0, 0.1, 144)
    values[[29, 113]] *= -1
    cluster = local_moran(values, nearest_neighbours(places, 12)).cluster
    assert list(cluster[[22, 29, 130, 113]]) == ["High-High", "Low-High", "Low-Low", "High-Low"]


@given(st.integers(0, 99))
def test_ties_and_shared_spots_do_not_depend_on_row_order(seed):
    random = np.random.default_rng(seed)
    places = np.vstack([grid(5), np.zeros((12, 2))])
    values, order = random.poisson(3, 37).astype(float), random.permutation(37)
    first, second = nearest_neighbours(places, 3), nearest_neighbours(places[order], 3)
    assert not first.matrix.diagonal().any()
    assert first.counts.min() >= 3
    assert "tie" in first.notes[0]
    np.testing.assert_array_equal(
        local_moran(values, first, permutations=99).p_sim[order],
        local_moran(values[order], second, permutations=99).p_sim,
    )


def test_islands_and_shared_spots_are_stated():
    places = np.vstack([PLACES[:-2], PLACES[0], [1e6, 1e6]])
    weights = distance_band(places, 3000, inverse=True)
    assert [note[:10] for note in weights.notes] == ["2 stations", "1 stations"]
    assert local_moran(VALUES, weights).cluster[-1] == "No neighbours"
    assert not distance_band(PLACES).islands.any()


def test_a_seed_repeats_and_leaves_numpy_alone():
    weights, before = nearest_neighbours(PLACES), np.random.get_state()[1].copy()  # noqa: NPY002
    first, again, other = (local_moran(VALUES, weights, seed=seed).p_sim for seed in (1, 1, 2))
    assert (first == again).all()
    assert (first != other).any()
    assert (np.random.get_state()[1] == before).all()  # noqa: NPY002


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: nearest_neighbours(PLACES[:9]), "from 1 to 7"),
        (lambda: nearest_neighbours(np.zeros((20, 2))), "every other"),
        (lambda: distance_band(PLACES, 1), "No station has a neighbour"),
        (lambda: distance_band(city(1, 4000)[0], 1e6), "more than 10,000,000"),
        (lambda: queen(shapely.points(PLACES)), "needs polygons"),
        (lambda: moran(np.ones(120), nearest_neighbours(PLACES)), "no pattern"),
    ],
)
def test_what_cannot_be_tested_is_refused(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_permutations_can_be_cancelled():
    with pytest.raises(Cancelled):
        local_moran(
            VALUES, nearest_neighbours(PLACES), progress=Progress(is_cancelled=lambda: True)
        )


def test_a_station_listed_twice_is_no_evidence_and_nor_is_a_code():
    random = np.random.default_rng(0)
    places, values = random.uniform(0, 20_000, (60, 2)), random.random(60)
    names = np.array([f"S{row}" for row in range(120)], dtype=object)

    def sample(names, values):
        both = np.vstack([places, places + 30])
        return MoranTester(coordinates=both, names=names).sample("x", values)

    twice = sample(np.tile(names[:60], 2), np.tile(values, 2))
    assert sorted(twice.values) == sorted(values)
    with pytest.raises(InputError, match="Merge stations"):
        sample(names, np.tile(values, 2))
    with pytest.raises(InputError, match="Merge stations"):
        sample(np.tile(names[:60], 2), random.random(120))
    assert sample(names, np.append(random.random(119), -9999)).weights.n == 119
