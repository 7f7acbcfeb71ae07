"""The ReSAN network: attention layers under a regression head."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from ...course.arrays import Floats, Ints
from .attention import Layer, attend, glorot, new_layer
from .blocks import Block, batches, block_into, neighbourhood, padded
from .graph import Graph
from .training import Targets

NODE_FEATURES = np.ones((1, 1), np.float32)  # the same for every node: all that is known of one is in its edges
BATCH_VALUES = 4_000_000  # edges times width in one step of a prediction, which bounds its memory


class Network(NamedTuple):
    """All the parameters."""

    layers: list[Layer]
    head: Array  # (width, 1)
    intercept: Array  # ()


class Examples(NamedTuple):
    """The staff-graded items, with the part of the graph that their grades depend on."""

    blocks: list[Block]
    targets: Targets
    dropout: float | None


def new_network(rng: np.random.Generator, layers: int, heads: int, hidden: int, intercept: float) -> Network:
    """An untrained network."""
    widths = [NODE_FEATURES.shape[1]] + [heads * hidden] * layers
    stack = [new_layer(rng, inputs, heads, hidden) for inputs in widths[:-1]]
    return Network(stack, glorot(rng, widths[-1], 1), jax.device_put(np.float32(intercept)))


def examples_of(graph: Graph, items: Ints, grades: Floats, layers: int, dropout: float) -> Examples:
    """What to train on, given the staff's `grades` for `items`."""
    return Examples(neighbourhood(graph, items, layers), Targets.of(grades), dropout or None)


def loss(network: Network, examples: Examples, key: Array) -> Array:
    """Equation 8. The floor under the root keeps the gradient finite at a perfect fit."""
    embeddings = jnp.asarray(NODE_FEATURES)
    for depth, (layer, block) in enumerate(zip(network.layers, examples.blocks, strict=True)):
        if depth and examples.dropout is not None:
            embeddings = drop(embeddings, examples.dropout, jax.random.fold_in(key, depth))
        embeddings, _ = attend(layer, embeddings, block)
    return jnp.sqrt(examples.targets.squared_error(_regress(network, embeddings)) + 1e-12)


def drop(values: Array, rate: float, key: Array) -> Array:
    """Dropout: zero each value with probability `rate`, and scale up the rest to keep the mean.

    Random bits are costly, so each value gets one byte of them and the rate is rounded down to a multiple of 1/256.
    """
    words = jax.random.bits(key, (values.size // 4,), np.uint32)  # every bucket is a multiple of 4
    dropped = jnp.floor(256 * rate).clip(max=255)
    return values * (words.view(np.uint8).reshape(values.shape) >= dropped) * (256 / (256 - dropped))


def predict(network: Network, graph: Graph, items: int) -> tuple[Floats, Floats]:
    """The first `items` nodes' grades, and the last layer's attention (the heads' mean) on edges into them.

    It works a layer and a batch at a time, so that no array has a row for every edge and a column for every feature.
    """
    embeddings, attention = NODE_FEATURES, np.zeros(len(graph.sender))
    width = len(network.head)
    for depth, layer in enumerate(network.layers):
        wanted = np.arange(items if layer is network.layers[-1] else graph.size)
        outputs = np.empty((len(wanted), width), np.float32)
        for nodes in batches(graph, wanted, BATCH_VALUES // width):
            block, inputs = block_into(graph, nodes)
            rows, on_edges = jax.device_get(_attend(layer, padded(embeddings[inputs]) if depth else embeddings, block))
            edges = graph.edges_into(nodes)
            outputs[nodes], attention[edges] = rows[: len(nodes)], on_edges[: len(edges)].mean(axis=1)
        embeddings = outputs
    return np.asarray(_regress(jax.device_get(network), embeddings), float), attention


def _regress(network: Network, embeddings: Array | np.ndarray) -> Array:
    """Equation 7."""
    return embeddings @ network.head[:, 0] + network.intercept


_attend = jax.jit(attend)
