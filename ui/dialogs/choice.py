"""Which algorithms get more than QGIS's stock dialog."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

from ...processing.algorithms.outcomes.base import ColumnValue, FileColumn, RecordFiles
from ...processing.algorithms.outcomes.ridership import FileColumns
from ...processing.framework.adapter import Algorithm
from ...processing.framework.tool import Maybe

_MOST_COLUMNS = 200


def dialog_for(algorithm: Algorithm, parent: Any) -> Any:
    """Record files get a preview and menus of their columns; aliases get a table of names."""
    declared = [p.inner if isinstance(p, Maybe) else p for p in algorithm.tool.parameters()]
    files = next((p.name for p in declared if isinstance(p, RecordFiles)), None)
    has_aliases = any(p.name == "ALIASES" for p in declared)
    if not (files or has_aliases) or (dialog := _stock_dialog(algorithm, parent)) is None:
        return None
    from .columns import add_columns, insert_below
    from .names import NameTable

    # Processing's dialog is no stable interface, and the tool works without the additions.
    if not (wrappers := getattr(dialog.mainWidget(), "wrappers", None)):
        return dialog
    wrapper = wrappers.get
    if files:
        add_columns(
            wrapper,
            files=files,
            columns={
                p.name: _MOST_COLUMNS if isinstance(p, FileColumns) else 1 + p.pair
                for p in declared
                if isinstance(p, FileColumn)
            },
            values={p.name: p.column for p in declared if isinstance(p, ColumnValue)},
        )
    if has_aliases:
        # Qt alone would keep the widget, but not its Python half.
        dialog.names = NameTable(algorithm, wrapper, files)
        insert_below(wrapper("ALIASES").wrappedWidget(), dialog.names)
    return dialog


def _stock_dialog(algorithm: Algorithm, parent: Any) -> Any:
    """QGIS 4.2 renamed the class. Should it move again, the tool opens without the additions."""
    with suppress(ImportError):
        from processing.gui.algorithm_widget import AlgorithmWidget

        return AlgorithmWidget(algorithm)
    with suppress(ImportError):
        from processing.gui.AlgorithmDialog import AlgorithmDialog

        return AlgorithmDialog(algorithm, False, parent)
    return None
