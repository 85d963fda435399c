"""A station's name, taken apart into what names the place and what tells namesakes apart.

Every tool that matches or merges stations compares names in these parts.
"""

from __future__ import annotations

import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache

from ..tables.names import plain_name
from .lines import COLOUR, LINE_WORDS

_LONGEST = 200
_CJK = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_WORD = re.compile(r"\d+|[^\d ]+")
_ACCENTS = re.compile("[\u0300-\u036f]")
_LETTERS = str.maketrans("ヶヵ臺øłđı", "ケカ台oldi", "'’`")
_SHORT = {
    "street": "st", "saint": "st", "avenue": "av", "ave": "av", "avenida": "av", "road": "rd",
    "square": "sq", "boulevard": "blvd", "parkway": "pkwy", "highway": "hwy", "place": "pl",
    "heights": "hts", "center": "ctr", "centre": "ctr", "lane": "ln", "drive": "dr", "mount": "mt",
    "fort": "ft", "junction": "jct", "hauptbahnhof": "hbf", "and": "",
}  # fmt: skip
_ORDINAL = re.compile(r"(?<=\d)(?:st|nd|rd|th)\b")
_CODE = r"[a-z]{1,3}\d{1,4}[a-z]?"
_CODES = re.compile(rf"{_CODE}(?:\W+{_CODE})*")

_BRACKET = re.compile(r"[(\[〈《【]([^()\[\]〈〉《》【】]*)[)\]〉》】]")
_DIRECTION = r"(?:north|south|east|west|in|out) ?bound|[上下]行|[上下]り|[nsew]/?b"
_PLATFORM = (
    r"(?:platforms?|plat\.?|track|quai|voie|gleis|gl\.|(?:bahn)?steig|binario|and[eé]n|v[ií]a"
    r"|plataforma|spoor|perr?on|spår|spor|laituri|nástupiště|платформа|путь)"
    r" (?:\d\d?[a-z]?|[a-z])(?: ?[&/+-] ?(?:\d\d?[a-z]?|[a-z]))?"
)
_PLATFORM_ENDING = re.compile(
    rf"(?:[\s,(（:/–—-]{{1,9}}(?:(?:{_DIRECTION})(?: platform)?|{_PLATFORM})"
    r"|[\s(（-]{0,9}\d\d? ?(?:番線|番ホーム|番のりば|号站台|號?月台|번 ?승강장))[)）]?\s?$",
    re.IGNORECASE,
)
_MODES = {
    "underground": "metro", "tube": "metro", "subway": "metro", "lu": "metro", "mrt": "metro",
    "metro": "metro", "métro": "metro", "metrô": "metro", "u-bahn": "metro", "dlr": "dlr",
    "lrt": "lrt", "overground": "lo", "lo": "lo", "rail": "rail", "railway": "rail", "nr": "rail",
    "ezl": "elizabeth", "rer": "rer", "s-bahn": "rail",
}  # fmt: skip
_MODE = re.compile(rf"(?<=\S)(?: |-(?=\w{{3}}))({'|'.join(_MODES)})(?= (?:station|stn)\W*$|$)")
_LINE_AROUND = re.compile(
    r"^(?:地铁|轨道交通|轨交)? ?(?:[a-z]?\d+|[一二三四五六七八九十]+) ?"
    r"(?:[号號]?[线線]|호선)(?:支线)?"
    rf"|^(?:地铁|轨道交通|轨交)?[{_CJK}]{{2,3}}[线線](?=.{{2}})"
    rf"|^(?:{LINE_WORDS}) [a-z]?\d+\b|^(?:{COLOUR.pattern}) line\b"
    rf"|^(?!jr)[a-z]{{1,3}}\d{{0,3}}(?=[ _-]?[{_CJK}]{{2}})"
    rf"|^(?:{_CODE}[ /-]+)+(?=[^\W\d]{{3}})"
    rf"|\b(?:(?:{LINE_WORDS}) [a-z]?\d+|(?:{COLOUR.pattern}) line)$|(?<= [-–] )\w+ line$"
    r"|(?<=\D)\d+(?:[号號][线線]|호선)$"
)
_ABOUT_LINES = re.compile(rf"[号號]?[线線]|호선|선$|\b(?:{LINE_WORDS})\b|地铁|轨道交通|轨交")
_SAYS_NOTHING = re.compile(rf".*bound|{_DIRECTION}|{_PLATFORM}|(?:地铁)?站|駅|역|station|")
_NUMERALS = {
    numeral: str(number)
    for number, numeral in enumerate(
        [*"一二三四五六七八九十", *(f"十{digit}" for digit in "一二三四五六七八九")], start=1
    )
}
_STATION_WORD = re.compile(
    r"(?:(?:地铁|地鐵|捷運|車)?站|駅|停留場|역|\b(?:station|stn|(?:[us]-)?(?:bahnhof|bhf)|bf|stasjon"
    r"|istasyonu|i̇stasyonu|stazione|станция))\W*$"
    r"|^(?:(?:gare|station|estaci[oó]n?|esta[cç][aã]o|stazione|(?:[us]-)?(?:bahnhof|bhf)|stasiun"
    r"|stesen|stacja|stanice|sta[tț]ia|станция|станція|метро|m[eé]tr[oô](?= (?!cent))|s\+u|محطة"
    r"|ایستگاه|σταθμός)\.? (?:(?:de|del|du|des|da|do|di) |d['’])?|สถานี|捷運)"
)


@dataclass(frozen=True)
class Name:
    """Ever looser forms of a name, to be compared in this order. All are empty for no name."""

    plain: str
    """Apart from letter case, character width and spacing."""
    whole: str
    """Also apart from punctuation, Latin accents and abbreviations such as St and Av."""
    stem: str
    """Also without its lines, its platform and anything in brackets."""
    core: str
    """Also without the word for "station"."""
    lines: frozenset[str] = frozenset()
    notes: frozenset[str] = frozenset()
    """The words in brackets that name no line: a second name, a district, an exit."""
    others: tuple[str, ...] = ()
    """Further cores by which it may be known: a name in brackets, or each of several codes."""
    words: tuple[str, ...] = ()
    """Those of the core."""

    @property
    def marks(self) -> frozenset[str]:
        """What tells it from its namesakes."""
        return self.lines | self.notes

    @property
    def is_code(self) -> bool:
        """Whether a likeness to another name would mean nothing."""
        return not any(len(word) > 3 or not word.isascii() for word in self.words if word.isalpha())

    def agrees_with(self, other: Name) -> bool:
        """Whether one's marks are among the other's: (Red Line) and (Red & Purple lines) agree."""
        return _among(self.marks, other.marks) or _among(other.marks, self.marks)


@lru_cache(maxsize=1 << 14)
def parse_name(name: str | None) -> Name:
    plain = plain_name(name and name.replace("\0", ""))
    if not plain or len(plain) > _LONGEST:
        return Name(plain, plain, plain, plain)
    if number := re.fullmatch(r"(\d+)(\.0*)?", plain):
        key = number[1].lstrip("0") or "0"
        return Name(plain, key, key, key)
    if _CODES.fullmatch(plain):
        codes = sorted({re.sub(r"(?<=\D)0+(?=\d)", "", c) for c in re.findall(_CODE, plain)})
        key = "/".join(map(_key, codes))
        shared = frozenset(codes if len(codes) > 1 else ())
        return Name(plain, key, key, key, shared, others=tuple(map(_key, sorted(shared))))

    stem = without_platform(_BRACKET.sub(" ", plain).strip())
    lines = {word for line in _LINE_AROUND.findall(stem) for word in _line_words(line)}
    stem = _LINE_AROUND.sub("", stem).strip(" -–_:,")
    lines.update(_MODES[mode] for mode in _MODE.findall(stem))
    stem = _MODE.sub("", stem)
    whole = _key(plain) or plain
    if not _key(stem):
        return Name(plain, whole, whole, whole)
    notes: set[str] = set()
    others = []
    for inside in map(str.strip, _BRACKET.findall(plain)):
        if _SAYS_NOTHING.fullmatch(inside):
            continue
        if _names_lines(inside):
            lines.update(_line_words(inside))
            continue
        if _is_latin(inside) == _is_latin(stem) or inside.isdecimal():
            notes.update(_words(inside))
        if not inside.isdecimal():
            others.append(_key(_without_station(inside)))
    core = _without_station(stem)
    return Name(
        plain,
        whole,
        _key(stem),
        _key(core),
        frozenset(lines),
        frozenset(notes),
        tuple(filter(None, others)),
        tuple(_words(core)),
    )


def without_platform(name: str) -> str:
    """``Alder`` for ``Alder Platform 2``, ``Alder (Gleis 1)`` or ``Alder Northbound``."""
    return _PLATFORM_ENDING.sub("", name) or name


def shared_name(names: list[str]) -> str:
    """What to call a station that was merged from rows with these names: as a rule, the first.

    Where the rows name different lines, the result names none, or it would stand for one alone.
    """
    bare = list(dict.fromkeys(without_platform(name.strip()) for name in names))
    parsed = list(map(parse_name, bare))
    for name, own in zip(bare, parsed, strict=True):
        if not own.lines or all(other.lines <= own.lines for other in parsed):
            return name
    name = unicodedata.normalize("NFKC", bare[0])
    lineless = re.sub(_LINE_AROUND.pattern, "", _BRACKET.sub("", name).strip(), flags=re.IGNORECASE)
    return re.sub(_MODE.pattern, "", lineless, flags=re.IGNORECASE).strip(" -–_:,") or name


def _among(few: frozenset[str], many: frozenset[str]) -> bool:
    """Bak is Bakerloo."""
    return all(
        word in many
        or (word.isalpha() and any(_shortens(word, o) or _shortens(o, word) for o in many))
        for word in few
    )


def _shortens(short: str, long: str) -> bool:
    return len(short) > 2 and len(long) > len(short) + 1 and long.startswith(short)


def _names_lines(text: str) -> bool:
    """``Blue Line``, ``Red/Brown``, ``A,C,E``, ``M1`` or ``DLR``; a lone number may be anything."""
    words = [word for word in re.split(r"[\s,;/&+-]+", text) if word not in ("", "and")]
    listed = all(
        re.fullmatch(rf"{_CODE}|[a-z]|\d\d?[a-z]?", word) or COLOUR.fullmatch(word)
        for word in words
    )
    return bool(_ABOUT_LINES.search(text)) or text in _MODES or (listed and not text.isdecimal())


def _line_words(text: str) -> list[str]:
    if text in _MODES:
        return [_MODES[text]]
    return [_NUMERALS.get(word, word) for word in _words(_ABOUT_LINES.sub(" ", text))]


def _without_station(text: str) -> str:
    """Repeatedly, as in 上海南站站; but a station may be called Station."""
    while (shorter := _STATION_WORD.sub("", text).strip()) != text and _key(shorter):
        text = shorter
    return text


def _words(text: str) -> list[str]:
    # Only Latin accents go: in other scripts a combining mark makes another letter.
    bare = _ACCENTS.sub("", unicodedata.normalize("NFD", _ORDINAL.sub("", text)))
    letters = unicodedata.normalize("NFC", bare).translate(_LETTERS)
    spaced = "".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in letters)
    words = _WORD.findall(spaced)
    return [short for word in words if (short := _SHORT.get(word, word))]


def _key(text: str) -> str:
    """A mark between two numbers is part of the name: L11-2 is not L1-12."""
    return re.sub(r"(?<!\d) | (?!\d)", "", " ".join(_words(text))).replace("strasse", "str")


def _is_latin(text: str) -> bool:
    return all(ord(letter) < 0x250 for letter in "".join(_words(text)))
