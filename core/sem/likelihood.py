"""Maximum likelihood: minimises F = log|Σ| + tr(S Σ⁻¹) − log|S| − p (Bollen 1989, ch. 4)."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import special

from ..arrays import Floats
from ..errors import InputError
from ..i18n import listing, tr
from ..progress import SILENT, Progress
from .indices import FitIndices, fit_indices
from .solution import Quantity, Solution
from .structure import Structure

MAX_STEPS = 300
SCORING_STEPS = 25
STARTS = 4
Z_95 = 1.959963984540054


@dataclass(frozen=True)
class LikelihoodFit:
    """One value for each quantity. With a `problem`, there are no standard errors or p-values."""

    structure: Structure
    theta: Floats
    quantities: tuple[Quantity, ...]
    estimate: Floats
    se: Floats
    """From the expected information and the delta method; 0 for what is fixed."""
    std: Floats
    std_se: Floats
    r_squared: dict[str, float]
    indices: FitIndices | None
    """None if the search did not converge."""
    problem: str

    @property
    def z(self) -> Floats:
        return self.estimate / np.where(self.se > 0, self.se, np.nan)

    @property
    def p(self) -> Floats:
        return np.asarray(2 * special.ndtr(-np.abs(self.z)))

    @property
    def lower(self) -> Floats:
        return self.estimate - Z_95 * self.se

    @property
    def upper(self) -> Floats:
        return self.estimate + Z_95 * self.se


def fit_likelihood(structure: Structure, *, progress: Progress = SILENT) -> LikelihoodFit:
    _check_estimable(structure)
    point, converged = _best_of_starts(structure, progress)
    information = point.information()
    problem = _problem(structure, point.theta, information) if converged else _not_converged()
    solution = Solution(structure)
    estimate, std = (
        solution.values(point.theta[None])[0],
        solution.standardised(point.theta[None])[0],
    )
    if problem:
        se = std_se = np.full(len(estimate), np.nan)
    else:
        se, std_se = _delta_method(solution, point.theta, information * structure.sample.n)
    indices = fit_indices(structure, point.implied) if converged else None
    return LikelihoodFit(
        structure, point.theta, solution.quantities, estimate, se, std, std_se,
        solution.r_squared(std), indices, problem,
    )  # fmt: skip


def _check_estimable(structure: Structure) -> None:
    sample = structure.sample
    if sample.n <= structure.p:
        raise InputError(
            tr(
                "Too few rows: maximum likelihood needs more rows than observed variables, and "
                "there are {n} rows for {p} variables. Use the Bayesian structural equation "
                "model, which works with few rows.",
                n=sample.n,
                p=structure.p,
            )
        )
    sample.check_independent(structure.p)


class _Point:
    """F/2, up to a constant, and its derivatives at θ. Infinite where Σ is not a covariance."""

    def __init__(self, structure: Structure, theta: Floats) -> None:
        self.structure, self.theta = structure, theta
        try:
            reach, covariance = structure.implied(theta)
            self.implied = covariance[: structure.p, : structure.p]
            root = np.linalg.cholesky(self.implied)
            self.precision = np.linalg.inv(self.implied)
        except np.linalg.LinAlgError:
            self.value = np.inf
            return
        fitted = np.sum(self.precision * structure.sample.covariance)
        self.value = float(np.log(np.diag(root)).sum() + fitted / 2)
        self.u, self.v = structure.derivatives(reach, covariance)

    def gradient(self) -> Floats:
        misfit = self.precision @ (self.implied - self.structure.sample.covariance) @ self.precision
        return np.asarray(np.sum(self.u * (misfit @ self.v), axis=0) @ self.structure.weights)

    def information(self) -> Floats:
        return self.structure.information(self.u, self.v, self.precision)


def _best_of_starts(structure: Structure, progress: Progress) -> tuple[_Point, bool]:
    """Further starts are tried only after one that fails or ends at an improper solution."""
    rng, start = np.random.default_rng(0), structure.start()
    found: list[tuple[_Point, bool]] = []
    for attempt in range(STARTS):
        progress.step(attempt / STARTS)
        theta = start * rng.uniform(0.2, 2, len(start)) if attempt else start
        point = _feasible(structure, theta)
        point, converged = _minimise(point, progress)
        found.append((point, converged))
        if converged and not _problem(structure, point.theta, point.information()):
            break
    return min(found, key=lambda end: (not end[1], round(end[0].value, 9)))


def _feasible(structure: Structure, theta: Floats) -> _Point:
    """Raise the free variances until they outweigh any fixed covariances."""
    variances = structure.targets[structure.free] == structure.sources[structure.free]
    for raised in (0, 1, 10, 1e3, 1e6):
        point = _Point(structure, theta + raised * variances)
        if np.isfinite(point.value):
            return point
    raise InputError(
        tr("The model's fixed values imply impossible covariances. Free a variance that is fixed.")
    )


def _minimise(point: _Point, progress: Progress) -> tuple[_Point, bool]:
    """Fisher scoring, then BFGS from its last matrix: scoring alone crawls when the fit is poor."""
    gradient, damping = point.gradient(), 0.1
    for count in range(MAX_STEPS):
        progress.check()
        if count < SCORING_STEPS or count % SCORING_STEPS == 0:
            curvature = point.information()
            curvature += np.diag(damping * np.diag(curvature) + 1e-14)
        try:
            step = -np.linalg.solve(curvature, gradient)
        except np.linalg.LinAlgError:
            break
        decrease = -float(gradient @ step)
        if abs(decrease) < 1e-15:
            return point, True
        for halvings in range(30):
            moved = _Point(point.structure, point.theta + step)
            if moved.value <= point.value - 1e-4 * decrease / 2**halvings:
                break
            step = step / 2
        if not moved.value < point.value:
            # Rounding in F hides any further gain.
            return point, abs(decrease) < 1e-9
        damping = min(damping * 10, 1.0) if halvings else max(damping / 10, 1e-12)
        point, previous, gradient = moved, gradient, moved.gradient()
        change, pushed = gradient - previous, curvature @ step
        if count >= SCORING_STEPS and change @ step > 0:
            curvature += np.outer(change, change) / (change @ step)
            curvature -= np.outer(pushed, pushed) / (pushed @ step)
    return point, False


def _not_converged() -> str:
    return tr("The search for the estimates did not converge.")


def _problem(structure: Structure, theta: Floats, information: Floats) -> str:
    """Why a converged solution supports no inference, or ""."""
    residuals = structure.matrices(theta)[1]
    names = np.array(structure.model.variables)
    if (np.diag(residuals) < 0).any():
        return tr(
            "The solution has a negative variance for {variables}.",
            variables=listing(names[np.diag(residuals) < 0]),
        )
    values, vectors = np.linalg.eigh(residuals)
    if values[0] < -1e-9:
        return tr(
            "The solution has impossible correlations among {variables}.",
            variables=listing(names[np.abs(vectors[:, 0]) > 0.05]),
        )
    if loose := structure.undetermined(information):
        return tr(
            "These data cannot tell apart the values of {parameters}.",
            parameters=listing(loose),
        )
    return ""


def _delta_method(solution: Solution, theta: Floats, information: Floats) -> tuple[Floats, Floats]:
    """Standard errors, by central differences along t uncorrelated directions of 10⁻⁴ SE each."""
    directions = np.linalg.inv(np.linalg.cholesky(information)) * 1e-4
    errors = []
    for quantities in (solution.values, solution.standardised):
        above, below = np.split(quantities(np.vstack([theta + directions, theta - directions])), 2)
        with np.errstate(invalid="ignore", over="ignore"):
            se = np.linalg.norm(above - below, axis=0) / 2e-4
        errors.append(np.where(se <= 1e-9 * np.abs(above[0]), 0.0, se))
    return errors[0], errors[1]
