"""The report's tables."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from ...formatting import Number, fixed, number_text, p_value
from ...i18n import tr
from ...sem.bayes import BayesianFit
from ...sem.findings import Verdict, Wording, is_clear, verdict, verdict_text
from ...sem.likelihood import LikelihoodFit
from ...sem.model import Model
from ...sem.solution import DIRECT, INDIRECT, TOTAL
from ...sem.study import Fit, Group
from ...sem.syntax import LOADING
from ..document import Cell, Table


def _figure(value: float, *, marked: bool = False) -> Number:
    """Three decimals, unless the fields' units make the number very small or large."""
    if value == 0 or 0.001 <= abs(value) < 100:
        return fixed(value, marked=marked)
    return Number(value, number_text(value), marked)


def _interval(fit: Fit, row: int) -> list[Cell]:
    estimate = _figure(fit.estimate[row], marked=is_clear(fit, row))
    if not fit.lower[row] < fit.upper[row]:
        return [estimate, None, None]
    return [estimate, _figure(fit.lower[row]), _figure(fit.upper[row])]


def _interval_header(fit: Fit) -> list[str]:
    estimate = tr("Mean") if isinstance(fit, BayesianFit) else tr("Estimate")
    return [estimate, tr("2.5%"), tr("97.5%")]


def _marked_note() -> str:
    return tr("Marked estimates have a 95% interval that leaves out 0.")


def hypothesis_table(group: Group, titles: Mapping[int, str], wording: Wording) -> Table:
    fit = group.fit
    rows = [
        [
            title,
            *_interval(fit, row),
            fixed(fit.std[row]),
            verdict_text(verdict(group, row, wording)),
        ]
        for row, title in titles.items()
    ]
    header = [tr("Link"), *_interval_header(fit), tr("Standardised"), tr("Verdict")]
    note = tr(
        "→ is a path. ↔ is a covariance, whose standardised value is a correlation. A link is "
        "supported if its 95% interval leaves out 0, unless a trend or the prior could be why."
    )
    return Table(group.says(tr("Hypotheses")), header, rows, note)


def comparison_table(groups: Sequence[Group], titles: Mapping[int, str]) -> Table:
    header = [tr("Link")]
    for group in groups:
        estimate, *bounds = _interval_header(group.fit)
        header += [group.says(estimate), *bounds]
    rows = [
        [title, *(cell for group in groups for cell in _interval(group.fit, row))]
        for row, title in titles.items()
    ]
    return Table(tr("The groups side by side"), header, rows, _marked_note())


def tally_table(groups: Sequence[Group], titles: Mapping[int, str], wording: Wording) -> Table:
    """For more groups than fit across a page."""
    counts = {row: Counter(verdict(group, row, wording) for group in groups) for row in titles}
    order: tuple[Verdict, ...] = (
        "positive",
        "negative",
        "trend",
        "prior",
        "opposed",
        "unclear",
        "unreliable",
    )
    kinds = [kind for kind in order if any(count[kind] for count in counts.values())]
    rows: list[list[Cell]] = [
        [
            title,
            fixed(float(np.median(np.nan_to_num([group.fit.std[row] for group in groups])))),
            *(counts[row][kind] for kind in kinds),
        ]
        for row, title in titles.items()
    ]
    header = [tr("Link"), tr("Median, standardised"), *map(verdict_text, kinds)]
    return Table(tr("How many groups reach each verdict"), header, rows)


def group_table(groups: Sequence[Group], titles: Mapping[int, str]) -> Table:
    rows: list[list[Cell]] = [
        [
            group.name,
            len(group.rows),
            *(_figure(group.fit.estimate[row], marked=is_clear(group.fit, row)) for row in titles),
        ]
        for group in groups
    ]
    header = [tr("Group"), tr("Rows used"), *titles.values()]
    return Table(tr("Estimates by group"), header, rows, _marked_note())


def parameter_table(group: Group) -> Table:
    fit = group.fit
    rows: list[list[Cell]] = []
    for row, quantity in enumerate(fit.quantities):
        if quantity.is_effect:
            break
        estimate, lower, upper = _interval(fit, row)
        if lower is None:
            spread: list[Cell] = [None] * 3
        elif isinstance(fit, BayesianFit):
            spread = [_figure(fit.sd[row]), fixed(fit.rhat[row]), fixed(fit.ess[row], 0)]
        else:
            spread = [_figure(fit.se[row]), fixed(fit.z[row], 2), p_value(fit.p[row])]
        name = f"{quantity.lhs} {quantity.op} {quantity.rhs}"
        rows.append([name, quantity.label, estimate, lower, upper, *spread, fixed(fit.std[row])])
    if isinstance(fit, BayesianFit):
        checks = [tr("SD"), tr("R-hat"), tr("Effective draws")]
    else:
        checks = [tr("SE"), "z", "p"]
    header = [tr("Parameter"), tr("Label"), *_interval_header(fit), *checks, tr("Standardised")]
    note = tr("=~ is a loading, ~ a path, and ~~ a variance or covariance.")
    return Table(group.says(tr("Parameters")), header, rows, note)


def effect_table(group: Group, titles: Mapping[str, str]) -> Table | None:
    """None if no path runs through another variable."""
    fit = group.fit
    direct, indirect, total = (
        [row for row, q in enumerate(fit.quantities) if q.op == kind]
        for kind in (DIRECT, INDIRECT, TOTAL)
    )
    if not fit.estimate[indirect].any():
        return None
    rows = [
        [
            f"{titles[fit.quantities[own].rhs]} → {titles[fit.quantities[own].lhs]}",
            _interval(fit, own)[0] if fit.estimate[own] else None,
            *(_interval(fit, through) if fit.estimate[through] else [None] * 3),
            *_interval(fit, both),
        ]
        for own, through, both in zip(direct, indirect, total, strict=True)
    ]
    bounds = _interval_header(fit)[1:]
    header = [tr("Link"), tr("Direct"), tr("Indirect"), *bounds, tr("Total effect"), *bounds]
    return Table(group.says(tr("Direct, indirect and total effects")), header, rows, _marked_note())


def index_table(group: Group, fit: LikelihoodFit) -> Table | None:
    if (indices := fit.indices) is None:
        return None
    lower, upper = indices.rmsea_interval
    rows: list[list[Cell]] = [
        [tr("χ²"), fixed(indices.chi2, 2), ""],
        [tr("Degrees of freedom"), indices.df, ""],
        [tr("p of χ²"), None if fit.problem else p_value(indices.p), "> 0.05"],
        [tr("CFI"), fixed(indices.cfi), "≥ 0.95"],
        [tr("TLI"), fixed(indices.tli), "≥ 0.95"],
        [tr("RMSEA"), fixed(indices.rmsea), "≤ 0.06"],
        [tr("RMSEA, lower end of its 90% interval"), fixed(lower), ""],
        [tr("RMSEA, upper end of its 90% interval"), fixed(upper), ""],
        [tr("SRMR"), fixed(indices.srmr), "≤ 0.08"],
        ["NFI", fixed(indices.nfi), ""],
        ["GFI", fixed(indices.gfi), ""],
        ["AGFI", fixed(indices.agfi), ""],
        [tr("AIC"), fixed(indices.aic, 1), ""],
        [tr("BIC"), fixed(indices.bic, 1), ""],
    ]
    note = (
        tr("The thresholds for CFI, TLI, RMSEA and SRMR are Hu and Bentler's (1999).")
        if indices.df
        else tr("With no degrees of freedom the model fits any data perfectly, and is not tested.")
    )
    header = [tr("Index"), tr("Value"), tr("A good fit")]
    return Table(group.says(tr("Fit indices")), header, rows, note)


def beside_table(group: Group, other: LikelihoodFit, titles: Mapping[int, str]) -> Table:
    rows = [
        [title, *_interval(group.fit, row), *_interval(other, row), p_value(other.p[row])]
        for row, title in titles.items()
    ]
    bounds = _interval_header(other)[1:]
    header = [tr("Link"), tr("Bayesian"), *bounds, tr("Maximum likelihood"), *bounds, "p"]
    return Table(group.says(tr("Both methods")), header, rows, _marked_note())


def sensitivity_table(group: Group, fit: BayesianFit, titles: Mapping[int, str]) -> Table:
    rows: list[list[Cell]] = [
        [
            title,
            _figure(fit.mean[row]),
            *(
                _figure(other.mean[row], marked=bool(other.mean[row] * fit.mean[row] < 0))
                for other in fit.alternatives
            ),
            tr("yes") if fit.flips[row] else tr("no"),
        ]
        for row, title in titles.items()
    ]
    others = [alternative.label for alternative in fit.alternatives]
    header = [tr("Link"), tr("Chosen priors"), *others, tr("Sign flips")]
    note = tr("Marked means have the other sign. These refits are short, and so a little rough.")
    return Table(group.says(tr("Posterior means under other priors")), header, rows, note)


def trend_table(group: Group) -> Table:
    trends = group.trends
    rows: list[list[Cell]] = [
        [name, fixed(trends.autocorrelation[i], 2, marked=bool(trends.trending[i])), p_value(p)]
        for i, (name, p) in enumerate(zip(trends.names, trends.p, strict=True))
    ]
    note = tr("Von Neumann's test. Near 1, each row repeats the last. Marked fields trend.")
    header = [tr("Field"), tr("Autocorrelation"), "p"]
    return Table(group.says(tr("Trends")), header, rows, note)


def prior_table(fit: BayesianFit) -> Table:
    """Parameters that share a prior share a row."""
    equations, structure = fit.equations, fit.structure
    names = structure.model.variables
    priors: dict[str, list[str]] = {}
    for i, row in enumerate(structure.free[equations.coefficients]):
        variance = f"{equations.variances[i]:.4g}" + " ψ" * int(equations.scaled[i])
        prior = f"N({equations.means[i]:.4g}, {variance})"
        priors.setdefault(prior, []).append(structure.model.parameters[row].name)
    for variable, shape, rate in zip(
        equations.lone, equations.shapes, equations.rates, strict=True
    ):
        priors.setdefault(f"1/ψ ~ Gamma({shape:.4g}, {rate:.4g})", []).append(names[variable])
    for block in equations.blocks:
        scale = "; ".join(" ".join(f"{cell:.3g}" for cell in line) for line in block.scale)
        members = " ~~ ".join(names[member] for member in block.members)
        priors.setdefault(f"Φ⁻¹ ~ Wishart([{scale}]⁻¹, {block.df:g})", []).append(members)
    rows = [[prior.replace("-", "−"), tr(", ").join(own)] for prior, own in priors.items()]
    note = tr(
        "On the scale of z-scores. N takes the mean and variance, Gamma the shape and rate. ψ is "
        "the equation's residual variance, and Φ a covariance matrix."
    )
    return Table(tr("Priors"), [tr("Prior"), tr("Applies to")], rows, note)


def indicator_table(model: Model, wording: Wording) -> Table | None:
    rows = [[wording.title(p.lhs), p.rhs] for p in model.parameters if p.op == LOADING]
    if not rows:
        return None
    return Table(
        tr("Latent variables and their indicators"),
        [tr("Latent variable"), tr("Indicator")],
        rows,
        note=tr("A latent variable rises with its first indicator."),
    )
