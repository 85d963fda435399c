"""Transfer rates between bus and metro, from card taps."""

from __future__ import annotations

from ....core.errors import InputError
from ....core.i18n import tr
from ...framework.fields import Field
from ...framework.inputs import Places, Rows
from ...framework.outputs import LayerOutput, ReportOutput
from ...framework.parameters import Number, Pairs
from ...framework.tool import Maybe, Tool
from .base import ColumnValue, FileColumn, RecordFiles, RecordOptions, encoding_option


class _TapInputs(Tool):
    stations = Places("INPUT", tr("Stations"), help=tr("Metro stations, as points or units."))
    name_field = Field(
        "NAME_FIELD",
        tr("Field with the stations' names"),
        help=tr("The names, or the ids, by which the taps know the stations."),
        suggest="name",
    )
    taps = RecordFiles("TAPS", tr("Card taps"))
    encoding = encoding_option()
    card = FileColumn(
        "CARD",
        tr("Card column"),
        help=tr("By name, or by number from 1. Card numbers reach no output and no log."),
    )
    time = FileColumn(
        "TIME",
        tr("Time column, or date and time"),
        help=tr("One column with the date and time, or two written as date,time."),
        pair=True,
    )
    station = FileColumn(
        "STATION",
        tr("Station column"),
        help=tr("The station of a metro tap. It is not read for bus boardings."),
    )
    kind = FileColumn(
        "KIND",
        tr("Column with the kind of tap"),
        help=tr("The column that tells bus boardings from metro taps."),
    )
    bus_value = ColumnValue(
        "BUS_VALUE",
        tr("Value for a bus boarding"),
        help=tr("公交 in Shanghai, 巴士 in Shenzhen. Separate several values by commas."),
        column="KIND",
    )
    entry_value = ColumnValue(
        "ENTRY_VALUE",
        tr("Value for a metro entry"),
        help=tr("地铁 in Shanghai, 地铁入站 in Shenzhen."),
        column="KIND",
    )
    exit_value = Maybe(
        ColumnValue(
            "EXIT_VALUE",
            tr("Value for a metro exit"),
            help=tr(
                "地铁 in Shanghai, 地铁出站 in Shenzhen. Leave it empty if exits are not tapped."
            ),
            column="KIND",
        )
    )
    fare = Maybe(
        FileColumn(
            "FARE",
            tr("Fare column"),
            help=tr(
                "Needed where entries and exits share a value: a fare of 0 then marks the entry, "
                "unless it ends a ride. Rows with a negative fare are refunds, and are dropped."
            ),
        )
    )
    bus_to_metro = Number(
        "BUS_TO_METRO",
        tr("Bus-to-metro window (minutes)"),
        help=tr("The longest time from boarding the bus to entering the metro, ride included."),
        default=60,
        maximum=1440,
    )
    metro_to_bus = Number(
        "METRO_TO_BUS",
        tr("Metro-to-bus window (minutes)"),
        help=tr("The longest time from leaving the metro to boarding the bus."),
        default=30,
        maximum=1440,
    )
    aliases = Pairs(
        "ALIASES",
        tr("Station aliases"),
        (tr("Name in the taps"), tr("Name in the layer")),
        help=tr("For names that differ, such as renamed stations. The report suggests some."),
    )
    alias_table = Maybe(
        Rows(
            "ALIAS_TABLE",
            tr("Station aliases from a table"),
            help=tr(
                "For long lists, such as station codes. Its first field has the name in the "
                "taps, its second the name in the layer."
            ),
            advanced=True,
        )
    )


class TransferRates(_TapInputs, RecordOptions):
    id, title = "transferrates", tr("Bus–metro transfer rates from card taps")
    help = tr(
        "Counts each station's entries, exits and transfers to and from buses, from smart-card "
        "taps.\n\n"
        "An entry is a bus-to-metro transfer if the card's previous tap was a bus boarding within "
        "the window; an exit is a metro-to-bus transfer if its next tap was. Rates are transfers "
        "over entries and over exits. The default windows are a judgement, so look at the gaps in "
        "the report. Days and hours apply to the metro tap.\n\n"
        "Shanghai's files: encoding GBK, card 1, time 2,3, station 4, kind 5, fare 6, and the "
        "values 公交, 地铁 and 地铁. Shenzhen's: card_no, deal_date, station, deal_type, and the "
        "values 巴士, 地铁入站 and 地铁出站.\n\n"
        "Names match in spite of line prefixes, letter case, spaces and a final “station” or 站. "
        "The report lists those that stay unmatched, and what became of every row."
    )
    tags = tr("smart card, AFC, taps, transfer, bus, metro, interchange, ridership, entries")

    output = LayerOutput(
        "OUTPUT", tr("Transfer rates"), help=tr("The stations, with their counts and rates.")
    )
    report = ReportOutput()

    def run(self) -> None:
        from ....core.records.cards.taps import TapFormat
        from ....core.records.table import Records
        from ....core.records.transfers import count_transfers
        from ....core.report.maps import Basemap
        from ....core.report.taps import transfers_report
        from ....core.stations.matching import StationFinder
        from ....core.symbology import sequential
        from ...write.output_layer import OutputLayer

        form = TapFormat(
            card=self.card,
            time=self.time,
            station=self.station,
            kind=self.kind,
            bus_value=self.bus_value,
            entry_value=self.entry_value,
            exit_value=self.exit_value or "",
            fare=self.fare or "",
            date_order=self.date_order,
            time_zone=self.time_zone or "",
        )
        names = self.stations.texts(self.name_field)
        result = count_transfers(
            Records.at(self.taps, encoding=self.encoding, number_format=self.number_format),
            form,
            StationFinder(names, self.stations.lonlat, self._all_aliases()),
            bus_to_metro=self.bus_to_metro,
            metro_to_bus=self.metro_to_bus,
            period=self.period(),
            max_dropped=self.max_dropped,
            progress=self.progress.part(0, 0.9),
        )
        columns = result.columns()
        mapped = (
            [columns[4], columns[0]]
            if result.metro_to_bus is None
            else [*columns[4:6], *columns[:2]]
        )
        self.output.write(OutputLayer(columns, self.stations, [sequential(c) for c in mapped]))
        self.report.write(
            lambda: transfers_report(
                result,
                Basemap(self.stations.lonlat, None),
                settings=self.settings(),
                warnings=self.job.warnings,
            )
        )

    def _all_aliases(self) -> list[tuple[str, str]]:
        table = self.alias_table
        if table is None:
            return self.aliases
        fields = [name for name in table.fields.names() if name.casefold() != "fid"]
        if len(fields) < 2:
            raise InputError(tr("The table of aliases needs two fields."))
        pairs = zip(table.texts(fields[0]), table.texts(fields[1]), strict=True)
        return [*self.aliases, *((alias, name) for alias, name in pairs if alias and name)]


TOOLS = [TransferRates]
