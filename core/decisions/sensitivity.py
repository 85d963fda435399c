"""Which findings survive a change in the size or kind of the station areas."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Literal

import numpy as np

from ..arrays import Column, Floats
from ..errors import InputError
from ..i18n import tr
from ..measures.survey import Survey, model_variables
from ..progress import SILENT, Progress
from ..regression.design import Design
from ..regression.models import MODELS
from ..regression.results import Fit
from ..space.units import Stations
from ..study.analysis import design_of
from ..study.effects import Effects
from ..study.findings.evidence import findings
from ..study.findings.finding import Finding
from ..study.measuring import require_measured
from ..study.outcome import OutcomeStudy, fit_models
from ..study.recipe import Draw
from ..study.settings import StudySettings
from ..study.stations import StationTable
from ..wording.labels import Labels

Verdict = Literal["positive", "negative", "both", "insignificant", "screened", "location", "absent"]
FINDINGS: tuple[Verdict, ...] = ("positive", "negative", "both")
LEAST_SHARE = 0.05
"""A masked map's sign counts when it is significant at this share of the stations."""
MOST_CATCHMENTS = 24

_VERDICTS: dict[str, Verdict] = {
    "unclear": "insignificant", "higher": "positive", "lower": "negative", "mixed": "both",
}  # fmt: skip


@dataclass(frozen=True)
class Signs:
    """What one catchment's model says about one term."""

    verdict: Verdict
    signs: Floats | None = None
    """On the input's rows: ±1 where significant, 0 where not, NaN where left out."""
    coefficient: float = np.nan
    """The median over the stations."""

    @property
    def share(self) -> float:
        return np.nan if self.signs is None else float(np.nanmean(np.abs(self.signs)))


@dataclass(frozen=True)
class Catchment:
    """It has no model where too few stations could be measured."""

    kind: str
    radius: float
    model: str = ""
    rows: int | None = None
    adj_r2: float | None = None
    terms: Mapping[str, Signs] = field(default_factory=dict)
    labels: Mapping[str, str] = field(default_factory=dict)
    """Of the terms."""


def check_plan(kinds: Sequence[str], radii: Sequence[float]) -> None:
    is_fit = all(50 <= radius <= 10_000 for radius in radii)
    if not (is_fit and 2 <= len(kinds) * len(radii) <= MOST_CATCHMENTS):
        raise InputError(
            tr(
                "Choose radii from 50 to 10,000 m, and kinds of area, that make 2 to {most} "
                "catchments in all.",
                most=MOST_CATCHMENTS,
            )
        )


def try_catchments(
    table: StationTable,
    outcome: str,
    *,
    own: Sequence[str],
    measured: Sequence[str] = (),
    drawings: Mapping[str, Draw],
    radii: Sequence[float],
    survey: Survey,
    settings: StudySettings,
    titles: Mapping[str, str] | None = None,
    progress: Progress = SILENT,
) -> list[Catchment]:
    """Measure and model afresh for each kind of area in ``drawings``, at each radius.

    The variables are the stations' ``own`` and the ``measured``, by default the usual ones.
    """
    check_plan(list(drawings), radii)
    stations = Stations.at(table.lonlat, names=list(table.names), progress=progress)
    plan, tables, usual = list(product(drawings, radii)), list[StationTable](), list[str]()

    def about(part: Progress, kind: str, radius: float) -> Progress:
        lead = f"{(titles or {}).get(kind, kind)}, {radius:g} m: "
        return replace(part, info=lambda _: None, warn=lambda text: progress.warn(lead + text))

    for (kind, radius), part in progress.part(0, 0.5).over(plan):
        units = drawings[kind](stations, radius, about(part, kind, radius).part(0, 0.5))
        columns = survey.measure(units, part.quiet() if tables else part.part(0.5, 1))
        new = {column.name: column.values for column in columns if column.name != outcome}
        labels = Labels(table.labels | Labels.from_columns(columns))
        tables.append(replace(table, columns={**table.columns, **new}, labels=labels))
        usual += [name for name in model_variables(columns) if name in new]
    variables = list(dict.fromkeys([*(measured or usual), *own]))
    require_measured(variables, tables[0].columns)
    catchments, failures = [], []
    for ((kind, radius), each), part in progress.part(0.5, 1).over(
        [*zip(plan, tables, strict=True)]
    ):
        log = about(part, kind, radius)
        try:
            design = design_of(each, outcome, variables, settings, log)
            fit, terms = _signs(design, settings, log)
        except InputError as error:
            failures.append(error)
            log.warn(str(error))
            catchments.append(Catchment(kind, radius))
            continue
        names = {term: Effects(design, each.labels).name(term) for term in terms}
        catchments.append(
            Catchment(kind, radius, fit.model.name, design.n, fit.adj_r2, terms, names)
        )
    if len(failures) == len(plan):
        raise failures[0]
    return catchments


def _signs(
    design: Design, settings: StudySettings, progress: Progress
) -> tuple[Fit, dict[str, Signs]]:
    """A study's own findings, if its model for them is among those chosen; else the best map's."""
    for model in (MODELS[id] for id in settings.models if not MODELS[id].screened):
        fit = model.fit(design, settings.local, progress)
        found = findings(design, [fit], progress=progress.quiet())
        return fit, {each.variable: _of_finding(each, fit) for each in found}
    screener = settings.screening
    study = fit_models(
        design, models=settings.models, settings=settings.local, rule=settings.rule,
        screening=screener.screen(design, settings.local, progress.quiet()) if screener else None,
        progress=progress,
    )  # fmt: skip
    return study.best_fit, {v: _of_mask(study, v, settings.rule.alpha) for v in design.variables}


def _of_finding(finding: Finding, fit: Fit) -> Signs:
    design, verdict = fit.design, _VERDICTS[finding.direction]
    signs = np.full(design.n, {"positive": 1.0, "negative": -1.0}.get(verdict, 0.0))
    if finding.variation:
        signs = 1.0 * finding.variation.higher - finding.variation.lower
    local = fit.local.coefficients[:, design.terms.index(finding.variable)] if fit.local else np.nan
    return Signs(verdict, design.on_all_rows(signs), float(np.median(local)))


def _of_mask(study: OutcomeStudy, variable: str, alpha: float) -> Signs:
    design, fit = study.design, study.best_fit
    nowhere = design.on_all_rows(np.zeros(design.n))
    if variable not in fit.design.variables:
        return Signs("screened", nowhere)
    term = fit.design.terms.index(variable)
    if study.preferred:
        masked = study.preferred.terms[term]
        coefficient = float(np.median(masked.term.coefficients))
        if masked.term.confounded:
            return Signs("location", nowhere, coefficient)
        signs = np.sign(masked.term.coefficients) * masked.significant
    elif citywide := fit.citywide:
        coefficient = float(citywide.estimates[term])
        signs = np.full(design.n, np.sign(coefficient) * (citywide.p[term] < alpha))
    index = int(np.mean(signs > 0) >= LEAST_SHARE) + 2 * int(np.mean(signs < 0) >= LEAST_SHARE)
    return Signs(list(_VERDICTS.values())[index], design.on_all_rows(signs), coefficient)


@dataclass(frozen=True)
class Robustness:
    """One variable's findings, one for each catchment."""

    variable: str
    label: str
    findings: Sequence[Signs]

    @property
    def commonest(self) -> tuple[Verdict | None, int]:
        """The significant finding that most catchments give, and how many give it."""
        counts = Counter(f.verdict for f in self.findings if f.verdict in FINDINGS)
        return counts.most_common(1)[0] if counts else (None, 0)

    @property
    def tried(self) -> int:
        return sum(f.verdict != "absent" for f in self.findings)

    @property
    def reverses(self) -> bool:
        return {"positive", "negative"} <= {f.verdict for f in self.findings}

    def agreement(self, rows: int) -> Column:
        """At each station, the share of significantly positive catchments less negative ones."""
        signs = np.array([f.signs for f in self.findings if f.signs is not None]).reshape(-1, rows)
        counts = np.isfinite(signs).sum(axis=0)
        net = np.nansum(signs, axis=0) / np.where(counts, counts, np.nan)
        return Column(f"agree_{self.variable}", net)


def robustness(catchments: Sequence[Catchment]) -> list[Robustness]:
    """The most dependable variable first."""
    labels = {term: label for each in catchments for term, label in each.labels.items()}
    found = [
        Robustness(term, label, [each.terms.get(term, Signs("absent")) for each in catchments])
        for term, label in sorted(labels.items())
    ]
    return sorted(found, key=lambda each: (each.reverses, -each.commonest[1]))


def sensitivity_columns(
    catchments: Sequence[Catchment], found: Sequence[Robustness]
) -> list[Column]:
    cells = [
        (c, each.variable, f)
        for each in found
        for c, f in zip(catchments, each.findings, strict=True)
    ]
    return [
        Column("variable", np.array([variable for _, variable, _ in cells], dtype=object)),
        Column("unit", np.array([c.kind for c, _, _ in cells], dtype=object)),
        Column("radius", np.array([c.radius for c, _, _ in cells], dtype=float), "m"),
        Column("model", np.array([c.model or None for c, _, _ in cells], dtype=object)),
        Column("finding", np.array([f.verdict for _, _, f in cells], dtype=object)),
        Column("coefficient", np.array([f.coefficient for _, _, f in cells])),
        Column("share_significant", np.array([f.share for _, _, f in cells])),
    ]
