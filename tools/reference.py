"""Write docs/algorithms.md from the provider: python3 tools/dev.py reference"""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

from qgis.core import Qgis

from stationlens.benchmarks.headless import start_qgis

PAGE = Path(__file__).resolve().parents[1] / "docs" / "algorithms.md"
INTRODUCTION = """\
# Algorithm reference

`python3 tools/dev.py reference` writes this page from the algorithms' own help.

Each algorithm is in the Processing Toolbox under StationLens, in the graphical modeler, and on the
command line:

```sh
qgis_process run stationlens:thiessenunits -- INPUT=stations.gpkg RADIUS=1500 OUTPUT=units.gpkg
```

A choice is given by its number, and several fields by repeating the parameter. Distances are metres
on the ground. `?` marks an optional parameter, and → an output. A parameter that several algorithms
share is described at the first. Each has more help in its tooltip, and in
`qgis_process help stationlens:<algorithm>`.
"""
KINDS = {"distance": "m", "matrix": "table", "multilayer": "layers", "field": "field"}
SHARED_FROM = 3
"""Fewer parameters than this are repeated, which reads better than a link."""

Row = tuple[str, str]


def reference(provider: Any) -> str:
    algorithms = sorted(provider.algorithms(), key=lambda a: (a.group(), a.displayName()))
    groups = [(name, list(members)) for name, members in groupby(algorithms, lambda a: a.group())]
    lines = [INTRODUCTION, "| group | algorithms |", "|---|---|"]
    for name, members in groups:
        links = (f"[{_text(a.displayName())}](#{a.name()})" for a in members)
        lines.append(f"| {name} | {', '.join(links)} |")
    described: dict[Row, str] = {}
    for name, members in groups:
        lines += ["", f"## {name}"]
        for algorithm in members:
            lines += _section(algorithm, described)
    return "\n".join(lines) + "\n"


def _section(algorithm: Any, described: dict[Row, str]) -> Iterator[str]:
    yield from ("", f"### {algorithm.name()}", "")
    yield f"**{_text(algorithm.displayName())}.** {_text(algorithm.shortDescription())}"
    hidden = Qgis.ProcessingParameterFlag.Hidden
    rows = [_row(p) for p in algorithm.parameterDefinitions() if not p.flags() & hidden]
    shared: dict[str, list[Row]] = {}
    for row in rows:
        shared.setdefault(described.setdefault(row, algorithm.name()), []).append(row)
    shared = {k: v for k, v in shared.items() if k != algorithm.name() and len(v) >= SHARED_FROM}
    if own := [row for row in rows if not any(row in some for some in shared.values())]:
        yield from ("", "| parameter | is |", "|---|---|", *(f"| {a} | {b} |" for a, b in own))
    for other, some in shared.items():
        yield from ("", f"As in [{other}](#{other}): {', '.join(name for name, _ in some)}.")
    results = [
        f"`{output.name()}` ({_text(output.description())})"
        for output in algorithm.outputDefinitions()
        if algorithm.parameterDefinition(output.name()) is None
    ]
    if results:
        yield from ("", f"Further results: {', '.join(results)}.")


def _row(parameter: Any) -> Row:
    is_optional = bool(parameter.flags() & Qgis.ProcessingParameterFlag.Optional)
    name = "→" * parameter.isDestination() + f"`{parameter.name()}`" + "?" * is_optional
    meaning = parameter.description()
    kind = KINDS.get(parameter.type(), "")
    kind += "s" * (kind == "field" and parameter.allowMultiple())
    if kind and kind not in meaning.lower().split():
        meaning += f" ({kind})"
    if parameter.type() == "enum":
        meaning += ": " + "; ".join(f"{i} {o}" for i, o in enumerate(parameter.options()))
    default = _default(parameter)
    return name, _text(meaning) + f". Default {default}" * bool(default)


def _default(parameter: Any) -> str:
    value = parameter.defaultValue()
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int | float):
        return f"{value:.10g}"
    return _text(", ".join(map(str, value)) if isinstance(value, list) else value or "")


def _text(text: str) -> str:
    return re.sub(r"([|*<`\\~])", r"\\\1", text.strip()).replace("\n", "<br>")


if __name__ == "__main__":
    PAGE.write_text(reference(start_qgis()[1].provider), encoding="utf-8")
