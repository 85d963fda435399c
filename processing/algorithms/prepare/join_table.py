"""Ridership or other numbers from a table, added to the stations by name."""

from __future__ import annotations

from typing import Literal

from ....core.i18n import tr
from ...framework.inputs import Field, Fields, Places, Rows
from ...framework.outputs import LayerOutput
from ...framework.parameters import Choice, Pairs
from ...framework.tool import Group, Tool

_REPEATS: dict[Literal["refuse", "sum", "mean"], str] = {
    "refuse": tr("Stop and name them"),
    "sum": tr("Add them up"),
    "mean": tr("Average them"),
}


class JoinTable(Tool):
    id, title, group = "jointable", tr("Join table to stations"), Group.PREPARE
    tags = tr("join, ridership, entries, outcome, spreadsheet, CSV, name, match, alias")
    help = tr(
        "Adds numbers from a table, such as published ridership, to the stations by name or id.\n\n"
        "Names match in spite of line prefixes, letter case, spaces and a final “station” or 站. "
        "Nothing is matched by likeness: the log lists the names that are left, with a similar "
        "station, and an alias settles each.\n\n"
        "A station without a row gets NULL, never 0, so models leave it out."
    )

    stations = Places("INPUT", tr("Stations"), help=tr("Metro stations, as points or units."))
    name_field = Field(
        "NAME_FIELD",
        tr("Field with the stations' names"),
        help=tr("The names, or the ids, by which the table knows the stations."),
    )
    table = Rows("TABLE", tr("Table"), help=tr("A CSV file, a spreadsheet or any layer."))
    table_name_field = Field(
        "TABLE_NAME_FIELD",
        tr("The table's field with the names"),
        help=tr("Which station each row is about."),
        of="TABLE",
    )
    fields = Fields(
        "FIELDS",
        tr("Fields to add"),
        help=tr("Numbers. Each replaces a field of the stations that has its name."),
        of="TABLE",
    )
    repeats = Choice(
        "REPEATS",
        tr("Several rows for one station"),
        _REPEATS,
        help=tr(
            "Add up a table by line or entrance, and average one by day. The result is NULL if "
            "any of the rows lacks a value."
        ),
    )
    aliases = Pairs(
        "ALIASES",
        tr("Station aliases"),
        (tr("Name in the table"), tr("Name in the layer")),
        help=tr("For names that differ, such as renamed stations. The log suggests some."),
    )
    output = LayerOutput("OUTPUT", tr("Joined stations"), help=tr("With the table's numbers."))

    def run(self) -> None:
        from ....core.stations.joining import join_by_name
        from ....core.stations.matching import StationFinder
        from ....core.symbology import sequential
        from ...write.output_layer import OutputLayer

        stations = self.stations
        columns = join_by_name(
            StationFinder(stations.texts(self.name_field), stations.lonlat, self.aliases),
            self.table.texts(self.table_name_field),
            self.table.table(self.fields),
            repeats=self.repeats,
            progress=self.progress.part(0, 0.8),
        )
        self.output.write(
            OutputLayer(columns, stations, [sequential(column) for column in columns])
        )


TOOLS = [JoinTable]
