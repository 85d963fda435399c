"""The steps that the two station studies share."""

from __future__ import annotations

from typing import Any

from stationlens.core.i18n import tr

from .builder import Ask, From, Keep, Study

STEPWISE, ADAPTIVE, BISQUARE, AICC, PLAIN_PSEUDO_T = 0, 0, 0, 0, 2
AS_THEY_ARE, PAPERS_MODELS = 1, [0, 1, 2]


def datum(name: str, label: str) -> Ask:
    return Ask(f"{name}_DATUM", label, advanced=True)


def record_format(**defaults: Any) -> dict[str, Ask]:
    """The records' columns and values, which start as those of the paper's city."""
    named = {"ENCODING": None, **defaults, "DATE_ORDER": None}
    return {name: Ask(name, default=value, advanced=True) for name, value in named.items()}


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


def shared_layers() -> dict[str, Any]:
    """Inputs of the built environment step."""
    return {
        "OVER_LAND": False,
        "POIS": Ask("POIS", tr("Points of interest")),
        "POI_CATEGORY": Ask(
            "POI_CATEGORY",
            tr("POI category"),
            tr("Amap types, OpenStreetMap values or plain English words are recognised."),
            of="POIS",
            suggest="category",
        ),
        "POIS_DATUM": datum("POIS", tr("Points of interest: datum")),
        "BUS_STOPS": Ask("BUS_STOPS", tr("Bus stops")),
        "BUS_STOPS_DATUM": datum("BUS_STOPS", tr("Bus stops: datum")),
        "CBD": Ask("CBD", tr("Central business district")),
        "ROADS": Ask("ROADS", tr("Roads")),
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
        SKIP_ABSENT=True,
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
