"""Which algorithms get more than QGIS's stock dialog."""

from __future__ import annotations

from typing import Any

from ...processing.algorithms.outcomes.base import ColumnValue, FileColumn, RecordFiles
from ...processing.framework.adapter import Algorithm
from ...processing.framework.tool import Maybe


def dialog_for(algorithm: Algorithm, parent: Any) -> Any:
    """A tool that reads record files shows their first rows, and offers their columns."""
    declared = [p.inner if isinstance(p, Maybe) else p for p in algorithm.tool.parameters()]
    files = next((p.name for p in declared if isinstance(p, RecordFiles)), None)
    if files is None:
        return None
    from .columns import dialog_with_columns

    return dialog_with_columns(
        algorithm,
        parent,
        files=files,
        columns={p.name: 1 + p.pair for p in declared if isinstance(p, FileColumn)},
        values={p.name: p.column for p in declared if isinstance(p, ColumnValue)},
    )
