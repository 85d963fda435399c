"""The steps that the two station studies share."""

from __future__ import annotations

from typing import Any

from stationlens.core.i18n import tr

from .builder import Ask, From, Keep, Study

STEPWISE, ADAPTIVE, BISQUARE, AICC, PLAIN_PSEUDO_T = 0, 0, 0, 0, 2
AS_THEY_ARE, PAPERS_MODELS = 1, [0, 1, 2]


def datum(name: str, label: str) -> Ask:
    return Ask(f"{name}_DATUM", label, advanced=True)


def merge(study: Study, **parameters: Any) -> From:
    return study.step(
        "stations",
        "mergestations",
        tr("One point per station"),
        INPUT=Ask(
            "STATIONS",
            tr("Stations"),
            tr("One point per station, or one for each of its lines or platforms."),
        ),
        INPUT_DATUM=datum("STATIONS", tr("Stations: datum")),
        **parameters,
    )


def shared_layers() -> dict[str, Ask]:
    """Inputs of the built environment step."""
    return {
        "POIS": Ask("POIS", tr("Points of interest"), required=True),
        "POI_CATEGORY": Ask(
            "POI_CATEGORY",
            tr("POI category"),
            tr("Amap types, OpenStreetMap values or plain English words are recognised."),
            required=True,
            of="POIS",
            suggest="category",
        ),
        "POIS_DATUM": datum("POIS", tr("Points of interest: datum")),
        "BUS_STOPS": Ask("BUS_STOPS", tr("Bus stops"), required=True),
        "BUS_STOPS_DATUM": datum("BUS_STOPS", tr("Bus stops: datum")),
        "CBD": Ask("CBD", tr("Central business district"), required=True),
        "ROADS": Ask("ROADS", tr("Roads"), required=True),
    }


def compare(study: Study, title: str, units: From, **parameters: Any) -> None:
    study.step(
        "models",
        "comparemodels",
        title,
        tr(
            "Masks by plain pseudo-t at 5%, uncorrected. For new work, set the masking rule to "
            "the false discovery rate."
        ),
        INPUT=units,
        TRANSFORM=AS_THEY_ARE,
        MODELS=PAPERS_MODELS,
        STANDARDIZE=True,
        SCREEN=True,
        SELECTION=STEPWISE,
        MAX_VIF=10,
        P_ENTER=0.10,
        P_REMOVE=0.15,
        KERNEL=BISQUARE,
        BANDWIDTH_TYPE=ADAPTIVE,
        CRITERION=AICC,
        ALPHA=0.05,
        CORRECTION=PLAIN_PSEUDO_T,
        OUTPUT=Keep(tr("Results")),
        REPORT=Keep(tr("Report")),
        PROJECT=Keep(tr("Project")),
        **parameters,
    )
