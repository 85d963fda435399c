"""A study of today's stations, and then a scenario with the planned ones."""

from __future__ import annotations

from typing import Any

from stationlens.core.i18n import tr

from .builder import Ask, Keep, Study


def build() -> Study:
    study = Study(
        "planned_study",
        tr("Planned stations"),
        tr(
            "Forecasts the riders of planned stations, and what their neighbours lose.\n\n"
            "It runs Study on today's stations and the layers that you give, and then Scenario "
            "with the planned ones. The field status tells them apart. Create example city makes "
            "every input."
        ),
        group=tr("6 Decisions"),
    )
    stored = study.step(
        "study",
        "study",
        tr("Study today's stations"),
        INPUT=Ask("STATIONS", tr("Existing stations"), tr("Points, with the outcome as a field.")),
        DEPENDENT=Ask("DEPENDENT", tr("Outcome"), of="STATIONS", suggest="ridership"),
        STATION_FIELDS=Ask("STATION_FIELDS", tr("The stations' own variables"), of="STATIONS"),
        RADIUS=Ask("RADIUS", tr("Radius of the station units")),
        BOUNDARY=Ask("BOUNDARY", tr("Boundary")),
        LOG_OUTCOME=Ask("LOG_OUTCOME", tr("Take the outcome's logarithm"), advanced=True),
        **_layers(),
    )
    study.step(
        "scenario",
        "scenario",
        tr("Open the planned stations"),
        STUDY=stored,
        PLANNED=Ask("PLANNED", tr("Planned stations"), required=True),
        MODEL=Ask("MODEL", tr("Model")),
        OPENING_FACTOR=Ask("OPENING_FACTOR", tr("Opening factor")),
        OUTPUT=Keep(tr("Predictions")),
        REPORT=Keep(tr("Report")),
    )
    study.ask_first("STATIONS", "DEPENDENT", "PLANNED")
    return study


def _layers() -> dict[str, Any]:
    return {
        "POPULATION": Ask("POPULATION", tr("Population")),
        "POPULATION_FIELD": Ask("POPULATION_FIELD", tr("Population field"), of="POPULATION"),
        "JOBS": Ask("JOBS", tr("Jobs")),
        "JOBS_FIELD": Ask("JOBS_FIELD", tr("Jobs field"), of="JOBS"),
        "POIS": Ask("POIS", tr("Points of interest")),
        "ROADS": Ask("ROADS", tr("Roads")),
        "PARKING": Ask("PARKING", tr("Car parks")),
        "BUS_STOPS": Ask("BUS_STOPS", tr("Bus stops")),
        "CBD": Ask("CBD", tr("Central business district")),
    }
