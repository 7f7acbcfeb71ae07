"""Cut from a graph just what a layer needs, padded to a few standard sizes so that compiled code is reused."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...course.arrays import Ints, group_sum, number_distinct
from .graph import EdgeKind, Graph

SMALLEST_BUCKET = 64


class Block(NamedTuple):
    """The edges of one layer. Padding edges all lead to the last output row, which is always spare."""

    own_row: NDArray[np.int32]  # (outputs,) each output node's row in the layer's input
    sender: NDArray[np.int32]  # (edges,) a row of the input
    receiver: NDArray[np.int32]  # (edges,) a row of the output, ascending
    features: NDArray[np.float32]  # (edges, EDGE_FEATURES)
    copies: NDArray[np.float32]  # (edges,) how many identical edges this one stands for


def bucket(size: int) -> int:
    """The first of 64, 96, 128, 192, 256, 384, ... that exceeds `size`."""
    power = max(1 << size.bit_length(), SMALLEST_BUCKET)
    return max(power * 3 // 4, SMALLEST_BUCKET) if size < power * 3 // 4 else power


def padded(rows: NDArray, fill: int = 0) -> NDArray:
    """`rows` followed by at least one row of `fill`, in 32 bits."""
    dtype = np.int32 if rows.dtype.kind == "i" else np.float32
    result = np.full((bucket(len(rows)), *rows.shape[1:]), fill, dtype)
    result[: len(rows)] = rows
    return result


def block_into(graph: Graph, nodes: Ints) -> tuple[Block, Ints]:
    """The block that updates `nodes`, with one edge for each of `graph.edges_into(nodes)`, and its input nodes."""
    edges, receiver = _incoming(graph, nodes)
    inputs, row = np.unique(np.concatenate([nodes, graph.sender[edges]]), return_inverse=True)
    own_row, sender = np.split(row, [len(nodes)])
    return _block(own_row, sender, receiver, graph.features(edges), np.ones(len(edges))), inputs


def first_block_into(graph: Graph, nodes: Ints) -> Block:
    """The block that updates `nodes` from one input row that all nodes share.

    Senders cannot be told apart yet, so a node's edges of equal relation and weight are merged and counted.
    """
    edges, receiver = _incoming(graph, nodes)
    weights, weight = np.unique(graph.weight[edges], return_inverse=True)
    kept, group = number_distinct((receiver * len(EdgeKind) + graph.relation[edges]) * len(weights) + weight)
    copies = np.bincount(group).astype(float)
    return _block(np.zeros_like(nodes), np.zeros_like(kept), receiver[kept], graph.features(edges[kept]), copies)


def summed_block_into(graph: Graph, nodes: Ints, kind: Ints) -> Block:
    """The block that sums into `nodes` from one input row for each `kind` of node, with no regard to relations.

    A node's edges from senders of one kind are merged and counted, and their weights added up.
    """
    edges, receiver = _incoming(graph, nodes)
    sender = kind[graph.sender[edges]]
    kept, group = number_distinct(receiver * (kind.max() + 1) + sender)
    weight, copies = (group_sum(group, values, len(kept)) for values in (graph.weight[edges], None))
    return _block(kind[nodes], sender[kept], receiver[kept], weight[:, None], copies)


def blocks_into(graph: Graph, nodes: Ints, layers: int) -> tuple[list[Block], Ints]:
    """The blocks of that many layers that end at `nodes`, from first to last, and the first one's input nodes."""
    blocks: list[Block] = []
    for _ in range(layers):
        block, nodes = block_into(graph, nodes)
        blocks.insert(0, block)
    return blocks, nodes


def neighbourhood(graph: Graph, nodes: Ints, layers: int) -> list[Block]:
    """One block per layer, from first to last: all that the final embeddings of `nodes` depend on."""
    later, inputs = blocks_into(graph, nodes, layers - 1)
    return [first_block_into(graph, inputs), *later]


def batches(graph: Graph, nodes: Ints, edges: int) -> list[Ints]:
    """Split `nodes` into runs that each receive about that many edges."""
    batch = (np.cumsum(graph.degree[nodes]) - 1) // edges
    return np.split(nodes, np.flatnonzero(np.diff(batch)) + 1)


def _incoming(graph: Graph, nodes: Ints) -> tuple[Ints, Ints]:
    """The edges into `nodes`, and each one's receiver as a position in `nodes`."""
    return graph.edges_into(nodes), np.repeat(np.arange(len(nodes)), graph.degree[nodes])


def _block(own_row: Ints, sender: Ints, receiver: Ints, features: NDArray, copies: NDArray) -> Block:
    spare_row = bucket(len(own_row)) - 1
    return Block(padded(own_row), padded(sender), padded(receiver, spare_row), padded(features), padded(copies, 1))
