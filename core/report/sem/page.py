"""Puts the report together: findings first, then the evidence, then the method."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from ...errors import InputError
from ...formatting import p_value
from ...i18n import tr
from ...progress import SILENT, Progress
from ...sem.bayes import BayesianFit
from ...sem.cautions import cautions, shared_cautions
from ...sem.findings import Wording, conclusions
from ...sem.likelihood import LikelihoodFit, fit_likelihood
from ...sem.study import GROUPS_IN_FULL, Group, Study
from ..document import Block, Bullets, Caution, Report, Section, Text, Verbatim, settings_table
from . import tables
from .charts import sampler_charts, side_by_side
from .diagram import assumed_diagram, path_diagram

MOST_NOTES = 20
MOST_COMPARED = 24


def sem_report(
    study: Study,
    *,
    title: str,
    source: str = "",
    wording: Wording = Wording(),  # noqa: B008
    notes: Sequence[str] = (),
    settings: Sequence[tuple[str, str]] = (),
    progress: Progress = SILENT,
) -> Report:
    """`notes` are warnings about the input, such as rows that were left out."""
    first = study.groups[0]
    links = {row: wording.link(study.model, row) for row in wording.rows(first)}
    sections = [_overview(study, links, wording)] if len(study.groups) > 1 else []
    for group in study.in_full:
        parts = _group_sections(group, wording, links, progress)
        sections += [Section(group.name, parts)] if len(study.groups) > 1 else parts
    if notes:
        shown = list(notes[:MOST_NOTES])
        if len(notes) > MOST_NOTES:
            shown.append(tr("The log has {count} more such notes.", count=len(notes) - MOST_NOTES))
        sections.insert(1, Section(tr("Notes on the data"), [Bullets(shown)]))
    sections.append(_method(study, wording, settings))
    subtitle = " · ".join(filter(None, [source, first.name if len(study.groups) == 1 else ""]))
    return Report(title, sections, subtitle)


def _overview(study: Study, links: Mapping[int, str], wording: Wording) -> Section:
    groups, compared = study.groups, dict(list(links.items())[:MOST_COMPARED])
    blocks: list[Block] = [Text(tr("{count} groups were fitted separately.", count=len(groups)))]
    blocks += map(Caution, shared_cautions(groups))
    if len(groups) <= GROUPS_IN_FULL:
        blocks += [tables.comparison_table(groups, links), side_by_side(groups, compared)]
    else:
        blocks += [
            tables.tally_table(groups, links, wording),
            tables.group_table(groups, compared),
            Text(
                tr(
                    "The first {count} groups follow in full. To read another, filter the table "
                    "to it and run again.",
                    count=GROUPS_IN_FULL,
                )
            ),
        ]
    return Section(tr("All groups"), blocks)


def _group_sections(
    group: Group, wording: Wording, links: Mapping[int, str], progress: Progress
) -> list[Section]:
    fit, sample = group.fit, group.structure.sample
    rows = (
        tr("The model is fitted to {n} changes from one period to the next.", n=sample.n)
        if sample.differenced
        else tr("The model is fitted to {n} rows.", n=sample.n)
    )
    findings: list[Block | None] = [
        Bullets([rows, *conclusions(group, wording)]),
        *map(Caution, cautions(group, wording)),
        path_diagram(group, wording),
        tables.hypothesis_table(group, links, wording) if links else None,
        tables.effect_table(group, {v: wording.title(v) for v in group.structure.model.variables}),
        Text(
            tr(
                "The arrows are the model's assumptions. The data can show how strong a link is, "
                "but not which way it runs, nor whether something left out drives both ends."
            )
        ),
    ]
    sections: dict[str, Sequence[Block | None]] = {tr("Findings"): findings}
    trends = tables.trend_table(group) if sample.timed else None
    if isinstance(fit, LikelihoodFit):
        sections[tr("Fit")] = [tables.index_table(group, fit), trends]
    else:
        prior, *chains = sampler_charts(fit, links) if links else [None]
        sensitivity = tables.sensitivity_table(group, fit, links) if fit.alternatives else None
        sections[tr("The priors' influence")] = [prior, sensitivity]
        sections[tr("Fit")] = [_predictive(fit), *_beside(group, links, progress), trends]
        sections[tr("Convergence")] = [_convergence(fit), *chains]
    sections[tr("All parameters")] = [tables.parameter_table(group)]
    filled = {title: [block for block in blocks if block] for title, blocks in sections.items()}
    return [Section(title, blocks) for title, blocks in filled.items() if blocks]


def _predictive(fit: BayesianFit) -> Text:
    return Text(
        tr(
            "The posterior predictive p is {p}. That is how often data simulated from the "
            "model stray further from it than these data do. Near 0.5 is a good fit; below 0.05 "
            "or above 0.95 is not. With few rows the check misses much.",
            p=p_value(fit.predictive_p).text,
        )
    )


def _beside(group: Group, links: Mapping[int, str], progress: Progress) -> list[Block | None]:
    sample = group.structure.sample
    if sample.n <= len(sample.names):
        reason = tr(
            "It needs more rows than the {count} observed variables.", count=len(sample.names)
        )
    else:
        try:
            other = fit_likelihood(group.structure, progress=progress)
        except InputError as error:
            reason = str(error)
        else:
            if not other.problem:
                return [tables.beside_table(group, other, links), tables.index_table(group, other)]
            reason = other.problem
    return [Text(tr("Maximum likelihood is not shown beside these results. {why}", why=reason))]


def _convergence(fit: BayesianFit) -> Text:
    chains = fit.chains
    return Text(
        tr(
            "{chains} chains ran for {iterations:,} iterations each, of which the first "
            "{burn_in:,} were discarded. The largest R-hat is {rhat:.3f}, where up to 1.01 is "
            "good. The least effective sample size is {ess:,.0f}.",
            chains=fit.sampling.chains,
            iterations=chains.iterations,
            burn_in=chains.burn_in,
            rhat=chains.convergence.rhat.max(),
            ess=chains.convergence.ess.min(),
        )
    )


def _method(study: Study, wording: Wording, settings: Sequence[tuple[str, str]]) -> Section:
    first = study.groups[0]
    described = tables.indicator_table(study.model, wording), assumed_diagram(first, wording)
    blocks: list[Block] = [block for block in described if block]
    blocks.append(Verbatim(study.model.text))
    if isinstance(first.fit, BayesianFit):
        method = tr(
            "The posterior was sampled by Gibbs sampling with the latent scores as missing data "
            "(Lee 2007) and over-relaxation (Adler 1981). Intervals are central 95% credible "
            "intervals. R-hat and the effective sample size, the smaller of the bulk's and the "
            "tails', follow Vehtari et al. (2021). Rows are taken as independent and normal."
        )
        blocks += [Text(method), tables.prior_table(first.fit)]
    else:
        method = tr(
            "Estimation was by maximum likelihood, with the conventions of lavaan's sem() "
            "(Rosseel 2012). Standard errors come from the expected information, and those of "
            "effects from the delta method. Rows are taken as independent and normal."
        )
        blocks.append(Text(method))
    if settings:
        blocks.append(settings_table(settings))
    return Section(tr("Model and method"), blocks)
