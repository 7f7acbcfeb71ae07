"""The chance of each score, given the quality of the work and the kind of grader."""

from itertools import pairwise

import numpy as np
from scipy.special import ndtr

from ...course.arrays import Floats, Ints
from ..relations import Relation
from .fitting import normalised
from .graders import CAREFUL, KINDS, LEAN, NOISE, RANDOM
from .levels import Levels
from .messages import blocks

# Even a careful grader's review is made in one of six ways: honestly, raised, lowered, or blindly at the top, at the
# bottom or anywhere. Each row is the prior for one `Relation`, counted in reviews.
_WAYS = np.array(
    [
        [200, 0, 0, 0.2, 0.2, 0.2],
        [60, 1.0, 0, 0.5, 0.15, 0.15],
        [3, 0, 1.0, 0.02, 0.3, 0.1],
        [3, 1.0, 0, 0.5, 0.02, 0.02],
        [2, 2.0, 0, 1.0, 0.02, 0.02],
    ]
)
_SEEING = 3  # the first ways depend on the work
_FAVOUR = 1.2  # how far a raised or lowered review is moved, in units of `Levels.unit`


class Scoring:
    """Reviews with the same score and relation share a cell, and with it one table of likelihoods."""

    def __init__(self, levels: Levels, relation: Ints, grid: Floats) -> None:
        cell = levels.of_review * len(Relation) + relation
        self.order = np.argsort(cell.astype(np.min_scalar_type(cell.max())), kind="stable")  # of the reviews, by cell
        cells, self.sizes = np.unique(cell, return_counts=True)
        self.spans = [blocks(*ends) for ends in pairwise([0, *np.cumsum(self.sizes)])]
        self.parts = [(cell, rows) for cell, span in enumerate(self.spans) for rows in span]
        level, self._relation = np.divmod(cells, len(Relation))

        self.noise = np.hypot(levels.unit * NOISE, (grid[1] - grid[0]) / 2)  # by careful kind
        self._opinion = grid[:, None] + levels.unit * LEAN  # the mean one, by quality and careful kind
        self._favour = levels.unit * _FAVOUR
        shifted = self._opinion + self._favour * np.array([0, 1, -1])[:, None, None]
        upper, lower = (end[:, None, None, None] for end in (levels.upper, levels.lower))
        self._seeing = (ndtr((upper - shifted) / self.noise) - ndtr((lower - shifted) / self.noise))[level]
        self._blind = levels.blind[level]
        self._set_ways(_WAYS)

    def _set_ways(self, counts: Floats) -> None:
        """Make `tables`, by cell, quality and kind. One-mark habits are scored per reviewer instead, so have 1."""
        self._ways = ways = normalised(counts)[self._relation]
        self.tables = np.ones((len(ways), len(self._opinion), KINDS), np.float32)
        blind = (ways[:, _SEEING:] * self._blind).sum(axis=1)[:, None, None] + 1e-7
        self.tables[:, :, :CAREFUL] = np.einsum("cw,cwqk->cqk", ways[:, :_SEEING], self._seeing) + blind
        self.tables[:, :, RANDOM] = self._blind[:, -1:]

    def learn(self, weights: np.ndarray) -> None:
        """Learn how often each relation reviews in each way. `weights * tables` is the expected count of reviews."""
        careful = weights[:, :, :CAREFUL]
        seeing, blind = (
            np.einsum("cqk,cwqk->cw", careful, self._seeing),
            careful.sum(axis=(1, 2))[:, None] * self._blind,
        )
        self._set_ways(_WAYS + np.eye(len(Relation))[self._relation].T @ (np.hstack([seeing, blind]) * self._ways))

    def breakdown(self, cell: int) -> np.ndarray:
        """The parts of a cell's table, over careful kinds, that are no habit and are a slip, and its mean favour."""
        honest, raised, lowered = self._ways[cell, :_SEEING, None, None] * self._seeing[cell]
        top, _, anywhere = self._ways[cell, _SEEING:] * self._blind[cell]
        slip = np.full_like(honest, anywhere + top * (self._relation[cell] == Relation.STRANGER))  # with no motive
        return np.array([honest + raised + lowered + slip, slip, self._favour * (raised - lowered)], np.float32)

    @property
    def mean_score(self) -> Floats:
        """The mean honest score, within the scale, by quality and careful kind."""
        return _above_zero(self._opinion, self.noise) - _above_zero(self._opinion - 1, self.noise)


def _above_zero(mean: Floats, deviation: Floats) -> Floats:
    """The expected positive part of a normal variable."""
    z = mean / deviation
    return mean * ndtr(z) + deviation * np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi)
