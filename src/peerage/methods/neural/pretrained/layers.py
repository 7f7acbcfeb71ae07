"""Small building blocks."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from ..attention import glorot
from ..operations import Values


class Perceptron(NamedTuple):
    """One hidden layer."""

    inward: Array
    bias: Array
    outward: Array

    @classmethod
    def new(cls, rng: np.random.Generator, inputs: int, hidden: int, outputs: int, gain: float = 1) -> "Perceptron":
        return cls(
            glorot(rng, inputs, hidden),
            jax.device_put(np.zeros(hidden, np.float32)),
            jax.device_put(gain * np.asarray(glorot(rng, hidden, outputs))),
        )

    def __call__(self, *parts: Values) -> Array:
        return jax.nn.silu(jnp.concatenate(parts, axis=-1) @ self.inward + self.bias) @ self.outward


def total(values: Values, group: Values, size: int) -> Array:
    """Sums within sorted groups."""
    return jax.ops.segment_sum(values, group, size, indices_are_sorted=True)
