"""Every model, by its stable id. Nothing else knows one by name."""

from __future__ import annotations

from .glm.model import BINOMIAL, POISSON
from .gwr import GWR
from .mgwr import MGWR
from .ols import OLS
from .results import Model
from .spatial_baselines import ERROR, LAG
from .svc.model import SVC

_LISTED: tuple[Model, ...] = (
    OLS,
    GWR,
    MGWR,
    SVC,
    LAG,
    ERROR,
    POISSON,
    BINOMIAL,
)
MODELS = {model.id: model for model in _LISTED}
"""In the order of a study's tables."""
DEFAULT_MODELS = tuple(model.id for model in _LISTED if model.in_default_study)
REFERENCE = OLS.id
"""The model that the others must beat."""
FAVOURITE = SVC.id
"""It stays the best model unless another is clearly better. On real cities, one that wins the
folds narrowly does worse at further stations, and its intervals are too short."""
BASELINES = (LAG.id, ERROR.id)
