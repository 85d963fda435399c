"""Print GPBoost's CPU seconds, for the fit alone, on a table of east, north, outcome, variables."""

import sys
import time
from importlib import import_module

import numpy as np

if __name__ == "__main__":
    gpboost, table = import_module("gpboost"), np.loadtxt(sys.argv[1], delimiter=",")
    started = time.process_time()
    model = gpboost.GPModel(
        gp_coords=table[:, :2],
        gp_rand_coef_data=table[:, 3:],
        cov_function="matern",
        cov_fct_shape=1.5,
        gp_approx="vecchia" if len(table) > 500 else "none",
    )
    model.fit(y=table[:, 2], X=np.column_stack([np.ones(len(table)), table[:, 3:]]))
    print(time.process_time() - started)
