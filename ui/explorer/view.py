"""A model as the explorer shows it: its maps, and what to say about them."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from qgis.core import QgsFeatureRenderer, QgsVectorLayer

from ...core.arrays import Column, Floats
from ...core.errors import InputError
from ...core.formatting import number_text
from ...core.i18n import tr
from ...core.regression.inference.masking import MaskedTerm, Rule
from ...core.study.effects import Effects
from ...core.study.styles import (
    local_r2_style,
    location_caption,
    most_telling_first,
    residual_style,
)
from ...processing.algorithms.study.stored import open_study
from ...processing.styling.masks import StoredResults
from ...processing.styling.renderers import renderer
from ..memory import project
from .models import Model
from .station import weights_at

_OTHER_MAPS = {"std_residual": residual_style, "local_r2": local_r2_style}


class ModelView(StoredResults):
    """A map is named by the field that it shows."""

    def __init__(self, model: Model, best: Model) -> None:
        super().__init__(model.read(), project().transformContext())
        self.model, self.best_rows = model, self.rows
        """The best model's rows, which say what is expected of each station."""
        if best is not model:
            self.best_rows = StoredResults(best.read(), project().transformContext()).rows
        place = {term: place for place, term in enumerate(model.findings)}
        terms = {} if model.table and not model.terms else self.terms
        self.terms = dict(sorted(terms.items(), key=lambda t: place.get(t[1].name, len(place))))
        self.effects: Effects | None = None
        self.problem = ""
        """Why a study's maps are of bare coefficients."""
        try:
            if model.table:
                study = open_study(Path(model.study), project().transformContext()).study
                self.effects = Effects(study.design(model.outcome), study.stations.labels)
        except InputError as error:
            self.problem = str(error)
        self._others = {
            field: style(Column(field, self.rows.numbers(field)))
            for field, style in _OTHER_MAPS.items()
            if self.rows.has(field)
        }

    def name(self, term: str) -> str:
        return self.effects.name(term) if self.effects else term

    def maps(self) -> list[tuple[str, str]]:
        terms = [(field, self.name(term.name)) for field, term in self.terms.items()]
        return terms + [(field, style.name) for field, style in self._others.items()]

    def first_map(self) -> str | None:
        """The surest finding that varies; else the surest, even if its map is grey."""
        fields = {term.name: field for field, term in self.terms.items()}
        ranked = most_telling_first(list(self.masks(Rule()).values()))
        mapped = [masked.term.name for masked in ranked if masked.share]
        found = [name for name in self.model.findings if name in fields]
        found.sort(key=lambda name: not self.model.findings[name].get("varies"))
        names = [*filter(mapped.__contains__, found), *found, *(m.term.name for m in ranked)]
        return fields[names[0]] if names else None

    def masks(self, rule: Rule) -> dict[str, MaskedTerm]:
        return {field: MaskedTerm(term, rule) for field, term in self.terms.items()}

    def draw(
        self, field: str, masked: MaskedTerm | None, others: Sequence[Model]
    ) -> QgsVectorLayer:
        """Show this map in place of the other models' maps, and return its layer."""
        layers = self.model.layers()
        layer = layers[0] if layers else self.model.open()
        if not layers:
            project().addMapLayer(layer)
        if masked is None:
            _restyle(layer, renderer(self._others[field], self.rows.shape))
        else:
            p_varies = self.model.terms.get(masked.term.name, {}).get("p_varies")
            _restyle(layer, self.renderer(field, masked, p_varies=p_varies))
        root = project().layerTreeRoot()
        for shown in {v for model in others for v in model.layers()} | {layer}:
            node = root.findLayer(shown)
            if node is not None:
                node.setExpanded(shown is layer)
                if shown is layer:
                    node.setItemVisibilityCheckedParentRecursive(True)
                else:
                    node.setItemVisibilityChecked(False)
        return layer

    def summary(self, masked: MaskedTerm | None) -> str:
        lines = [self.problem]
        if masked is not None:
            about, shown = self.model.terms.get(masked.term.name), masked.coefficients
            finding = self.model.findings.get(masked.term.name, {})
            lines.append(finding.get("sentence", ""))
            if finding.get("group"):
                lines.append(tr("The map is of its own part alone, which is harder to show."))
            elif finding and self.model.gave_findings and not finding.get("varies"):
                lines.append(tr("It is not shown to vary from place to place."))
            lines.append(
                tr(
                    "Significant at {count:,} of {rows:,} stations: {positive:,} positive, "
                    "{negative:,} negative.",
                    count=masked.significant.sum(),
                    rows=np.isfinite(masked.term.coefficients).sum(),
                    positive=(shown > 0).sum(),
                    negative=(shown < 0).sum(),
                )
            )
            lines += [_bandwidth(about)] if about and about["kernel"] else []
            lines += [location_caption()] if masked.term.confounded else []
        elif not self.terms:
            lines.append(tr("This model has one equation for the whole city, and no effect maps."))
        return "\n".join(filter(None, lines))

    def neighbours(self, row: int, masked: MaskedTerm | None) -> tuple[Floats | None, str]:
        """Their weights, where those are known and differ, and a sentence on them."""
        if masked is None:
            return None, ""
        about, name = self.model.terms.get(masked.term.name), self.name(masked.term.name)
        if about is None:
            return None, tr("Citywide effects and neighbours need the output of Compare models.")
        if not about["kernel"]:
            return None, ""
        if about["bandwidth"] is None:
            return None, tr("{term} is held global: every station counts alike.", term=name)
        weights = weights_at(row, masked, about, self.rows)
        places = self.rows.coordinates
        farthest = np.linalg.norm(places[weights > 0] - places[row], axis=1).max()
        return weights, tr(
            "Its estimate for {term} draws on {count:,} stations, up to {km} km away. On the map, "
            "larger dots weigh more.",
            term=name,
            count=np.count_nonzero(weights),
            km=number_text(farthest / 1000, 2),
        )


def _bandwidth(about: dict[str, float]) -> str:
    if about["bandwidth"] is None:
        return tr("Bandwidth: held global.")
    km = number_text(about["bandwidth_km"], 2)
    if about["adaptive"]:
        return tr(
            "Bandwidth: {count:,.0f} neighbours, about {km} km.", count=about["bandwidth"], km=km
        )
    return tr("Bandwidth: {km} km.", km=km)


def _restyle(layer: QgsVectorLayer, drawn: QgsFeatureRenderer) -> None:
    """The explorer has a style of its own, so that the study's and the user's stay as they are."""
    styles, name = layer.styleManager(), tr("Results explorer")
    styles.addStyleFromLayer(name)
    styles.setCurrentStyle(name)
    layer.setRenderer(drawn)
    layer.triggerRepaint()
