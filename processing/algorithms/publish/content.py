"""Which maps a print layout shows, and under which mask."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from qgis.core import (
    Qgis,
    QgsField,
    QgsMapLayer,
    QgsProcessingParameterDefinition,
    QgsProcessingParameterMultipleLayers,
    QgsProcessingParameterVectorLayer,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QMetaType

from ....core.errors import InputError
from ....core.i18n import listing, sentences, tr
from ...framework.parameters import Choice, Number, Text
from ...framework.tool import Maybe, Parameter, Tool
from ...read.sources import file_of, open_table
from ..models.options import MaskOptions
from ..study.stored import StoredStudy, StudyInput
from .decisions import decision_panels

if TYPE_CHECKING:
    from ....core.regression.inference.masking import Correction, MaskedTerm, Rule
    from ....core.space.backdrop import Backdrop
    from ...styling.layout import Panel
    from ...styling.masks import StoredResults

_LOCAL, _OWN_TEST = "beta_Intercept", "pmodel_Intercept"
"""Fields of every local model's layer, and of the one that a study's findings rest on."""
_OBSERVED = "stationlens_observed"


class _MapLayer(Parameter[QgsVectorLayer]):
    """The layer itself rather than its features, because a layout draws it."""

    def definition(self) -> QgsProcessingParameterDefinition:
        kinds = [Qgis.ProcessingSourceType.VectorPoint, Qgis.ProcessingSourceType.VectorPolygon]
        return QgsProcessingParameterVectorLayer(self.name, self.label, kinds)

    def read(self, tool: Tool) -> QgsVectorLayer:
        job = tool.job
        layer = job.algorithm.parameterAsVectorLayer(job.values, self.name, job.context)
        if layer is None or not layer.isSpatial():
            raise InputError(tr("Choose a layer of points or polygons."))
        return layer


class _MapLayers(Parameter[list[QgsMapLayer]]):
    def definition(self) -> QgsProcessingParameterDefinition:
        kind = Qgis.ProcessingSourceType.MapLayer
        return QgsProcessingParameterMultipleLayers(self.name, self.label, kind, optional=True)

    def read(self, tool: Tool) -> list[QgsMapLayer]:
        job = tool.job
        layers = job.algorithm.parameterAsLayerList(job.values, self.name, job.context)
        opened = job.context.temporaryLayerStore()
        # Processing opens a path without the style that is saved with it.
        for layer in layers:
            if opened is not None and opened.mapLayer(layer.id()) and file_of(layer):
                layer.loadDefaultStyle()
        return layers


class MapContent(Tool):
    results = Maybe(
        _MapLayer(
            "INPUT",
            tr("Results"),
            help=tr("A layer of local coefficients, of priorities or of a scenario."),
        )
    )
    stored = Maybe(
        StudyInput(help=tr("Instead of a layer: its outcome, and the effects that vary."))
    )
    outcome = Text("OUTCOME", tr("Outcome of the study"), help=tr("If empty, the first."))
    variables = Text(
        "VARIABLES",
        tr("Variables to map"),
        help=tr("Names separated by semicolons. If empty, all whose map has two colours or more."),
    )
    heading = Text("TITLE", tr("Title"), help=tr("If empty, the layer's name."))
    outcome.optional = variables.optional = heading.optional = True
    surroundings = _MapLayers(
        "CONTEXT",
        tr("Other layers to draw"),
        help=tr("Such as metro lines or a river, in their own styles. Lines go over the areas."),
    )
    alpha = Maybe(
        Number("ALPHA", MaskOptions.alpha.label, maximum=1, help=tr("If empty, the layer's own."))
    )
    correction: Choice[Correction | None] = Choice(
        "CORRECTION",
        MaskOptions.correction.label,
        dict([*MaskOptions.correction.options.items(), (None, tr("The layer's own"))]),
        default=4,
        help=tr("The page names the rule."),
    )

    def chosen_layer(self) -> QgsVectorLayer:
        from ....core.regression.models import MODELS
        from ....core.study.fields import EXPECTED, PER_MODEL

        if self.results is not None and self.stored is None:
            return self.results
        if self.stored is None or self.results is not None:
            raise InputError(tr("Choose either a layer of results or a stored study."))
        study, path = self.stored.study, self.stored.path
        outcome = study.outcome(self.outcome)
        names, best = study.layer_names(outcome), study.choices[outcome].best
        title = study.stations.labels[outcome].text
        layers = [
            open_table(path, names[model], f"{title}: {MODELS[model]}")
            for model in dict.fromkeys([best, *reversed(names)])
        ]
        layer = max(layers, key=lambda each: len({_LOCAL, _OWN_TEST} & {*each.fields().names()}))
        if outcome.casefold() in {*PER_MODEL, *EXPECTED}:
            # A result of that name has taken the outcome's place in this layer.
            field = QgsField(_OBSERVED, QMetaType.Type.Double)
            index = layer.addExpressionField('round("predicted" + "residual", 9)', field)
            layer.setFieldAlias(index, study.stations.labels.aliases.get(outcome, outcome))
        return layer

    def chosen_backdrop(self, results: StoredResults) -> Backdrop:
        """The user's own layers take its place."""
        from ....core.space.backdrop import Backdrop
        from ....core.study.stations import station_table

        if self.surroundings:
            return Backdrop()
        stations = self.stored.study.stations if self.stored else station_table(results.rows, [])
        return stations.shown_backdrop

    def chosen_panels(self, results: StoredResults) -> tuple[list[Panel], list[str]]:
        """And the sentences that go beneath them."""
        from ....core.study.styles import mask_caption
        from ...styling.panels import Panels

        maker = Panels(results)
        if found := decision_panels(maker):
            return found, []
        first = []
        if self.stored:
            outcome = self.stored.study.outcome(self.outcome)
            first.append(maker.of_field(_OBSERVED if results.rows.has(_OBSERVED) else outcome))
        if self.stored and not results.rows.has(_LOCAL):
            return [*first, maker.of_residuals()], []
        masks, every = self._masks(results), bool(self.variables.strip())
        notes = [tr("{phrase}.", phrase=mask_caption(next(iter(masks.values()))))]
        if self.stored and results.rows.has(_OWN_TEST) and not every:
            # As in the report, an effect is mapped only if it is shown to vary.
            varying = _varying_terms(self.stored, self.stored.study.outcome(self.outcome))
            masks = {
                field: masked for field, masked in masks.items() if masked.term.name in varying
            }
            notes += [tr("No other effect is shown to vary from place to place.")]
            notes = notes if masks else [tr("No effect is shown to vary from place to place.")]
        panels, flat = maker.of_terms(masks, every=every, even=_even_terms(results.layer))
        if panels:
            notes.insert(0, tr("Red is positive, blue negative. Each map has its own scale."))
        if flat:
            notes.append(tr("Not mapped: {variables}.", variables=tr("; ").join(flat)))
        if (self.stored or not panels) and results.rows.has("std_residual"):
            panels.append(maker.of_residuals())
        if not panels:
            advice = tr("To print such a map all the same, name its variable.")
            raise InputError(sentences([notes[-1], advice]))
        return [*first, *panels], notes

    def _rule(self, results: StoredResults) -> Rule:
        from ....core.regression.inference.masking import Rule
        from ....core.study.fields import stored_rule

        rows, terms = results.rows, results.terms
        if self.correction is None:
            rule = stored_rule(terms, rows.fields.names(), rows.numbers) or Rule()
        else:
            rule = Rule(correction=self.correction)
        return rule if self.alpha is None else replace(rule, alpha=self.alpha)

    def _masks(self, results: StoredResults) -> dict[str, MaskedTerm]:
        import numpy as np

        from ....core.regression.design import INTERCEPT
        from ....core.regression.inference.masking import MaskedTerm

        rule = self._rule(results)
        fields = {term.name.casefold(): field for field, term in results.terms.items()}
        wanted = [name.strip() for name in self.variables.split(";") if name.strip()]
        if unknown := [name for name in wanted if name.casefold() not in fields]:
            raise InputError(
                tr(
                    "The layer has no coefficients for {unknown}. It has them for {known}.",
                    unknown=listing(unknown),
                    known=listing((term.name for term in results.terms.values()), most=40),
                )
            )
        wanted = wanted or sorted(fields, key=lambda name: name == INTERCEPT.casefold())
        chosen = (fields[name.casefold()] for name in wanted)
        masks = {field: MaskedTerm(results.terms[field], rule) for field in chosen}
        for masked in masks.values():
            stored = f"sig_{masked.term.name}"
            rows = results.rows
            if rows.has(stored) and (np.isfinite(rows.numbers(stored)) != masked.significant).any():
                self.progress.warn(
                    tr(
                        "The layer's sig_ fields were masked by another level or rule. The maps "
                        "follow the one chosen here: {rule}.",
                        rule=masked.rule_name,
                    )
                )
        return masks


def _varying_terms(stored: StoredStudy, outcome: str) -> list[str]:
    from ...write.geopackage import read_tables

    rows = read_tables(stored.path, "findings")[0]
    return [row["term"] for row in rows if row["outcome"] == outcome and row["varies"]]


def _even_terms(layer: QgsVectorLayer) -> list[str]:
    """Those that the study's test does not show to vary, if the layer is a study's."""
    from ...write.geopackage import read_tables, study_layers

    path, table = file_of(layer) or (None, None)
    if path is None or path.suffix.lower() != ".gpkg" or "terms" not in study_layers(path):
        return []
    own = (row for row in read_tables(path, "terms")[0] if row["layer"] == table)
    return [row["term"] for row in own if (row["p_varies"] or 0) > 0.05]
