"""A local model together with its masks and the checks that reviewers ask for."""

from __future__ import annotations

from dataclasses import dataclass, replace

from ..i18n import listing, tr
from ..progress import SILENT, Progress
from ..regression.inference.collinearity import Collinearity, local_collinearity
from ..regression.inference.crosscheck import CrossCheck, cross_check
from ..regression.inference.masking import LocalTerm, MaskedTerm, Rule, pseudo_t_p
from ..regression.inference.records import Curve, LocalTests, Variability
from ..regression.results import LocalFit


@dataclass(frozen=True, kw_only=True)
class LocalResult:
    fit: LocalFit
    tests: LocalTests
    terms: tuple[MaskedTerm, ...]
    """On the fitted rows, intercept first."""
    curves: tuple[Curve | None, ...] = ()
    """One per term, once `diagnosed`; None for a term that is held global."""
    variability: Variability | None = None
    collinearity: Collinearity | None = None
    cross_check: CrossCheck | None = None
    notes: tuple[str, ...] = ()


def masked(fit: LocalFit, rule: Rule | None = None, *, progress: Progress = SILENT) -> LocalResult:
    """Test every local coefficient, and apply the rule."""
    tests = fit.tests(progress)
    t = fit.t
    p = pseudo_t_p(t)
    terms = [
        LocalTerm(
            name=name,
            coefficients=fit.coefficients[:, j],
            t=t[:, j],
            p=p[:, j],
            p_test=tests.p[:, j],
            p_model=tests.p[:, j] if tests.is_adjusted else None,
            enp=None if fit.term_enp is None else float(fit.term_enp[j]),
            confounded=bool(tests.confounded[j]),
        )
        for j, name in enumerate(fit.design.terms)
    ]
    notes = [*fit.notes, *tests.notes]
    shown = tuple(MaskedTerm(term, rule or Rule()) for term in terms)
    if confounded := [each.term.name for each in shown if each.term.confounded and each.share]:
        notes.append(
            tr(
                "{variables} cannot be told apart from location: it changes so smoothly across the "
                "city that its local coefficients also take up whatever else differs from place to "
                "place. Do not read its map as a finding.",
                variables=listing(confounded),
            )
        )
    return LocalResult(
        fit=fit,
        tests=tests,
        terms=shown,
        notes=tuple(notes),
    )


def diagnosed(result: LocalResult, *, progress: Progress = SILENT) -> LocalResult:
    """Add the test of spatial variability, and a kernel's intervals and local collinearity."""
    fit = result.fit
    result = replace(result, curves=fit.curves(progress.part(0, 0.5)))
    if fit.bandwidths:
        collinearity = local_collinearity(fit, progress=progress.part(0.5, 0.6))
        result = replace(result, collinearity=collinearity)
    return replace(result, variability=fit.variability(progress.part(0.6, 1)))


def cross_checked(result: LocalResult, *, progress: Progress = SILENT) -> LocalResult:
    """The ``mgwr`` package has only the models with a kernel."""
    if not result.fit.bandwidths:
        return result
    check = cross_check(result.fit, progress=progress)
    progress.info(check.sentence)
    return replace(result, cross_check=check)
