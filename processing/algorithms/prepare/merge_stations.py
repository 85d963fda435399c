"""One point per station, from platforms or from a list by line."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from qgis.core import NULL, Qgis  # type: ignore[attr-defined]

from ....core.errors import InputError
from ....core.i18n import listing, tr
from ...framework.fields import Field, Fields
from ...framework.inputs import Points
from ...framework.outputs import LayerOutput
from ...framework.parameters import Metres, Text
from ...framework.tool import Group, Maybe, Tool

if TYPE_CHECKING:
    from ....core.arrays import Column
    from ....core.stations.merging import Merged

_NUMBER = re.compile(r"[-+\d.,\s]+")


class MergeStations(Tool):
    id = "mergestations"
    title = tr("Merge stations")
    group = Group.PREPARE
    tags = tr("platforms, interchange, duplicates, dissolve, lines, exits, entrances")
    help = tr(
        "Turns platforms, or stations listed once per line, into one point per station.\n\n"
        "Rows merge by station id if you give one; else by the same name within the distance; "
        "else only if they are at the same spot. Close stations never chain together: every two "
        "rows merged by name are within the distance.\n\n"
        "A station lies at the middle of its rows. Text fields come from its first row. A number "
        "is kept where the rows agree, summed if you ask, and otherwise left empty. n_lines "
        "needs the line field and n_exits needs the entrances; without them they are empty."
    )

    platforms = Points(
        "INPUT", tr("Platforms or stations"), help=tr("One or more points per station."), datum=True
    )
    id_field = Maybe(
        Field(
            "ID_FIELD",
            tr("Station id"),
            help=tr("Rows that share it are one station. Rows without one go by name."),
        )
    )
    name_field = Maybe(
        Field(
            "NAME_FIELD",
            tr("Station name"),
            help=tr("Letter case, spaces, lines, platforms and the word “station” are ignored."),
        )
    )
    line_field = Maybe(
        Field(
            "LINE_FIELD",
            tr("Line"),
            help=tr("Its different values give n_lines. One value may list several: A C E."),
        )
    )
    distance = Metres(
        "DISTANCE",
        tr("Greatest distance between rows of one name"),
        help=tr("Rows of one name that are farther apart stay separate stations."),
        default=400,
        maximum=10_000,
    )
    keep_apart = Maybe(
        Text(
            "KEEP_APART",
            tr("Names to keep apart"),
            help=tr("Separated by semicolons. The log lists the wide merges that may need this."),
        )
    )
    sum_fields = Fields(
        "SUM_FIELDS",
        tr("Fields to sum"),
        help=tr("Counts per row, such as entries. The sum is empty if any row's value is."),
        optional=True,
    )
    entrances = Maybe(
        Points(
            "ENTRANCES",
            tr("Entrances"),
            help=tr("Counted in n_exits. Each goes to the nearest station within 500 m."),
            datum=True,
        )
    )
    entrance_id = Maybe(
        Field(
            "ENTRANCE_ID_FIELD",
            tr("Station id of each entrance"),
            help=tr("Matches entrances to the station id instead of by distance."),
            of="ENTRANCES",
            advanced=True,
        )
    )
    output = LayerOutput(
        "OUTPUT", tr("Merged stations"), "points", help=tr("One point per station.")
    )

    def run(self) -> None:
        import numpy as np

        from ....core.stations.merging import merge_stations
        from ....core.symbology import plain, sequential
        from ...write.output_layer import OutputLayer

        layer = self.platforms
        merged = merge_stations(
            layer.lonlat,
            ids=layer.texts(self.id_field) if self.id_field else None,
            names=layer.texts(self.name_field) if self.name_field else None,
            distance=self.distance,
            apart=[name for name in re.split("[;；]", self.keep_apart or "") if name.strip()],
            progress=self.progress,
        )
        first = [rows[0] for rows in merged.rows]
        self.progress.info(
            tr("{rows} rows gave {stations} stations.", rows=len(layer), stations=len(first))
        )
        lost = np.isnan(merged.lonlat).any(axis=1)
        if lost.any():
            names = listing(layer.names[first][lost])
            self.progress.warn(tr("These stations have no position: {names}.", names=names))

        lines = self._lines(merged)
        columns = [*self._sums(merged), *lines, *self._exits(merged, first)]
        shared = merged.names(layer.texts(self.name_field)) if self.name_field else []
        self._blank_disagreements(merged, {column.name.casefold() for column in columns})
        self._rename(first, shared)
        style = sequential(lines[0]) if self.line_field else plain(tr("Stations"), "#2c7fb8")
        self.output.write(
            OutputLayer(columns, layer, [style], merged.lonlat, Qgis.WkbType.Point, rows=first)
        )

    def _rename(self, first: list[int], names: list[str | None]) -> None:
        index = self.platforms.fields.indexOf(self.name_field or "")
        for row, name in zip(first, names, strict=False):
            if isinstance(self.platforms.rows[row][index], str):
                self.platforms.rows[row][index] = name

    def _sums(self, merged: Merged) -> list[Column]:
        from ....core.arrays import Column

        sums = []
        for field in self.sum_fields:
            values = self.platforms.numbers(field)
            shared = [set(values[rows]) for rows in merged.rows if len(rows) > 1]
            if len(shared) > 2 and all(len(each) == 1 for each in shared):
                message = tr(
                    "“{field}” is the same on all rows of each station. If it is already the "
                    "station's total, do not sum it.",
                    field=field,
                )
                self.progress.warn(message)
            sums.append(Column(field, merged.total(values)))
        return sums

    def _lines(self, merged: Merged) -> list[Column]:
        import numpy as np

        from ....core.arrays import Column

        if self.line_field is None:
            return self._unknown("n_lines", merged)
        lines = merged.lines(self.platforms.texts(self.line_field))
        counts = np.array([len(each) or None for each in lines], dtype=object)
        listed = np.array([", ".join(each) or None for each in lines], dtype=object)
        return [
            Column("n_lines", counts, label=tr("Number of lines")),
            Column("lines", listed, label=tr("Lines")),
        ]

    def _exits(self, merged: Merged, first: list[int]) -> list[Column]:
        import numpy as np

        from ....core.arrays import Column
        from ....core.space.entrances import assign_entrances, report_bare

        if self.entrances is None:
            return self._unknown("n_exits", merged)
        if self.entrance_id and not self.id_field:
            raise InputError(tr("To match entrances by id, choose the station id field too."))
        # The nearest platform decides: the middle of a long interchange can be far from its doors.
        owners = assign_entrances(
            self.platforms.lonlat,
            self.entrances.lonlat,
            station_ids=self.platforms.texts(self.id_field) if self.id_field else None,
            parent_ids=self.entrances.texts(self.entrance_id) if self.entrance_id else None,
            progress=self.progress,
        )
        exits = np.bincount(merged.station_of_row[owners[owners >= 0]], minlength=len(first))
        report_bare(exits, self.progress)
        return [Column("n_exits", exits, label=tr("Number of entrances"))]

    def _unknown(self, name: str, merged: Merged) -> list[Column]:
        """An empty field, unless the layer brings its own."""
        import numpy as np

        from ....core.arrays import Column

        empty = np.full(len(merged.rows), np.nan)
        return [] if self.platforms.has(name) else [Column(name, empty)]

    def _blank_disagreements(self, merged: Merged, replaced: set[str]) -> None:
        """One platform's count must not pass for the whole station's."""
        layer, blanked = self.platforms, []
        for index, field in enumerate(layer.fields):
            if field.name().casefold() in {*replaced, "fid"}:
                continue
            values = [None if row[index] == NULL else row[index] for row in layer.rows]
            # A CSV file's numbers arrive as text.
            is_quantity = field.name() not in (
                self.id_field,
                self.name_field,
                self.line_field,
            ) and (field.isNumeric() or all(_NUMBER.fullmatch(str(v)) for v in values if v))
            for rows, held in zip(merged.rows, merged.held(values), strict=True):
                clash = is_quantity and any(value != held[0] for value in held)
                layer.rows[rows[0]][index] = held[0] if held and not clash else None
                blanked += [field.name()] * clash
        if blanked:
            self.progress.info(
                tr(
                    "These fields are empty where a station's rows disagree: {fields}. To add "
                    "them up, choose them under Fields to sum.",
                    fields=listing(dict.fromkeys(blanked)),
                )
            )


TOOLS = [MergeStations]
