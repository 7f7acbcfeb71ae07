"""Cut from a graph just what a layer needs, padded to a few standard sizes so that compiled code is reused."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...course.arrays import Ints, group_sum, number_distinct, runs
from .graph import Graph

SMALLEST_BUCKET = 64
ROW_LENGTHS = (1, 2, 3, 4, 5, 6, 8, 12, 16, 32, 64, 256, 1024)
ROW_COST = 2  # the time that a row takes beyond its slots, in slots
EMPTY = -1e30  # stands for the log of 0, which would leave an output without edges no softmax


class Block(NamedTuple):
    """The edges of one layer in rows of equal length, since a sum along a row is far quicker than a sum by index.

    Each row leads to one output, and an output may have several rows. An empty slot's features are 0.
    Indices are unsigned, which spares the compiled code a test for negative ones.
    """

    own_row: NDArray[np.uint32]  # (outputs,) each output node's row in the layer's input
    receiver: NDArray[np.uint32]  # (rows,) a row of the output
    sender: NDArray[np.uint32]  # (rows, slots) a row of the input
    features: NDArray[np.float32]  # (rows, slots, features), with the weight last
    log_copies: NDArray[np.float32]  # (rows, slots) the log of how many identical edges this one stands for


class Edges(NamedTuple):
    """A block's edges as a plain list, output by output."""

    own_row: Ints  # per output
    degree: Ints  # per output
    sender: Ints
    features: NDArray
    copies: NDArray | int = 1

    def into(self, outputs: Ints) -> "Edges":
        """Those of some outputs. None may be merged."""
        edges = runs((np.cumsum(self.degree) - self.degree)[outputs], self.degree[outputs])
        return Edges(self.own_row[outputs], self.degree[outputs], self.sender[edges], self.features[edges])


def bucket(size: int, smallest: int = SMALLEST_BUCKET) -> int:
    """The first of 1, 2, 3, 4, 6, 8, 12, 16, ... that exceeds `size`, or else `smallest`."""
    power = 1 << size.bit_length()
    return max(power * 3 // 4 if size < power * 3 // 4 else power, smallest)


def padded(rows: NDArray, size: int | None = None, fill: float = 0) -> NDArray:
    """`rows` in 32 bits, followed by rows of `fill` up to that `size`, or else to the next standard one."""
    dtype = np.uint32 if rows.dtype.kind == "i" else np.float32
    result = np.full((size or bucket(len(rows)), *rows.shape[1:]), fill, dtype)
    result[: len(rows)] = rows
    return result


def edges_into(graph: Graph, nodes: Ints) -> tuple[Edges, Ints]:
    """The edges that update `nodes`, one for each of `graph.edges_into(nodes)`, and their input nodes."""
    edges = graph.edges_into(nodes)
    ends = np.concatenate([nodes, graph.sender[edges]])
    place, row = number_distinct(ends)
    return Edges(row[: len(nodes)], graph.degree[nodes], row[len(nodes) :], graph.features(edges)), ends[place]


def averaging_edges_into(graph: Graph, nodes: Ints, kind: Ints) -> Edges:
    """The edges whose sum is a mean for each of `nodes`, from one input row for each `kind` of node.

    A node's edges from senders of one kind are merged, with no regard to relations.
    """
    edges = graph.edges_into(nodes)
    sender, share = kind[graph.sender[edges]], graph.weight[edges] / graph.degree[graph.receiver[edges]]
    kept, group, degree = merged(graph.degree[nodes], sender)
    return Edges(kind[nodes], degree, sender[kept], group_sum(group, share, len(kept))[:, None])


def block_of(edges: Edges) -> Block:
    """The edges in the standard shape that suits them best."""
    return _laid_out(edges, bucket(len(edges.degree)), *_shape([edges.degree], SMALLEST_BUCKET))


def blocks_of(edges: Edges, slots: int) -> tuple[Block, Ints]:
    """A stack of like blocks with about that many `slots` each, and which output each of theirs is.

    Their spare outputs have the number after the last.
    """
    outputs, most = len(edges.degree), max(slots, edges.degree.max())
    count = -(-outputs // max(most * outputs // len(edges.sender), 1))
    by_degree = np.argsort(-edges.degree, kind="stable")
    dealt = [by_degree[first::count] for first in range(count)]
    smallest = SMALLEST_BUCKET if count == 1 else 1
    shape = bucket(len(dealt[0]) - 1, smallest), *_shape([edges.degree[part] for part in dealt], smallest)
    blocks = [_laid_out(edges.into(part), *shape) for part in dealt]
    output = np.stack([padded(part, shape[0], fill=outputs) for part in dealt])
    return Block(*map(np.stack, zip(*blocks, strict=True))), output


def batches(graph: Graph, nodes: Ints, edges: int) -> list[Ints]:
    """Split `nodes` into runs that each receive about that many edges."""
    batch = (np.cumsum(graph.degree[nodes]) - 1) // edges
    return np.split(nodes, np.flatnonzero(np.diff(batch)) + 1)


def merged(degree: Ints, sender: Ints) -> tuple[Ints, Ints, Ints]:
    """Group the edges that have both ends in common: one edge of each group, each edge's group, and the new degrees."""
    receiver = np.repeat(np.arange(len(degree)), degree)
    kept, group = number_distinct(receiver * (sender.max(initial=0) + 1) + sender)
    return kept, group, np.bincount(receiver[kept], minlength=len(degree))


def _shape(degrees: list[Ints], fewest_rows: int) -> tuple[int, int]:
    """The standard numbers of rows and slots that hold the edges of any one list of degrees at the least cost."""
    rows = np.max([(-(-degree // np.array(ROW_LENGTHS)[:, None])).sum(axis=1) for degree in degrees], axis=0)
    shapes = [(bucket(count - 1, fewest_rows), slots) for count, slots in zip(rows.tolist(), ROW_LENGTHS, strict=True)]
    return min(shapes, key=lambda shape: shape[0] * (shape[1] + ROW_COST))


def _laid_out(edges: Edges, outputs: int, rows: int, slots: int) -> Block:
    count = -(-edges.degree // slots)
    place = runs((np.cumsum(count) - count) * slots, edges.degree)

    def spread(values: NDArray, dtype: type, fill: float = 0) -> NDArray:
        result: NDArray = np.full((rows * slots, *values.shape[1:]), fill, dtype)
        result[place] = values
        return result.reshape(rows, slots, *values.shape[1:])

    return Block(
        padded(edges.own_row, outputs),
        padded(np.repeat(np.arange(len(count)), count), rows, fill=outputs - 1),
        spread(edges.sender, np.uint32),
        spread(edges.features, np.float32),
        spread(np.log(edges.copies), np.float32, EMPTY),
    )
