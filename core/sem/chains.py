"""Runs the sampler: warm-up, thinning, and how long to go on."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Floats
from ..errors import InputError
from ..i18n import tr
from ..progress import Progress
from .convergence import Convergence, convergence
from .equations import Equations
from .gibbs import Sampler

MAX_CHAINS = 512
MAX_ITERATIONS = 1_000_000
MIN_KEPT = 20
TARGET_RHAT = 1.01
FIRST_ROUND = 800
LONGEST_RUN = 9800
USUAL_BURN_IN = 200


@dataclass(frozen=True)
class Sampling:
    chains: int = 64
    iterations: int | None = None
    """Per chain, burn-in included. None goes on until every R-hat is at most 1.01."""
    burn_in: int | None = None
    """None is a fifth of the iterations."""
    seed: int = 1

    def __post_init__(self) -> None:
        if not 1 <= self.chains <= MAX_CHAINS:
            raise InputError(tr("Use between 1 and {most} chains.", most=MAX_CHAINS))
        if self.seed < 0 or self.discarded < 0:
            raise InputError(tr("The seed and the burn-in cannot be negative."))
        if self.discarded + self.kept > MAX_ITERATIONS:
            raise InputError(tr("Use at most {most} iterations.", most=f"{MAX_ITERATIONS:,}"))
        if self.kept < MIN_KEPT:
            raise InputError(
                tr(
                    "The iterations include the burn-in, and must exceed it by at least {least}.",
                    least=MIN_KEPT,
                )
            )

    @property
    def discarded(self) -> int:
        if self.burn_in is not None:
            return self.burn_in
        return USUAL_BURN_IN if self.iterations is None else max(self.iterations, 0) // 5

    @property
    def kept(self) -> int:
        return FIRST_ROUND if self.iterations is None else self.iterations - self.discarded


@dataclass(frozen=True)
class Chains:
    theta: Floats
    """(t, chains, length): every `thinning`-th iteration after the burn-in."""
    thinning: int
    iterations: int
    burn_in: int
    convergence: Convergence
    """Of θ."""

    @property
    def pooled(self) -> Floats:
        """(draws, t), chain by chain."""
        return self.theta.reshape(len(self.theta), -1).T

    def reduced(self, count: int) -> Chains:
        """With only about this many draws, and the diagnostics of them all."""
        step = max(self.theta[0].size // count, 1)
        return replace(self, theta=self.theta[:, :, ::step].copy(), thinning=self.thinning * step)

    def spread_out(self, count: int) -> Floats:
        """At most this many draws, evenly from all chains."""
        chosen = np.unique(np.linspace(0, self.theta[0].size - 1, count).astype(np.int64))
        return np.asarray(self.pooled[chosen])


def run_chains(
    equations: Equations,
    sampling: Sampling,
    rng: np.random.Generator,
    *,
    most_draws: int,
    progress: Progress,
) -> Chains:
    """About `most_draws` at most are stored."""
    sampler = scattered(equations, sampling.chains, rng)
    burn_in, kept = sampling.discarded, sampling.kept
    longest = max(most_draws // sampling.chains, MIN_KEPT)
    thinning = -(-kept // longest)
    share = 1.0 if sampling.iterations else 0.5
    warm_up(sampler, burn_in, progress.part(0, share * burn_in / (burn_in + kept)))
    rest = progress.part(share * burn_in / (burn_in + kept), share)
    theta = draw(sampler, kept, thinning, rest)
    checked = convergence(theta)
    most = sampling.iterations or burn_in + LONGEST_RUN
    while checked.rhat.max() > TARGET_RHAT and burn_in + kept < most:
        # R-hat's excess over 1 falls in proportion to the length.
        growth = np.clip((checked.rhat.max() - 1) / (TARGET_RHAT - 1) - 0.9, 0.25, 2)
        further = min(round(kept * growth, -2), most - burn_in - kept)
        while (kept + further) / thinning > longest:
            theta, thinning = theta[:, :, (theta.shape[2] - 1) % 2 :: 2], 2 * thinning
        further = int(max(further, thinning))
        more = draw(sampler, further, thinning, progress.part(share, (1 + share) / 2))
        theta, kept, share = np.concatenate([theta, more], axis=2), kept + further, (1 + share) / 2
        if sampling.burn_in is None:
            # Chains that mix slowly are also slow to forget where they started.
            early = max((burn_in + kept) // 5 - burn_in, 0) // thinning
            theta = theta[:, :, early:]
            burn_in, kept = burn_in + early * thinning, kept - early * thinning
        checked = convergence(theta)
    return Chains(theta, thinning, burn_in + kept, burn_in, checked)


def scattered(equations: Equations, chains: int, rng: np.random.Generator) -> Sampler:
    """Chains that start about a rough estimate."""
    start = equations.structure.start()
    return Sampler(equations, start * rng.uniform(0.5, 1.5, (chains, len(start))), rng)


def warm_up(sampler: Sampler, iterations: int, progress: Progress) -> None:
    """Plain Gibbs sampling for the first half, which approaches the posterior more safely."""
    for iteration in range(iterations):
        if iteration == iterations // 2:
            sampler.relax()
        _sweep(sampler, iteration, iterations, progress)


def draw(sampler: Sampler, iterations: int, thinning: int, progress: Progress) -> Floats:
    stored = []
    for iteration in range(iterations):
        _sweep(sampler, iteration, iterations, progress)
        if (iteration + 1) % thinning == 0:
            stored.append(sampler.theta())
    return np.array(stored).transpose(2, 1, 0).copy()


def _sweep(sampler: Sampler, iteration: int, iterations: int, progress: Progress) -> None:
    if iteration % 20 == 0:
        progress.step(iteration / iterations)
    sampler.sweep()
