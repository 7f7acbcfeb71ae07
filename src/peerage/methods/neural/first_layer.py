"""The first attention layer, whose inputs are all 1. It gives what `attend` would, with no array of edges by width.

An edge's score then depends only on its relation and weight, so each such kind of edge is scored once. Where there
are many kinds, they are scored a run at a time: in the weight, a score is linear but for one bend per column.
"""

from math import isqrt
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...course.arrays import Ints, number_distinct
from .attention import NEGATIVE_SLOPE, Layer, by_head, leaky_slope, received, scored, softmax
from .blocks import Block, Edges, block_of, bucket, merged, padded
from .graph import EDGE_FEATURES, EdgeKind, Graph, runs
from .operations import Values, by_group, elu, library_of, project, row_sums

FEWEST_FOR_RUNS = 2048  # kinds; with fewer, each is a run by itself
IS_RELATION = np.arange(EDGE_FEATURES)[:, None] < len(EdgeKind)  # exactly one of these features is 1


class Kinds(NamedTuple):
    """The kinds of edge, in runs of one relation and rising weight."""

    first: NDArray[np.float32]  # (runs, EDGE_FEATURES) the features of each run's first kind
    basis: NDArray[np.float32]  # (runs, 2, length) a row of 1s, and each kind's weight less that first one's


def first_block_into(graph: Graph, nodes: Ints) -> tuple[Kinds, Block]:
    """The block that updates `nodes`. Its senders are kinds, and a node's edges of one kind are merged and counted."""
    edges = graph.edges_into(nodes)
    weights, weight = np.unique(graph.weight[edges], return_inverse=True)
    example, kind = number_distinct(graph.relation[edges] * len(weights) + weight)
    kinds, place = _in_runs(graph, edges[example])
    kept, group, degree = merged(graph.degree[nodes], kind)
    sender, features = place[kind[kept]], graph.weight[edges[kept], None]
    block = block_of(Edges(np.zeros_like(nodes), degree, sender, features, np.bincount(group)))
    order = np.argsort(block.sender[:, 0])  # so that neighbouring rows look up neighbouring kinds, which are cached
    return kinds, Block._make([block.own_row, *(by_row[order] for by_row in block[1:])])


def _in_runs(graph: Graph, edges: Ints) -> tuple[Kinds, Ints]:
    """The kinds of `edges`, which are in order of relation and weight, and each one's place among them."""
    length = 1 if len(edges) < FEWEST_FOR_RUNS else 1 << (isqrt(len(edges) // len(EdgeKind)).bit_length() - 1)
    count = np.bincount(graph.relation[edges])
    room = -(-count // length) * length
    place = runs(np.cumsum(room) - room, count)
    first = edges[place % length == 0]
    further = np.zeros((bucket(len(first)), length), np.float32)
    further.flat[place] = graph.weight[edges] - graph.weight[first][place // length]
    further = np.maximum.accumulate(further, axis=1)  # a short run repeats its last kind
    return Kinds(padded(graph.features(first)), np.stack([np.ones_like(further), further], axis=1)), place


def attend_first(layer: Layer, kinds: Kinds, block: Block) -> Values:
    """The embeddings, (outputs, width). All messages are alike, so each head has only to average the weights."""
    xp = library_of(layer.edge)
    joint = project(kinds.first, layer.edge + IS_RELATION * (layer.sender + layer.receiver))
    scores = scored(layer, joint)
    if kinds.basis.shape[-1] > 1:
        scores = _along_runs(layer, kinds, joint, scores)
    mass, total = softmax(scores[:, block.sender], block)
    means = received(row_sums(mass * block.features[..., -1]).T, block) / total
    directions = by_head(layer.sender.reshape(layer.attention.shape)).T
    return elu(project(xp.pad(means, ((0, 0), (0, 1)), constant_values=1), xp.vstack([directions, layer.bias])))


def _along_runs(layer: Layer, kinds: Kinds, joint: Values, scores: Values) -> Values:
    """Every kind's score, (heads, kinds), from the `joint` and `scores` of each run's first.

    A column of `joint` changes sign in at most one run of each relation, so all the other runs are straight.
    """
    xp, rise = library_of(joint), layer.edge[-1]
    (heads, hidden), (count, width) = layer.attention.shape, joint.shape
    slopes = project(leaky_slope(joint) * rise, by_head(layer.attention))
    straight = (xp.stack([scores.T, slopes], axis=-1) @ kinds.basis).swapaxes(0, 1)

    bends = (joint > 0) != (joint + kinds.basis[:, 1, -1:] * rise > 0)
    relation = kinds.first[:, :-1].argmax(axis=1)
    run = by_group("max", xp.where(bends, np.arange(count)[:, None], -1), relation, len(EdgeKind), -1)
    found, run, column = run >= 0, run.clip(0), np.arange(width)
    along = joint[run, column][..., None] + kinds.basis[run, 1] * rise[:, None]
    past = along * (along * rise[:, None] > 0)
    bent = past * (xp.sign(rise) * found * (1 - NEGATIVE_SLOPE) * layer.attention.ravel())[..., None]
    bent = by_group("add", bent, column // hidden * count + run, heads * count)
    return (straight.reshape(bent.shape) + bent).reshape(heads, -1)
