"""The environments in which other programs are timed."""

from __future__ import annotations

import subprocess
import sys
from pathlib import Path

LAUNCHER = Path(__file__).resolve().parents[1] / "tools" / "dev.py"


def peer_folder(name: str) -> Path:
    """Install an environment such as ``gwr-peers`` if need be. Its programs are in ``bin``."""
    # The launcher imports its neighbours, which the safe path of this process would hide.
    command = [sys.executable, "-E", str(LAUNCHER), "env", name]
    printed = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    return Path(printed.strip().splitlines()[-1])
