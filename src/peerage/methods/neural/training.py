"""Full-batch training with Adam. The loop over epochs is compiled, and suits any network and loss."""

from collections.abc import Callable
from functools import partial
from typing import Annotated, Any, NamedTuple, TypeVar

import jax
import numpy as np
import optax
from jax import Array
from msgspec import Meta

from ...course.arrays import Floats
from .blocks import padded

Parameters = TypeVar("Parameters")
Loss = Callable[[Parameters, Any, Array], Array]  # of the parameters, the data and a random key
Rate = Annotated[float, Meta(gt=0, le=1)]
Epochs = Annotated[int, Meta(ge=1, le=1_000_000)]

EPOCHS_PER_REPORT = 50


class Targets(NamedTuple):
    """Staff grades, padded like the outputs of a block."""

    grade: np.ndarray
    share: np.ndarray  # of the loss; 0 for padding

    @classmethod
    def of(cls, staff: Floats) -> "Targets":
        """Each grade with an equal share."""
        return cls(padded(staff), padded(np.full(len(staff), 1 / len(staff))))

    def squared_error(self, predicted: Array) -> Array:
        """The mean over the real grades."""
        return (predicted - self.grade) ** 2 @ self.share


def train(
    loss: Loss[Parameters],
    parameters: Parameters,
    data: Any,
    rng: np.random.Generator,
    *,
    epochs: int,
    rate: float,
    weight_decay: float,
    report: Callable[[int], None],
) -> Parameters:
    """The parameters after the last epoch. `report` is told how many epochs are done.

    Only `loss` and the shapes of the arrays decide what is compiled: the seed, epochs, rate and decay do not.
    """
    data, seed = jax.device_put(data), rng.integers(2**32, dtype=np.uint32)
    state = _start(parameters)
    for first in range(0, epochs, EPOCHS_PER_REPORT):
        last = min(first + EPOCHS_PER_REPORT, epochs)
        parameters, state = jax.block_until_ready(
            _run(loss, parameters, state, data, seed, first, last, rate, weight_decay)
        )
        report(last)
    return parameters


def _adam(rate: float, weight_decay: float) -> optax.GradientTransformation:
    """Adam with the decay added to the gradient, as PyTorch has it."""
    return optax.chain(optax.add_decayed_weights(weight_decay), optax.adam(rate))


@jax.jit
def _start(parameters: Any) -> optax.OptState:
    return _adam(0, 0).init(parameters)


@partial(jax.jit, static_argnames="loss")
def _run(
    loss: Loss[Parameters],
    parameters: Parameters,
    state: optax.OptState,
    data: Any,
    seed: Array,
    first: int,
    last: int,
    rate: float,
    weight_decay: float,
) -> tuple[Parameters, optax.OptState]:
    key = jax.random.key(seed, impl="threefry2x32")

    def step(epoch: Array, carried: tuple[Any, optax.OptState]) -> tuple[Any, optax.OptState]:
        parameters, state = carried
        gradient = jax.grad(loss)(parameters, data, jax.random.fold_in(key, epoch))
        updates, state = _adam(rate, weight_decay).update(gradient, state, parameters)
        return optax.apply_updates(parameters, updates), state

    return jax.lax.fori_loop(first, last, step, (parameters, state))
