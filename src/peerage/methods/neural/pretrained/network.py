"""The pretrained network. Its second half takes the known staff grades as inputs and calibrates to them.

The course's node and each task's node hold sums over the staff-graded work. From those sums, a few Bayesian linear
models on features that the network makes are solved in closed form, so any number of staff grades will do.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from .batch import Batch
from .layers import Perceptron, total
from .reading import CONTEXT, WIDTH, Reader, read

METHOD = "resan-pretrained"
ACCOUNTS, FEATURES = 3, 5
_FREEDOM = np.array([6.0, 6.0, 60.0], np.float32)  # how firmly each account holds to its noise level, in staff grades
_SUMMARY = 8


class Network(NamedTuple):
    reader: Reader
    item: Perceptron  # each account's mean and noise, and the features
    prior: Perceptron  # each account's chance, and the deviations of its coefficients
    summary: Perceptron  # what a staff grade says beyond the linear models
    output: Perceptron

    @classmethod
    def new(cls, rng: np.random.Generator) -> "Network":
        return cls(
            Reader.new(rng),
            Perceptron.new(rng, WIDTH + CONTEXT, 2 * WIDTH, 2 * ACCOUNTS + FEATURES - 2, 0.3),
            Perceptron.new(rng, CONTEXT, WIDTH, ACCOUNTS * (FEATURES + 2), 0.3),
            Perceptron.new(rng, 5, 2 * _SUMMARY, _SUMMARY),
            Perceptron.new(rng, WIDTH + _SUMMARY + ACCOUNTS + 4, WIDTH, 4, 0.1),
        )


class Prediction(NamedTuple):
    """Per item, the distribution of the staff's grade."""

    mean: Array
    low: Array  # the 5% point
    high: Array
    variance: Array
    level_variance: Array  # the part of it that the task's other work shares
    attention: Array  # per edge into an item


def predict(network: Network, batch: Batch, shown: Array) -> Prediction:
    """`shown` is 1 for the items whose staff grade the network may see."""
    item, context, attention = read(network.reader, batch)
    course, courses = batch.task_course[batch.item_task], len(batch.unit)
    unit = batch.unit[course]
    staff = jnp.where(shown > 0, (batch.staff - batch.level) / unit, 0)
    mean, variance, shared, chance = _calibrate(network, batch, item, context, staff, shown)

    place, deviation = 4 * (batch.level + unit * mean - 0.7), jnp.sqrt(variance)
    miss = jnp.tanh((staff - mean) / deviation / 3) * 3
    told = network.summary(jnp.stack([staff.clip(-6, 6), miss, place, jnp.log(deviation), batch.staff >= 1], axis=1))
    summary = total(told * shown[:, None], course, courses) / (total(shown, course, courses)[:, None] + 8)
    figures = jnp.stack([mean, place, jnp.log(deviation), jnp.log(unit / 0.2)], axis=1)
    shift, wider, below, above = network.output(item, summary[course], chance[course], figures).T
    grade, deviation = batch.level + unit * (mean + deviation * shift), unit * deviation * jnp.exp(wider)
    low, high = (grade + 1.645 * deviation * reach for reach in (-jnp.exp(below), jnp.exp(above)))
    return Prediction(grade, low, high, deviation**2, deviation**2 * shared / variance, attention.mean(axis=1))


def _calibrate(
    network: Network, batch: Batch, item: Array, context: Array, staff: Array, shown: Array
) -> tuple[Array, Array, Array, Array]:
    """Each item's mean, variance and the shared part of that, and each course's belief in each account.

    In each account, staff grade = mean + course's coefficients · features + task's level + noise of unknown size.
    """
    task, tasks, courses = batch.item_task, len(batch.task), len(batch.unit)
    course, made = batch.task_course[task], network.item(item, context[task])
    start = item[:, :1] + made[:, :ACCOUNTS]
    noise = jnp.exp(3 * jnp.tanh(made[:, ACCOUNTS : 2 * ACCOUNTS] / 3) * 2 - 1.4)
    features = jnp.concatenate([jnp.ones_like(start[:, :1]), item[:, :1], made[:, 2 * ACCOUNTS :]], axis=1)
    size = total(batch.reviewed, task, tasks)[:, None]
    typical = total(context * size, batch.task_course, courses) / (total(size, batch.task_course, courses) + 1e-6)
    prior = network.prior(typical).reshape(courses, ACCOUNTS, -1)
    deviation = jnp.exp(3 * jnp.tanh(prior[..., 1:] / 3) - np.array([[2.0], [1.0], [2.0]], np.float32))
    scale, task_variance = deviation[..., 1:], deviation[batch.task_course, :, 0] ** 2 / 4

    # Sums over each task's staff grades, of products of [1, features, residual]: (tasks, accounts, 2 + FEATURES, same).
    row = jnp.concatenate(
        [jnp.broadcast_to(features[:, None], (*start.shape, FEATURES)), (staff[:, None] - start)[..., None]], axis=-1
    )
    weighted = row * (shown[:, None] / noise)[..., None]
    sums = total((weighted[..., :, None] * row[..., None, :]).reshape(len(row), -1), task, tasks)
    sums = sums.reshape(tasks, ACCOUNTS, FEATURES + 1, -1)
    # The first feature is 1, so the first row of the sums is all that eliminating the task's own level needs.
    level_variance = task_variance / (1 + task_variance * sums[..., 0, 0])
    absorbed = level_variance[..., None] * sums[..., 0, :]
    gram = total(sums - absorbed[..., :, None] * sums[..., 0, None, :], batch.task_course, courses)
    precision = np.eye(FEATURES, dtype=np.float32) + scale[..., :, None] * gram[..., :-1, :-1] * scale[..., None, :]
    covariance = scale[..., :, None] * jnp.linalg.inv(precision) * scale[..., None, :]
    coefficients = (covariance * gram[..., None, :-1, -1]).sum(axis=-1)

    count = total(shown, course, courses)[:, None]
    misfit = jnp.maximum(gram[..., -1, -1] - (coefficients * gram[..., :-1, -1]).sum(axis=-1), 0)
    widths = total(jnp.log(noise) * shown[:, None], course, courses) + jnp.linalg.slogdet(precision)[1]
    widths += total(jnp.log1p(task_variance * sums[..., 0, 0]), batch.task_course, courses)
    gamma = jax.scipy.special.gammaln((_FREEDOM + count) / 2) - jax.scipy.special.gammaln(_FREEDOM / 2)
    evidence = gamma - (count * np.log(_FREEDOM / 2) + widths + (_FREEDOM + count) * jnp.log1p(misfit / _FREEDOM)) / 2
    chance = jax.nn.softmax(prior[..., 0] + evidence)
    noise_level = ((_FREEDOM + misfit) / (_FREEDOM + count - 2))[course]

    unexplained = features[:, None] - absorbed[task, :, :-1]
    means = start + absorbed[task, :, -1] + (unexplained * coefficients[course]).sum(axis=-1)
    doubt = (unexplained[..., :, None] * covariance[course] * unexplained[..., None, :]).sum(axis=(-1, -2))
    doubt = noise_level * (doubt + level_variance[task])
    mean = (chance[course] * means).sum(axis=1)
    shared = (chance[course] * doubt).sum(axis=1)
    rest = (chance[course] * (noise_level * noise + (means - mean[:, None]) ** 2)).sum(axis=1)
    return mean, shared + rest, shared, chance
