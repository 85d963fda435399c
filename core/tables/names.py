"""Names and labels apart from how they were typed."""

from __future__ import annotations

import unicodedata


def plain_name(name: str | None) -> str:
    """A name apart from its letter case, character width and spacing."""
    return " ".join(unicodedata.normalize("NFKC", name or "").casefold().split())
