"""The ReSAN network: attention layers under a regression head."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from ...course.arrays import Floats, Ints
from .attention import Layer, attend, new_layer
from .blocks import Block, batches, block_into, first_block_into, neighbourhood, padded
from .dropout import Dropout
from .graph import EDGE_FEATURES, Graph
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
    dropouts: list[Dropout]  # one after each layer but the last


def new_network(rng: np.random.Generator, layers: int, heads: int, hidden: int, weight: float, grade: float) -> Network:
    """An untrained network, which gives every item that `grade`.

    Its first layer is 0 for a node whose edges have that mean `weight`. Otherwise the part of the embeddings that all
    nodes share dwarfs their differences, so that learning is slow and dropout drowns the scores.
    """
    width = heads * hidden
    first, *later = (new_layer(rng, inputs, heads, hidden) for inputs in [1] + [width] * (layers - 1))
    sender = rng.uniform(-0.5, 0.5, (1, width))
    sender, bias, head, intercept = jax.device_put(
        [np.float32(values) for values in (sender, -weight * sender[0], np.zeros((width, 1)), grade)]
    )
    return Network([first._replace(sender=sender, bias=bias), *later], head, intercept)


def examples_of(
    network: Network, graph: Graph, items: Ints, grades: Floats, dropout: float, rng: np.random.Generator
) -> Examples:
    """What to train `network` on, given the staff's `grades` for `items`."""
    blocks = neighbourhood(graph, items, len(network.layers))
    dropouts = [Dropout.of(rng, len(block.own_row) * len(network.head), dropout) for block in blocks[:-1]]
    return Examples(blocks, Targets.of(grades), dropouts)


def loss(network: Network, examples: Examples, draw: Array) -> Array:
    """Equation 8. The floor under the root keeps the gradient finite at a perfect fit."""
    embeddings = jnp.asarray(NODE_FEATURES)
    for depth, (layer, block) in enumerate(zip(network.layers, examples.blocks, strict=True)):
        if depth:
            embeddings = examples.dropouts[depth - 1].apply(embeddings, draw)
        embeddings, _ = _attend_gently(layer, embeddings, block)
    return jnp.sqrt(examples.targets.squared_error(_regress(network, embeddings)) + 1e-12)


def predict(network: Network, graph: Graph, items: int) -> tuple[Floats, Floats]:
    """The first `items` nodes' grades, and the last layer's attention (the heads' mean) on edges into them.

    It works a layer and a batch at a time, so that no array has a row for every edge and a column for every feature.
    """
    embeddings, attention = NODE_FEATURES, np.zeros(len(graph.sender))
    width = len(network.head)
    for depth, layer in enumerate(network.layers):
        last = layer is network.layers[-1]
        wanted = np.arange(items if last else graph.size)
        outputs = np.empty((len(wanted), width), np.float32)
        for nodes in batches(graph, wanted, BATCH_VALUES // width):
            block, inputs = block_into(graph, nodes) if depth or last else (first_block_into(graph, nodes), None)
            rows, on_edges = jax.device_get(_attend(layer, padded(embeddings[inputs]) if depth else embeddings, block))
            outputs[nodes] = rows[: len(nodes)]
            if last:
                edges = graph.edges_into(nodes)
                attention[edges] = on_edges[: len(edges)].mean(axis=1)
        embeddings = outputs
    return np.asarray(_regress(jax.device_get(network), embeddings), float), attention


def _attend_gently(layer: Layer, inputs: Array, block: Block) -> tuple[Array, Array]:
    """The vector a is divided by the root of the number of inputs, so that attention leaves an even share slowly."""
    return attend(
        layer._replace(attention=layer.attention * (len(layer.sender) + EDGE_FEATURES) ** -0.5), inputs, block
    )


def _regress(network: Network, embeddings: Array | np.ndarray) -> Array:
    """Equation 7."""
    return embeddings @ network.head[:, 0] + network.intercept


_attend = jax.jit(_attend_gently)
