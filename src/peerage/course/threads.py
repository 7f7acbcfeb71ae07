"""Share work between cores. NumPy and Polars let other threads run while they compute."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import TypeVar

_MOST_THREADS = 8  # memory bandwidth gives out beyond this
_LEAST_SHARED = 2**15  # rows; fewer do not repay starting threads
_Part, _Done = TypeVar("_Part"), TypeVar("_Done")


def for_each(work: Callable[[_Part], _Done], parts: Iterable[_Part], rows: int) -> list[_Done]:
    """Do the work for every part, on several cores if there are enough `rows` in all to gain by it."""
    if rows < _LEAST_SHARED:
        return list(map(work, parts))
    with ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS)) as pool:
        return list(pool.map(work, parts))


@contextmanager
def meanwhile(work: Callable[[], _Done], rows: int) -> Iterator[Callable[[], _Done]]:
    """Do the work beside the block, if it has enough `rows` to gain by it. Call what this gives for the result."""
    if rows < _LEAST_SHARED:
        yield cache(work)
    else:
        with ThreadPoolExecutor(1) as pool:
            yield pool.submit(work).result
