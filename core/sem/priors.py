"""The priors of the Bayesian model. All of them refer to variables with unit variance."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from ..arrays import Floats
from ..errors import InputError
from ..i18n import tr


@dataclass(frozen=True)
class Priors:
    """Normal coefficients, gamma precisions and inverse Wishart covariance matrices.

    The defaults are weakly informative, and favour neither sign.
    """

    loading_mean: float = 0.0
    loading_variance: float = 1.0
    path_mean: float = 0.0
    path_means: tuple[float, ...] = ()
    """In place of `path_mean`, for each outcome with this many free paths, in the written order."""
    path_variance: float = 1.0
    scaled: bool = False
    """Whether a coefficient's prior variance is multiplied by its equation's residual variance."""
    error_shape: float = 1.0
    error_rate: float | None = None
    """1/ψ ~ Gamma(shape, rate) for an indicator's error variance ψ. None is 0.1, or less where the
    data show that ψ must be small."""
    disturbance_shape: float = 1.0
    disturbance_rate: float | None = None
    """The same for the residual variance of a path's outcome."""
    wishart_df: float | None = None
    """None is one more than the matrix has rows, which makes each correlation uniform."""
    wishart_scale: float | tuple[tuple[float, ...], ...] = 1.0
    """Φ ~ inverse Wishart(scale, df). A number stands for that multiple of the identity."""
    wishart_band: float = 0.0
    """The entries next to the diagonal, where the scale is a number."""
    intercepts: bool = True
    """Whether the means are unknown, with flat priors, rather than exactly the sample's."""

    def __post_init__(self) -> None:
        positive = (
            self.loading_variance, self.path_variance, self.error_shape, self.error_rate,
            self.disturbance_shape, self.disturbance_rate,
        )  # fmt: skip
        means = (self.loading_mean, self.path_mean, *self.path_means)
        in_range = all(x is None or 1e-9 <= x <= 1e9 for x in positive)
        if not in_range or not all(abs(x) <= 1e3 for x in means):
            raise InputError(
                tr(
                    "Each prior variance, shape and rate must lie between 1e-9 and 1e9, and each "
                    "prior mean between −1000 and 1000."
                )
            )

    def wishart(self, size: int) -> tuple[float, Floats]:
        """The degrees of freedom and scale matrix for a block of this many variables."""
        df = size + 1.0 if self.wishart_df is None else self.wishart_df
        if not size - 1 < df < math.inf:
            raise InputError(
                tr(
                    "With {size} correlated variables, the Wishart degrees of freedom must be "
                    "above {least}.",
                    size=size,
                    least=size - 1,
                )
            )
        if isinstance(self.wishart_scale, tuple):
            fits = [len(row) for row in self.wishart_scale] == [size] * size
            scale = np.array(self.wishart_scale, dtype=float) if fits else np.zeros((1, 1))
        else:
            band = np.eye(size, k=1) + np.eye(size, k=-1)
            scale = self.wishart_scale * np.eye(size) + self.wishart_band * band
        symmetric = np.isfinite(scale).all() and np.allclose(scale, scale.T)
        if not symmetric or np.linalg.eigvalsh(scale)[0] < 1e-9 or scale.max() > 1e9:
            raise InputError(
                tr(
                    "The Wishart scale must be a number between 1e-9 and 1e9, or a symmetric, "
                    "positive definite matrix of such a size with {size} rows and columns.",
                    size=size,
                )
            )
        return df, scale


WEAK = Priors()
PAPER = Priors(
    loading_mean=0.8,
    loading_variance=4.0,
    path_mean=0.5,
    path_means=(0.5, -0.5, 0.5, 0.5, 0.5),
    scaled=True,
    error_shape=6.0,
    error_rate=10.0,
    disturbance_shape=6.0,
    disturbance_rate=10.0,
    wishart_df=10.0,
    wishart_scale=2.0,
    wishart_band=-1.0,
    intercepts=False,
)
"""Those of the mode share paper's section 3.2, as OpenBUGS reads them."""
PRESETS = (WEAK, PAPER)
