"""The relation-sensitive attention layer: ReSAN's equations 4 to 6."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from .blocks import Block
from .graph import EDGE_FEATURES, EdgeKind
from .operations import Values, elu, project, row_sums, rows_of

NEGATIVE_SLOPE = 0.2
TINY = 1e-9  # lost beside 1
IS_RELATION = np.arange(EDGE_FEATURES)[:, None] < len(EdgeKind)  # exactly one of these features is 1


class Layer(NamedTuple):
    """One layer's parameters. Its output has `width = heads * hidden` columns."""

    sender: Array  # (inputs, width)
    receiver: Array  # (inputs, width)
    edge: Array  # (EDGE_FEATURES, width)
    attention: Array  # (heads, hidden)
    bias: Array  # (width,)


def glorot(rng: np.random.Generator, rows: int, columns: int) -> Array:
    """A matrix drawn as in Glorot and Bengio (2010)."""
    return jax.device_put((rng.uniform(-1, 1, (rows, columns)) * np.sqrt(6 / (rows + columns))).astype(np.float32))


def new_layer(rng: np.random.Generator, inputs: int, heads: int, hidden: int) -> Layer:
    """An untrained layer."""
    width = heads * hidden
    return Layer(
        sender=glorot(rng, inputs, width),
        receiver=glorot(rng, inputs, width),
        edge=glorot(rng, EDGE_FEATURES, width),
        attention=glorot(rng, heads, hidden),
        bias=jax.device_put(np.zeros(width, np.float32)),
    )


def attend(layer: Layer, inputs: Array, sent: Array, block: Block) -> tuple[Array, Array]:
    """New embeddings, (outputs, width), and the attention, (heads, rows, slots). `sent` is `inputs @ layer.sender`.

    The score of equation 4 also sees the edge's features, and equation 6 sums each message times its edge's weight.
    """
    messages = rows_of(sent, block.sender)
    own = rows_of(project(rows_of(inputs, block.own_row), layer.receiver), block.receiver)
    mass, total = _softmax(_scores(layer, messages + own[:, None] + project(block.features, layer.edge)), block)
    by_head = messages.reshape(*block.sender.shape, *layer.attention.shape)
    sums = jax.lax.dot_general(mass * block.features[..., -1], by_head, (([2], [1]), ([1, 0], [0, 2])))
    means = received(sums, block) / total[..., None]
    return elu(means.reshape(len(means), -1) + layer.bias), mass / rows_of(total, block.receiver).T[..., None]


def attend_first(layer: Layer, kinds: Array, block: Block) -> Array:
    """The embeddings of `attend` where every input is 1, for a block whose senders are `kinds` of edge.

    Each kind is scored once. All messages are alike, so a head only has to average the weights.
    """
    scores = _scores(layer, project(kinds, layer.edge + IS_RELATION * (layer.sender + layer.receiver)))
    mass, total = _softmax(rows_of(scores, block.sender), block)
    means = received(row_sums(mass * block.features[..., -1]).T, block) / total
    directions = _by_head(layer.sender.reshape(layer.attention.shape)).T
    return elu(project(jnp.pad(means, ((0, 0), (0, 1)), constant_values=1), jnp.vstack([directions, layer.bias])))


def _scores(layer: Layer, joint: Array) -> Array:
    """Equation 4, with a last axis of heads in place of the width."""
    return joint * jnp.where(joint > 0, 1, NEGATIVE_SLOPE) @ _by_head(layer.attention)


def _by_head(vectors: Array) -> Array:
    """(heads, hidden) as a block-diagonal (width, heads), so that one matrix product serves all the heads."""
    return (vectors[:, :, None] * np.eye(len(vectors), dtype=np.float32)[:, None]).reshape(-1, len(vectors))


def _softmax(scores: Array, block: Block) -> tuple[Array, Array]:
    """Equation 5 as numerators, (heads, rows, slots), and denominators, (outputs, heads).

    Scores are shifted by each receiver's highest, so nothing overflows, and only an output without edges sums below 1.
    """
    scores = jnp.moveaxis(scores, -1, 0) + block.log_copies
    highest = jax.lax.stop_gradient(scores).max(axis=-1).T
    highest = jax.ops.segment_max(highest, block.receiver, len(block.own_row), True, mode="promise_in_bounds")
    mass = jnp.exp(scores - rows_of(highest, block.receiver).T[..., None])
    return mass, received(row_sums(mass).T, block) + TINY


def received(values: Values, block: Block) -> Array:
    """The sum of `values` over the rows into each output."""
    return jax.ops.segment_sum(values, block.receiver, len(block.own_row), True, mode="promise_in_bounds")
