"""Imports point one way, also those inside functions and those made only for type checking."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]

# From the top down. A package may import those on later lines, and none beside it on its own.
LEVELS = [
    "plugin",
    "ui",
    "processing.provider",
    "processing.algorithms processing.models",
    "processing.framework",
    "processing.write",
    "processing.styling",
    "processing.read",
    "core.api",
    "core.report",
    "core.decisions",
    "core.example",
    "core.study core.sem",
    "core.prediction core.network",
    "core.selection",
    "core.regression",
    "core.autocorrelation core.measures",
    "core.gtfs",
    "core.records",
    "core.layers",
    "core.wording",
    "core.stations",
    "core.space",
    "core.tables",
]
LEVEL = {package: level for level, line in enumerate(LEVELS) for package in line.split()}


def imports():
    files = [
        ROOT / "plugin.py",
        *(file for top in ("core", "processing", "ui") for file in (ROOT / top).rglob("*.py")),
    ]
    parts = {file: file.relative_to(ROOT).with_suffix("").parts for file in files}
    names = {file: ".".join(parts[file]).removesuffix(".__init__") for file in files}
    graph = {name: set() for name in names.values()}
    for file, name in names.items():
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.ImportFrom) and node.level:
                base = ".".join([*parts[file][: -node.level], *filter(None, [node.module])])
                for alias in node.names:
                    inner = f"{base}.{alias.name}"
                    graph[name].add(inner if inner in graph else base)
    return graph


def package_of(module):
    return next((p for p in LEVEL if f"{module}.".startswith(f"{p}.")), None)


def test_every_package_has_a_level():
    inner = [file.parent for top in ("core", "processing") for file in ROOT.glob(f"{top}/*/*.py")]
    assert {f"{folder.parent.name}.{folder.name}" for folder in inner} <= set(LEVEL)


def test_packages_import_only_those_below_them():
    def level(module):
        return LEVEL.get(package_of(module), len(LEVELS))

    upwards = [
        (module, imported)
        for module, found in imports().items()
        for imported in found
        if package_of(module) != package_of(imported) and level(imported) <= level(module)
    ]
    assert upwards == []


def test_no_modules_import_each_other_in_a_circle():
    graph = imports()
    assert set(TopologicalSorter(graph).static_order()) >= set(graph)
