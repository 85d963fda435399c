"""How much room a text takes, without a font to ask."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import TypeAlias

Measure: TypeAlias = Callable[[str], float]
"""A text's width, in units of its type size."""

_WIDE = "\u2e80-\ud7a3\uff00-\uffef"
_CLOSING = "，。、；：）”！？"
_LETTER = f"[^\\s{_WIDE}]"
_WORD = re.compile(
    f"[（“]*(?:[{_WIDE}]|{_LETTER}*?_|{_LETTER}+(?: k?m\\b{_LETTER}*)?)[{_CLOSING}]*\\s*"
)
_WIDTHS = dict.fromkeys("iljI.,:;'|/ ", 0.31) | dict.fromkeys("tfr!()-", 0.4)
_WIDTHS |= dict.fromkeys("mwMW%…—+−<>=≤≥", 0.92) | dict.fromkeys("csz", 0.54)


def estimated_width(text: str) -> float:
    """DejaVu Sans's: the widest font that a viewer is likely to use in place of Arial."""
    return sum(
        _WIDTHS.get(c) or (1 if c >= "\u2e80" else 0.71 if c.isupper() else 0.63) for c in text
    )


def shortened(text: str, room: float, measure: Measure) -> str:
    """``room`` is in units of the type size."""
    if measure(text) <= room:
        return text
    text = text[: int(4 * room) + 1]
    while text and measure(text + "…") > room:
        text = text[:-1]
    return text.rstrip() + "…"


def wrapped(text: str, room: float, measure: Measure, most: int = 99) -> list[str]:
    """Lines broken at spaces and between Chinese characters; the last holds what is left."""
    lines: list[str] = []
    for paragraph in text.split("\n"):
        lines.append("")
        for word in _WORD.findall(paragraph):
            if lines[-1] and measure(lines[-1] + word.rstrip()) > room:
                lines.append("")
            lines[-1] += word
    lines[most - 1 :] = [" ".join(map(str.strip, lines[most - 1 :]))] if len(lines) >= most else []
    return [shortened(line.rstrip(), room, measure) for line in lines]
