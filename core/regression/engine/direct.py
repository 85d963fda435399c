"""MGWR's equations solved at station scale, by p + 1 inverses of size n in place of one of size np.

With residuals e, term j solves (I − Aⱼ Zⱼ) βⱼ = Aⱼ e. That matrix sends constants to zero, so
βⱼ = Tⱼ e + cⱼ with Tⱼ = (I − Aⱼ Zⱼ + 11ᵀ/n)⁻¹ Aⱼ, provided that 1ᵀTⱼ e = 0. These p conditions and
y = e + Σⱼ zⱼ βⱼ give e and the constants c. Where the kernels split the stations into groups that
never meet, there is no Tⱼ, and `numpy.linalg.LinAlgError` is raised.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...arrays import Floats
from .local_systems import SMALLEST_SQUARE
from .neighbourhoods import Neighbourhoods
from .threads import in_threads, thread_count

SMALLEST_DIVISOR = 1e-3


@dataclass(frozen=True)
class Response:
    """How one term follows the residuals."""

    varying: Floats
    """Tⱼ, (n, n)."""
    condition: Floats
    """(n,): the residuals are orthogonal to this."""


def response(around: Neighbourhoods, z: Floats, bandwidth: float) -> Response:
    """For a column z scaled to ±1."""
    n = len(z)
    around.progress.check()
    if np.isinf(bandwidth):
        return Response(np.zeros((n, n)), z / n)
    system = around.weights(bandwidth)
    if ((squares := system @ z**2) <= SMALLEST_SQUARE * system.sum(axis=1)).any():
        raise np.linalg.LinAlgError
    system /= squares[:, None]
    small = np.abs(z) < SMALLEST_DIVISOR
    small_columns = system[:, small] * z[small]
    system *= -(z**2)
    system += 1 / n
    system.flat[:: n + 1] += 1
    varying = _checked_inverse(system)
    small_columns = varying @ small_columns
    # Tⱼ Zⱼ is the inverse less I − 11ᵀ/n, so a division by z saves a matrix product.
    varying += 1 / n
    varying.flat[:: n + 1] -= 1
    varying /= np.where(small, 1, z)
    varying[:, small] = small_columns
    return Response(varying, varying.mean(axis=0))


def joint_system(z: Floats, responses: Sequence[Response]) -> Floats:
    """The matrix, (n + p, n + p), that sends (e, c) to (y, 0)."""
    n, p = z.shape
    system = np.zeros((n + p, n + p))
    system[:n, :n], system[:n, n:] = np.eye(n), z
    for j, term in enumerate(responses):
        system[:n, :n] += z[:, j, None] * term.varying
        system[n + j, :n] = term.condition
    return system


def residual_map(system: Floats, n: int) -> Floats:
    """(n + p, n): the map from y to the residuals, I − S, above the map to the constants."""
    return _checked_inverse(system)[:, :n]


def coefficient_maps(around: Neighbourhoods, z: Floats, bandwidths: Sequence[float]) -> Floats:
    """The maps Cⱼ, (p, n, n), from y to the coefficients of columns z scaled to ±1."""
    n, p = z.shape
    threads = thread_count(around.settings.threads) if n >= 400 else 1
    terms = list(in_threads(lambda j: response(around, z[:, j], bandwidths[j]), range(p), threads))
    solution = residual_map(joint_system(z, terms), n)
    maps = np.empty((p, n, n))

    def fill(j: int) -> None:
        around.progress.check()
        np.matmul(terms[j].varying, solution[:n], out=maps[j])
        maps[j] += solution[n + j]

    # The terms and the residuals add up to the outcome, which gives a constant's map for nothing.
    is_free = bool((z[:, 0] == 1).all())
    list(in_threads(fill, range(is_free, p), threads))
    if is_free:
        np.negative(solution[:n] + np.einsum("ij,jik->ik", z[:, 1:], maps[1:]), out=maps[0])
        maps[0].flat[:: n + 1] += 1
    return maps


def _checked_inverse(matrix: Floats) -> Floats:
    """The inverse by blocks if it passes a check, else LAPACK's, which pivots, if that does."""
    probe = np.cos(np.arange(len(matrix)) ** 2)
    for invert in (_inverse_by_blocks, np.linalg.inv):
        with np.errstate(all="ignore"):
            inverse = np.asarray(invert(matrix), dtype=float)
            if np.abs(inverse @ (matrix @ probe) - probe).max() < 1e-9:
                return inverse
    raise np.linalg.LinAlgError


def _inverse_by_blocks(matrix: Floats, out: Floats | None = None) -> Floats:
    """By Schur complements, which is all matrix products and twice as fast as LAPACK."""
    out = np.empty_like(matrix) if out is None else out
    if len(matrix) <= 48:
        out[:] = np.linalg.inv(matrix)
        return out
    top, end = slice(len(matrix) // 2), slice(len(matrix) // 2, None)
    first = _inverse_by_blocks(matrix[top, top], out[top, top])
    right, below = first @ matrix[top, end], matrix[end, top] @ first
    second = _inverse_by_blocks(matrix[end, end] - matrix[end, top] @ right, out[end, end])
    right *= -1
    below *= -1
    np.matmul(right, second, out=out[top, end])
    np.matmul(second, below, out=out[end, top])
    first += out[top, end] @ below
    return out
