"""Geohashes: texts of five bits a character, which halve longitude and latitude in turn."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..arrays import Floats, Ints, Texts

ALPHABET = "0123456789bcdefghjkmnpqrstuvwxyz"
LONGEST = 12
"""Characters that are decoded: a cell of 4 cm by 2 cm."""

_GLOBE = np.array([360.0, 180.0])
_END, _INVALID = 32, 33
_DIGITS = np.full(129, _INVALID, dtype=np.uint8)
_DIGITS[0] = _END
for _letters in (ALPHABET, ALPHABET.upper()):
    _DIGITS[[ord(letter) for letter in _letters]] = range(32)
_STEPS = np.zeros((LONGEST, _INVALID + 1, 2))
"""How far east and north each digit in each place moves a cell, as shares of the globe."""
for _bit in range(5 * LONGEST):
    _STEPS[_bit // 5, :32, _bit % 2] += (np.arange(32) >> 4 - _bit % 5 & 1) / 2 ** (_bit // 2 + 1)


def decode(geohashes: Sequence[str | None] | Texts) -> Floats:
    """Longitude and latitude, (n, 2), of each cell's centre; NaN for what is no geohash."""
    # One character more than the longest geohash shows which texts are too long.
    texts = np.array([text or "" for text in geohashes], dtype=f"U{LONGEST + 1}")
    digits = _DIGITS[np.minimum(texts.view(np.uint32).reshape(-1, LONGEST + 1), 128)]
    lengths = (digits != _END).sum(axis=1)
    valid = (lengths > 0) & (lengths <= LONGEST) & (digits != _INVALID).all(axis=1)
    valid &= lengths == (digits == _END).argmax(axis=1)
    corner = np.zeros((len(texts), 2))
    for place in range(lengths[valid].max(initial=0)):
        corner += _STEPS[place].take(digits[:, place], axis=0)
    centres = (corner - 0.5) * _GLOBE + cell_size(lengths) / 2
    return np.where(valid[:, None], centres, np.nan)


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
