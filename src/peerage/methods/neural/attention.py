"""The relation-sensitive attention layer: ReSAN's equations 4 to 6."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from .blocks import Block
from .graph import EDGE_FEATURES

NEGATIVE_SLOPE = 0.2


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


def attend(layer: Layer, inputs: Array, block: Block) -> tuple[Array, Array]:
    """New embeddings, (outputs, width), and the attention on each edge, (edges, heads).

    The score of equation 4 also sees the edge's features, and equation 6 sums each message times its edge's weight.
    """
    sent = (inputs @ layer.sender)[block.sender]
    own = (inputs[block.own_row] @ layer.receiver)[block.receiver]
    joint = sent + own + block.features @ layer.edge
    attention = _softmax(jax.nn.leaky_relu(joint, NEGATIVE_SLOPE) @ _by_head(layer.attention), block)
    share = jnp.repeat(attention * block.features[:, -1:], layer.attention.shape[1], axis=1)
    return jax.nn.elu(received(share * sent, block) + layer.bias), attention


def _by_head(vectors: Array) -> Array:
    """(heads, hidden) as a block-diagonal (width, heads), so that one matrix product serves all the heads."""
    return (vectors[:, :, None] * np.eye(len(vectors), dtype=np.float32)[:, None]).reshape(-1, len(vectors))


def _softmax(score: Array, block: Block) -> Array:
    """Equation 5, shifted by each receiver's highest score so that it cannot overflow."""
    highest = jax.ops.segment_max(jax.lax.stop_gradient(score), block.receiver, len(block.own_row), True)
    mass = jnp.exp(score - highest[block.receiver]) * block.copies[:, None]
    return mass / received(mass, block)[block.receiver]


def received(values: Array | np.ndarray, block: Block) -> Array:
    """The sum of `values` over the edges into each output."""
    return jax.ops.segment_sum(values, block.receiver, len(block.own_row), indices_are_sorted=True)
