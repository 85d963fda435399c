"""The rows that a model is fitted to: complete, in time order, and differenced if asked."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Bools, Floats, Ints
from ..errors import InputError
from ..i18n import listing, tr
from ..progress import SILENT, Progress

MIN_ROWS = 5


@dataclass(frozen=True)
class Sample:
    names: tuple[str, ...]
    scores: Floats
    """(n, p) z-scores, with the divisor n − 1."""
    correlation: Floats
    scales: Floats
    """One z-score of each variable, in the units of the results."""
    rows: Ints
    """The table's row behind each score; for a change, the later row."""
    timed: bool
    differenced: bool
    spreads: Floats
    """One z-score of each variable, in its field's own units."""

    @property
    def n(self) -> int:
        return len(self.rows)

    @property
    def covariance(self) -> Floats:
        """Of the z-scores, with maximum likelihood's divisor n."""
        return self.correlation * (self.n - 1) / self.n

    def with_total(self, names: Sequence[str]) -> Floats:
        """Each of these variables' covariance with their sum, over its own standard deviation."""
        places = [self.names.index(name) for name in names]
        return np.asarray(self.correlation[np.ix_(places, places)] @ self.spreads[places])

    def check_independent(self, count: int) -> None:
        """Refuse exact collinearity among the first so many variables."""
        values, vectors = np.linalg.eigh(self.correlation[:count, :count])
        if count and values[0] < 1e-11:
            raise InputError(
                tr(
                    "In these rows, one of these fields is an exact combination of the others, "
                    "such as their sum: {fields}. Leave one out of the model.",
                    fields=listing(np.array(self.names[:count])[np.abs(vectors[:, 0]) > 1e-4]),
                )
            )


def prepare_sample(
    table: Mapping[str, ArrayLike],
    names: Sequence[str],
    *,
    time: ArrayLike | None = None,
    difference: bool = False,
    standardize: bool = False,
    progress: Progress = SILENT,
) -> Sample:
    """Keep the complete rows of the named columns. `time` holds one number for each row."""
    if difference and time is None:
        raise InputError(tr("Differencing needs a time field. Choose the field with the year."))
    values = np.column_stack([np.asarray(table[name], dtype=float) for name in names])
    times = None if time is None else np.asarray(time, dtype=float)
    gaps = ~np.isfinite(values)
    complete = ~gaps.any(axis=1) & (True if times is None else np.isfinite(times))
    rows = np.flatnonzero(complete)
    if len(rows) < len(values):
        lacking = [name for name, some in zip(names, gaps.any(axis=0), strict=True) if some]
        if times is not None and not np.isfinite(times).all():
            lacking.append(tr("the time field"))
        progress.warn(
            tr(
                "{count} of {total} rows are left out because they have no number in: {fields}.",
                count=len(values) - len(rows),
                total=len(values),
                fields=listing(lacking),
            )
        )
    _check_size(len(rows))
    if times is not None:
        rows = _in_time_order(rows, times)
    values = values[rows]
    size = np.abs(values).max(axis=0)
    if difference and times is not None:
        follows = _follows(times[rows], times)
        if not follows.all():
            progress.warn(
                tr(
                    "Changes that are left out because they span a gap: {count}.",
                    count=(~follows).sum(),
                )
            )
        values, rows = np.diff(values, axis=0)[follows], rows[1:][follows]
        _check_size(len(rows))
    values = values - values.mean(axis=0)
    # Dividing by the size first keeps the squares of very large or small numbers finite.
    relative = (values / np.where(size > 0, size, 1)).std(axis=0, ddof=1)
    _check_varies(names, relative, difference)
    spread = relative * size
    values /= spread
    correlation = values.T @ values / (len(rows) - 1)
    _check_distinct(names, correlation)
    scales = np.ones(len(names)) if standardize else spread
    timed = time is not None
    return Sample(tuple(names), values, correlation, scales, rows, timed, difference, spread)


def _check_size(n: int) -> None:
    if n < MIN_ROWS:
        raise InputError(
            tr(
                "Too few rows: {n} are usable, and at least {least} are needed.",
                n=n,
                least=MIN_ROWS,
            )
        )


def _in_time_order(rows: Ints, times: Floats) -> Ints:
    distinct, counts = np.unique(times[rows], return_counts=True)
    if counts.max() > 1:
        raise InputError(
            tr(
                "The time {time} occurs in {count} rows. If the table holds several cities, choose "
                "a group field. Otherwise remove repeated rows, and write dates as 2024-01-31.",
                time=f"{distinct[counts.argmax()]:.12g}",
                count=counts.max(),
            )
        )
    return rows[np.argsort(times[rows])]


def _follows(used: Floats, times: Floats) -> Bools:
    """Whether each used time comes one usual step after the last. Months may differ in length."""
    step = np.quantile(np.diff(np.unique(times[np.isfinite(times)])), 0.5, method="lower")
    return np.asarray(np.abs(np.diff(used) / step - 1) < 0.25)


def _check_varies(names: Sequence[str], relative_spread: Floats, differenced: bool) -> None:
    constant = listing(np.array(names)[relative_spread < 1e-14])
    if constant and differenced:
        raise InputError(
            tr(
                "These fields change by the same amount at every step, so their changes explain "
                "nothing: {fields}. Leave them out of the model.",
                fields=constant,
            )
        )
    if constant:
        raise InputError(
            tr(
                "These fields are constant, so they explain nothing: {fields}. Leave them out of "
                "the model.",
                fields=constant,
            )
        )


def _check_distinct(names: Sequence[str], correlation: Floats) -> None:
    for first, second in np.argwhere(np.abs(np.triu(correlation, 1)) > 1 - 1e-12):
        raise InputError(
            tr(
                "“{first}” and “{second}” hold the same information. Leave one out of the model.",
                first=names[first],
                second=names[second],
            )
        )
