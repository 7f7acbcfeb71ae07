"""The messages of belief propagation, handled in blocks that fit the processor's cache."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from ...course.arrays import Floats, Ints, stable_order
from ...course.threads import for_each
from .fitting import from_logs, normalised

BLOCK = 4096  # rows of beliefs, about a megabyte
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
    """What each review tells the node at one of its ends, as log likelihoods over that node's states."""

    def __init__(self, node: Ints, nodes: int, states: int, power: Floats | None = None) -> None:
        self.node, self.logs = node.astype(np.int32), np.zeros((len(node), states), np.float32)
        self._power = None if power is None or power.min() == 1 else power[node].astype(np.float32)
        weight = np.ones(len(node), np.float32) if self._power is None else self._power
        order, starts = stable_order(node).astype(np.int32), np.append(0, np.bincount(node, minlength=nodes).cumsum())
        self._sums = []
        for rows in blocks(0, nodes):
            own, ends = order[starts[rows.start] : starts[rows.stop]], starts[rows.start : rows.stop + 1]
            layout = weight[own], own, (ends - ends[0]).astype(np.int32)
            self._sums.append((rows, csr_array(layout, shape=(len(ends) - 1, len(node)))))
        self._evidence = np.empty((nodes, states), np.float32)

    def receive(self, rows: slice, likelihood: np.ndarray, damping: float = 0) -> None:
        """Replace these reviews' messages, keeping a share `damping` of the old logs."""
        if damping:
            self.logs[rows] = damping * self.logs[rows] + (1 - damping) * np.log(likelihood)
        else:
            np.log(likelihood, out=self.logs[rows])

    def evidence(self, last_state: Floats | None = None) -> np.ndarray:
        """Each node's likelihood from all its reviews, with a log factor for its last state. The array is reused."""

        def gather(part: tuple[slice, csr_array]) -> None:
            rows, logs = part[0], part[1] @ self.logs
            if last_state is not None:
                logs[:, -1] += last_state[rows]
            self._evidence[rows] = from_logs(logs)

        for_each(gather, self._sums, len(self.node))
        return self._evidence

    def cavity(self, beliefs: np.ndarray, rows: slice) -> np.ndarray:
        """Equation 7: for each of these reviews, its node's posterior with that review's own message taken out."""
        rest = self.logs[rows] * (-1 if self._power is None else -self._power[rows, None])
        np.exp(rest, out=rest)
        rest *= beliefs.take(self.node[rows], axis=0)
        rest += _LEAST_BELIEF
        return normalised(rest)


def row_dot(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    return np.einsum("...j,...j->...", left, right)
