"""Full-batch training with Adam. The loop over epochs is compiled, and suits any network and loss."""

from collections.abc import Callable
from functools import partial
from itertools import accumulate
from math import prod
from typing import Annotated, Any, NamedTuple, TypeVar

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from msgspec import Meta

from ...course.arrays import Floats

Parameters = TypeVar("Parameters")
Loss = Callable[[Parameters, Any, Array], Array]  # of the parameters, the data and a random whole number
Rate = Annotated[float, Meta(gt=0, le=1)]
Epochs = Annotated[int, Meta(ge=1, le=1_000_000)]

EPOCHS_PER_REPORT = 50
MEAN_DECAY, SQUARE_DECAY, EPSILON = 0.9, 0.999, 1e-8  # Adam's, from Kingma and Ba (2015)

# An epoch is many small steps. Sharing one among threads costs more than it saves, and so does optimising it further.
COMPILER_OPTIONS = {"xla_disable_hlo_passes": "cpu-parallel-task-assigner", "xla_backend_optimization_level": 1}


class Targets(NamedTuple):
    """Staff grades, padded like the outputs of a block."""

    grade: np.ndarray
    share: np.ndarray  # of the loss; 0 for padding

    @classmethod
    def of(cls, staff: Floats) -> "Targets":
        """Each grade with an equal share, and each NaN with none."""
        known = ~np.isnan(staff)
        return cls(np.nan_to_num(staff).astype(np.float32), (known / known.sum()).astype(np.float32))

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
    leaves, tree = jax.tree.flatten(jax.device_get(parameters))
    layout, flat = Layout(tree, tuple(map(np.shape, leaves))), np.concatenate(leaves, axis=None, dtype=np.float32)
    state, data = jax.device_put(((flat, np.zeros_like(flat), np.zeros_like(flat)), data))
    for done in range(0, len(rates), EPOCHS_PER_REPORT):
        run = rates[done : done + EPOCHS_PER_REPORT]
        epoch = done + 1 + np.arange(EPOCHS_PER_REPORT)
        rate, correction = np.resize(run, len(epoch)) / (1 - MEAN_DECAY**epoch), 1 / (1 - SQUARE_DECAY**epoch)
        steps = np.stack([rate, correction], axis=1, dtype=np.float32)
        draws = rng.integers(2**31, size=len(epoch), dtype=np.int32)
        state = jax.block_until_ready(_run(loss, layout, state, data, len(run), steps, draws, weight_decay))
        report(done + len(run))
    return layout.tree_of(np.asarray(state[0]))


class Layout(NamedTuple):
    """Where each array of parameters lies in one vector, which Adam updates in far fewer steps."""

    tree: Any
    shapes: tuple[tuple[int, ...], ...]

    def tree_of(self, flat: Array | np.ndarray) -> Any:
        ends = accumulate(map(prod, self.shapes))
        return self.tree.unflatten(
            flat[end - prod(shape) : end].reshape(shape) for end, shape in zip(ends, self.shapes, strict=True)
        )


State = tuple[Array, Array, Array]  # the parameters, and the running means of their gradient and of its square


@partial(jax.jit, static_argnames=("loss", "layout"), compiler_options=COMPILER_OPTIONS)
def _run(
    loss: Loss[Any],
    layout: Layout,
    state: State,
    data: Any,
    epochs: int,
    steps: Array,
    draws: Array,
    weight_decay: float,
) -> State:
    """Adam with the decay added to the gradient, as PyTorch has it.

    `steps` holds each epoch's rate and the factor for the running square, both corrected for the start at 0.
    """

    def step(epoch: Array, state: State) -> State:
        (flat, mean, square), (rate, correction) = state, steps[epoch]
        slopes = jax.tree.leaves(jax.grad(loss)(layout.tree_of(flat), data, draws[epoch]))
        gradient = jnp.concatenate([slope.ravel() for slope in slopes]) + weight_decay * flat
        mean = MEAN_DECAY * mean + (1 - MEAN_DECAY) * gradient
        square = SQUARE_DECAY * square + (1 - SQUARE_DECAY) * gradient**2
        return flat - rate * mean / (jnp.sqrt(square * correction) + EPSILON), mean, square

    return jax.lax.fori_loop(0, epochs, step, state)
