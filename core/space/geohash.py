"""Geohashes: texts of five bits a character, which halve longitude and latitude in turn."""

from __future__ import annotations

import string
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats, Ints, Texts

ALPHABET = string.digits + "".join(c for c in string.ascii_lowercase if c not in "ailo")
LONGEST = 12
"""Characters that are decoded: a cell of 4 cm by 2 cm."""

_GLOBE = np.array([360.0, 180.0])
_END, _INVALID = 32, 33
_DIGITS = np.full(256, _INVALID, dtype=np.uint8)
for _letters in (ALPHABET, ALPHABET.upper()):
    _DIGITS[[ord(letter) for letter in _letters]] = range(32)
_STEPS = np.zeros((LONGEST, _INVALID + 1, 2))
"""How far east and north each digit in each place moves a cell, as shares of the globe."""
for _bit in range(5 * LONGEST):
    _STEPS[_bit // 5, :32, _bit % 2] += (np.arange(32) >> 4 - _bit % 5 & 1) / 2 ** (_bit // 2 + 1)


def decode(geohashes: Sequence[str | None] | Texts) -> Floats:
    """Longitude and latitude, (n, 2), of each cell's centre; NaN for what is no geohash."""
    stored = [(text or "").rstrip("\0").encode(errors="replace") for text in geohashes]
    edges = np.cumsum([0, *map(len, stored)])
    return decode_bytes(np.frombuffer(b"".join(stored), np.uint8), edges)


def decode_bytes(stored: NDArray[np.uint8], edges: NDArray[Any]) -> Floats:
    """The same, from all the texts' bytes and the places where each starts and the last ends."""
    lengths, digits = np.diff(edges), _DIGITS.take(stored)
    valid = (lengths > 0) & (lengths <= LONGEST)
    corner = np.zeros((len(lengths), 2))
    for place in range(lengths[valid].max(initial=0)):
        digit = np.where(lengths > place, digits.take(edges[:-1] + place, mode="clip"), _END)
        valid &= digit != _INVALID
        corner += _STEPS[place].take(digit, axis=0)
    halves = cell_size(np.arange(LONGEST + 1)).take(lengths, axis=0, mode="clip") / 2
    centres: Floats = (corner - 0.5) * _GLOBE + halves
    centres[~valid] = np.nan
    return centres


def encode(lonlat: Floats, length: int = 7) -> Texts:
    """The geohash of each point's cell. Seven characters give about 150 m."""
    cells = np.floor((lonlat / _GLOBE + 0.5) * 2**30).clip(0, 2**30 - 1).astype(np.int64)
    digits = np.zeros((len(lonlat), length), dtype=np.int64)
    for bit in range(5 * length):
        digits[:, bit // 5] |= ((cells[:, bit % 2] >> (29 - bit // 2)) & 1) << (4 - bit % 5)
    return np.array(list(ALPHABET))[digits].view(f"U{length}")[:, 0].astype(object)


def cell_size(lengths: Ints) -> Floats:
    """Width and height in degrees, (n, 2), of the cells of geohashes with these lengths."""
    bits = 5 * lengths
    return np.asarray(_GLOBE * 0.5 ** np.column_stack([(bits + 1) // 2, bits // 2]))
