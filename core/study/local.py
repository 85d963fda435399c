"""A local model together with its masks and the checks that reviewers ask for."""

from __future__ import annotations

from dataclasses import dataclass, replace

from ..i18n import listing, tr
from ..progress import SILENT, Progress
from ..regression.curves import Curve, bandwidth_curves
from ..regression.glm.results import GlmFit
from ..regression.inference.collinearity import Collinearity, local_collinearity
from ..regression.inference.crosscheck import CrossCheck, cross_check
from ..regression.inference.masking import LocalTerm, MaskedTerm, Rule, pseudo_t_p
from ..regression.results import LocalFit
from ..regression.significance import LocalTests, local_tests
from ..regression.variability import Variability, variability_test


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
    tests = local_tests(fit, progress=progress)
    t = fit.t
    p = pseudo_t_p(t)
    terms = [
        LocalTerm(
            name=name,
            coefficients=fit.coefficients[:, j],
            t=t[:, j],
            p=p[:, j],
            p_test=tests.p[:, j],
            enp=float(fit.term_enp[j]),
            confounded=bool(tests.confounded[j]),
        )
        for j, name in enumerate(fit.design.terms)
    ]
    notes = [*fit.notes, *tests.notes]
    if confounded := [term.name for term in terms if term.confounded]:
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
        terms=tuple(MaskedTerm(term, rule or Rule()) for term in terms),
        notes=tuple(notes),
    )


def diagnosed(result: LocalResult, *, progress: Progress = SILENT) -> LocalResult:
    """Add bandwidth intervals, the test of spatial variability and local collinearity.

    A count or yes/no model gets no intervals.
    """
    fit = result.fit
    curves = (
        () if isinstance(fit, GlmFit) else bandwidth_curves(fit, progress=progress.part(0, 0.5))
    )
    return replace(
        result,
        curves=curves,
        collinearity=local_collinearity(fit, progress=progress.part(0.5, 0.6)),
        variability=variability_test(fit, progress=progress.part(0.6, 1)),
    )


def cross_checked(result: LocalResult, *, progress: Progress = SILENT) -> LocalResult:
    check = cross_check(result.fit, progress=progress)
    progress.info(check.sentence)
    return replace(result, cross_check=check)
