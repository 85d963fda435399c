"""The finished studies in a project, and the models in each."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from qgis.core import QgsVectorLayer

from ...core.errors import InputError
from ...core.regression.models import MODELS
from ...processing.read.sources import file_of, is_geopackage, open_table
from ...processing.write.geopackage import read_tables
from ..memory import project

Row = dict[str, Any]


@dataclass(frozen=True, kw_only=True)
class Model:
    """One outcome's model in a stored study, or a lone layer of local results."""

    study: str
    """The GeoPackage, or the lone layer's id."""
    title: str
    outcome: str
    name: str
    table: str = ""
    """The model's layer in the GeoPackage."""
    fit: Row = field(default_factory=dict)
    """Its row of the table ``comparison``."""
    terms: dict[str, Row] = field(default_factory=dict)
    """Its rows of the table ``terms``."""
    findings: dict[str, Row] = field(default_factory=dict)
    """Its outcome's rows of the table ``findings``, by term."""

    @property
    def gave_findings(self) -> bool:
        """They rest on the model that takes every variable, with none screened out."""
        model = MODELS.get(self.fit.get("model_id", ""))
        return bool(self.findings and model and not model.screened)

    def layers(self) -> list[QgsVectorLayer]:
        """Those of the project that show this model."""
        return [
            layer
            for layer in _vector_layers()
            if layer.id() == self.study or file_of(layer) == (Path(self.study), self.table)
        ]

    def open(self) -> QgsVectorLayer:
        source = f"{self.study}|layername={self.table}"
        return QgsVectorLayer(source, f"{self.outcome}: {self.name}")

    def read(self) -> QgsVectorLayer:
        """For its rows alone."""
        return (
            open_table(Path(self.study), self.table, self.name) if self.table else self.layers()[0]
        )


def models_in_project() -> list[Model]:
    studies: dict[Path, list[Model]] = {}
    lone = []
    for layer in _vector_layers():
        names = [name.casefold() for name in layer.fields().names()]
        is_local = any(n.startswith("beta_") and f"t_{n[5:]}" in names for n in names)
        if not (is_local or "std_residual" in names):
            continue
        path, table = file_of(layer) or (Path(), None)
        if is_geopackage(path) and path not in studies:
            studies[path] = _models_in(path)
        if is_local and not any(model.table == table for model in studies.get(path, ())):
            lone.append(Model(study=layer.id(), title=layer.name(), outcome="", name=""))
    return [*(model for models in studies.values() for model in models), *lone]


def _vector_layers() -> list[QgsVectorLayer]:
    layers = project().mapLayers().values()
    return [v for v in layers if isinstance(v, QgsVectorLayer) and v.isValid() and v.isSpatial()]


def _models_in(path: Path) -> list[Model]:
    """None if the file is gone, or if its tables of those names are the user's own."""
    try:
        fits, terms, findings = read_tables(path, "comparison", "terms", "findings")
    except InputError:
        return []
    if not all({"outcome", "model", "layer"} <= row.keys() for row in (*fits, *terms)):
        return []
    return [
        Model(
            study=str(path),
            title=f"{path.name} ({path.parent.name})",
            outcome=fit["outcome"],
            name=fit["model"],
            table=fit["layer"],
            fit=fit,
            terms={row["term"]: row for row in terms if row["layer"] == fit["layer"]},
            findings={r.get("term", ""): r for r in findings if r.get("outcome") == fit["outcome"]},
        )
        for fit in fits
        if fit["layer"]
    ]
