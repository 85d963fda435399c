"""Small statistics that several methods share."""

from __future__ import annotations

import numpy as np

from .arrays import Bools, Floats


def false_discovery_rate(p: Floats) -> Floats:
    """Benjamini and Hochberg's (1995) adjusted p-values, (n,). NaN is no test, and stays NaN."""
    order = np.argsort(p)[: np.count_nonzero(~np.isnan(p))]
    scaled = p[order] * len(order) / np.arange(1, len(order) + 1)
    adjusted = np.full(len(p), np.nan)
    adjusted[order] = np.minimum.accumulate(scaled[::-1])[::-1]
    return adjusted


def is_constant(values: Floats) -> Bools:
    """For each column, whether it differs between rows by no more than rounding."""
    return np.asarray(np.ptp(values, axis=0) <= 1e-13 * np.abs(values).max(axis=0))


def centred(columns: Floats) -> Floats:
    """Columns less their means. The second pass removes the rounding of a large mean."""
    once = columns - columns.mean(axis=0)
    return np.asarray(once - once.mean(axis=0))
