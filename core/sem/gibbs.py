"""The Gibbs sampler with the latent scores as missing data (Lee 2007, ch. 4), on many chains.

Each sweep draws the latent scores, the coefficients and the residual precisions in turn, from
their exact conditional distributions. The first axis of every array is the chain.

Two things make it fast, and neither changes the posterior:

- The parameters see the rows only through their cross-products, which a rotation of the rows
  leaves alone. After one, only p rows hold data; the latent scores of all the others enter as a
  single Wishart draw. A sweep therefore costs the same for any number of rows.
- Each conditional is a linear function of independent normal and χ variables, its pivots. A new
  pivot is drawn on the far side of its mean from the old one (over-relaxation, Adler 1981), which
  carries a chain along the ridges where plain Gibbs sampling would take a random walk.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cache

import numpy as np

from ..arrays import Floats, Ints
from .equations import Equations
from .structure import reachable

RELAXATION = -0.7
"""The correlation of successive pivots. Nearer −1, means converge faster and tails slower."""


class Pivots:
    """Moves that leave standard normal and χ variables so distributed."""

    def __init__(self, random: np.random.Generator) -> None:
        self.random = random
        self.relaxation = 0.0

    def normal(self, old: Floats) -> Floats:
        noise = self.random.normal(0, math.sqrt(1 - self.relaxation**2), old.shape)
        noise += self.relaxation * old
        return noise

    def chi(self, old: Floats, df: Floats) -> Floats:
        """χ is nearly N(√(df − ½), ½); a Metropolis step makes the normal move exact for it."""
        if not self.relaxation:
            return np.sqrt(self.random.chisquare(df, old.shape))
        centre = np.sqrt(df - 0.5)
        new = self.random.normal(0, math.sqrt((1 - self.relaxation**2) / 2), old.shape)
        new += self.relaxation * (old - centre) + centre
        gain = (df - 1) * np.log(np.maximum(new, 1e-300) / np.maximum(old, 1e-300))
        gain += (new - old) * ((new + old) / 2 - 2 * centre)
        return np.where(self.random.standard_exponential(old.shape) > -gain, new, old)

    def wishart(self, old: Floats, df: float) -> Floats:
        """For upper triangular B with B Bᵀ ~ Wishart(df, I): Bartlett's decomposition."""
        above, lost = _triangle(old.shape[-1])
        new = self.normal(old)
        new *= above
        _diagonals(new)[:] = self.chi(old.diagonal(0, 1, 2), df - lost)
        return new


@cache
def _triangle(size: int) -> tuple[Floats, Floats]:
    """Ones above the diagonal; and the degrees of freedom that each diagonal entry lacks."""
    return np.triu(np.ones((size, size)), 1), np.arange(size, dtype=float)[::-1]


def _flat(matrices: Floats) -> Floats:
    """Contiguous matrices with one index for each cell, which numpy follows faster than two."""
    return matrices.reshape(*matrices.shape[:-2], -1)


def _diagonals(matrices: Floats) -> Floats:
    return _flat(matrices)[..., :: matrices.shape[-1] + 1]


class Roots:
    """For a stack of matrices Q = L Lᵀ, gives L and L⁻ᵀ from one call to LAPACK.

    numpy cannot solve stacks of triangular systems, but the Cholesky factor of [[Q, I], [I, cI]]
    holds L⁻ᵀ below L for any large enough c, at a third of the cost of a general inverse.
    """

    def __init__(self, stack: tuple[int, ...], size: int) -> None:
        self.size = size
        border = np.kron(np.array([[0, 1], [1, 1e100]]), np.eye(size)).astype(np.float64)
        self.bordered = np.tile(border, (*stack, 1, 1))

    def __call__(self, matrices: Floats) -> tuple[Floats, Floats]:
        size = self.size
        if size == 1:
            root = np.sqrt(matrices)
            return root, 1 / root
        self.bordered[..., :size, :size] = matrices
        factor = np.linalg.cholesky(self.bordered)
        return factor[..., :size, :size], factor[..., size:, :size]


@dataclass(frozen=True)
class _Regressions:
    """g independent sets, each of k coefficients that fill c cells of A."""

    coefficients: Ints
    """(g, k), among the equations' coefficients."""
    cells: Ints
    """(g, c), in the flat A."""
    target_pairs: Ints
    source_pairs: Ints
    """Both (g, c, c), in a flat matrix of A's size."""
    weights: Floats | None
    """(g, c, k), or None where each coefficient is one cell."""
    roots: Roots


class Sampler:
    def __init__(self, equations: Equations, theta: Floats, random: np.random.Generator) -> None:
        """`theta` is (chains, t): where the chains start."""
        chains = len(theta)
        structure = self.structure = equations.structure
        self.equations, self.pivots = equations, Pivots(random)
        self.coefficients = theta[:, equations.coefficients]
        paths, residuals = structure.matrices(theta)
        self.lifted = np.ascontiguousarray(np.eye(structure.m) - paths)
        """I − A, which turns variables into residuals."""
        variances = np.einsum("cii->ci", residuals)
        # Covariates are given, and an indicator without error is its factor: neither has a density.
        variances[:, : len(structure.model.covariates)] = 0
        inverse = np.divide(1, variances, out=np.zeros_like(variances), where=variances > 0)
        self.precision = np.ascontiguousarray(inverse[:, :, None] * np.eye(structure.m))
        self.block_roots = [
            np.sqrt(self.precision[:, b.members[:, None], b.members]) for b in equations.blocks
        ]
        self.block_cells = [_pairs(b.members, structure.m) for b in equations.blocks]
        self.block_solvers = [Roots((chains,), len(b.members)) for b in equations.blocks]
        self.latent_solver = Roots((chains,), len(equations.hidden))
        data, self.empty_rows = _rotated(equations)
        self.rows = np.tile(data, (chains, 1, 1))
        """(chains, m, columns): the rotated rows, then a root of the others' cross-products."""
        self.regressions = _regressions(equations, chains)
        arrows = np.flatnonzero(structure.directed & structure.is_free)
        self.arrows = structure.targets[arrows] * structure.m + structure.sources[arrows]
        self.arrow_offset = structure.offset[arrows]
        self.arrow_weights = structure.weights[np.ix_(arrows, equations.coefficients)].T.copy()
        self.outcomes = structure.targets[structure.free[equations.coefficients]]
        self.tied = (equations.scaled[:, None] & (self.outcomes[:, None] == equations.lone)) * 1.0
        """(coefficients, lone): whose prior variance is a multiple of which residual variance."""
        self.lone_df = equations.rows + 2 * equations.shapes + self.tied.sum(axis=0)

    def relax(self) -> None:
        """Start over-relaxing. Far from the posterior it would overshoot, so warm up first."""
        self.pivots.relaxation = RELAXATION

    def sweep(self) -> None:
        weighted = self.precision @ self.lifted
        if len(self.equations.hidden):
            self._draw_latent_scores(weighted)
        self._draw_coefficients(weighted)
        self._draw_precisions()

    def theta(self) -> Floats:
        """(chains, t): the current draw."""
        structure, lone = self.structure, self.equations.lone
        precision = _flat(self.precision)
        residuals, lone = np.zeros_like(precision), lone * (structure.m + 1)
        residuals[:, lone] = 1 / precision.take(lone, 1)
        for cells in self.block_cells:
            residuals[:, cells] = np.linalg.inv(precision.take(cells, 1))
        free = (structure.targets * structure.m + structure.sources)[structure.free]
        theta: Floats = residuals.take(free, 1)
        theta[:, self.equations.coefficients] = self.coefficients
        return theta

    def _draw_latent_scores(self, weighted: Floats) -> None:
        """All variables have the precision Q = (I − A)ᵀ S⁻¹ (I − A); the hidden ones, Qₕₕ."""
        hidden = self.equations.hidden
        joint = self.lifted.take(hidden, 2).swapaxes(1, 2) @ weighted
        spread = self.latent_solver(joint.take(hidden, 2))[1]
        old = spread.swapaxes(1, 2) @ joint @ self.rows
        if self.empty_rows:
            held, root = old[:, :, : -len(hidden)], old[:, :, -len(hidden) :]
            parts = self.pivots.normal(held), self.pivots.wishart(root, self.empty_rows)
            new = np.concatenate(parts, axis=2)
        else:
            new = self.pivots.normal(old)
        self.rows[:, hidden] += spread @ (new - old)

    def _draw_coefficients(self, weighted: Floats) -> None:
        """With cross-products C, cells ij and kl of A have the precision S⁻¹ᵢₖ Cⱼₗ."""
        equations, precision = self.equations, _flat(self.precision)
        products = self.rows @ self.rows.swapaxes(1, 2).copy()
        slopes, products = _flat(weighted @ products), _flat(products)
        prior = np.where(equations.scaled, _diagonals(self.precision).take(self.outcomes, 1), 1.0)
        prior /= equations.variances
        pull = prior * (equations.means - self.coefficients)
        for group in self.regressions:
            own, slope = group.coefficients, slopes.take(group.cells, 1)
            curvature = precision.take(group.target_pairs, 1) * products.take(group.source_pairs, 1)
            if group.weights is not None:
                curvature = group.weights.swapaxes(1, 2) @ curvature @ group.weights
                slope = np.einsum("cgi,gik->cgk", slope, group.weights)
            _diagonals(curvature)[:] += prior.take(own, 1)
            spread = group.roots(curvature)[1]
            old = -((slope + pull.take(own, 1))[:, :, None] @ spread)
            step = (self.pivots.normal(old) - old) @ spread.swapaxes(2, 3)
            self.coefficients[:, own] += step[:, :, 0]
        cells = self.arrow_offset + self.coefficients @ self.arrow_weights
        _flat(self.lifted)[:, self.arrows] = -cells

    def _draw_precisions(self) -> None:
        equations, lone, diagonals = self.equations, self.equations.lone, _diagonals(self.precision)
        residuals = self.lifted @ self.rows
        squares = np.einsum("cir,cir->ci", residuals, residuals).take(lone, 1) + 2 * equations.rates
        squares += (self.coefficients - equations.means) ** 2 / equations.variances @ self.tied
        old = np.sqrt(squares * diagonals.take(lone, 1))
        diagonals[:, lone] = self.pivots.chi(old, self.lone_df) ** 2 / squares
        for i, block in enumerate(equations.blocks):
            own = residuals.take(block.members, 1)
            root, spread = self.block_solvers[i](block.scale + own @ own.swapaxes(1, 2).copy())
            old = root.swapaxes(1, 2) @ self.block_roots[i]
            new = self.block_roots[i] = spread @ self.pivots.wishart(old, block.df + equations.rows)
            _flat(self.precision)[:, self.block_cells[i]] = new @ new.swapaxes(1, 2).copy()


def _pairs(members: Ints, size: int) -> Ints:
    """The places of a square part of a flat matrix."""
    return members[..., None] * size + members[..., None, :]


def _rotated(equations: Equations) -> tuple[Floats, int]:
    """(m, columns) with the data's cross-products, and how many rows a Wishart draw stands for."""
    sample, hidden = equations.structure.sample, len(equations.hidden)
    values, vectors = np.linalg.eigh(sample.correlation * (sample.n - 1))
    root = (vectors * np.sqrt(np.maximum(values, 0)))[:, -equations.rows :]
    empty = equations.rows - root.shape[1]
    summarised = empty > hidden + 2
    padded = np.pad(root, ((0, 0), (0, hidden if summarised else empty)))
    return equations.known @ padded, empty if summarised else 0


def _regressions(equations: Equations, chains: int) -> list[_Regressions]:
    """Coefficients are drawn together if they share an equation, a block or a constraint."""
    structure = equations.structure
    weights = structure.weights[:, equations.coefficients]
    touched = (weights != 0).T @ (structure.targets[:, None] == np.arange(structure.m))
    covarying = structure.links(directed=False) | np.eye(structure.m, dtype=bool)
    shapes: dict[tuple[int, int], list[tuple[Ints, Ints]]] = {}
    for first, together in enumerate(reachable(touched @ covarying @ touched.T)):
        own = np.flatnonzero(together)
        if own[0] == first:
            cells = np.flatnonzero(weights[:, own].any(axis=1))
            shapes.setdefault((len(cells), len(own)), []).append((cells, own))
    groups = []
    for (c, k), sets in shapes.items():
        cells, own = (np.array(part) for part in zip(*sets, strict=True))
        shared = weights[cells[:, :, None], own[:, None]] if c > k else None
        roots = Roots((chains, len(sets)), k)
        targets, sources, m = structure.targets[cells], structure.sources[cells], structure.m
        places = targets * m + sources, _pairs(targets, m), _pairs(sources, m)
        groups.append(_Regressions(own, *places, shared, roots))
    return groups
