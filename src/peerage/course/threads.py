"""Share work between cores. NumPy and Polars let other threads run while they compute."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
_MOST_THREADS = 8  # memory bandwidth gives out beyond this
_LEAST_SHARED = 2**15  # rows; fewer do not repay starting threads
_Part = TypeVar("_Part")
_Done = TypeVar("_Done")


def for_each(work: Callable[[_Part], _Done], parts: Iterable[_Part], rows: int) -> list[_Done]:
    """Do the work for every part, on several cores if there are enough `rows` in all to gain by it."""
    if rows < _LEAST_SHARED:
        return list(map(work, parts))
    with ThreadPoolExecutor(min(CORES, _MOST_THREADS)) as pool:
        return list(pool.map(work, parts))


def meanwhile(work: Callable[[], _Done], rows: int) -> Callable[[], _Done]:
    """Start the work on another core, if it has enough `rows` to gain by it. Call what this returns for the result."""
    if rows < _LEAST_SHARED:
        return work
    pool = ThreadPoolExecutor(1)
    future = pool.submit(work)
    pool.shutdown(wait=False)
    return future.result
