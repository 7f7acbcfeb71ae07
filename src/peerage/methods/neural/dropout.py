"""Dropout whose random numbers are drawn once, since drawing them at each epoch is slow to compile and to run."""

from typing import NamedTuple

import jax
import numpy as np
from jax import Array

from ...course.arrays import Bools

WINDOWS = 1 << 16


class Dropout(NamedTuple):
    """A long run of independent decisions, of which each epoch uses a window that starts at a random place."""

    keep: Bools
    scale: float

    @classmethod
    def of(cls, rng: np.random.Generator, size: int, rate: float) -> "Dropout":
        """For an array of `size` values, each dropped with probability `rate`."""
        return cls(rng.random(size + WINDOWS, np.float32) >= rate, 1 / (1 - rate))

    def apply(self, values: Array, draw: Array) -> Array:
        """Zero some values, and scale up the rest to keep the mean."""
        keep = jax.lax.dynamic_slice_in_dim(self.keep, draw % WINDOWS, values.size)
        return values * keep.reshape(values.shape) * self.scale
