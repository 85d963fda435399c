"""The Bayesian fit: posterior summaries, a predictive check, and what other priors would say."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Bools, Floats
from ..errors import InputError
from ..i18n import tr
from ..progress import SILENT, Progress
from .chains import MIN_KEPT, Chains, Sampling, draw, run_chains, scattered, warm_up
from .convergence import convergence
from .equations import Equations, bartlett, build_equations
from .priors import WEAK, Priors
from .solution import Quantity, Solution
from .structure import Structure

MOST_DRAWS = 110_000
MOST_NUMBERS = 10_000_000
MOST_WORKSPACE = 100_000_000
"""Numbers for all chains together, where there are more than the usual 64."""
STANDARDISED_DRAWS = 4000
PREDICTIVE_DRAWS = 1000
WORST_RHAT = 1.05
LEAST_ESS = 100
NUDGES = (-0.5, 0.5)


@dataclass(frozen=True)
class Alternative:
    """Each quantity's posterior mean and 95% interval under other priors."""

    label: str
    mean: Floats
    lower: Floats
    upper: Floats
    is_default: bool


@dataclass(frozen=True)
class BayesianFit:
    """One value for each quantity. Intervals hold the central 95% of the draws."""

    equations: Equations
    sampling: Sampling
    chains: Chains
    quantities: tuple[Quantity, ...]
    mean: Floats
    sd: Floats
    lower: Floats
    upper: Floats
    std: Floats
    """The posterior mean of the standardised quantity."""
    r_squared: dict[str, float]
    rhat: Floats
    ess: Floats
    """Both NaN for what is fixed, and for effects."""
    predictive_p: float
    alternatives: tuple[Alternative, ...]

    @property
    def structure(self) -> Structure:
        return self.equations.structure

    @property
    def estimate(self) -> Floats:
        return self.mean

    @property
    def converged(self) -> bool:
        checked = self.chains.convergence
        return bool(checked.rhat.max() <= WORST_RHAT and checked.ess.min() >= LEAST_ESS)

    @property
    def flips(self) -> Bools:
        """Whether each posterior mean takes the other sign under some other prior."""
        flipped = np.zeros(len(self.mean), dtype=bool)
        for alternative in self.alternatives:
            flipped |= alternative.mean * self.mean < 0
        return flipped

    @property
    def rests_on_prior(self) -> Bools:
        """Whether a clear sign flips, or the default priors disagree on whether it is clear."""
        is_clear = self.lower * self.upper > 0
        doubted = self.flips & is_clear
        for other in self.alternatives:
            if other.is_default:
                doubted |= is_clear != (other.lower * other.upper > 0)
        return doubted


@contextmanager
def _precision_explained() -> Iterator[None]:
    try:
        yield
    except np.linalg.LinAlgError:
        raise InputError(
            tr(
                "The sampler lost its numerical precision. Use less extreme priors, and fixed "
                "values that suit the size of the data."
            )
        ) from None


@_precision_explained()
def fit_bayesian(
    structure: Structure,
    *,
    priors: Priors = WEAK,
    sampling: Sampling = Sampling(),  # noqa: B008
    progress: Progress = SILENT,
) -> BayesianFit:
    equations, solution = build_equations(structure, priors), Solution(structure)
    _check_size(sampling.chains, len(equations.coefficients), len(solution.quantities))
    rng = np.random.default_rng(sampling.seed)
    most = min(MOST_DRAWS, MOST_NUMBERS // len(solution.quantities))
    chains = run_chains(equations, sampling, rng, most_draws=most, progress=progress.part(0, 0.8))
    values = solution.values(chains.pooled).T.copy()
    rhat, ess = _diagnostics(structure, chains, values)
    with np.errstate(invalid="ignore", over="ignore"):
        values.sort(axis=1)
        fixed = values[:, 0] == values[:, -1]
        mean = np.where(fixed, values[:, 0], values.mean(axis=1))
        sd = np.where(fixed, 0.0, values.std(axis=1, ddof=1))
        tail = round(0.025 * (values.shape[1] - 1))
        # A formula that is undefined in some draws has no interval.
        lower, upper = np.where(np.isnan(mean), np.nan, values[:, [tail, -1 - tail]].T)
        std = solution.standardised(chains.spread_out(STANDARDISED_DRAWS)).mean(axis=0)
    others = list(_other_priors(equations))
    alternatives = tuple(
        Alternative(label, *found, is_default)
        for (other, means, is_default), part in progress.part(0.8, 1).over(others)
        for label, found in zip(
            means, _roughly(other, [*means.values()], solution, sampling, rng, part), strict=True
        )
    )
    predictive_p = _predictive_p(structure, chains.spread_out(PREDICTIVE_DRAWS), rng)
    return BayesianFit(
        equations, sampling, chains, solution.quantities, mean, sd, lower, upper, std,
        solution.r_squared(std), rhat, ess, predictive_p, alternatives,
    )  # fmt: skip


def _check_size(chains: int, coefficients: int, quantities: int) -> None:
    """A chain needs a bordered matrix for its coefficients, and copies of its fewest draws."""
    most = max(
        MOST_WORKSPACE // max(4 * coefficients**2, 4 * MIN_KEPT * quantities), Sampling.chains
    )
    if chains > most:
        raise InputError(
            tr("A model of this size can have at most {most} chains (CHAINS).", most=most)
        )


def _diagnostics(structure: Structure, chains: Chains, values: Floats) -> tuple[Floats, Floats]:
    rhat, ess = np.full((2, len(values)), np.nan)
    rhat[structure.free], ess[structure.free] = chains.convergence.rhat, chains.convergence.ess
    defined = np.ones(len(structure.model.definitions), dtype=bool)
    derived = np.setdiff1d(np.flatnonzero(np.r_[structure.is_free, defined]), structure.free)
    checked = convergence(values[derived].reshape(-1, *chains.theta.shape[1:]))
    rhat[derived], ess[derived] = checked.rhat, checked.ess
    return rhat, ess


def _other_priors(equations: Equations) -> Iterator[tuple[Equations, dict[str, Floats], bool]]:
    """Priors that another analyst might defend as well, with each set of means by its label; and
    whether they are the default."""
    is_path, means = equations.is_path, equations.means
    if means[is_path].any():
        yield equations, {tr("Path means negated"): np.where(is_path, -means, means)}, False
    elif is_path.any():
        labels = {n: tr("Path means at {mean}", mean=f"{n:+}".replace("-", "−")) for n in NUDGES}
        yield equations, {labels[n]: np.where(is_path, n, means) for n in NUDGES}, False
    model = equations.structure.model
    plain = tuple(replace(p, modifiers=replace(p.modifiers, prior=None)) for p in model.parameters)
    if equations.priors != WEAK or plain != model.parameters:
        structure = replace(equations.structure, model=replace(model, parameters=plain))
        weak = build_equations(structure, WEAK)
        yield weak, {tr("Weakly informative priors"): weak.means}, True


def _roughly(
    equations: Equations,
    means: list[Floats],
    solution: Solution,
    sampling: Sampling,
    rng: np.random.Generator,
    progress: Progress,
) -> Iterator[tuple[Floats, Floats, Floats]]:
    """A short run, with some chains for each set of prior means: good to a tenth of a posterior SD.

    It starts afresh. From a posterior that the priors dominate, chains stick in mirrored modes.
    """
    by_chain = np.repeat(means, min(32, max(16, sampling.chains)), axis=0)
    sampler = scattered(replace(equations, means=by_chain), len(by_chain), rng)
    warm_up(sampler, 80, progress.part(0, 0.3))
    for theta in np.split(draw(sampler, 120, 1, progress.part(0.3, 1)), len(means), axis=1):
        with np.errstate(invalid="ignore", over="ignore"):
            values = solution.values(theta.reshape(len(theta), -1).T)
            mean, (lower, upper) = values.mean(axis=0), np.quantile(values, [0.025, 0.975], axis=0)
        yield mean, lower, upper


def _predictive_p(structure: Structure, theta: Floats, rng: np.random.Generator) -> float:
    """How often data simulated from a draw stray further from its Σ than the real data do.

    The distance is the likelihood ratio's: the sum of λ − log λ over the eigenvalues of Σ⁻¹S, or
    over its n − 1 non-zero ones when rows are fewer than variables. With Σ whitened to I, a
    simulated S is a Wishart draw whose covariates, being given, stay as they are.
    """
    p, given, n = structure.p, len(structure.model.covariates), structure.sample.n
    whitening = np.linalg.inv(np.linalg.cholesky(structure.implied(theta)[1][:, :p, :p]))
    real = whitening @ structure.sample.covariance @ whitening.swapaxes(1, 2)
    root = bartlett(p, n - 1, len(theta), rng) / np.sqrt(n)
    root[:, :given] = np.eye(given, p)
    values = np.linalg.eigvalsh(np.array([real, root @ root.swapaxes(1, 2)]))[..., -(n - 1) :]
    observed, simulated = (values - np.log(np.maximum(values, 1e-12))).sum(axis=2)
    return float(np.mean(simulated > observed))
