"""The likelihood of each score, given the quality of the work and the kind of grader."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from ...course.arrays import Floats, Ints
from ..relations import Relation
from .fitting import normalised
from .graders import ALL_BOTTOM, ALL_TOP, CAREFUL, KINDS, LEAN, NOISE, RANDOM
from .levels import Levels
from .messages import batches, blocks


class Ways(NamedTuple):
    """How a careful grader's review may be made. The first three ways depend on the work, and the rest are blind."""

    honest: float
    raised: float = 0
    lowered: float = 0
    top: float = 0
    bottom: float = 0
    anywhere: float = 0


# Dirichlet priors, counted in reviews. Strangers are firmly honest; of declared ties the course soon teaches more.
_WAYS = {
    Relation.STRANGER: Ways(honest=200, top=0.2, bottom=0.2, anywhere=0.2),
    Relation.MUTUAL: Ways(honest=60, raised=1, top=0.5, bottom=0.15, anywhere=0.15),
    Relation.RIVAL: Ways(honest=3, lowered=1, top=0.02, bottom=0.3, anywhere=0.1),
    Relation.FRIEND: Ways(honest=3, raised=1, top=0.5, bottom=0.02, anywhere=0.02),
    Relation.SELF: Ways(honest=2, raised=2, top=1, bottom=0.02, anywhere=0.02),
}
_PRIOR_COUNTS = np.array([_WAYS[relation] for relation in Relation])
_SEEING = Ways._fields.index("top")  # how many ways depend on the work
_FAVOUR = 1.2  # how far a raised or lowered review is moved, in `Levels.unit`: just clear of ordinary noise
_NEVER = 1e-7  # the least likelihood of a score, so that a message can be divided out again


def score_likelihood(levels: Levels, opinion: Floats, noise: Floats) -> Floats:
    """Equation 3: the chance of each level (the first axis) from a grader with this mean opinion and noise."""
    upper, lower = (end.reshape(-1, *[1] * opinion.ndim) for end in (levels.upper, levels.lower))
    return ndtr((upper - opinion) / noise) - ndtr((lower - opinion) / noise)


class Scoring:
    """Reviews with the same score and relation share a cell, and with it one table of likelihoods."""

    def __init__(self, levels: Levels, relation: Ints, grid: Floats, spacing: float) -> None:
        cell = levels.of_review * len(Relation) + relation
        self.order = np.argsort(cell.astype(np.min_scalar_type(cell.max())), kind="stable")  # of the reviews, by cell
        cells = np.flatnonzero(sizes := np.bincount(cell))
        self.sizes = sizes[cells]
        spans = [blocks(*ends) for ends in pairwise([0, *np.cumsum(self.sizes)])]
        self.runs = [(cell, rows) for cell, span in enumerate(spans) for rows in span]
        self.batches = batches(self.runs)
        self.sample = batches([(cell, span[0]) for cell, span in enumerate(spans)])  # stands for the rest of each cell
        level, self._relation = np.divmod(cells, len(Relation))

        self.noise = np.hypot(levels.unit * NOISE, spacing / 2)  # by careful kind
        self._opinion = grid[:, None] + levels.unit * LEAN  # the mean one, by quality and careful kind
        self._favour = levels.unit * _FAVOUR
        opinions = np.array([self._opinion, self._opinion + self._favour, self._opinion - self._favour])
        self._seeing = score_likelihood(levels, opinions, self.noise)[level]
        self._top, self._bottom, self._anywhere = levels.is_top[level], levels.is_bottom[level], levels.width[level]
        self._blind = np.column_stack([self._top, self._bottom, self._anywhere])
        self._mix_ways(_PRIOR_COUNTS)

    def _mix_ways(self, counts: Floats) -> None:
        """Equation 4: make `tables`, by cell, quality and kind. `ALL_SAME` is scored per reviewer, so it has 1."""
        self._ways = ways = normalised(counts)[self._relation]
        self.tables = np.ones((len(ways), len(self._opinion), KINDS), np.float32)
        blind = (ways[:, _SEEING:] * self._blind).sum(axis=1)[:, None, None] + _NEVER
        self.tables[:, :, :CAREFUL] = np.einsum("cw,cwqk->cqk", ways[:, :_SEEING], self._seeing) + blind
        for habit, chance in ((RANDOM, self._anywhere), (ALL_TOP, self._top), (ALL_BOTTOM, self._bottom)):
            self.tables[:, :, habit] = chance[:, None] + _NEVER

    def learn(self, weights: np.ndarray) -> None:
        """Learn how often each relation reviews in each way. `weights * tables` is the expected count of reviews."""
        careful = weights[:, :, :CAREFUL]
        seeing = np.einsum("cqk,cwqk->cw", careful, self._seeing)
        blind = careful.sum(axis=(1, 2))[:, None] * self._blind
        counts = np.eye(len(Relation))[self._relation].T @ (np.hstack([seeing, blind]) * self._ways)
        self._mix_ways(_PRIOR_COUNTS + counts)

    def breakdown(self, cell: int) -> tuple[np.ndarray, float, np.ndarray | None]:
        """A cell's table over careful kinds: the part meant as a judgement, the blind rest, and any favour shown."""
        ways = Ways(*self._ways[cell])
        honest, raised, lowered = self._ways[cell, :_SEEING, None, None] * self._seeing[cell]
        motiveless, top = self._relation[cell] == Relation.STRANGER, ways.top * self._top[cell]
        meant = honest + raised + lowered + ways.anywhere * self._anywhere[cell] + top * motiveless + _NEVER
        blind = float(top * (not motiveless) + ways.bottom * self._bottom[cell])
        favour = (self._favour * (raised - lowered)).astype(np.float32) if ways.raised or ways.lowered else None
        return meant.astype(np.float32), blind, favour

    @property
    def mean_score(self) -> Floats:
        """The mean honest score, within the scale, by quality and careful kind."""
        return _above_zero(self._opinion, self.noise) - _above_zero(self._opinion - 1, self.noise)


def _above_zero(mean: Floats, deviation: Floats) -> Floats:
    """The expected positive part of a normal variable."""
    z = mean / deviation
    return mean * ndtr(z) + deviation * np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi)
