"""GCN-SOAN: graph convolutions along the reviews, as in github.com/naman-ali/GCN-SOAN. See docs/methods.md."""

from itertools import pairwise
from typing import Annotated, ClassVar, NamedTuple

import jax
import numpy as np
from jax import Array
from msgspec import Meta

from ...course.arrays import Ints
from ...course.model import Course
from ..base import Context
from .attention import glorot, received
from .blocks import Block, averaging_edges_into, block_of, padded
from .graph import EdgeKind, Graph, build_graph
from .operations import Values, elu
from .supervised import Fit, Part, Supervised
from .training import Rate, Targets, train

NODE_FEATURES = 10  # all of them 1


class Convolution(NamedTuple):
    """One layer's parameters."""

    matrix: Values  # (inputs, outputs)
    bias: Values  # (outputs,)


class Field(NamedTuple):
    """The part of the graph that some items' grades depend on."""

    mean_weight: np.ndarray  # of the edges into a node, which is all that the first layer can tell of it
    blocks: list[Block]  # of the later layers


class GcnSoan(Supervised, frozen=True):
    """Without social edges, the defaults are those of the published code."""

    name: ClassVar[str] = "gcn-soan"

    social: bool | None = None  # add edges for authorship and ties; by default, if the course has ties
    layers: Annotated[int, Meta(ge=2, le=8)] | None = None  # by default 2, or 3 with those edges
    hidden: Annotated[int, Meta(ge=1, le=1024)] = 64
    rate: Rate | None = None  # by default 0.02, or 0.005 with more than two layers, whose sigmoid can otherwise jam

    def fit_part(self, course: Course, part: Part, context: Context) -> Fit:
        social = len(course.ties.student) > 0 if self.social is None else self.social
        layers = self.layers or (3 if social else 2)
        relations = [EdgeKind.GRADER, EdgeKind.AUTHOR, EdgeKind.TIE] if social else [EdgeKind.GRADER]
        graph = build_graph(course, part.included).keeping(relations)
        rng = np.random.default_rng(context.seed)
        network = train(
            loss,
            new_network(rng, layers, self.hidden),
            (field_of(graph, part.labelled, layers), Targets.of(padded(part.staff, fill=np.nan))),
            rng,
            rates=np.full(self.epochs, self.rate or (0.02 if layers == 2 else 0.005)),
            weight_decay=0.0,
            report=lambda done: context.progress(f"Training on {part.name}", done, self.epochs),
        )
        grade = grades(network, field_of(graph, np.arange(part.size), layers))
        return Fit(np.asarray(grade, float)[: part.size])


def new_network(rng: np.random.Generator, layers: int, hidden: int) -> list[Convolution]:
    """An untrained network."""
    widths = [NODE_FEATURES] + [hidden] * (layers - 1) + [1]
    return [Convolution(glorot(rng, *shape), np.zeros(shape[1], np.float32)) for shape in pairwise(widths)]


def field_of(graph: Graph, nodes: Ints, layers: int) -> Field:
    """Senders that the first layer cannot tell apart share a row. Without social edges, that is all of them."""
    blocks: list[Block] = []
    for depth in range(layers - 1, 0, -1):
        senders = np.flatnonzero(np.bincount(graph.sender[graph.edges_into(nodes)]))
        kind = np.zeros(graph.size, np.intp)
        distinct, kind[senders] = np.unique(graph.mean_weight[senders] if depth == 1 else senders, return_inverse=True)
        blocks.insert(0, block_of(averaging_edges_into(graph, nodes, kind)))
        nodes = senders
    return Field(padded(distinct), blocks)


@jax.jit
def grades(network: list[Convolution], field: Field) -> Array:
    """Each layer takes the mean over a node's incoming edges of weight times projected sender, and adds a bias."""
    first, *later = network
    values = field.mean_weight[:, None] * first.matrix.sum(axis=0) + first.bias
    for layer, block in zip(later, field.blocks, strict=True):
        messages = (elu(values) @ layer.matrix)[block.sender] * block.features
        values = received(messages.sum(axis=1), block) + layer.bias
    return jax.nn.sigmoid(values[:, 0])


def loss(network: list[Convolution], examples: tuple[Field, Targets], draw: Array) -> Array:
    """The mean squared error."""
    field, targets = examples
    return targets.squared_error(grades(network, field))
