"""Writing a file so that a full disk leaves the earlier one whole."""

from __future__ import annotations

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory


def write_whole(path: Path, content: bytes) -> None:
    path = path.resolve()
    with TemporaryDirectory(prefix=".stationlens-", dir=path.parent) as folder:
        (draft := Path(folder, "draft")).write_bytes(content)
        if path.is_file():
            shutil.copymode(path, draft)
        draft.replace(path)
