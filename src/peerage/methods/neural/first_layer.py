"""The first attention layer, whose inputs are all 1. It gives what `attend` would, with no array of edges by width.

An edge's score then depends only on its relation and weight, so each such kind of edge is scored once. Where there
are many kinds, they are scored a run at a time: in the weight, a score is linear but for one bend per column.
"""

from math import isqrt
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from numpy.typing import NDArray

from ...course.arrays import Ints, number_distinct
from .attention import NEGATIVE_SLOPE, Layer, by_head, leaky_slope, received, scored, softmax
from .blocks import Block, Edges, block_of, bucket, merged, padded
from .graph import EDGE_FEATURES, EdgeKind, Graph, runs
from .operations import elu, project, row_sums, rows_of

FEWEST_FOR_RUNS = 2048  # kinds; with fewer, each is a run by itself
IS_RELATION = np.arange(EDGE_FEATURES)[:, None] < len(EdgeKind)  # exactly one of these features is 1


class Kinds(NamedTuple):
    """The kinds of edge, in runs of one relation and rising weight."""

    first: NDArray[np.float32]  # (runs, EDGE_FEATURES) the features of each run's first kind
    further: NDArray[np.float32]  # (runs, length) each kind's weight less that one's


def first_block_into(graph: Graph, nodes: Ints) -> tuple[Kinds, Block]:
    """The block that updates `nodes`. Its senders are kinds, and a node's edges of one kind are merged and counted."""
    edges = graph.edges_into(nodes)
    weights, weight = np.unique(graph.weight[edges], return_inverse=True)
    example, kind = number_distinct(graph.relation[edges] * len(weights) + weight)
    kinds, place = _in_runs(graph, edges[example])
    kept, group, degree = merged(graph.degree[nodes], kind)
    sender, features = place[kind[kept]], graph.weight[edges[kept], None]
    own_row, *rows = block_of(Edges(np.zeros_like(nodes), degree, sender, features, np.bincount(group)))
    order = np.argsort(rows[1][:, 0])  # so that neighbouring rows look up neighbouring kinds, which the cache holds
    return kinds, Block(own_row, *(part[order] for part in rows))


def _in_runs(graph: Graph, edges: Ints) -> tuple[Kinds, Ints]:
    """The kinds of `edges`, which are in order of relation and weight, and each one's place among them."""
    length = 1 if len(edges) < FEWEST_FOR_RUNS else 1 << (isqrt(len(edges) // len(EdgeKind)).bit_length() - 1)
    count = np.bincount(graph.relation[edges])
    room = -(-count // length) * length
    place = runs(np.cumsum(room) - room, count)
    first = edges[place % length == 0]
    further = np.zeros((bucket(len(first)), length), np.float32)
    further.flat[place] = graph.weight[edges] - graph.weight[first][place // length]
    return Kinds(padded(graph.features(first)), further), place


def attend_first(layer: Layer, kinds: Kinds, block: Block) -> Array:
    """The embeddings, (outputs, width). All messages are alike, so each head has only to average the weights."""
    joint = project(kinds.first, layer.edge + IS_RELATION * (layer.sender + layer.receiver))
    scores = scored(layer, joint)[..., None]
    if (length := kinds.further.shape[1]) > 1:
        scores = project(scores, np.ones((1, length), np.float32)) + _along_runs(layer, joint, kinds)
    mass, total = softmax(jax.vmap(rows_of, (0, None))(scores.reshape(len(scores), -1), block.sender), block)
    means = received(row_sums(mass * block.features[..., -1]).T, block) / total
    directions = by_head(layer.sender.reshape(layer.attention.shape)).T
    return elu(project(jnp.pad(means, ((0, 0), (0, 1)), constant_values=1), jnp.vstack([directions, layer.bias])))


def _along_runs(layer: Layer, joint: Array, kinds: Kinds) -> Array:
    """How far each score is from that of its run's first kind, (heads, runs, length).

    A column of `joint` changes sign in at most one run of each relation, so all the other runs are straight.
    """
    rise, (heads, hidden), columns = layer.edge[-1], layer.attention.shape, np.arange(joint.shape[1])
    straight = project(leaky_slope(joint) * rise, by_head(layer.attention)).T[..., None] * kinds.further

    bends = (joint > 0) != (joint + kinds.further.max(axis=1, keepdims=True) * rise > 0)
    relation = kinds.first[:, :-1].argmax(axis=1)
    run = jax.ops.segment_max(jnp.where(bends, np.arange(len(joint))[:, None], -1), relation, len(EdgeKind))
    found, run = run >= 0, run.clip(0)
    along = joint[run, columns][..., None] + rows_of(kinds.further, run) * rise[:, None]
    past = jax.nn.relu(along * jnp.sign(rise)[:, None])
    bent = past * (found * (1 - NEGATIVE_SLOPE) * layer.attention.ravel())[..., None]
    return straight.at[columns // hidden, run].add(bent)
