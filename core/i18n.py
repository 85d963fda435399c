"""Translation of everything a user reads. A catalogue is ``i18n/<language>.json``."""

from __future__ import annotations

import json
from collections.abc import Iterable
from pathlib import Path

CATALOGUES = Path(__file__).resolve().parents[1] / "i18n"

_language = "en"
_messages: dict[str, str] = {}


def set_language(locale: str) -> None:
    """Use Simplified Chinese for its locales, and English for all others."""
    global _language
    simplified = locale.replace("_", "-") in {"zh", "zh-Hans", "zh-CN", "zh-SG"}
    _language = "zh-Hans" if simplified else "en"
    _messages.clear()
    if simplified:
        _messages.update(json.loads((CATALOGUES / f"{_language}.json").read_bytes()))


def language() -> str:
    return _language


def tr(text: str, /, **values: object) -> str:
    """Translate a literal English text, and fill its ``{named}`` places."""
    return _messages.get(text, text).format(**values)


def listing(items: Iterable[object], most: int = 10) -> str:
    """Join names for a message, cutting a long list short."""
    names = [str(item) for item in items]
    shown = tr(", ").join(names[:most])
    if len(names) <= most:
        return shown
    return tr("{shown} and {count} more", shown=shown, count=len(names) - most)


def sentences(parts: Iterable[str]) -> str:
    """Join those that are not empty. Chinese has no space after its full stop."""
    return " ".join(filter(None, parts)).replace("。 ", "。")
