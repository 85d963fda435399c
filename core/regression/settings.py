"""The choices that a local model is fitted with."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

Kernel = Literal["bisquare", "gaussian", "exponential"]
Criterion = Literal["aicc", "cv", "aic", "bic"]


@dataclass(frozen=True, kw_only=True)
class LocalSettings:
    kernel: Kernel = "bisquare"
    adaptive: bool = True
    """Bandwidths are numbers of neighbours if true, and metres if not."""
    criterion: Criterion = "aicc"
    global_terms: tuple[str, ...] = ()
    """Terms held to one coefficient for the whole city."""
    min_bandwidth: float | None = None
    max_bandwidth: float | None = None
    """Bounds of the search, for GWR and for each term of MGWR."""
    max_sweeps: int = 500
    """How many sweeps over the terms MGWR's backfitting may take."""
    exact_inference: bool = False
    """Compute MGWR's standard errors exactly above 1,500 rows too, which is much slower."""
    threads: int | None = None
    """By default one for each core, up to four. The results do not depend on it."""


DEFAULT_SETTINGS = LocalSettings()
