"""The kinds of station area that a study can have."""

from typing import Literal

Area = Literal["thiessen", "buffer", "walkshed", "own"]
USUAL_RADIUS: dict[Area, int] = {"thiessen": 2000, "buffer": 1000, "walkshed": 800}
