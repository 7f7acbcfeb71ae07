"""The relation-sensitive attention layer: ReSAN's equations 4 to 6."""

from typing import NamedTuple

import numpy as np

from .blocks import EMPTY, Block
from .graph import EDGE_FEATURES
from .operations import Values, by_group, constant, elu, library_of, project, row_sums

NEGATIVE_SLOPE = 0.2
TINY = 1e-9  # in the softmax's denominator, for an output without edges; any other's is at least 1


class Layer(NamedTuple):
    """One layer's parameters. Its output has `width = heads * hidden` columns."""

    sender: Values  # (inputs, width)
    receiver: Values  # (inputs, width)
    edge: Values  # (EDGE_FEATURES, width)
    attention: Values  # (heads, hidden)
    bias: Values  # (width,)


def glorot(rng: np.random.Generator, rows: int, columns: int) -> Values:
    """A matrix drawn as in Glorot and Bengio (2010)."""
    return (rng.uniform(-1, 1, (rows, columns)) * np.sqrt(6 / (rows + columns))).astype(np.float32)


def new_layer(rng: np.random.Generator, inputs: int, heads: int, hidden: int) -> Layer:
    """An untrained layer."""
    width = heads * hidden
    return Layer(
        sender=glorot(rng, inputs, width),
        receiver=glorot(rng, inputs, width),
        edge=glorot(rng, EDGE_FEATURES, width),
        attention=glorot(rng, heads, hidden),
        bias=np.zeros(width, np.float32),
    )


def attend(layer: Layer, inputs: Values, sent: Values, block: Block) -> tuple[Values, Values]:
    """New embeddings, (outputs, width), and the attention, (heads, rows, slots). `sent` is `inputs @ layer.sender`.

    The score of equation 4 also sees the edge's features, and equation 6 sums each message times its edge's weight.
    """
    messages = sent[block.sender]
    own = project(inputs[block.own_row], layer.receiver)[block.receiver]
    mass, total = softmax(scored(layer, messages + own[:, None] + project(block.features, layer.edge)), block)
    heads, hidden = layer.attention.shape
    # One matrix product for each row and head
    shares = (mass * block.features[..., -1]).swapaxes(0, 1).reshape(len(messages) * heads, 1, -1)
    messages = messages.reshape(len(own), -1, heads, hidden).swapaxes(1, 2).reshape(len(shares), -1, hidden)
    sums = received((shares @ messages).reshape(own.shape), block)
    means = sums * project(1 / total, np.eye(heads, dtype=np.float32).repeat(hidden, axis=1))
    return elu(means + layer.bias), mass / total[block.receiver].T[..., None]


def scored(layer: Layer, joint: Values) -> Values:
    """Equation 4, with a first axis of heads in place of the last axis, the width."""
    return library_of(joint).moveaxis(project(joint * leaky_slope(joint), by_head(layer.attention)), -1, 0)


def leaky_slope(values: Values) -> Values:
    """The slope of the LeakyReLU."""
    return (values > 0) * np.float32(1 - NEGATIVE_SLOPE) + NEGATIVE_SLOPE


def by_head(vectors: Values) -> Values:
    """(heads, hidden) as a block-diagonal (width, heads), so that one matrix product serves all the heads."""
    return (vectors[:, :, None] * np.eye(len(vectors), dtype=np.float32)[:, None]).reshape(-1, len(vectors))


def softmax(scores: Values, block: Block) -> tuple[Values, Values]:
    """Equation 5 as numerators, (heads, rows, slots), and denominators, (outputs, heads).

    Scores are shifted by each receiver's highest, so that they cannot overflow.
    """
    scores = scores + block.log_copies
    highest = by_group("max", constant(scores).max(axis=-1).T, block.receiver, len(block.own_row), EMPTY)
    mass = library_of(scores).exp(scores - highest[block.receiver].T[..., None])
    return mass, received(row_sums(mass).T, block) + TINY


def received(values: Values, block: Block) -> Values:
    """The sum of `values` over the rows into each output."""
    return by_group("add", values, block.receiver, len(block.own_row))
