"""Lines as station lists name them, one or several to a cell."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable

from ..tables.names import plain_name

LINE_WORDS = r"lines?|l[ií]neas?|linee|linhas?|lignes?|linien?|lijn(?:en)?|линия|branch"
COLOUR = re.compile(
    "red|blue|green|yellow|orange|purple|pink|brown|silver|gold|gr[ae]y|violet|magenta|aqua|black"
    "|white|teal|lime|rouge|bleue?|verte?|jaune|roj[ao]|azul|verde|amarill[ao]|amarela|vermelha"
    "|naranja|laranja|lil[aá]s?|prata|ross[ao]|blu|giall[ao]|rot|blau|grün|gelb|röda|blå|gröna",
    re.IGNORECASE,
)
_SEPARATOR = re.compile(r"[,;/|、\n]")
_JOINER = re.compile(r"(?:[\s&+_·・–—-]|\b(?:and|et|und)\b|(?<=[线線])(?=\d))+")
_DASH = re.compile(r"\s*[–—+&-]\s*")
_CODE = re.compile(r"[A-Za-z]{0,2}\d{1,3}(?:[A-Za-z]|bis|号线|号線|호선)?|[A-Z]{1,2}|[a-z]")
_SPACED_CODE = re.compile(r"([A-Za-z]{1,2})[\s-]\d+")
_LINE_WORD = re.compile(rf"\b(?:{LINE_WORDS})\b", re.IGNORECASE)


def line_key(line: str) -> str:
    """What ``Red``, ``RED LINE`` and ``red line`` share."""
    plain = plain_name(line)
    return re.sub(r"[\s-]", "", _LINE_WORD.sub("", plain)) or plain


def split_lines(cells: Iterable[str]) -> dict[str, list[str]]:
    """The lines that each cell of a column lists.

    Commas and the like always part lines. Spaces and dashes do so between codes (``A C E``),
    between colours (``red-purple``), and between lines that stand alone elsewhere in the column;
    so ``Waterloo & City`` and ``1-Azul`` stay whole.
    """
    items = {
        cell: [
            item
            for part in _SEPARATOR.split(unicodedata.normalize("NFKC", cell))
            if (item := part.strip(" \t\r[]()'\""))
        ]
        for cell in cells
    }
    distinct = {item for listed in items.values() for item in listed}
    alone = set(map(line_key, distinct))
    # In U 1, U 2 the letter belongs to each line's number, unless it is a line by itself.
    whole = {
        item
        for item in distinct
        if (code := _SPACED_CODE.fullmatch(item)) and line_key(code[1]) not in alone
    }
    parts = {item: [item] if item in whole else _parts(item, alone) for item in distinct}
    return {cell: [p for item in listed for p in parts[item]] for cell, listed in items.items()}


def _parts(item: str, alone: set[str]) -> list[str]:
    words = [word for word in _JOINER.split(_LINE_WORD.sub(" ", item)) if word]
    if len(words) < 2:
        return [item]
    if all(map(_CODE.fullmatch, words)) or all(map(COLOUR.fullmatch, words)):
        return words
    for pieces in (words, [piece for piece in _DASH.split(item) if piece]):
        strange = [p for p in pieces if line_key(p) not in alone and not _CODE.fullmatch(p)]
        if len(strange) <= (len(pieces) > 2 and pieces is not words):
            return pieces
    return [item]
