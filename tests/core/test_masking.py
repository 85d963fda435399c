import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from mgwr.gwr import GWR
from statsmodels.stats.multitest import multipletests

from stationlens.benchmarks.local_tables import synthetic_design
from stationlens.core.regression.gwr import fit_gwr
from stationlens.core.regression.inference.masking import Rule
from stationlens.core.statistics import false_discovery_rate
from stationlens.core.study.local import masked


@given(st.lists(st.floats(0, 1) | st.sampled_from([0.01, np.nan]), min_size=1))
def test_the_false_discovery_rate_is_statsmodels(p):
    p = np.array([0.5, *p])
    adjusted, tested = false_discovery_rate(p), ~np.isnan(p)
    np.testing.assert_allclose(adjusted[tested], multipletests(p[tested], method="fdr_bh")[1])
    assert np.isnan(adjusted[~tested]).all()


@pytest.mark.parametrize("correction", ["da_silva", "none"])
def test_the_classic_rules_mask_what_mgwr_masks(correction):
    design = synthetic_design(150, 3, seed=4)
    theirs = GWR(design.coordinates, design.y[:, None], design.x[:, 1:], 50, n_jobs=1).fit()
    kept = theirs.filter_tvals(alpha=0.05 if correction == "none" else None) != 0
    result = masked(fit_gwr(design, bandwidth=50), Rule(correction=correction))
    assert 0.05 < kept.mean() < 0.95
    np.testing.assert_array_equal(np.column_stack([t.significant for t in result.terms]), kept)
