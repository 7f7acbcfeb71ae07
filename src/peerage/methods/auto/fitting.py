"""Numerical tools for learning class-level parameters."""

from collections.abc import Callable
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from ...course.arrays import Bools, Floats, Ints

_LEAST_LOG = -40  # a smaller probability would become subnormal in single precision, and arithmetic on it slow
_NUDGE = 1e-4  # of a prior deviation, for finite differences
_STEP_LENGTHS = (1, 1 / 3, 1 / 9)  # tried in turn until the posterior rises

_Named = TypeVar("_Named", bound=NamedTuple)


def normalised(weights: np.ndarray) -> np.ndarray:
    """Rows that sum to 1."""
    return weights / (weights @ np.ones(weights.shape[-1], weights.dtype))[..., None]


def from_logs(logs: np.ndarray) -> np.ndarray:
    """Probabilities from rows of log weights."""
    shifted = logs - logs.max(axis=-1, keepdims=True)
    return normalised(np.exp(np.maximum(shifted, _LEAST_LOG, out=shifted), out=shifted))


def spread_out(among: Bools, most: int) -> Ints:
    """The positions of at most `most` of these, evenly spaced: class-level parameters need no more."""
    found = np.flatnonzero(among)
    return found if len(found) <= most else found[np.linspace(0, len(found) - 1, most).astype(np.intp)]


class Parameters(Generic[_Named]):
    """Named numbers with independent normal priors, at their current most probable `value`."""

    def __init__(self, mean: _Named, deviation: _Named) -> None:
        self.value, self._named = mean, mean._make
        self._mean, self._deviation = np.array(mean), np.array(deviation)

    def improve(self, log_likelihoods: Callable[[_Named], Floats], steps: int) -> None:
        """Climb the posterior by Gauss-Newton steps (Berndt, Hall, Hall and Hausman, 1974).

        `log_likelihoods` gives one term for each independent case. Given several values of each parameter, as arrays
        of the shape (values, 1, 1), it gives a row of terms for each.
        """

        def log_posterior(terms: Floats, point: Floats) -> float:
            return terms.sum() - (((point - self._mean) / self._deviation) ** 2).sum() / 2

        point, terms = np.array(self.value), log_likelihoods(self.value)
        for _ in range(steps):
            nudged = point + _NUDGE * np.diag(self._deviation)
            scores = (log_likelihoods(self._named(nudged.T[:, :, None, None])) - terms) / _NUDGE
            gradient = scores.sum(axis=1) - (point - self._mean) / self._deviation
            step = np.linalg.solve(scores @ scores.T + np.eye(len(scores)), gradient)
            step *= self._deviation / max(1, np.abs(step).max())
            for length in _STEP_LENGTHS:
                trial = point + length * step
                trial_terms = log_likelihoods(self._named(trial))
                if log_posterior(trial_terms, trial) >= log_posterior(terms, point):
                    point, terms = trial, trial_terms
                    break
        self.value = self._named(point)
