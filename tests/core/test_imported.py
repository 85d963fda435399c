import geopandas
import numpy as np
import pandas as pd
import pytest
from scipy import stats

from stationlens.core.errors import InputError
from stationlens.core.regression.inference.imported import imported_terms


def terms_of(frame):
    return imported_terms(list(frame), lambda field: frame[field].to_numpy(dtype=float))


def our_table(names):
    random, columns = np.random.default_rng(1), {"t_type": ["a"] * 30}
    for name in names:
        beta, se = random.normal(size=30), random.uniform(0.1, 1, 30)
        beta[0] = np.nan
        p = 2 * stats.t.sf(np.abs(beta / se), 28)
        columns |= {f"beta_{name}": beta, f"se_{name}": se, f"t_{name}": beta / se, f"p_{name}": p}
    return pd.DataFrame(columns)


def test_reads_the_mgwr_programs_table_and_would_compute_the_same_p(data):
    frame = pd.read_csv(data / "mgwr_desktop/WD_800/WD_800_results.csv")
    bare = frame[[field for field in frame if not field.startswith(("t_", "p_"))]]
    for terms in terms_of(frame), terms_of(bare):
        assert [t.name for t in terms] == ["Intercept", "TL", "RD", "LUM", "GBS", "TS", "ES"]
        np.testing.assert_allclose(terms[2].t, frame["t_RD"])
        np.testing.assert_allclose(terms[2].p, frame["p_RD"], atol=1e-12)


def test_reads_gwr4s_padded_headers(data):
    frame = pd.read_csv(data / "gwr4/georgia/georgia_BS_NN_listwise.csv")
    terms = terms_of(frame)
    assert [term.name for term in terms] == ["Intercept", "PctRural", "PctPov", "PctBlack"]
    assert (terms[2].coefficients[0], terms[2].t[0]) == (-0.218522, -1.892203)
    assert terms[2].p[0] == pytest.approx(2 * stats.t.sf(1.892203, 158))


@pytest.mark.filterwarnings("ignore")
def test_names_cut_by_a_shapefile_are_matched_by_their_values(tmp_path):
    names = ["Intercept", "roads_all", "roads", "road_primary", "road_private", "bus"]
    frame, points = our_table(names), geopandas.points_from_xy(range(30), range(30))
    geopandas.GeoDataFrame(frame, geometry=points).to_file(tmp_path / "cut.shp")
    terms = terms_of(geopandas.read_file(tmp_path / "cut.shp"))
    assert len({term.name for term in terms}) == len(names)
    for name, term in zip(names, terms, strict=True):
        np.testing.assert_allclose(term.t, frame[f"t_{name}"], atol=1e-12)
        np.testing.assert_allclose(term.p, frame[f"p_{name}"], atol=1e-12)


def test_cut_names_that_cannot_be_checked_are_refused():
    frame = pd.DataFrame({"beta_roads": [1.0, 2], "t_roads": [1.0, 3], "t_roads_al": [2.0, 1]})
    with pytest.raises(InputError, match="beta_roads"):
        terms_of(frame)


def test_fields_that_only_look_like_results_are_ignored():
    frame = our_table(["bus"])
    (term,) = terms_of(frame.assign(p_bus=np.linspace(0, 1, 30), est_year=1990))
    np.testing.assert_allclose(term.p, frame["p_bus"])
    with pytest.raises(InputError, match="no local coefficients"):
        terms_of(pd.DataFrame({"est_year": [1990]}))
