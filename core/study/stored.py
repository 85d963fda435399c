"""A study's stored form: plain values that, with its stations, give the same models again."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from ..arrays import Column
from ..errors import InputError
from ..i18n import tr
from ..regression.inference.masking import Rule
from ..regression.settings import LocalSettings
from .settings import StudySettings
from .stations import TOTALS, StationTable
from .study import Choice, Study

FORMAT = 2
"""0.2.0 stored only the layers of results, which counts as format 1."""
RECORD, STATIONS = "study_record", "study_stations"
RAILS, BOUNDARY = "study_rails", "study_boundary"
"""For maps, if the study had them."""

Rows = Sequence[Mapping[str, Any]]


@dataclass(frozen=True, kw_only=True)
class Record:
    """What the table `RECORD` holds, a row of JSON for each of these."""

    name: str
    fields: Sequence[str]
    """Those of the stations that the study read or measured."""
    variables: Sequence[str]
    settings: StudySettings
    choices: Mapping[str, Choice]
    recipe: Mapping[str, Any]
    """The parameters that the variables were measured with, by name."""
    shown: Sequence[Sequence[str]] = ()
    """The label and value of each parameter, for reports."""
    digest: str = ""

    @classmethod
    def of(
        cls, study: Study, recipe: Mapping[str, Any], shown: Sequence[Sequence[str]] = ()
    ) -> Record:
        return cls(
            name=study.stations.name,
            fields=list(study.stations.columns),
            variables=study.variables,
            settings=study.settings,
            choices=study.choices,
            recipe=recipe,
            shown=shown,
            digest=_digest(study.stations, [*study.outcomes, *study.variables]),
        )

    def columns(self) -> list[Column]:
        stored = {"format": FORMAT, **asdict(self)}
        stored["checksum"] = _checksum(stored)
        texts = [json.dumps(value, ensure_ascii=False) for value in stored.values()]
        return [
            Column("key", np.array(list(stored), dtype=object)),
            Column("value", np.array(texts, dtype=object)),
        ]

    @classmethod
    def from_rows(cls, rows: Rows, file: str) -> Record:
        with refusing_damage(file):
            texts = {row["key"]: row["value"] for row in rows}
            if (version := json.loads(texts["format"])) > FORMAT:
                raise InputError(
                    tr(
                        "“{file}” was stored by a newer StationLens, in format {version}; this one "
                        "reads up to format {most}. Upgrade the plugin to open it.",
                        file=file,
                        version=version,
                        most=FORMAT,
                    )
                )
            stored = {key: json.loads(text) for key, text in texts.items()}
            if stored.pop("checksum") != _checksum(stored):
                raise damaged(file)
            del stored["format"]
            stored["settings"] = StudySettings.from_json(stored["settings"])
            stored["choices"] = {name: Choice(**c) for name, c in stored["choices"].items()}
            return cls(**stored)

    @classmethod
    def from_results(cls, comparison: Rows, terms: Rows, file: str) -> Record:
        """Format 1: as much as its two tables tell. `Study` refuses a model that then differs."""
        with refusing_damage(file):
            first, choices = terms[0], {}
            for outcome in dict.fromkeys(row["outcome"] for row in comparison):
                models = [row for row in comparison if row["outcome"] == outcome and row["layer"]]
                named = dict.fromkeys(row["term"] for row in terms if row["outcome"] == outcome)
                choices[outcome] = Choice(
                    best=next(row["model"].lower() for row in models if row["preferred"]),
                    selected=list(named)[1:],
                    r2={row["model"].lower(): row["r2"] for row in models},
                )
            held = dict.fromkeys(row["term"] for row in terms if row["bandwidth"] is None)
            local = LocalSettings(
                kernel=first["kernel"], adaptive=bool(first["adaptive"]), global_terms=tuple(held)
            )
            settings = StudySettings(
                standardize=bool(first["standardized"]),
                log_outcome=bool(first["log_outcome"]),
                screening=None,
                local=local,
                rule=Rule(correction=first["correction"], alpha=first["alpha"]),
                transform=False,
                models=tuple(dict.fromkeys(id for c in choices.values() for id in c.r2)),
            )
            variables = list(dict.fromkeys(v for c in choices.values() for v in c.selected))
            return cls(
                name=file, fields=[*choices, *variables], variables=variables, settings=settings,
                choices=choices, recipe={},
            )  # fmt: skip

    def study(self, stations: StationTable, file: str) -> Study:
        if self.digest and self.digest != _digest(stations, [*self.choices, *self.variables]):
            raise InputError(
                tr(
                    "The layer {layer} of “{file}” was edited after the study was run, so its "
                    "models no longer belong to it. Run the study again; to try other values, give "
                    "them to Scenario as changes.",
                    layer=STATIONS,
                    file=file,
                )
            )
        variables = tuple(self.variables)
        return Study(
            stations=stations, variables=variables, settings=self.settings, choices=self.choices
        )


def damaged(file: str) -> InputError:
    return InputError(
        tr(
            "The study in “{file}” is damaged: a part of it is missing or cannot be read. Run the "
            "study again, or take a copy from before.",
            file=file,
        )
    )


@contextmanager
def refusing_damage(file: str) -> Iterator[None]:
    try:
        yield
    except (LookupError, TypeError, ValueError, AttributeError, StopIteration):
        raise damaged(file) from None


def _digest(stations: StationTable, fields: Sequence[str]) -> str:
    def plain(values: Any) -> Any:
        if values.dtype == object:
            return values.tolist()
        return np.where(np.isfinite(values), values + 0.0, np.nan).tolist()

    # An edited total would else be blamed on the layer that it was measured from.
    totals = sorted(name for name in stations.columns if name.endswith(TOTALS))
    return _checksum([plain(stations.columns[name]) for name in (*fields, *totals)])


def _checksum(values: Any) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()
