"""Parameters that name a layer."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple

from qgis.core import (
    Qgis,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingFeatureSource,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingParameterDefinition,
    QgsProcessingParameterFeatureSource,
    QgsProcessingParameterRasterLayer,
    QgsRasterLayer,
    QgsVectorLayer,
)

from ...core.errors import InputError
from ...core.i18n import tr
from ..read.sources import layer_name
from .fields import Field, Fields
from .parameters import Choice
from .tool import Parameter, Tool

if TYPE_CHECKING:
    from ..read.layers import Layer

_Source = Qgis.ProcessingSourceType
_MOST_STATIONS = 1_000_000

DATUMS: dict[Literal["wgs84", "gcj02", "bd09"], str] = {
    "wgs84": tr("As the CRS says"),
    "gcj02": tr("GCJ-02 (Amap, Tencent)"),
    "bd09": tr("BD-09 (Baidu)"),
}


class Opened(NamedTuple):
    source: QgsProcessingFeatureSource
    origin: QgsVectorLayer | None
    is_whole: bool
    """Whether the source has all the rows of its layer."""


class Rows(Parameter["Layer"]):
    """Any table or vector layer. With ``datum``, an option ``<name>_DATUM`` goes with it."""

    kinds: ClassVar[tuple[Qgis.ProcessingSourceType, ...]] = (_Source.Vector,)
    shapes: ClassVar[tuple[Qgis.GeometryType, ...]] = ()
    expected: ClassVar[str] = ""
    most_rows: ClassVar[int] = 5_000_000
    """Of those that are kept in memory, at about 1.5 kB each."""

    def __init__(
        self, name: str, label: str, *, help: str, datum: bool = False, advanced: bool = False
    ) -> None:
        super().__init__(name, label, help=help, advanced=advanced)
        self.datum = _datum_option(name, label) if datum else None

    def definition(self) -> QgsProcessingParameterDefinition:
        return QgsProcessingParameterFeatureSource(self.name, self.label, self.kinds)

    def declare(self, algorithm: QgsProcessingAlgorithm) -> None:
        super().declare(algorithm)
        if self.datum:
            self.datum.declare(algorithm)

    def open(
        self, algorithm: QgsProcessingAlgorithm, values: Any, context: QgsProcessingContext
    ) -> Opened | None:
        source = algorithm.parameterAsSource(values, self.name, context)
        if source is None:
            return None
        # Invalid polygons are repaired and counted where they are used, not refused here.
        source.setInvalidGeometryCheck(Qgis.InvalidGeometryCheck.NoCheck)
        given, is_whole = values.get(self.name), True
        if isinstance(given, QgsProcessingFeatureSourceDefinition):
            is_part = given.selectedFeaturesOnly or given.featureLimit != -1
            given, is_whole = given.source, not (is_part or given.filterExpression)
        origin = algorithm.parameterAsVectorLayer({self.name: given}, self.name, context)
        return Opened(source, origin, is_whole)

    def read(self, tool: Tool) -> Layer:
        from ..read.headers import text_file, with_header
        from ..read.layers import Layer

        job = tool.job
        if job.opened[self.name] is None:
            raise InputError(_unreadable(self))
        source, origin, is_whole = job.opened[self.name]
        if origin is not None:
            job.stage.protect_layer(origin)
        name = "" if origin is None else layer_name(origin)
        datum = self.datum.read(tool) if self.datum else "wgs84"
        file = None if origin is None else text_file(origin)
        is_table = not self.shapes and source.wkbType() == Qgis.WkbType.NoGeometry
        if is_table and origin is not None and is_whole and not origin.subsetString():
            encoding = origin.dataProvider().encoding().replace("System", "")
            source = with_header(source, file, encoding, self._named_fields(tool))
        has_format = any(parameter.name == "NUMBER_FORMAT" for parameter in tool.parameters())
        layer = Layer(
            source,
            job.context.transformContext(),
            job.progress,
            datum,
            name,
            self.most_rows,
            tool.value_of("NUMBER_FORMAT") if has_format else "auto",
            file[1].separator if file else "",
        )
        if self.shapes and layer.shape == Qgis.GeometryType.Null:
            raise InputError(
                tr(
                    "“{parameter}” takes {kinds}, and “{layer}” is a table with no geometry. If it "
                    "has columns of coordinates, make points of it with Import table "
                    "(importtable).",
                    parameter=self.label,
                    kinds=self.expected,
                    layer=layer.name,
                )
            )
        if self.shapes and layer.shape not in self.shapes:
            raise InputError(
                tr(
                    "“{parameter}” takes {kinds}, and layer “{layer}” has none. "
                    "Choose another layer.",
                    parameter=self.label,
                    kinds=self.expected,
                    layer=layer.name,
                )
            )
        return layer

    def _named_fields(self, tool: Tool) -> list[str]:
        job = tool.job
        inner = [getattr(parameter, "inner", parameter) for parameter in tool.parameters()]
        own = [p.name for p in inner if isinstance(p, Field | Fields) and p.of == self.name]
        given = (job.algorithm.parameterAsStrings(job.values, name, job.context) for name in own)
        return [field.strip() for fields in given for field in fields if field.strip()]

    def shown(self, value: Layer) -> str:
        return value.name if value.datum == "wgs84" else f"{value.name}, {DATUMS[value.datum]}"


class Features(Rows):
    kinds = (_Source.VectorAnyGeometry,)
    shapes = (Qgis.GeometryType.Point, Qgis.GeometryType.Line, Qgis.GeometryType.Polygon)
    expected = tr("points, lines or polygons")


class Places(Rows):
    """Stations, as points or as their areas."""

    kinds = (_Source.VectorPoint, _Source.VectorPolygon)
    shapes = (Qgis.GeometryType.Point, Qgis.GeometryType.Polygon)
    expected = tr("points or polygons")
    most_rows = _MOST_STATIONS


class Points(Rows):
    kinds = (_Source.VectorPoint,)
    shapes = (Qgis.GeometryType.Point,)
    expected = tr("points")
    most_rows = _MOST_STATIONS


class Lines(Rows):
    kinds = (_Source.VectorLine,)
    shapes = (Qgis.GeometryType.Line,)
    expected = tr("lines")


class Polygons(Rows):
    kinds = (_Source.VectorPolygon,)
    shapes = (Qgis.GeometryType.Polygon,)
    expected = tr("polygons")
    most_rows = _MOST_STATIONS


class Raster(Parameter[QgsRasterLayer]):
    def definition(self) -> QgsProcessingParameterDefinition:
        return QgsProcessingParameterRasterLayer(self.name, self.label)

    def open(
        self, algorithm: QgsProcessingAlgorithm, values: Any, context: QgsProcessingContext
    ) -> QgsRasterLayer | None:
        return algorithm.parameterAsRasterLayer(values, self.name, context)

    def read(self, tool: Tool) -> QgsRasterLayer:
        job = tool.job
        layer: QgsRasterLayer | None = job.opened[self.name]
        if layer is None:
            raise InputError(_unreadable(self))
        job.stage.protect_layer(layer)
        return layer

    def shown(self, value: QgsRasterLayer) -> str:
        return value.name()


def _datum_option(name: str, label: str) -> Choice[Literal["wgs84", "gcj02", "bd09"]]:
    return Choice(
        f"{name}_DATUM",
        tr("{layer}: datum", layer=label),
        DATUMS,
        help=tr(
            "Coordinates from Chinese web maps are shifted by several hundred metres, and the "
            "file does not say so. Choose their datum to have them corrected."
        ),
        advanced=True,
    )


def _unreadable(parameter: Rows | Raster) -> str:
    return tr(
        "The layer for “{parameter}” could not be opened. Check its path and name.",
        parameter=parameter.label,
    )
