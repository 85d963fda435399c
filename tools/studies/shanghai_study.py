"""Li, Pang, Li and Han, doi:10.48130/dts-0026-0023."""

from __future__ import annotations

from stationlens.core.i18n import tr

from .builder import Ask, Keep, Study
from .stations import compare, datum, merge, record_format, shared_layers

SHANGHAI_POI_GROUPS = 4
VARIABLES = [
    "entries", "n_lines", "n_exits", "bus_km", "bus_density", "parking_density", "bike_density",
    "road_density", "cbd_km", "poi_residential_share", "poi_office_share", "poi_tourism_share",
    "pop_density", "job_density",
]  # fmt: skip


def build() -> Study:
    study = Study(
        "shanghai_study",
        tr("Shanghai study: metro–bus transfers"),
        tr(
            "The Shanghai study of metro–bus transfers, from card taps to maps and a report.\n\n"
            "It finds bus-to-metro and metro-to-bus transfer rates, measures the paper's 14 "
            "variables within 1 km of each station, screens them, and compares OLS with GWR. "
            "Coefficients are masked by plain pseudo-t, as published, which shows more false "
            "effects than the default of Compare models.\n\n"
            "The taps' columns start as Shanghai's; change them under Advanced Parameters. The "
            "variables of a layer that is left empty are left out. Create example city makes every "
            "input.\n\n"
            "After Li, Pang, Li and Han, doi:10.48130/dts-0026-0023."
        ),
    )
    name = Ask(
        "NAME_FIELD",
        tr("Station name"),
        tr("As the card taps spell it. A line prefix and the word “station” are ignored."),
        required=True,
        of="STATIONS",
        suggest="name_zh",
    )
    stations = merge(
        study,
        NAME_FIELD=name,
        LINE_FIELD=Ask(
            "LINE_FIELD",
            tr("Line"),
            tr("Needed unless the stations have a field n_lines."),
            of="STATIONS",
            suggest="line",
        ),
        ENTRANCES=Ask("ENTRANCES", tr("Entrances")),
        ENTRANCES_DATUM=datum("ENTRANCES", tr("Entrances: datum")),
    )
    rates = study.step(
        "transfers",
        "transferrates",
        tr("Transfer rates from card taps"),
        INPUT=stations,
        NAME_FIELD=name,
        TAPS=Ask("TAPS", tr("Card taps")),
        BUS_TO_METRO=Ask("BUS_TO_METRO", tr("Bus to metro: minutes allowed")),
        METRO_TO_BUS=Ask("METRO_TO_BUS", tr("Metro to bus: minutes allowed")),
        **record_format(
            CARD="1",
            TIME="2,3",
            STATION="4",
            KIND="5",
            FARE="6",
            BUS_VALUE="公交",
            ENTRY_VALUE="地铁",
            EXIT_VALUE="地铁",
            ENCODING="GBK",
            ALIASES=None,
        ),
        REPORT=Keep(tr("Ledger"), tr("A report on what became of every tap.")),
    )
    buffers = study.step("units", "stationbuffers", tr("1 km buffers"), INPUT=rates, RADIUS=1000)
    units = study.step(
        "variables",
        "builtenvironment",
        tr("Measure the variables"),
        INPUT=buffers,
        **shared_layers(),
        POI_PRESET=SHANGHAI_POI_GROUPS,
        BIKE_LANES=Ask("BIKE_LANES", tr("Bike lanes")),
        PARKING=Ask("PARKING", tr("Car parks")),
        PARKING_DATUM=datum("PARKING", tr("Car parks: datum")),
        POPULATION=Ask("POPULATION", tr("Population")),
        POPULATION_FIELD=Ask(
            "POPULATION_FIELD", tr("Population field"), of="POPULATION", suggest="population"
        ),
        JOBS=Ask("JOBS", tr("Jobs")),
        JOBS_FIELD=Ask("JOBS_FIELD", tr("Jobs field"), of="JOBS", suggest="jobs"),
    )
    compare(
        study,
        tr("Screen, then OLS and GWR"),
        units,
        DEPENDENT=["rate_bus_to_metro", "rate_metro_to_bus"],
        EXPLANATORY=VARIABLES,
        MGWR=False,
    )
    return study
