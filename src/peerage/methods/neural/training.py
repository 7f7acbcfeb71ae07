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
Loss = Callable[[Parameters, Any, Array], Array]  # of the parameters, the data and a random whole number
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
    rates: Floats,
    weight_decay: float,
    report: Callable[[int], None],
) -> Parameters:
    """The parameters after one epoch at each of the `rates`. `report` is told how many epochs are done.

    Only `loss` and the shapes of the arrays decide what is compiled: the seed, rates and decay do not.
    """
    data = jax.device_put(data)
    state = jax.tree.map(lambda like: np.zeros(like.shape, like.dtype), jax.eval_shape(_adam(0, 0).init, parameters))
    for done in range(0, len(rates), EPOCHS_PER_REPORT):
        run = rates[done : done + EPOCHS_PER_REPORT]
        draws = rng.integers(2**31, size=EPOCHS_PER_REPORT, dtype=np.int32)
        parameters, state = jax.block_until_ready(
            _run(loss, parameters, state, data, len(run), np.resize(run, len(draws)), draws, weight_decay)
        )
        report(done + len(run))
    return parameters


def _adam(rate: Array | float, weight_decay: float) -> optax.GradientTransformation:
    """Adam with the decay added to the gradient, as PyTorch has it."""
    return optax.chain(optax.add_decayed_weights(weight_decay), optax.adam(rate))


@partial(jax.jit, static_argnames="loss")
def _run(
    loss: Loss[Parameters],
    parameters: Parameters,
    state: optax.OptState,
    data: Any,
    epochs: int,
    rates: Array,
    draws: Array,
    weight_decay: float,
) -> tuple[Parameters, optax.OptState]:
    def step(epoch: Array, carried: tuple[Any, optax.OptState]) -> tuple[Any, optax.OptState]:
        parameters, state = carried
        gradient = jax.grad(loss)(parameters, data, draws[epoch])
        updates, state = _adam(rates[epoch], weight_decay).update(gradient, state, parameters)
        return optax.apply_updates(parameters, updates), state

    return jax.lax.fori_loop(0, epochs, step, (parameters, state))
