"""Share work among threads without letting the linear algebra library start more of its own."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any, TypeVar

T = TypeVar("T")
R = TypeVar("R")

MOST_THREADS = 4
"""By default. Each thread needs its own work space, and Python's lock limits the gain."""

_lock = threading.Lock()
_limit = ExitStack()
_users = 0
_worker = threading.local()


@cache
def _controller() -> Any:
    try:
        from threadpoolctl import ThreadpoolController
    except ImportError:
        return None
    # scipy may bring a library of its own, and only those that are loaded are found.
    import scipy.linalg  # noqa: F401

    return ThreadpoolController()


def thread_count(wanted: int | None) -> int:
    """How many threads to use. Without threadpoolctl, the cores are left to the library."""
    if wanted is not None:
        return max(wanted, 1)
    return min(os.cpu_count() or 1, MOST_THREADS) if _controller() else 1


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Hold the library to one thread. The limit is process-wide, so the last user lifts it."""
    global _users
    with _lock:
        if _users == 0 and _controller():
            _limit.enter_context(_controller().limit(limits=1, user_api="blas"))
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if _users == 0:
                _limit.close()


def in_threads(function: Callable[[T], R], items: Sequence[T], threads: int) -> Iterator[R]:
    """Yield the results in the items' order, so that sums of them do not depend on ``threads``."""
    if threads == 1 or len(items) == 1 or hasattr(_worker, "busy"):
        yield from map(function, items)
        return
    pool = ThreadPoolExecutor(threads, initializer=setattr, initargs=(_worker, "busy", True))
    with one_blas_thread(), pool:
        yield from pool.map(function, items)
