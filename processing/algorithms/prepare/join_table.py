"""Ridership or other numbers from a table, added to the stations by name."""

from __future__ import annotations

from dataclasses import replace
from typing import Literal

from ....core.i18n import tr
from ...framework.fields import Field, Fields
from ...framework.inputs import Places, Rows
from ...framework.outputs import LayerOutput
from ...framework.parameters import Choice, Pairs, number_format_option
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
        "Names match in spite of lines, brackets, letter case, accents and the word “station”. "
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
            "Add up a table by line or entrance. Average one by day: each day's lines are added "
            "up first. The result is NULL if any of the rows lacks a value."
        ),
    )
    date_fields = Fields(
        "DATE_FIELDS",
        tr("The table's fields with the day or month"),
        help=tr("Needed only if the log shows that an average did not find them."),
        of="TABLE",
        optional=True,
        advanced=True,
    )
    aliases = Pairs(
        "ALIASES",
        tr("Station aliases"),
        (tr("Name in the table"), tr("Name in the layer")),
        help=tr("For names that differ, such as renamed stations. The log suggests some."),
    )
    number_format = number_format_option()
    output = LayerOutput("OUTPUT", tr("Joined stations"), help=tr("With the table's numbers."))

    def run(self) -> None:
        from ....core.stations.joining import join_by_name
        from ....core.stations.matching import StationFinder
        from ....core.symbology import sequential
        from ...write.output_layer import OutputLayer

        stations, table = self.stations, self.table
        chosen = {self.table_name_field, *self.fields, "fid"}
        columns = join_by_name(
            StationFinder(stations.texts(self.name_field), stations.lonlat, self.aliases),
            self.table.texts(self.table_name_field),
            self.table.table(self.fields),
            repeats=self.repeats,
            labels={f: table.texts(f) for f in table.fields.names() if f not in chosen},
            dates=[field for field in self.date_fields if field not in chosen],
            progress=self.progress.part(0, 0.8),
        )
        known = [table.labels[column.name] for column in columns]
        columns = [
            replace(column, label=label.text, unit=label.unit)
            if table.fields.field(column.name).alias()
            else column
            for column, label in zip(columns, known, strict=True)
        ]
        self.output.write(
            OutputLayer(columns, stations, [sequential(column) for column in columns])
        )


TOOLS = [JoinTable]
