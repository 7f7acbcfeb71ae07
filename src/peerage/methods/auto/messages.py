"""The messages of belief propagation, handled in blocks that fit the processor's cache."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from ...course.arrays import Floats, Ints, stable_order
from ...course.threads import for_each
from .fitting import from_logs, normalised

BLOCK = 4096  # rows of beliefs, about a megabyte
_MOST_GATHERED = 4 * BLOCK  # messages that are added up at once, unless one node has more
_LOG_STEP = np.float32(1 / 2000)  # so that 16 bits reach the log of the least likelihood, 1e-7
_MOST_UNROUNDED = 250_000  # messages: rounding would keep a small class's many sweeps from settling
_LEAST_BELIEF = 1e-15  # so that a cavity that has underflowed everywhere can still be normalised


def blocks(start: int, stop: int) -> list[slice]:
    return [slice(first, min(first + BLOCK, stop)) for first in range(start, stop, BLOCK)]


class Batch(NamedTuple):
    """A block of reviews, in runs that each share a cell and so a table."""

    rows: slice
    runs: list[tuple[int, slice]]  # a cell, and its place within the batch

    def times(self, left: np.ndarray, tables: np.ndarray) -> np.ndarray:
        """Each row of `left` times its own cell's table."""
        product = np.empty((len(left), tables.shape[2]), np.float32)
        for cell, run in self.runs:
            np.matmul(left[run], tables[cell], out=product[run])
        return product


def batches(runs: list[tuple[int, slice]]) -> list[Batch]:
    """Each cell's rows, in order, with neighbours that are short enough put together."""
    found: list[Batch] = []
    for cell, rows in runs:
        joins = found and found[-1].rows.stop == rows.start and rows.stop - found[-1].rows.start <= BLOCK
        first, earlier = found.pop() if joins else (rows, [])
        run = slice(rows.start - first.start, rows.stop - first.start)
        found.append(Batch(slice(first.start, rows.stop), [*earlier, (cell, run)]))
    return found


def multiply_in(beliefs: np.ndarray, table: np.ndarray, row: Ints) -> np.ndarray:
    """Multiply each belief by its row of `table` and normalise it, in place."""
    table = table.astype(np.float32, copy=False)

    def multiply(rows: slice) -> None:
        beliefs[rows] = normalised(beliefs[rows] * table.take(row[rows], axis=0))

    for_each(multiply, blocks(0, len(beliefs)), len(beliefs))
    return beliefs


class Inbox:
    """What each review tells the node at one of its ends, as log likelihoods over that node's states.

    They count in `_LOG_STEP`s. They are most of a large course's memory, so there they are whole numbers.
    """

    def __init__(self, node: Ints, nodes: int, states: int, power: Floats | None = None) -> None:
        self.node = node.astype(np.int32)
        self._logs = np.zeros((len(node), states), np.float32 if len(node) <= _MOST_UNROUNDED else np.int16)
        self._worth = None if power is None or power.min() == 1 else _LOG_STEP * power[node].astype(np.float32)
        worth = np.full(len(node), _LOG_STEP) if self._worth is None else self._worth
        order, starts = stable_order(node).astype(np.int32), np.append(0, np.bincount(node, minlength=nodes).cumsum())
        self._sums = []
        for first, last in pairwise(np.union1d([*range(0, nodes, BLOCK), nodes], node[order[::_MOST_GATHERED]])):
            own, ends = order[starts[first] : starts[last]], (starts[first : last + 1] - starts[first]).astype(np.int32)
            sums = csr_array((worth[own], np.arange(len(own), dtype=np.int32), ends), shape=(last - first, len(own)))
            self._sums.append((slice(first, last), own, sums))
        self._evidence = np.empty((nodes, states), np.float32)

    def receive(self, rows: slice, likelihood: np.ndarray, share: np.ndarray | float = 1, kept: float = 0) -> None:
        """Replace these reviews' logs by a `share` of the new ones, and a share `kept` of the old."""
        logs = np.log(likelihood)
        logs *= share / _LOG_STEP
        self._logs[rows] = logs + np.float32(kept) * self._logs[rows] if kept else logs

    def evidence(self, last_state: Floats | None = None) -> np.ndarray:
        """Each node's likelihood from all its reviews, with a log factor for its last state. The array is reused."""

        def gather(part: tuple[slice, np.ndarray, csr_array]) -> None:
            rows, own, sums = part
            logs = sums @ self._logs.take(own, axis=0).astype(np.float32, copy=False)
            if last_state is not None:
                logs[:, -1] += last_state[rows]
            self._evidence[rows] = from_logs(logs)

        for_each(gather, self._sums, len(self.node))
        return self._evidence

    def cavity(self, beliefs: np.ndarray, rows: slice) -> np.ndarray:
        """Equation 7: for each of these reviews, its node's posterior with that review's own message taken out."""
        rest = self._logs[rows].astype(np.float32)
        rest *= -_LOG_STEP if self._worth is None else -self._worth[rows, None]
        np.exp(rest, out=rest)
        rest *= beliefs.take(self.node[rows], axis=0)
        rest += _LEAST_BELIEF
        return normalised(rest)


def row_dot(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    return np.einsum("...j,...j->...", left, right)
