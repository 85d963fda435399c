"""What a field is called, and its unit."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from ..arrays import Column
from ..i18n import tr

SHARE = "0–1"
"""The unit of a share."""

_DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_ENDINGS = {"_km": "km", "_pct": "%", "_percent": "%"}
_BRACKETED = re.compile(r"(.*\S)\s*[(（]([^()（）]+)[)）]")


@dataclass(frozen=True)
class Label:
    text: str
    unit: str = ""

    @property
    def title(self) -> str:
        return f"{self.text} ({self.unit})" if self.unit else self.text

    @property
    def in_sentence(self) -> str:
        """Without a heading's capital, unless it may be a name or an abbreviation."""
        first, *rest = self.text.split(" ")
        is_word = (
            first.rstrip(",:").isalpha()
            and first.istitle()
            and len(first) > 1
            and first not in _DAYS
        )
        if is_word and not any(word.istitle() for word in rest[:1]):
            return " ".join([first.lower(), *rest])
        return self.text

    @classmethod
    def from_alias(cls, alias: str) -> Label:
        """A last bracket is the unit, unless it has a figure, as "(2020)" and "(800 m)" do."""
        found = _BRACKETED.fullmatch(alias := " ".join(alias.split()))
        if found and (found[2] == SHARE or not re.search(r"(?<!m)[0-9]", found[2])):
            return cls(found[1], found[2])
        return cls(alias)


class Labels(dict[str, Label]):
    """By field name. Any name may be asked for: a field without a label is called by its name."""

    def __missing__(self, name: str) -> Label:
        unit = next((unit for end, unit in _ENDINGS.items() if name.endswith(end)), "")
        return _fixed_labels().get(name) or Label(name, unit)

    @classmethod
    def from_aliases(cls, aliases: Mapping[str, str]) -> Labels:
        given = {name: Label.from_alias(alias) for name, alias in aliases.items() if alias.strip()}
        return cls({name: label for name, label in given.items() if label != Label(name)})

    @classmethod
    def from_columns(cls, columns: Iterable[Column]) -> Labels:
        return cls.from_aliases({column.name: column.title for column in columns})

    @property
    def aliases(self) -> dict[str, str]:
        """Plain text to store, from which `from_aliases` gives the same labels."""
        return {name: label.title for name, label in self.items()}


def _fixed_labels() -> dict[str, Label]:
    """The tools' own fields, for formats such as CSV that keep no alias."""
    return {
        "cbd_km": Label(tr("Distance to the centre"), "km"),
        "bus_km": Label(tr("Distance to the nearest bus stop"), "km"),
        "spacing_km": Label(tr("Station spacing"), "km"),
        "n_lines": Label(tr("Number of lines")),
        "n_exits": Label(tr("Number of exits")),
        "terminus": Label(tr("Terminus")),
    }
