"""Numerical tools for the model's class-level parameters."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ...course.arrays import Floats, Ints

_NUDGE = 1e-4


def normalised(weights: np.ndarray) -> np.ndarray:
    """Rows that sum to 1."""
    return weights / (weights @ np.ones(weights.shape[-1], weights.dtype))[..., None]


def from_logs(logs: np.ndarray) -> np.ndarray:
    """Probabilities from rows of log weights. None is so small that arithmetic on it becomes slow."""
    shifted = logs - logs.max(axis=-1, keepdims=True)
    return normalised(np.exp(np.maximum(shifted, -40, out=shifted), out=shifted))


def spread_out(among: Ints, most: int) -> Ints:
    """At most `most` of the positions, evenly spaced: class-level parameters need no more."""
    return among if len(among) <= most else among[np.linspace(0, len(among) - 1, most).astype(np.intp)]


@dataclass
class Parameters:
    """Numbers with independent normal priors, at their current most probable `value`."""

    mean: Floats
    deviation: Floats
    value: Floats

    @classmethod
    def with_priors(cls, *priors: tuple[float, float]) -> "Parameters":
        mean, deviation = np.array(priors).T
        return cls(mean, deviation, mean)

    def improve(self, log_likelihoods: Callable[[Floats], Floats], steps: int) -> None:
        """Climb the posterior by Gauss-Newton steps (Berndt, Hall, Hall and Hausman, 1974).

        `log_likelihoods` gives one term for each independent case.
        """

        def height(terms: Floats, value: Floats) -> float:
            return terms.sum() - (((value - self.mean) / self.deviation) ** 2).sum() / 2

        terms = log_likelihoods(self.value)
        for _ in range(steps):
            nudged = self.value + _NUDGE * np.diag(self.deviation)
            scores = np.array([log_likelihoods(value) - terms for value in nudged]) / _NUDGE
            gradient = scores.sum(axis=1) - (self.value - self.mean) / self.deviation
            step = np.linalg.solve(scores @ scores.T + np.eye(len(scores)), gradient)
            step *= self.deviation / max(1, np.abs(step).max())
            for length in (1, 1 / 3, 1 / 9):
                value = self.value + length * step
                if height(trial := log_likelihoods(value), value) >= height(terms, self.value):
                    self.value, terms = value, trial
                    break
