"""The real station tables."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from ...core.regression.design import Design, prepare
from ...core.space.ground import ground_coordinates

Result: TypeAlias = tuple[str, str, str]
"""What was measured, its target, and the figure."""


@dataclass(frozen=True)
class City:
    name: str
    table: pd.DataFrame
    outcome: str
    variables: list[str]

    def design(self, outcome: str | None = None) -> Design:
        """As a default study makes it, from the complete rows with an outcome above 0."""
        outcome = outcome or self.outcome
        table = self.table[self.table[outcome] > 0]
        places = ground_coordinates(table[["lon", "lat"]].to_numpy())
        return prepare(table, outcome, self.variables, places, transform=True, droppable=True)


def read_cities(folder: Path) -> list[City]:
    return [
        City(city, pd.read_csv(folder / city / "stations.csv"), outcome, variables.split(";"))
        for city, outcome, variables in pd.read_csv(folder / "studies.csv").to_numpy()
    ]
