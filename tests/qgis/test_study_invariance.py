"""A whole study gives the same answers, however its table is laid out."""

import numpy as np
import pyogrio
import pytest
from hypothesis import Phase, example, given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal
from pyproj import Transformer

from stationlens.benchmarks.local_tables import synthetic_table
from stationlens.core.regression.engine import term_search
from stationlens.tests.support import Log, make_layer, run, values

VARIABLES = ["a", "b", "c", "d"]
UTM = "EPSG:32633"
IN_FEET = "PROJ:+proj=utm +zone=33 +datum=WGS84 +units=us-ft"


def study(folder, table, crs=UTM, variables=VARIABLES, log=None, **options):
    columns = dict(zip(["y", *VARIABLES, "id"], table[:, 2:].T, strict=True))
    xy = Transformer.from_crs(UTM, crs.removeprefix("PROJ:"), always_xy=True).transform(
        *table[:, :2].T
    )
    layer, path = make_layer(np.column_stack(xy), crs, columns=columns), folder / "study.gpkg"
    parameters = {"INPUT": layer, "DEPENDENT": "y", "EXPLANATORY": variables, "OUTPUT": str(path)}
    return run("comparemodels", log, **parameters, FOLDS=3, **options)


def city(seed):
    return np.column_stack([synthetic_table(90, seed=seed), np.arange(90)])


def answers(results):
    """Every output table, in one order, without the input's own fields."""
    path, tables = results["OUTPUT"], {}
    for name, _ in pyogrio.list_layers(path):
        if name not in ("layer_styles", "study_record"):
            frame = pyogrio.read_dataframe(path, layer=name, read_geometry=False)
            frame = frame.sort_values("id", ignore_index=True) if "id" in frame else frame
            if name == "findings":
                # The others state a step in the variable's units, which these tests change.
                frame = frame[["term", "direction", "strength", "varies", "p"]].sort_values(
                    "term", ignore_index=True
                )
            elif "term" in frame:
                frame = frame.sort_values(["model", "term"], ignore_index=True)
            frame = frame.filter(regex="^(?!effect_)")
            tables[name] = frame.drop(columns=VARIABLES, errors="ignore").sort_index(axis=1)
    return tables


@settings(max_examples=3, phases=[Phase.explicit, Phase.generate])
@example(seed=705, crs=UTM, variables=["a", "c", "d", "b"], scales=[1e6, 1e6, 0.3048, 0.3048])
@given(
    seed=st.integers(0, 999),
    crs=st.sampled_from([UTM, IN_FEET]),
    variables=st.permutations(VARIABLES),
    scales=st.lists(st.sampled_from([1e-6, 0.3048, 1e6]), min_size=4, max_size=4),
)
def test_row_order_field_order_units_and_crs_change_no_answer(
    tmp_path_factory, seed, crs, variables, scales
):
    table = city(seed)
    changed = np.random.default_rng(seed).permutation(table)
    changed[:, 3:7] *= scales
    expected = answers(study(tmp_path_factory.mktemp("plain"), table))
    found = answers(study(tmp_path_factory.mktemp("changed"), changed, crs, variables))
    assert found.keys() == expected.keys() >= {"y_mgwr", "comparison", "terms"}
    for name, frame in expected.items():
        assert_frame_equal(found[name], frame, rtol=1e-5, atol=1e-7, obj=name)


@pytest.mark.parametrize("crs", ["EPSG:4326", "EPSG:3857"])
def test_degrees_and_web_mercator_change_the_fits_by_no_more_than_the_scale_does(tmp_path, crs):
    expected = answers(study(tmp_path, city(1)))["comparison"]
    found = answers(study(tmp_path, city(1), crs))["comparison"]
    assert_frame_equal(found, expected, rtol=1e-3, atol=1e-3)


def test_a_search_that_does_not_settle_is_in_the_log_the_table_and_the_report(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(term_search, "MOST_ROUNDS", 1)
    log, page = Log(), tmp_path / "report.html"
    results = study(tmp_path, city(1), log=log, REPORT=str(page), VALIDATION=2)
    assert "did not converge" in log
    assert values(results["COMPARISON"], "converged") == [1, 1, 0, 1]
    assert "MGWR did not converge" in page.read_text()
