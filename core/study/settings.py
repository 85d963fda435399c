"""Every choice that a study's models are made with."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ..regression.inference.masking import Rule
from ..regression.models import DEFAULT_MODELS
from ..regression.settings import DEFAULT_SETTINGS, LocalSettings
from ..selection.settings import ScreeningSettings


@dataclass(frozen=True, kw_only=True)
class StudySettings:
    """Plain values only: a stored study keeps them as JSON."""

    transform: bool = True
    standardize: bool = True
    log_outcome: bool = False
    screening: ScreeningSettings | None = field(default_factory=ScreeningSettings)
    """None uses every variable."""
    local: LocalSettings = DEFAULT_SETTINGS
    rule: Rule = field(default_factory=Rule)
    models: tuple[str, ...] = DEFAULT_MODELS
    """By id."""
    validate_up_to: int | None = 1500
    """The most stations at which predictions are tested on stations left out; None for any."""
    folds: int = 10
    cross_check: bool = False

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> StudySettings:
        """The inverse of `dataclasses.asdict`."""
        values = _with_tuples(stored)
        parts = {"screening": ScreeningSettings, "local": LocalSettings, "rule": Rule}
        for name, kind in parts.items():
            if values[name] is not None:
                values[name] = kind(**_with_tuples(values[name]))
        return cls(**values)


def _with_tuples(stored: Mapping[str, Any]) -> dict[str, Any]:
    return {key: tuple(v) if isinstance(v, list) else v for key, v in stored.items()}
