"""The ReSAN network: attention layers under a regression head."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from threadpoolctl import ThreadpoolController

from ...course.arrays import Floats, Ints
from .attention import Layer, attend, new_layer
from .blocks import EMPTY, Block, batches, block_of, blocks_of, edges_into, padded
from .dropout import Dropout
from .first_layer import attend_first, first_block_into
from .graph import EDGE_FEATURES, Graph
from .operations import Values, project, summed
from .training import Targets

BATCH_VALUES = 500_000  # edges times width in one step of a prediction
CACHED_VALUES = 100_000  # the same in one step of the last layer's training: a few such arrays fit a CPU's cache
GPU_VALUES = 64_000_000  # and on a GPU, which would rather take few steps


class Network(NamedTuple):
    """All the parameters."""

    layers: list[Layer]
    head: Values  # (width, 1)
    intercept: Values  # ()


class Examples(NamedTuple):
    """The staff-graded items, with the part of the graph that their grades depend on."""

    inputs: Any  # the features of each kind of edge, or if there is only one layer, the feature 1 for every node
    earlier: list[tuple[Block, Dropout]]  # for each layer but the last
    last: tuple[Block, Targets]  # a stack of each


def new_network(rng: np.random.Generator, layers: int, heads: int, hidden: int, weight: float, grade: float) -> Network:
    """An untrained network, which gives every item that `grade`.

    Its first layer is 0 for a node whose edges have that mean `weight`. Otherwise the part of the embeddings that all
    nodes share dwarfs their differences, so that learning is slow and dropout drowns the scores.
    """
    width = heads * hidden
    first, *later = (new_layer(rng, inputs, heads, hidden) for inputs in [1] + [width] * (layers - 1))
    drawn = rng.uniform(-0.5, 0.5, (1, width))
    sender, bias, head, intercept = (
        np.asarray(values, np.float32) for values in (drawn, -weight * drawn[0], np.zeros((width, 1)), grade)
    )
    return Network([first._replace(sender=sender, bias=bias), *later], head, intercept)


def examples_of(
    network: Network, graph: Graph, items: Ints, grades: Floats, dropout: float, rng: np.random.Generator
) -> Examples:
    """What to train `network` on, given the staff's `grades` for `items`.

    A grade of NaN is left out but keeps its place, so that all the folds of those items share their compiled code.
    """
    width, layers = len(network.head), len(network.layers)
    edges, nodes = edges_into(graph, items)
    last, item = blocks_of(edges, (CACHED_VALUES if jax.default_backend() == "cpu" else GPU_VALUES) // width)
    blocks: list[Block] = []
    inputs: Any
    for _ in range(layers - 2):
        edges, nodes = edges_into(graph, nodes)
        blocks.insert(0, block_of(edges))
    if layers > 1:
        inputs, first = first_block_into(graph, nodes, exact=False)
        blocks.insert(0, first)
    else:
        inputs = padded(np.ones((len(nodes), 1)))
    earlier = [(block, Dropout.of(rng, len(block.own_row) * width, dropout)) for block in blocks]
    return Examples(inputs, earlier, (last, Targets.of(np.append(grades, np.nan)[item])))


def loss(network: Network, examples: Examples, draw: Array) -> Array:
    """Equation 8. The floor under the root keeps the gradient finite at a perfect fit."""
    *earlier, last = map(_gentle, network.layers)
    embeddings = examples.inputs
    for depth, (layer, (block, dropout)) in enumerate(zip(earlier, examples.earlier, strict=True)):
        embeddings = _attend(layer, embeddings, block)[0] if depth else attend_first(layer, embeddings, block)
        embeddings = dropout.apply(embeddings, draw)
    shared = network._replace(layers=[last]), embeddings, project(embeddings, last.sender)
    return jnp.sqrt(summed(_squared_error, shared, examples.last) + 1e-12)


def _squared_error(shared: tuple[Network, Array, Array], part: tuple[Block, Targets]) -> Array:
    (network, inputs, sent), (block, targets) = shared, part
    return targets.squared_error(_regress(network, attend(network.layers[0], inputs, sent, block)[0]))


@ThreadpoolController().wrap(limits=1, user_api="blas")  # its threads stall on a busy machine
def predict(network: Network, graph: Graph, items: int) -> tuple[Floats, Floats]:
    """The first `items` nodes' grades, and the last layer's attention (the heads' mean) on edges into them.

    It works in NumPy, a layer and a batch at a time, so that no array holds every feature of every edge.
    """
    network = jax.device_get(network)
    embeddings, attention = np.ones((graph.size, 1), np.float32), np.zeros(len(graph.sender))
    width = len(network.head)
    for depth, layer in enumerate(map(_gentle, network.layers)):
        last = depth == len(network.layers) - 1
        wanted = np.arange(items if last else graph.size)
        outputs = np.empty((len(wanted), width), np.float32)
        for nodes in batches(graph, wanted, BATCH_VALUES // width):
            if depth or last:
                edges, inputs = edges_into(graph, nodes)
                block = block_of(edges)
                rows, on_slots = _attend(layer, embeddings[inputs], block)
                if last:
                    attention[graph.edges_into(nodes)] = on_slots.mean(axis=0)[block.log_copies > EMPTY]
            else:
                rows = attend_first(layer, *first_block_into(graph, nodes, exact=True))
            outputs[nodes] = rows[: len(nodes)]
        embeddings = outputs
    return np.asarray(_regress(network, embeddings), float), attention


def _attend(layer: Layer, inputs: Values, block: Block) -> tuple[Values, Values]:
    return attend(layer, inputs, project(inputs, layer.sender), block)


def _gentle(layer: Layer) -> Layer:
    """The vector a is divided by the root of the number of inputs, so that attention leaves an even share slowly."""
    return layer._replace(attention=layer.attention * (len(layer.sender) + EDGE_FEATURES) ** -0.5)


def _regress(network: Network, embeddings: Values) -> Values:
    """Equation 7."""
    return embeddings @ network.head[:, 0] + network.intercept
