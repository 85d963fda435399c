"""One outcome's results, with the words and the map that they are shown in."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from ...arrays import Column, Floats, Ints
from ...formatting import number_text
from ...i18n import tr
from ...study.effects import Effects
from ...study.findings.finding import Finding
from ...study.outcome import OutcomeStudy
from ...study.sentences import Narrator
from ...study.stations import StationTable
from ...study.styles import effect_style
from ...symbology import is_whole, sequential
from ...tables.missing import as_modelled
from ...wording.labels import Label, Labels
from ...wording.places import Places
from ..document import Chart
from ..maps import Basemap


@dataclass(frozen=True)
class Subject:
    """``basemap`` and ``places`` have every row of the input."""

    study: OutcomeStudy
    basemap: Basemap
    places: Places
    labels: Labels
    counted: Floats | None = None
    """The outcome, also at the rows that lack a variable."""

    @classmethod
    def of(cls, study: OutcomeStudy, stations: StationTable, basemap: Basemap) -> Subject:
        counted = as_modelled(np.asarray(stations.columns[study.design.outcome], dtype=float))
        return cls(study, basemap, stations.places, stations.labels, counted)

    @property
    def observed(self) -> Floats:
        """On the input's rows."""
        design = self.study.design
        return design.on_all_rows(design.observed) if self.counted is None else self.counted

    @cached_property
    def effects(self) -> Effects:
        return Effects(self.study.design, self.labels, self.study.fits[0].family)

    @cached_property
    def narrator(self) -> Narrator:
        return Narrator(self.effects, self.places.rows(self.study.design.used))

    @property
    def outcome(self) -> str:
        return self.labels[self.study.design.outcome].text

    @cached_property
    def findings(self) -> list[Finding]:
        """The surest first, and one for each group of variables."""
        leading = [
            f for f in self.study.findings if not f.group or f.group.variables[0] == f.variable
        ]
        return sorted(
            leading, key=lambda f: (not f.is_clear, f.strength != "between neighbours", f.p)
        )

    def name_of(self, finding: Finding) -> str:
        name = self.effects.label(finding.variable).text
        if finding.group is None:
            return name
        return tr("{variable} and its group", variable=name)

    def in_sentence(self, finding: Finding) -> str:
        return Label(self.name_of(finding)).in_sentence

    @cached_property
    def landmarks(self) -> Ints:
        design = self.study.design
        return np.flatnonzero(design.used)[self.narrator.places.landmarks(design.observed)]

    def outcome_map(self) -> Chart:
        design, label = self.study.design, self.labels[self.study.design.outcome]
        column = Column("observed", self.observed, label.unit, label.text)
        errors = self.study.best_fit.left_out_errors
        expected = design.on_all_rows(design.in_outcome_units(design.y - errors))
        shown = partial(number_text, digits=1 if is_whole(self.observed) else 3)
        both = tr("{value}; expected {expected}", value="{}", expected="{}")
        tips = [
            both.format(shown(one), number_text(float(f"{other:.2g}"), 2))
            if np.isfinite(other)
            else shown(one)
            for one, other in zip(column.values, expected, strict=True)
        ]
        style = replace(sequential(column), heading=label.unit)
        return self.basemap.chart(label.text, style, [column], named=self.landmarks, tips=tips)

    def effect_map(self, finding: Finding) -> Chart | None:
        """Where an effect is shown to vary, and a map of it has more than one colour."""
        if finding.variation is None:
            return None
        spread, found = self.study.design.on_all_rows, finding.variation
        effects = self.effects.column(finding.variable, spread(found.effect))
        clear = Column("clear", spread(np.where(found.higher | found.lower, found.effect, np.nan)))
        style = effect_style(effects, clear, self.effects.title)
        if not style.shows_pattern({column.name: column.values for column in (effects, clear)}):
            return None
        title = finding.step.of(self.name_of(finding))
        return self.basemap.chart(title, style, [effects, clear], named=self.landmarks)
