"""One model of one outcome."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

import pandas as pd
from geopandas import GeoDataFrame

from ..regression.any_family import fit_any_family
from ..regression.design import Design, prepare
from ..regression.inference.masking import Correction, Rule
from ..regression.kernel_fit import held_terms
from ..regression.mgwr import fit_mgwr
from ..regression.ols import fit_ols
from ..regression.results import Fit
from ..regression.settings import Criterion, Kernel, LocalSettings
from ..regression.svc.model import fit_svc
from ..report.maps import Basemap
from ..report.saving import save_report
from ..report.study.assembly import study_report
from ..study.fields import earlier_results
from ..study.layers import global_layer, local_layer
from ..study.local import diagnosed, masked
from ..study.log import fit_summary, warnings_of
from ..study.outcome import OutcomeStudy, with_autocorrelation
from ..study.tables import TERMS, as_columns, coefficient_columns, term_rows
from .arguments import Level, Names, as_list, checked
from .frames import LOG, Frame, table_of


class ModelResults(GeoDataFrame):  # type: ignore[misc]
    """The stations with a model's columns. Whatever is derived from it is a plain GeoDataFrame."""

    _internal_names_set = frozenset([*GeoDataFrame._internal_names_set, "_study", "_layer"])
    _study: OutcomeStudy
    _layer: Frame

    @property
    def fit(self) -> Fit:
        return self._study.fits[0]

    @property
    def terms(self) -> pd.DataFrame:
        """A row for each term: OLS's coefficients, or a local model's bandwidths and tests."""
        if ols := self._study.ols:
            return table_of(coefficient_columns(ols)).set_index("term")
        rows = term_rows(diagnosed(self._study.local[0]), None)
        return table_of(as_columns(rows, TERMS)).set_index("term").dropna(axis=1, how="all")

    def summary(self) -> str:
        shown = ["estimate", "se", "p", "bandwidth", "share_positive", "share_negative", "p_varies"]
        table = self.terms.filter(shown).to_string(float_format="{:.3g}".format, index_names=False)
        return f"{fit_summary(self.fit)}\n{table}"

    def save_report(self, path: str | Path) -> None:
        layer, study = self._layer, self._study
        study = replace(study, local=tuple(map(diagnosed, study.local)))
        areas = layer.geometries if layer.has_polygons else None
        report = study_report(
            [with_autocorrelation(study)],
            Basemap(layer.lonlat, areas, layer.names),
            title=f"{self.fit.model}: {layer.labels[study.design.outcome].text}",
            labels=layer.labels.aliases,
        )
        save_report(report, page=Path(path))


@checked
def ols(
    stations: GeoDataFrame,
    outcome: str,
    variables: Names,
    *,
    transform: bool = False,
    log_outcome: bool = False,
    standardize: bool = True,
) -> ModelResults:
    """One equation for the whole city."""
    layer = Frame(stations, "stations")
    scale = {"transform": transform, "log_outcome": log_outcome, "standardize": standardize}
    return _results(layer, fit_ols(_design(layer, outcome, variables, None, **scale)), Rule())


@checked
def gwr(
    stations: GeoDataFrame,
    outcome: str,
    variables: Names,
    *,
    bandwidth: float | None = None,
    family: Literal["gaussian", "poisson", "binomial"] = "gaussian",
    offset: str | None = None,
    transform: bool = False,
    log_outcome: bool = False,
    standardize: bool = True,
    **options: Any,
) -> ModelResults:
    """An equation at every station. ``options`` are those of `local_options`."""
    layer, (settings, rule) = Frame(stations, "stations"), local_options(**options)
    design = _design(
        layer, outcome, variables, offset, transform=transform, log_outcome=log_outcome,
        standardize=standardize, scale_outcome=family == "gaussian",
    )  # fmt: skip
    fit = fit_any_family(
        design, held_terms(design, settings), family, offset=offset, read=layer.numbers,
        bandwidth=bandwidth, progress=LOG,
    )  # fmt: skip
    return _results(layer, fit, rule)


@checked
def mgwr(
    stations: GeoDataFrame,
    outcome: str,
    variables: Names,
    *,
    bandwidths: Collection[float] | None = None,
    transform: bool = False,
    log_outcome: bool = False,
    standardize: bool = True,
    **options: Any,
) -> ModelResults:
    """GWR with a bandwidth for each term, the intercept's first."""
    layer, (settings, rule) = Frame(stations, "stations"), local_options(**options)
    scale = {"transform": transform, "log_outcome": log_outcome, "standardize": standardize}
    design = _design(layer, outcome, variables, None, **scale)
    given = None if bandwidths is None else list(bandwidths)
    fit = fit_mgwr(design, held_terms(design, settings), bandwidths=given, progress=LOG)
    return _results(layer, fit, rule)


@checked
def svc(
    stations: GeoDataFrame,
    outcome: str,
    variables: Names,
    *,
    transform: bool = True,
    alpha: Level = 0.05,
) -> ModelResults:
    """Citywide effects, and local ones that are shrunk towards them."""
    layer = Frame(stations, "stations")
    design = _design(layer, outcome, variables, transform=transform, droppable=True)
    return _results(layer, fit_svc(design, progress=LOG), Rule(alpha=alpha))


@checked
def local_options(
    *,
    kernel: Kernel = "bisquare",
    adaptive: bool = True,
    criterion: Criterion = "aicc",
    global_terms: Names = (),
    correction: Correction = "fdr",
    alpha: Level = 0.05,
) -> tuple[LocalSettings, Rule]:
    held = tuple(as_list(global_terms))
    settings = LocalSettings(
        kernel=kernel, adaptive=adaptive, criterion=criterion, global_terms=held
    )
    return settings, Rule(correction=correction, alpha=alpha)


def _design(
    layer: Frame, outcome: str, variables: Names, offset: str | None = None, **options: Any
) -> Design:
    outcome, fields = layer.field(outcome), layer.chosen(as_list(variables))
    further = [offset] if offset else []
    table = layer.variables(fields) | layer.table([outcome, *further])
    design = prepare(
        table, outcome, fields, layer.coordinates, stations=layer.names, also_needs=further,
        **options,
    )  # fmt: skip
    design.log(LOG)
    return design


def _results(layer: Frame, fit: Fit, rule: Rule) -> ModelResults:
    local = (masked(fit.local, rule, progress=LOG),) if fit.local else ()
    study = OutcomeStudy(design=fit.design, fits=(fit,), local=local)
    for warning in warnings_of(study):
        LOG.warn(warning)
    fields = local_layer(local[0], layer.labels) if local else global_layer(fit)
    frame = layer.with_columns(fields.columns, stale=earlier_results(layer.field_names))
    results = ModelResults(frame)
    results.attrs, results._study, results._layer = frame.attrs, study, layer
    return results
