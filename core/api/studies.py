"""A whole study."""

from __future__ import annotations

from collections.abc import Collection
from inspect import signature
from pathlib import Path
from typing import Annotated, Any

import pandas as pd
from geopandas import GeoDataFrame

from ..decisions.places import predicted_at, unseen_edits
from ..errors import InputError
from ..i18n import listing, tr
from ..measures.survey import Survey
from ..network.lines import tracks_from
from ..regression.models import DEFAULT_MODELS, MODELS
from ..report.decisions.prediction import prediction_columns, prediction_warnings
from ..report.maps import Basemap
from ..report.saving import save_report
from ..report.spreadsheet import require_replaceable
from ..report.study.assembly import report_of
from ..report.study.opening import answer, trust
from ..report.study.subject import Subject
from ..selection.settings import ScreeningSettings
from ..study import study as studies
from ..study.areas import Area
from ..study.fields import earlier_results
from ..study.layers import study_layers
from ..study.measuring import measure_stations
from ..study.recipe import Recipe, drawing_of
from ..study.settings import StudySettings
from ..study.stations import station_table
from .areas import walker
from .arguments import Between, Metres, Names, as_list, checked
from .frames import LOG, Frame, table_of
from .measures import map_layers
from .models import local_options


class Study:
    """The models of each outcome, and what they find."""

    def __init__(self, models: studies.Study, layer: Frame, recipe: Recipe) -> None:
        self.models, self.layer, self.recipe = models, layer, recipe

    def __repr__(self) -> str:
        return repr(self.models)

    @property
    def stations(self) -> GeoDataFrame:
        """With all that the study measured."""
        return self.layer.frame.copy()

    @property
    def comparison(self) -> pd.DataFrame:
        """A row for each outcome and model."""
        return table_of(self.models.comparison)

    @property
    def findings(self) -> pd.DataFrame:
        """A row for each outcome and variable."""
        return table_of(self.models.findings)

    @property
    def terms(self) -> pd.DataFrame:
        """A row for each term of each local model."""
        return table_of(self.models.terms)

    def summary(self) -> str:
        """The answer, and how far to trust it."""
        table, lines = self.models.stations, []
        for result in self.models.results:
            subject = Subject.of(result, table, Basemap(table.lonlat))
            lines += [answer(subject), trust(subject)]
        return "\n".join(lines)

    @checked
    def results(self, outcome: str | None = None, model: str | None = None) -> GeoDataFrame:
        """The stations with a model's columns; by default the first outcome's best."""
        fit = self.models.fit(outcome, model)
        result = self.models.results[self.models.outcomes.index(fit.design.outcome)]
        columns = study_layers(result, self.models.stations.labels)[fit.model.id].columns
        return self.layer.with_columns(columns, stale=earlier_results(self.layer.field_names))

    @checked
    def predict(
        self, places: GeoDataFrame, *, outcome: str | None = None, model: str | None = None
    ) -> GeoDataFrame:
        """The outcome with its 95% interval, at places; variables that they lack are measured."""
        layer, fit = Frame(places, "places"), self.models.fit(outcome, model)
        stations = self.models.stations
        positions = stations.in_metres(layer.lonlat)
        prediction = predicted_at(layer, fit, positions, (stations, self.recipe), LOG)
        edits = unseen_edits(layer, self.layer, fit.design.fields)
        for warning in (*edits, *prediction_warnings(prediction, layer.names)):
            LOG.warn(warning)
        stale = earlier_results(layer.field_names)
        return layer.with_columns(prediction_columns(prediction), stale=stale)

    @checked
    def save_report(self, path: str | Path, *, tables: str | Path | None = None) -> None:
        """One HTML file that opens offline, and if asked its tables as a workbook."""
        if tables:
            require_replaceable(Path(tables))
        report = report_of(self.models)
        save_report(report, page=Path(path), tables=Path(tables) if tables else None)


@checked
def compare_models(
    stations: GeoDataFrame, outcomes: Names, variables: Names, **options: Any
) -> Study:
    """The whole analysis of variables that are columns. ``options``: see `study_options`."""
    layer, settings = Frame(stations, "stations"), study_options(**options)
    explained, fields = layer.chosen(as_list(outcomes)), layer.chosen(as_list(variables))
    table = station_table(layer, [*explained, *fields, *_kept(settings)])
    return Study(studies.compare_models(table, explained, fields, settings, LOG), layer, Recipe())


@checked
def study(
    stations: GeoDataFrame,
    outcomes: Names,
    *,
    area: Area = "thiessen",
    radius: Metres | None = None,
    streets: GeoDataFrame | None = None,
    boundary: GeoDataFrame | None = None,
    station_fields: Names = (),
    lines: GeoDataFrame | None = None,
    feed: str | Path | None = None,
    **options: Any,
) -> Study:
    """From stations and map layers to findings. ``options``: see `map_layers`, `study_options`."""
    layers = {name: options.pop(name) for name in signature(map_layers).parameters & options.keys()}
    layer, settings = Frame(stations, "stations"), study_options(**options)
    rails, centre = Frame.maybe(lines, "lines"), Frame.maybe(layers.get("cbd"), "cbd")
    walk = walker(layer, streets) if area == "walkshed" and streets is not None else None
    measures, edge = map_layers(**layers), Frame.maybe(boundary, "boundary")
    recipe = Recipe.of(
        layer,
        area,
        drawing=drawing_of(area, None if edge is None else edge.geometries, walk),
        radius=radius,
        survey=Survey(measures) if measures else None,
        tracks=tracks_from(rails, feed, progress=LOG),
        centre=centre.lonlat[0] if centre and len(centre) == 1 else None,
        line_layer=rails.name if rails else Path(feed or "").name,
        area_layers=(),
    )
    explained = layer.chosen(as_list(outcomes))
    table, variables, measured = measure_stations(
        layer, recipe, explained, own=[*map(layer.field, as_list(station_fields))],
        keep=_kept(settings), lines=rails, boundary=edge, progress=LOG,
    )  # fmt: skip
    units = Frame(layer.with_columns(measured, shapes=table.shapes), "stations")
    return Study(studies.compare_models(table, explained, variables, settings, LOG), units, recipe)


@checked
def study_options(
    *,
    models: Collection[str] = DEFAULT_MODELS,
    transform: bool = True,
    log_outcome: bool = False,
    screen: bool = True,
    keep: Names = (),
    folds: Annotated[int, Between(2, 50)] = 10,
    **options: Any,
) -> StudySettings:
    """``options`` are those of `local_options`."""
    ids = tuple(model.lower() for model in models)
    if not ids or not set(ids) <= set(MODELS):
        raise InputError(tr("Choose the models among {models}.", models=listing(MODELS)))
    local, rule = local_options(**options)
    screening = ScreeningSettings(keep=tuple(as_list(keep))) if screen else None
    return StudySettings(
        models=ids, transform=transform, log_outcome=log_outcome, screening=screening,
        folds=folds, local=local, rule=rule,
    )  # fmt: skip


def _kept(settings: StudySettings) -> tuple[str, ...]:
    return settings.screening.keep if settings.screening else ()
