"""CPU seconds on one thread for SVC's fit with local intervals, beside GPBoost and mgcv's bam."""

from __future__ import annotations

import os
import resource
import signal
import subprocess
import time
import timeit
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from ...core.regression.svc.model import fit_svc
from ..error_rates import write_row
from ..peers import peer_folder
from ..simulated_cities import simulate
from .cities import City, Result
from .large import synthetic

HERE = Path(__file__).resolve().parent
PATIENCE = 10
"""CPU seconds for each peer and table, times the size."""
START_UP = 3
"""CPU seconds more, for a peer to load."""


def measure(cities: Sequence[City], size: int, seed: int) -> list[Result]:
    programs = peer_folder("svc-peers") / "bin"
    peers = [
        (programs / "python", "-E", HERE / "gpboost_peer.py"),
        (programs / "Rscript", HERE / "bam_peer.R"),
    ]
    designs = {c.name: c.design() for c in cities if c.name in ("chicago", "new_york", "tokyo")}
    designs |= {f"synthetic {n}": simulate(synthetic(n), seed).design for n in (2000, 5000)}
    write_row(["table", "rows", "SVC", "GPBoost", "bam", "bam, discrete", "ratio"])
    ratios = []
    for name, design in sorted(designs.items(), key=lambda item: item[1].n):
        fit = partial(fit_svc, design)
        ours = min(timeit.repeat(fit, timer=time.process_time, number=1, repeat=3))
        with TemporaryDirectory() as folder:
            path = Path(folder) / "table.csv"
            table = np.column_stack([design.coordinates / 1e4, design.y, design.x[:, 1:]])
            np.savetxt(path, table, delimiter=",")
            commands = [(*peers[0], path), *((*peers[1], path, d) for d in ("FALSE", "TRUE"))]
            theirs = [_seconds(command, PATIENCE * size) for command in commands]
        bound = "over " * (min(theirs) == np.inf)
        ratios.append(f"{bound}{min(*theirs, PATIENCE * size) / ours:.0f}x at {design.n:,}")
        write_row([name, design.n, *(f"{s:.3f}" for s in (ours, *theirs)), ratios[-1]])
    return [("Speed, beside the fastest peer", "10x", ", ".join(ratios))]


def _seconds(command: Sequence[object], patience: int) -> float:
    """Infinite for a peer that runs out of time."""
    one = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")
    limit = partial(resource.setrlimit, resource.RLIMIT_CPU, (patience + START_UP,) * 2)
    done = subprocess.run(
        list(map(str, command)), env=os.environ | one, stdout=subprocess.PIPE, preexec_fn=limit
    )
    if done.returncode in (-signal.SIGKILL, -signal.SIGXCPU):
        return np.inf
    done.check_returncode()
    return float(done.stdout.split()[-1])
