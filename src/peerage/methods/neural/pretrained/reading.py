"""The first half of the network: attention between work and graders, with a node for each task and for the course."""

from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array

from ..attention import Layer, attend, glorot, new_layer, received
from ..blocks import Block
from ..operations import Values
from .batch import EDGE, IS_REVIEW, Batch
from .features import ITEM, REVIEWER, TASK
from .layers import Perceptron, total

WIDTH, CONTEXT, HEADS, ROUNDS = 32, 24, 4, 3
_POOLED = 3  # edge values that each head averages


class Step(NamedTuple):
    """Updates one kind of node from the other."""

    attention: Layer
    update: Perceptron


class Reader(NamedTuple):
    item: Perceptron
    reviewer: Perceptron
    task: Perceptron
    to_items: list[Step]
    to_tasks: list[Perceptron]
    to_reviewers: list[Step]

    @classmethod
    def new(cls, rng: np.random.Generator) -> "Reader":
        def step() -> Step:
            attention = new_layer(rng, WIDTH, HEADS, WIDTH // HEADS)._replace(edge=glorot(rng, EDGE + 2, WIDTH))
            return Step(attention, Perceptron.new(rng, 2 * WIDTH + HEADS * _POOLED + CONTEXT, 2 * WIDTH, WIDTH, 0.3))

        return cls(
            Perceptron.new(rng, ITEM + CONTEXT, WIDTH, WIDTH, 0.5),
            Perceptron.new(rng, REVIEWER + CONTEXT, WIDTH, WIDTH, 0.5),
            Perceptron.new(rng, TASK, 2 * WIDTH, CONTEXT),
            [step() for _ in range(ROUNDS)],
            [Perceptron.new(rng, 2 * CONTEXT + 3 * WIDTH, 3 * WIDTH, CONTEXT, 0.3) for _ in range(ROUNDS)],
            [step() for _ in range(ROUNDS - 1)],
        )


def read(reader: Reader, batch: Batch) -> tuple[Array, Array, Array]:
    """The embeddings of the items and of the tasks, and the last attention on each edge into an item.

    A node's first feature is a running estimate, of an item's standing or a reviewer's lean.
    """
    context = reader.task(batch.task)
    item = reader.item(batch.item, context[batch.item_task]).at[:, 0].set(batch.item[:, 0])
    reviewer = reader.reviewer(batch.reviewer, context[batch.reviewer_task]).at[:, 0].set(0)
    for depth in range(ROUNDS):
        if depth:
            nodes = jnp.concatenate([item, reviewer])
            change, _ = _step(reader.to_reviewers[depth - 1], nodes, batch.to_reviewers, context[batch.reviewer_task])
            reviewer += change
        nodes = jnp.concatenate([item, reviewer])
        change, attention = _step(reader.to_items[depth], nodes, batch.to_items, context[batch.item_task])
        item += change
        context += reader.to_tasks[depth](context, *_gather_up(batch, item, reviewer, context))
    return item, context, attention


def _step(step: Step, nodes: Array, block: Block, context: Array) -> tuple[Array, Array]:
    """ReSAN's attention, which also sees what each score leaves unexplained, and also averages the scores."""
    edge, sender = block.features[:, 0], block.sender[:, 0]  # each edge has a row to itself
    is_review, own = edge[:, IS_REVIEW].sum(axis=1), nodes[block.own_row]
    corrected = (edge[:, 0] - nodes[sender, 0]) * is_review
    residual = (corrected - own[block.receiver, 0]) * is_review
    features: Any = jnp.concatenate([residual[:, None], jnp.abs(residual)[:, None], edge], axis=1)[:, None]
    heard, attention = attend(step.attention, nodes, nodes @ step.attention.sender, block._replace(features=features))
    attention = attention[..., 0].T
    values = jnp.stack([corrected, jnp.abs(residual), is_review], axis=1)
    pooled = received((attention[:, :, None] * values[:, None]).reshape(len(values), -1), block)
    return step.update(own, heard, pooled, context), attention


def _gather_up(batch: Batch, item: Array, reviewer: Array, context: Array) -> list[Array]:
    """For each task: the mean of its items, and the means of its course's items, reviewers and tasks."""
    tasks, courses, course = len(batch.task), len(batch.unit), batch.task_course

    def counted(values: Array, group: Values, weight: Values) -> Array:
        return total(jnp.pad(values, ((0, 0), (0, 1)), constant_values=1) * weight[:, None], group, tasks)

    items = counted(item, batch.item_task, batch.reviewed)
    reviewers = counted(reviewer, batch.reviewer_task, jnp.ones(len(reviewer)))
    contexts = jnp.concatenate([context * items[:, -1:], items[:, -1:]], axis=1)
    sums = [items, *(total(part, course, courses)[course] for part in (items, reviewers, contexts))]
    return [part[:, :-1] / jnp.maximum(part[:, -1:], 1) for part in sums]
