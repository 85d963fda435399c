"""Fields as a model's variables: numbers, or the texts of a category."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...core.tables.missing import is_missing_mark
from .layers import Layer

_NUMBER_LIKE = re.compile(r"\W*\d[\d\W]*(?:[eE][+-]?\d+)?")


def variable_table(layer: Layer, fields: Sequence[str]) -> dict[str, NDArray[Any]]:
    """A text field is a category unless half or more of its values look like numbers."""
    return {field: _variable(layer, field) for field in fields}


def _variable(layer: Layer, field: str) -> NDArray[Any]:
    if layer.fields.field(layer.field(field)).isNumeric():
        return layer.numbers(field)
    # Among kinds, such as of parking, "none" is one.
    texts = [
        text if text and (text.strip().casefold() == "none" or not is_missing_mark(text)) else None
        for text in layer.texts(field)
    ]
    known = [text for text in texts if text and not is_missing_mark(text)]
    if 2 * sum(bool(_NUMBER_LIKE.fullmatch(text)) for text in known) >= len(known):
        return layer.numbers(field)
    return np.array(texts, dtype=object)
