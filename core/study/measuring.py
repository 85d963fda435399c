"""From a layer of stations and a recipe to the table that a study's models are fitted to."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace

from ..arrays import Column
from ..errors import InputError
from ..i18n import listing, tr
from ..layers.layer import MapLayer
from ..layers.stations import stations_of, units_of
from ..measures.survey import model_variables
from ..network.survey import network_variables
from ..progress import SILENT, Progress
from ..space.backdrop import Backdrop, joined_hops
from ..space.ground import geographic
from .recipe import Recipe, is_same
from .stations import StationTable, station_table


def measure_stations(
    layer: MapLayer,
    recipe: Recipe,
    outcomes: Sequence[str],
    *,
    own: Sequence[str] = (),
    chosen: Sequence[str] = (),
    keep: Sequence[str] = (),
    lines: MapLayer | None = None,
    boundary: MapLayer | None = None,
    progress: Progress = SILENT,
) -> tuple[StationTable, list[str], list[Column]]:
    """The table, the variables to offer, and all that was measured.

    ``own`` are the stations' fields, and ``chosen`` replace the usual measured variables.
    """
    units = None if recipe.drawing else units_of(layer)
    units, measured = recipe.measure(
        units.stations if units else stations_of(layer), units, progress
    )
    _check_own_fields(layer, [*outcomes, *own], measured)
    numeric = [column for column in measured if column.values.dtype != object]
    usual = [*model_variables(numeric), *network_variables(numeric)]
    known = [*(column.name for column in measured), *layer.field_names]
    spelled = {name.casefold(): name for name in reversed(known)}
    chosen = [name if name in known else spelled.get(name.casefold(), name) for name in chosen]
    variables = list(dict.fromkeys([*(chosen or usual), *own]))
    require_measured([*variables, *keep], known)
    table = station_table(layer, [*outcomes, *variables, *keep], measured)
    if recipe.drawing and units:
        table = replace(table, shapes=units.shapes)
    rails = lines.geometries if lines else None
    if not lines and recipe.network and (tracks := recipe.network.tracks):
        rails = joined_hops(geographic(tracks.xyz[tracks.is_stop]).reshape(-1, 2, 2))
    backdrop = Backdrop(rails, boundary.geometries if boundary else None).around(table.lonlat)
    return replace(table, backdrop=backdrop, method=recipe.method()), variables, measured


def _check_own_fields(layer: MapLayer, fields: Sequence[str], measured: Sequence[Column]) -> None:
    """A measured column replaces a field of its name, which must not change a chosen one."""
    new = {column.name.casefold(): column.values for column in measured}
    given = layer.variables([name for name in fields if name.casefold() in new])
    if clashing := [name for name, own in given.items() if not is_same(new[name.casefold()], own)]:
        raise InputError(
            tr(
                "The study measures {fields} itself, so it cannot also take that from the "
                "stations. Rename the field, or leave it out.",
                fields=listing(clashing),
            )
        )


def require_measured(variables: Sequence[str], known: Collection[str]) -> None:
    if unknown := [name for name in variables if name not in known]:
        raise InputError(
            tr(
                "The layers give no variable called {unknown}. They give {known}.",
                unknown=listing(unknown),
                known=listing(known, most=60),
            )
        )
