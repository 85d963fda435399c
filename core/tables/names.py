"""Station names as different agencies, maps and fare systems spell them."""

from __future__ import annotations

import re
import unicodedata

_LINE_PREFIX = re.compile(
    r"^(?:地铁|轨道交通|轨交)?\s*"
    r"(?:(?:[a-z]?\d+|[一二三四五六七八九十]+)\s*号?线(?:支线)?|line\s+[a-z]?\d+\b"
    r"|[\u4e00-\u9fff]{2,3}线(?=.{2}))"
)
_LINE_OR_DIRECTION = re.compile(
    r"[(\[][^()\[\]]*(?:线|上行|下行|站|\blines?|bound|station)\s*[)\]]"
)
_STATION_WORD = re.compile(
    r"(?:(?:地铁)?站|(?:\b(?:metro|subway|underground)\s+)?\b(?:station|stn))\W*$"
)


def plain_name(name: str | None) -> str:
    """A name apart from its letter case, character width and spacing."""
    return " ".join(unicodedata.normalize("NFKC", name or "").casefold().split())


def name_keys(name: str | None) -> tuple[str, str, str]:
    """Ever looser forms of a name: plain; without its line; also without "station" and marks.

    Compare them in this order, so that two stations whose names differ only by a line or by
    站 stay apart.
    """
    plain = plain_name(name)
    lineless = _LINE_OR_DIRECTION.sub("", _LINE_PREFIX.sub("", plain)).strip(" -_:") or plain
    bare = _STATION_WORD.sub("", lineless)
    if code := re.fullmatch(r"(\d+)(\.0*)?", bare):
        return plain, lineless, code[1].lstrip("0") or "0"
    # Only Latin accents go: in other scripts a combining mark makes another letter.
    letters = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", bare))
    core = "".join(letter for letter in letters if unicodedata.category(letter)[0] in "LMN")
    # In a code such as 1-23, the marks are part of the name.
    return (
        plain,
        lineless,
        unicodedata.normalize("NFC", core) if core.strip("0123456789") else lineless,
    )


def normalise_name(name: str | None) -> str:
    """The key that ``1号线莘庄``, ``莘庄站`` and ``莘庄 `` share; empty where there is no name."""
    return name_keys(name)[-1]
