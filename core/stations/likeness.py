"""How alike two names are. Likeness suggests an alias or raises a doubt; it never matches."""

from __future__ import annotations

import difflib
import re
from collections.abc import Mapping

from .names import Name

_ALIKE = 0.62
_GARBLED = re.compile("[?\ufffd]|[ãâ][^\x00-\x7f]|ã |[\x80-\xbf√]")


def likeliest(name: Name, candidates: Mapping[int, Name]) -> list[int]:
    """The keys of the candidates that are about equally similar, and more so than the rest.

    Codes, numbers and lines must not differ.
    """
    matcher, scores = difflib.SequenceMatcher(b=name.core), {}
    for key, other in candidates.items():
        matcher.set_seq1(other.core)
        is_part = _is_part(name, other) or _is_part(other, name)
        if is_garbled(name, other):
            scores[key] = 3.0
        elif is_part and _may_be(name, other):
            # Addison-Brown is Addison (Brown Line), and Damen-Cermak any Damen.
            scores[key] = 1 + len(set(name.words) & {*other.words, *other.marks}) / len(name.words)
        elif matcher.quick_ratio() > _ALIKE and _may_be(name, other):
            scores[key] = matcher.ratio()
    least = max(_ALIKE, max(scores.values(), default=0) - 0.03)
    return [key for key, score in scores.items() if score > least]


def is_misspelling(name: Name, other: Name) -> bool:
    """Whether the two differ by a wrong encoding, or by one slip of a finger in a long name."""
    if is_garbled(name, other):
        return True
    first, second = name.core, other.core
    if min(len(first), len(second)) < 7 or abs(len(first) - len(second)) > 1:
        return False
    start = next((n for n, (a, b) in enumerate(zip(first, second, strict=False)) if a != b), None)
    a, b = (first[-1:], second[-1:]) if start is None else (first[start:], second[start:])
    slips = a[1:] == b[1:], a[1:] == b, a == b[1:], a[1::-1] + a[2:] == b
    return any(slips) and first.isascii() and _tags(name) == _tags(other) and _may_be(name, other)


def is_garbled(name: Name, other: Name) -> bool:
    """Whether `name` is `other` with its letters beyond ASCII replaced, as in ``RÃ­o Alto``."""
    if "â€" in name.plain:  # a curly quote or a dash, which the other may have in ASCII
        return _ascii(name.plain.replace("â€tm", "")) == _ascii(other.plain) != ""
    if other.plain.isascii() or not _GARBLED.search(name.plain):
        return False
    kept = _ascii(other.plain)
    # A no-break space inside a garbled letter has become a plain one, so spaces do not count.
    return len(kept) > 1 and kept == _ascii(name.plain)


def _ascii(text: str) -> str:
    return re.sub(r"[^a-z0-9]", "", text)


def _may_be(name: Name, other: Name) -> bool:
    own, theirs = _tags(name), _tags(other)
    return (
        (
            name.core == other.core
            or not (name.is_code or other.is_code)
            or _shares_number(name, other)
        )
        and (own <= theirs or theirs <= own)
        and name.agrees_with(other)
    )


def _shares_number(name: Name, other: Name) -> bool:
    """As ``95th`` does with ``95th/Dan Ryan``."""
    return name.is_code != other.is_code and (_is_part(name, other) or _is_part(other, name))


def _tags(name: Name) -> set[str]:
    """The numbers and lone letters, by which 103 St and Avenue H differ from their neighbours."""
    return {word for word in name.words if word.isdecimal() or (len(word) == 1 and word.isascii())}


def _is_part(name: Name, other: Name) -> bool:
    return bool(name.words and other.words) and set(name.words) <= set(other.words)
