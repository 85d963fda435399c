"""Qt 6 dropped the short names of enums, and some methods. QGIS 4 stops at the first one used."""

import ast
import importlib
from functools import reduce

from stationlens.tools.package import shipped


def dotted(node):
    if isinstance(node, ast.Attribute):
        return [*dotted(node.value), node.attr]
    return [getattr(node, "id", None)]


def test_every_qt_name_in_the_source_exists():
    found, missing = 0, []
    for file in (file for file in shipped() if file.suffix == ".py"):
        nodes = list(ast.walk(ast.parse(file.read_bytes())))
        modules = {
            alias.name: importlib.import_module(node.module)
            for node in nodes
            if isinstance(node, ast.ImportFrom) and (node.module or "").startswith("qgis.PyQt.")
            for alias in node.names
        }
        for names in [*map(dotted, nodes), *([name] for name in modules)]:
            if names[0] in modules:
                found += 1
                try:
                    reduce(getattr, names, modules[names[0]])
                except AttributeError:
                    missing.append((file.name, ".".join(names)))
    assert found > 100
    assert missing == []
