"""The first attention layer, whose inputs are all 1. It gives what `attend` would, with no array of edges by width.

An edge's score then depends only on its relation and weight, so each such kind of edge is scored once.
"""

import numpy as np
from numpy.typing import NDArray

from ...course.arrays import Floats, Ints, number_distinct
from .attention import Layer, by_head, received, scored, softmax
from .blocks import Block, Edges, block_of, merged, padded
from .graph import EDGE_FEATURES, EdgeKind, Graph, features_of
from .operations import Values, elu, library_of, project, row_sums

MOST_WEIGHTS = 16_384  # distinct ones that training scores one by one; only continuous marks come to more
STEPS = 256  # from the weight 0 to 1, between which it then interpolates
IS_RELATION = np.arange(EDGE_FEATURES)[:, None] < len(EdgeKind)  # exactly one of these features is 1


def first_block_into(graph: Graph, nodes: Ints, *, exact: bool) -> tuple[NDArray[np.float32], Block]:
    """The features of each kind of edge, and the block that updates `nodes`.

    Its senders are kinds, and a node's edges of one kind are merged and counted.
    """
    edges, degree = graph.edges_into(nodes), graph.degree[nodes]
    weight, copies = graph.weight[edges], None
    if not exact and len(np.unique(weight)) > MOST_WEIGHTS:
        part_of, weight, copies = _on_steps(weight)
        edges, degree = edges[part_of], np.diff(np.searchsorted(part_of, np.cumsum(degree)), prepend=0)
    weights, rank = np.unique(weight, return_inverse=True)
    example, kind = number_distinct(graph.relation[edges] * len(weights) + rank)
    kinds = features_of(graph.relation[edges[example]], weight[example])
    kept, group, degree = merged(degree, kind)
    distinct = Edges(np.zeros_like(nodes), degree, kind[kept], weight[kept, None], np.bincount(group, copies))
    return padded(kinds), block_of(distinct)


def _on_steps(weight: Floats) -> tuple[Ints, Floats, Floats]:
    """Share each weight between the steps around it, keeping its mean: each part's origin, step and size."""
    below, past = np.divmod(weight * STEPS, 1)
    size = np.column_stack([1 - past, past])
    origin, above = np.nonzero(size)
    return origin, (below[origin] + above) / STEPS, size[origin, above]


def attend_first(layer: Layer, kinds: Values, block: Block) -> Values:
    """The embeddings, (outputs, width). All messages are alike, so each head has only to average the weights."""
    xp = library_of(layer.edge)
    scores = scored(layer, project(kinds, layer.edge + IS_RELATION * (layer.sender + layer.receiver)))
    mass, total = softmax(scores[:, block.sender], block)
    means = received(row_sums(mass * block.features[..., -1]).T, block) / total
    directions = by_head(layer.sender.reshape(layer.attention.shape)).T
    return elu(project(xp.pad(means, ((0, 0), (0, 1)), constant_values=1), xp.vstack([directions, layer.bias])))
