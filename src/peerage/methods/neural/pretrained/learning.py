"""Teach the network to predict hidden staff grades from the shown ones."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array

from .batch import Batch, Sizes
from .layers import total
from .network import Network, predict

SIZES = Sizes(items=1024, reviewers=1024, tasks=32, courses=8, item_edges=4096, reviewer_edges=5120)
_MOST_SHOWN = 0.3


def show_some(batch: Batch, rng: np.random.Generator) -> np.ndarray:
    """Which staff grades to show: in each course none, a few, or up to 30% of the work."""
    courses = len(batch.unit)
    share = np.exp(rng.uniform(np.log(0.03), np.log(_MOST_SHOWN), courses)) * (rng.random(courses) > 0.12)
    return batch.graded * (rng.random(len(batch.graded)) < share[batch.task_course[batch.item_task]])


def loss(network: Network, batch: Batch, shown: Array) -> Array:
    """Per course, the log of the RMSE and of the interval score on the hidden grades, and the variances' log score."""
    predicted, hidden = predict(network, batch, shown), batch.graded * (1 - shown)
    course, error = batch.task_course[batch.item_task], predicted.mean - batch.staff
    count = total(hidden, course, len(batch.unit))

    def mean(values: Array) -> Array:
        return total(values * hidden, course, len(count)) / jnp.maximum(count, 1)

    low, high = predicted.low, predicted.high
    width = 0.97 * (high.clip(max=1) - low.clip(0)) + 0.03 * (high - low)  # running past the scale costs almost nothing
    interval = jnp.abs(width) + 20 * (jax.nn.relu(low - batch.staff) + jax.nn.relu(batch.staff - high))
    spread = jax.lax.stop_gradient(error) ** 2 / predicted.variance + jnp.log(predicted.variance)
    plain = batch.level + batch.unit[course] * batch.item[:, 0] - batch.staff
    scale = jnp.log(mean(plain**2) + 1e-4) / 2  # so that the figure reads as a gain over the plain mean
    per_course = jnp.log(mean(error**2) + 1e-4) / 2 - scale
    per_course += 3 * jax.nn.relu(per_course)  # doing worse than the plain mean counts four times
    per_course += 0.15 * (jnp.log(mean(interval) + 0.02) - scale - 1.4) + 0.05 * (mean(spread) - 2 * scale - 1)
    weight = jnp.sqrt(count)
    return per_course @ weight / jnp.maximum(weight.sum(), 1)


def optimiser(rate: float | Array) -> optax.GradientTransformation:
    return optax.chain(optax.clip_by_global_norm(1), optax.contrib.muon(rate, weight_decay=0.01, consistent_rms=0.2))


@jax.jit
def step(network: Network, state: Any, batch: Batch, shown: Array, rate: float) -> tuple[Network, Any, Array]:
    value, gradient = jax.value_and_grad(loss)(network, batch, shown)
    gradient = jax.tree.map(lambda part: jnp.where(jnp.isfinite(value) & jnp.isfinite(part), part, 0), gradient)
    updates, state = optimiser(rate).update(gradient, state, network)
    return optax.apply_updates(network, updates), state, value
