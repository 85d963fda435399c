"""SVC: each variable has a citywide effect, local effects shrunk towards it, and a curve."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...arrays import Column, Floats, Ints
from ...autocorrelation.moran import Moran
from ...autocorrelation.weights import Weights
from ...i18n import tr
from ...progress import SILENT, Progress
from ..design import Design
from ..engine.checks import require_within_limits
from ..engine.threads import one_blas_thread
from ..inference.records import CONFOUNDED_SHARE, LocalTests, Variability
from ..inference.residuals import MORAN_DRAWS, sampled_moran
from ..results import Coefficients, Estimate, LocalFit, Model
from ..settings import DEFAULT_SETTINGS, LocalSettings
from .evidence import Evidence
from .levels import FURTHER_LEVEL, LEVEL, false_sign_rate
from .posterior import CHUNK, Posterior
from .space import tree_order
from .surface import MOST_EXACT_ROWS

MOST_ROWS = 100_000
MOST_CELLS = 2_500_000
"""Rows times terms. The limits keep a fit under 2 GB."""
MOST_VARIABLES = 300
CALIBRATION_ROWS = 100
"""With this many stations, their own errors and Student's t count equally in an interval."""
NEIGHBOURS = 40
"""Over which the local R² is taken."""


@dataclass(frozen=True)
class Scores:
    """From a design's scale and order of rows to the z-scores and order that the model takes."""

    order: Ints
    y_centre: float
    y_scale: float
    centre: Floats
    scale: Floats

    @classmethod
    def of(cls, design: Design) -> Scores:
        keys = np.vstack([design.x.T.round(9), design.y.round(9), design.coordinates.T.round(3)])
        order = tree_order(design.coordinates, np.lexsort(keys))
        y, x = design.y[order], design.x[order, 1:]
        return cls(order, float(y.mean()), float(y.std()), x.mean(axis=0), x.std(axis=0))

    def z(self, x: Floats) -> Floats:
        return (x[:, 1:] - self.centre) / self.scale

    def fit(self, design: Design, progress: Progress) -> Posterior:
        y = (design.y[self.order] - self.y_centre) / self.y_scale
        return Posterior(y, self.z(design.x[self.order]), design.coordinates[self.order], progress)

    def outcome(self, values: Floats) -> Floats:
        return values * self.y_scale + self.y_centre

    def in_design_order(self, values: Floats) -> Floats:
        found = np.empty_like(values)
        found[self.order] = values
        return found

    @property
    def per_term(self) -> Floats:
        """What turns each term's coefficient into the design's."""
        return np.asarray(self.y_scale / np.r_[1, self.scale])


@dataclass(frozen=True, kw_only=True)
class SvcFit(LocalFit):
    """The intercept is what position adds at a station whose variables are all at their means.

    ``coefficients`` are effects between neighbours, and leave out the curves.
    """

    scores: Scores
    evidence: Evidence

    @property
    def posterior(self) -> Posterior:
        return self.evidence.posterior

    @property
    def method(self) -> str:
        method = tr(
            "SVC is a Gaussian-process model with spatially varying coefficients. Each variable "
            "has a citywide effect, a smooth departure from it over space, and a curve; their "
            "sizes were fitted by penalised marginal likelihood. Location, and each variable's "
            "average over the district, are allowed for, so effects are those between neighbouring "
            "stations. The noise follows Student's t. Prediction intervals are calibrated on the "
            "stations' leave-one-out errors."
        )
        if self.design.n <= MOST_EXACT_ROWS:
            return method
        return method + " " + tr("The short-range covariance uses a block Vecchia approximation.")

    @property
    def citywide(self) -> Coefficients:
        """The mean effects over the stations, between neighbours."""
        (estimates, covariance), scale = self.evidence.slopes, self.scores.per_term
        covariance = covariance * np.outer(scale, scale)
        return Coefficients(
            terms=self.design.terms,
            estimates=estimates * scale + self.scores.y_centre * (np.arange(len(scale)) == 0),
            standard_errors=np.sqrt(covariance.diagonal()),
            freedom=self.evidence.freedom,
            covariance=covariance,
        )

    @property
    def location_share(self) -> Floats:
        return np.asarray(np.r_[np.nan, self.evidence.basis.districts.location_share])

    @cached_property
    def p_varies(self) -> Floats:
        """(p,) NaN for the intercept, and for a variable that is given one constant effect."""
        alone = np.eye(len(self.design.terms))[1:]
        return np.array([np.nan, *(self.evidence.varies(along).p for along in alone)])

    @cached_property
    def p_curved(self) -> Floats:
        return np.array([self.evidence.bends(j).p for j in range(len(self.design.terms))])

    @one_blas_thread()
    def predict(self, x: Floats, places: Floats, progress: Progress = SILENT) -> Estimate:
        posterior, z = self.posterior, self.scores.z(x)
        mean, variance = posterior.krige(posterior.forecast, z, places, progress, None)
        return self._estimate(mean, variance + posterior.usual_noise(z, places))

    def residual_moran(self, weights: Weights, progress: Progress = SILENT) -> Moran:
        draws = self.scores.in_design_order(self.posterior.drawn_residuals(MORAN_DRAWS))
        return sampled_moran(self.residuals, draws, weights)

    def left_out(self, progress: Progress = SILENT) -> Estimate:
        errors, variance = self.posterior.left_out()
        restored = self.scores.in_design_order
        return self._estimate(restored(self.posterior.y - errors), restored(variance))

    @one_blas_thread()
    def predict_fold(self, fold: Design, x: Floats, places: Floats, progress: Progress) -> Floats:
        scores = Scores.of(fold)
        return scores.outcome(scores.fit(fold, progress).expected(scores.z(x), places, progress))

    @one_blas_thread()
    def contributions(self, x: Floats, places: Floats) -> Floats:
        """(rows, p) what each variable adds to `predict`, beside a station with its mean value.

        That is its slope, local departure, curve and district term together. The first column is
        the rest, the city's level and the location, so that each row sums to the prediction.
        """
        basis, z = self.evidence.basis, self.scores.z(x)
        owned = basis.owners()[:, None] == np.arange(x.shape[1])
        weights, parts = self.posterior.forecast.weights[:, None] * owned, np.empty(x.shape)
        for rows in (slice(start, start + CHUNK) for start in range(0, len(x), CHUNK)):
            parts[rows] = basis.at(z[rows], places[rows]) @ weights * self.scores.y_scale
        parts[:, 0] = self.predict(x, places).centre - parts[:, 1:].sum(axis=1)
        return parts

    @one_blas_thread()
    def coefficients_at(self, places: Floats, progress: Progress = SILENT) -> Floats:
        evidence, terms = self.evidence, len(self.design.terms)
        found, _ = _local(evidence, places)
        found[:, 0], _ = self.posterior.krige(
            evidence.solution, np.zeros((len(places), terms - 1)), places, progress,
            evidence.basis.of_place(),
        )  # fmt: skip
        found *= self.scores.per_term
        found[:, 0] += self.scores.y_centre
        return found

    def columns(self) -> list[Column]:
        tree, order = self.posterior.basis.layout.tree, self.scores.order
        around = order[tree.query(self.design.coordinates, min(NEIGHBOURS, self.design.n))[1]]
        spread = self.design.y[around].var(axis=1)
        misfit = (self.residuals[around] ** 2).mean(axis=1)
        return [Column("local_r2", 1 - misfit / np.where(spread > 1e-20, spread, np.nan))]

    def effect_columns(self) -> list[Column]:
        """A row for each term, on the design's scale."""
        citywide = self.citywide
        lower, upper = citywide.interval().T
        numbers = {
            "estimate": citywide.estimates, "se": citywide.standard_errors, "lower": lower,
            "upper": upper, "p": citywide.p, "p_varies": self.p_varies, "p_curved": self.p_curved,
        }  # fmt: skip
        terms = Column("term", np.array(citywide.terms, dtype=object))
        return [terms, *(Column(name, values) for name, values in numbers.items())]

    def tests(self, progress: Progress = SILENT) -> LocalTests:
        evidence, t = self.evidence, self.t
        p = np.column_stack([false_sign_rate(column) for column in t.T])
        for j, along in enumerate(np.eye(evidence.terms)[1:], start=1):
            progress.check()
            citywide, varies = evidence.contrast(evidence.between(along)), evidence.varies(along)
            if not varies.holds(FURTHER_LEVEL) or self.location_share[j] >= CONFOUNDED_SHARE:
                p[:, j] = np.where(
                    t[:, j] * citywide.estimate > 0, citywide.test.adjusted(LEVEL), 1
                )
            else:
                p[:, j] = np.maximum(p[:, j], varies.adjusted(FURTHER_LEVEL))
        method = tr(
            "An SVC effect that is shown to vary is mapped where its sign is surest, so that the "
            "expected share of wrong signs there is below the significance level. Any other is "
            "mapped if its citywide effect is clear, at the stations that share its sign."
        )
        return LocalTests(
            p=p,
            location_share=self.location_share,
            method=method,
            is_adjusted=True,
        )

    def variability(self, progress: Progress = SILENT) -> Variability:
        method = tr(
            "Whether an SVC effect varies over space was judged by a score test of its variance."
        )
        return Variability(p=self.p_varies, method=method)

    def _estimate(self, mean: Floats, variance: Floats) -> Estimate:
        spread, reach = self._calibration
        return Estimate(
            centre=self.scores.outcome(mean),
            standard_error=np.sqrt(variance) * spread * self.scores.y_scale,
            limits=(-reach / spread, reach / spread),
        )

    @cached_property
    def _calibration(self) -> tuple[float, float]:
        """The root mean square and the 95% point of the standardised leave-one-out errors.

        In a small city their own quantile rests on a station or two, so it is averaged with t's.
        The variances were fitted to these very stations, so new ones err about 1/√n more.
        """
        errors, variance = self.posterior.left_out()
        optimism = 1 + len(errors) ** -0.5
        sizes, n = np.abs(errors) / np.sqrt(variance) * optimism, len(errors)
        measured = float(np.quantile(sizes, 0.95, method="weibull"))
        spread = max(float(np.sqrt(np.mean(np.minimum(sizes, 3 * measured) ** 2))), 1e-9)
        expected = self.evidence.margin * max(spread, optimism)
        return spread, float((n * measured + CALIBRATION_ROWS * expected) / (n + CALIBRATION_ROWS))


def _local(evidence: Evidence, places: Floats) -> tuple[Floats, Floats]:
    """The variables' effects and standard errors, (places, p), but not the intercept's."""
    surfaces = evidence.basis.surfaces.at(places)
    effects, errors = np.zeros((2, len(places), evidence.terms))
    for j, along in enumerate(np.eye(evidence.terms)[1:], start=1):
        effects[:, j], errors[:, j] = evidence.local(along, surfaces)
    return effects, errors


@one_blas_thread()
def fit_svc(
    design: Design, settings: LocalSettings = DEFAULT_SETTINGS, progress: Progress = SILENT
) -> SvcFit:
    """It has no kernel to set, and takes variables that depend on each other."""
    require_within_limits(design, SVC, MOST_VARIABLES + 1)
    scores = Scores.of(design)
    posterior = scores.fit(design, progress)
    progress.step(0.8)
    evidence, noise = Evidence(posterior), posterior.surface.noise
    effects, errors = _local(evidence, posterior.places)
    effects[:, 0], errors[:, 0] = evidence.place()
    effects[:, 0] += scores.y_centre / scores.y_scale
    restored = scores.in_design_order
    progress.step(1)
    return SvcFit(
        model=SVC,
        design=design,
        settings=settings,
        fitted=restored(scores.outcome(posterior.y - noise * posterior.forecast.alpha)),
        leverage=restored(1 - noise * posterior.forecast.precision),
        converged=posterior.converged,
        coefficients=restored(effects * scores.per_term),
        standard_errors=restored(errors * scores.per_term),
        term_enp=evidence.effective_parameters(),
        scores=scores,
        evidence=evidence,
    )


SVC = Model(
    id="svc",
    name="SVC",
    fit=fit_svc,
    most_rows=lambda terms: min(MOST_ROWS, MOST_CELLS // terms),
    screened=False,
    ranks_by_aicc=False,
)
