"""How tables and rasters say "no value": with a mark such as NA, or a code such as −9999."""

from __future__ import annotations

import unicodedata
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..arrays import Bools, Floats
from ..i18n import listing, tr
from ..progress import SILENT, Progress

_MARKS = {"", "na", "n/a", "#n/a", "n.a.", "nan", "null", "none", "\\n", "<na>", "(x)", "?"}
_MARKS |= {"-", "--", "---", "–", "—", ".", "..", "...", ":"}
_MARKS |= {"inf", "-inf", "infinity", "-infinity"}

_NINES = [10.0**digits - 1 for digits in range(2, 16)]
_CODES = np.array(
    [
        *(-nines for nines in _NINES),
        *(-nines + 1 for nines in _NINES[2:]),
        *(-nines - tail for nines in _NINES[:5] for tail in (0.9, 0.99)),
        *(-nines / 9 * digit for nines in _NINES[2:] for digit in range(1, 9)),
        *_NINES[2:],
        *(-(2.0**bits) + step for bits in (15, 31) for step in (0, 1)),
        *(2.0**bits - 1 for bits in (15, 16, 31, 32)),
    ]
)
"""Runs of one digit, such as the US census's −666666666, and the limits of integer types."""
_CODES = np.unique(np.append(_CODES, _CODES.astype(np.float32)))
_HUGE = 1e19
"""Beyond lie only fill values, such as 1e20 and the limits of floating-point types."""
_APART, _BELOW = 10, 100


def is_missing_mark(text: str) -> bool:
    return unicodedata.normalize("NFKC", text).strip().casefold() in _MARKS


def missing_codes(values: NDArray[Any]) -> Bools:
    """Which values are codes for "missing", in an array of any shape.

    A usual code counts as one only where it stands apart: −9999 among values that are hardly
    negative, or any code at ten times the size of all other values. So 9,999 riders stay.
    """
    values = np.asarray(values)
    found = np.zeros(values.shape, dtype=bool)
    suspects = (values <= -99) | (values >= 9999)
    if not suspects.any():
        return found
    large = values[suspects].astype(np.float64)
    nearest = _CODES[_CODES.searchsorted(large).clip(max=len(_CODES) - 1)]
    found[suspects] = (nearest == large) | ((np.abs(large) > _HUGE) & np.isfinite(large))
    if not found.any():
        return found
    others = values[~found & np.isfinite(values)]
    low, high = float(others.min(initial=0)), float(others.max(initial=0))
    codes = values[found].astype(np.float64)
    is_apart = np.abs(codes) > _APART * max(-low, high)
    found[found] = np.where(
        codes < 0, is_apart | (codes < _BELOW * low), is_apart & (len(others) > 0)
    )
    return found


def without_codes(values: Floats, field: str, progress: Progress = SILENT) -> Floats:
    """The values with NaN for `modelled_codes`, which the log counts."""
    codes = modelled_codes(values)
    if not codes.any():
        return values
    progress.warn(
        tr(
            "Values in “{field}” that are codes for “no data” count as missing: {count:,} "
            "({codes}).",
            field=field,
            count=int(codes.sum()),
            codes=listing(f"{code:.10g}" for code in np.unique(values[codes])),
        )
    )
    return np.where(codes, np.nan, values)


def modelled_codes(values: Floats) -> Bools:
    """`missing_codes`, and a −1 or −9 that is the only negative value among hundreds.

    One such row would drag a mean down, and cost a model its logarithm.
    """
    found = missing_codes(values)
    negative, others = (values < 0) & ~found, values[(values >= 0) & ~found]
    is_code = set(values[negative].tolist()) in ({-1}, {-9}) and len(others) > 0
    return found | negative if is_code and np.median(others) >= 100 else found


def as_modelled(values: NDArray[Any]) -> NDArray[Any]:
    """A column with NaN for `modelled_codes`."""
    return values if values.dtype == object else np.where(modelled_codes(values), np.nan, values)
