"""Exploring the Multiscale Relationship between the Built Environment and the Metro-Oriented
Dockless Bike-Sharing Usage."""

from __future__ import annotations

from stationlens.core.i18n import tr

from .builder import Ask, Keep, Study
from .stations import compare, datum, merge, record_format, shared_layers

GCJ_02, BEIJING_POI_GROUPS, BEIJING_ROAD_GROUPS = 1, 3, 2
VARIABLES = [
    "pop_density", "poi_mix", "road_primary_density", "road_secondary_density",
    "road_branch_density", "cbd_km", "bus_density", "poi_restaurants_shopping_density",
    "poi_companies_banks_density", "poi_hotels_residences_density", "poi_schools_sports_density",
]  # fmt: skip


def build() -> Study:
    study = Study(
        "beijing_study",
        tr("Beijing study: bike-sharing and the metro"),
        tr(
            "The Beijing study of bike-sharing to and from the metro, from trips to maps and a "
            "report.\n\n"
            "It counts trips of up to 2 km that start or end within 150 m of an entrance, measures "
            "the paper's 11 variables in Thiessen units of 2 km, screens them, and compares OLS, "
            "GWR and MGWR. Coefficients are masked by plain pseudo-t, which shows more false "
            "effects than the default of Compare models.\n\n"
            "The trips' columns start as Mobike's; change them under Advanced Parameters. The "
            "variables of a layer that is left empty are left out. Create example city makes every "
            "input."
        ),
    )
    stations = merge(
        study, NAME_FIELD=Ask("NAME_FIELD", tr("Station name"), of="STATIONS", suggest="name")
    )
    use = study.step(
        "trips",
        "biketrips",
        tr("Bike trips at the entrances"),
        INPUT=stations,
        ENTRANCES=Ask("ENTRANCES", tr("Entrances")),
        ENTRANCES_DATUM=datum("ENTRANCES", tr("Entrances: datum")),
        TRIPS=Ask("TRIPS", tr("Bike trips")),
        HOLIDAYS=Ask("HOLIDAYS", tr("Holidays"), advanced=True),
        **record_format(
            START_TIME="starttime",
            ORIGIN="geohashed_start_loc",
            DESTINATION="geohashed_end_loc",
            DATUM=GCJ_02,
        ),
        RADIUS=150,
        MAX_DISTANCE=2000,
        SAME_STATION=True,
        REPORT=Keep(tr("Ledger"), tr("A report on what became of every trip.")),
    )
    cells = study.step("units", "thiessenunits", tr("2 km Thiessen units"), INPUT=use, RADIUS=2000)
    units = study.step(
        "variables",
        "builtenvironment",
        tr("Measure the variables"),
        INPUT=cells,
        **shared_layers(),
        ROAD_CATEGORY=Ask(
            "ROAD_CATEGORY",
            tr("Road class"),
            tr("OpenStreetMap's highway values or Chinese road classes are recognised."),
            of="ROADS",
            suggest="highway",
        ),
        POI_PRESET=BEIJING_POI_GROUPS,
        ROAD_PRESET=BEIJING_ROAD_GROUPS,
        POPULATION_RASTER=Ask(
            "POPULATION_RASTER",
            tr("Population raster"),
            tr("A grid such as WorldPop."),
        ),
        POPULATION_CELLS=Ask("POPULATION_CELLS", tr("Each cell holds")),
        POPULATION=Ask("POPULATION", tr("Population, in place of the raster"), advanced=True),
        POPULATION_FIELD=Ask(
            "POPULATION_FIELD", tr("Population field"), of="POPULATION", advanced=True
        ),
    )
    compare(
        study,
        tr("Screen, then OLS, GWR and MGWR"),
        units,
        DEPENDENT=["access_weekday", "egress_weekday", "access_weekend", "egress_weekend"],
        EXPLANATORY=VARIABLES,
        MGWR=True,
    )
    return study
