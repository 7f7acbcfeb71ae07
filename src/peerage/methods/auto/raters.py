"""The rater model: belief propagation between the quality of the work and the kinds of its graders.

What a review tells its item never includes what the item told that review's grader, and the other way round,
so nobody's score is used to confirm itself.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.sparse import csc_array
from scipy.special import ndtr

from ...course.arrays import Floats, Ints, group_mean, group_sum
from ...course.model import Course
from ..base import Context
from .fitting import normalised
from .graders import CAREFUL, KINDS, LEAN, NOISE, RANDOM, Graders
from .levels import find_levels
from .quality import POINTS, Quality
from .relations import Relation, relate

# Even a careful grader's review is made in one of these ways. The rows are the prior, in reviews, for each relation.
HONEST, RAISED, LOWERED, TOP, BOTTOM, ARBITRARY = range(6)
_WAYS = np.array(
    [
        [150, 0, 0, 0.4, 0.4, 0.4],
        [30, 1.0, 0, 0.5, 0.1, 0.15],
        [3, 0, 1.0, 0.02, 0.3, 0.1],
        [3, 1.0, 0, 0.5, 0.02, 0.02],
        [2, 2.0, 0, 1.0, 0.02, 0.02],
    ]
)
FAVOUR = 1.2  # how far a raised or lowered review is moved, in units of `Levels.unit`
_BLOCK = 4096  # reviews at a time, so that their messages stay in the processor's cache
_MOST_SWEEPS, _FEWEST_SWEEPS, _WORK = 14, 4, 500_000


@dataclass(frozen=True)
class Reading:
    """What the rater model makes of a course. An item's own staff grade is no part of its figures."""

    quality: Floats  # per item, on a scale without ends
    quality_variance: Floats
    consensus: Floats  # per item, the mean score that it would get from all of the class's careful graders
    consensus_variance: Floats
    resolution: Floats  # per item, the share of its reviews' evidence that the grid could take
    steps: Ints  # per task, into how many its scale is cut
    score: Floats  # per review, as rounded for the model
    relation: Ints
    careful: Floats  # per review, the chance that it reflects the work and not a habit
    slip: Floats  # per review, the chance that a careful one is arbitrary
    favour: Floats  # per review, how far it was moved for or against the author
    lean: Floats  # per review, how far its grader marks such work above the class
    precision: Floats  # per review, relative to a typical grader
    reputation: Floats  # per reviewer
    bias: Floats
    change: float  # of the consensus in the last sweep, as a root mean square
    sweeps: int


class Raters:
    """Reviews with the same score and relation share a cell, and with it one table of likelihoods."""

    def __init__(self, course: Course, context: Context) -> None:
        self.course, self.progress, self.levels = course, context.progress, find_levels(course)
        self.quality, self.graders = Quality(course, self.levels), Graders(course, self.levels, context.history)
        self.relation = relate(course)
        cell = self.levels.of_review * len(Relation) + self.relation
        self.order = np.argsort(cell.astype(np.min_scalar_type(cell.max())), kind="stable")
        cells, counts = np.unique(cell, return_counts=True)
        self.ends = np.concatenate([[0], np.cumsum(counts)])
        self.cell_level, self.cell_relation = np.divmod(cells, len(Relation))
        self.item, self.reviewer = course.reviews.item[self.order], course.reviews.reviewer[self.order]

        unit = self.levels.unit
        self.noise = np.hypot(unit * NOISE, self.quality.spacing / 2)
        self.opinion = self.quality.grid[:, None] + unit * LEAN  # the mean one, by quality and careful kind
        shifted = self.opinion + unit * FAVOUR * np.array([0, 1, -1])[:, None, None]
        upper, lower = (end[:, None, None, None] for end in (self.levels.upper, self.levels.lower))
        self.seeing = ndtr((upper - shifted) / self.noise) - ndtr((lower - shifted) / self.noise)
        self.blind = self.levels.blind
        self.ways = normalised(_WAYS)

        # Evidence sharper than the grid would snap to its points, so a very well reviewed item takes only a share.
        self.resolution = np.minimum(
            1, max(4, 2 * (unit / self.quality.spacing) ** 2) / np.maximum(course.review_count, 1)
        )
        self.to_item = np.zeros((len(cell), POINTS), np.float32)  # log messages
        self.to_reviewer = np.zeros((len(cell), KINDS), np.float32)
        self.item_sum = _summing(self.item, len(course.items), self.resolution[self.item])
        self.reviewer_sum = _summing(self.reviewer, len(course.reviewers), np.ones(len(cell)))

    def read(self) -> Reading:
        sweeps = int(np.clip(_WORK // len(self.item), _FEWEST_SWEEPS, _MOST_SWEEPS))
        steps = -(-_MOST_SWEEPS // sweeps)
        kinds, estimate = self.graders.believe(self.reviewer_sum @ self.to_reviewer, 0), 0
        for sweep in range(sweeps):
            self.progress("Comparing graders", sweep, sweeps)
            tables = self._likelihoods()
            for cell, rows in self._blocks():
                told = _without(kinds, self.reviewer[rows], self.to_reviewer[rows])
                np.log(told @ tables[cell].T, out=self.to_item[rows])
            quality = self.quality.believe(self.item_sum @ self.to_item, steps)
            known = self.quality.with_staff(quality)
            self._tell_reviewers(known, kinds, tables)
            self._rate_own_work(known @ self.quality.grid.astype(np.float32))
            kinds = self.graders.believe(self.reviewer_sum @ self.to_reviewer, steps)
            previous, estimate = estimate, quality @ self.quality.grid.astype(np.float32)
        return self._describe(quality, kinds, float(np.sqrt(np.mean((estimate - previous) ** 2))), sweeps)

    def _blocks(self) -> Iterator[tuple[int, slice]]:
        for cell, (first, last) in enumerate(pairwise(self.ends.tolist())):
            for start in range(first, last, _BLOCK):
                yield cell, slice(start, min(start + _BLOCK, last))

    def _by_way(self, cell: int) -> Floats:
        """The chance of the cell's score and of each way, by quality and careful kind."""
        level, ways = self.cell_level[cell], self.ways[self.cell_relation[cell]]
        blind = np.broadcast_to(self.blind[level, :, None, None], (3, POINTS, CAREFUL))
        return ways[:, None, None] * np.concatenate([self.seeing[level], blind])

    def _likelihoods(self) -> np.ndarray:
        """The chance of each cell's score, by quality and kind. One-mark habits are scored per reviewer instead."""
        ways, level = self.ways[self.cell_relation], self.cell_level
        tables = np.ones((len(level), POINTS, KINDS), np.float32)
        blind = (ways[:, TOP:] * self.blind[level]).sum(axis=1) + 1e-7
        tables[:, :, :CAREFUL] = np.einsum("cw,cwqk->cqk", ways[:, :TOP], self.seeing[level]) + blind[:, None, None]
        tables[:, :, RANDOM] = self.blind[level, -1:]
        return tables

    def _tell_reviewers(self, quality: np.ndarray, kinds: np.ndarray, tables: np.ndarray) -> None:
        """Pass each review's evidence to its grader, and learn how often each relation reviews in each way."""
        counts = np.zeros_like(tables)
        for cell, rows in self._blocks():
            work = self._work(quality, rows)
            chance = work @ tables[cell]
            if rows.start - self.ends[cell] < _BLOCK:  # a cell's first block stands for the rest
                grader = _without(kinds, self.reviewer[rows], self.to_reviewer[rows])
                counts[cell] = (work / np.einsum("ij,ij->i", chance, grader)[:, None]).T @ grader
                counts[cell] *= (self.ends[cell + 1] - self.ends[cell]) / len(work)
            np.log(chance, out=self.to_reviewer[rows])
        careful, level = counts[:, :, :CAREFUL], self.cell_level
        seeing = np.einsum("cqk,cwqk->cw", careful, self.seeing[level])
        seen = (
            np.hstack([seeing, careful.sum(axis=(1, 2))[:, None] * self.blind[level]]) * self.ways[self.cell_relation]
        )
        self.ways = normalised(_WAYS + np.eye(len(Relation))[self.cell_relation].T @ seen)

    def _work(self, quality: np.ndarray, rows: slice) -> np.ndarray:
        item = self.item[rows]
        return _without(quality, item, self.to_item[rows] * self.resolution[item, None].astype(np.float32))

    def _rate_own_work(self, quality: Floats) -> None:
        task, authors, reviewed = self.course.items.task, self.course.authors, self.course.review_count > 0
        level = group_mean(task, quality, len(self.course.tasks), reviewed.astype(float), empty=0)
        standing = (quality - level[task]) * reviewed
        standing /= max(standing[reviewed].std(), self.quality.spacing)
        self.graders.own_work = group_mean(authors.student, standing[authors.item], len(self.course.people), empty=0)

    def _describe(self, quality: np.ndarray, kinds: np.ndarray, change: float, sweeps: int) -> Reading:
        usual = normalised(kinds[:, :CAREFUL].sum(axis=0, dtype=float))
        written = _above(self.opinion, self.noise) - _above(self.opinion - 1, self.noise)  # the mean score, within 0-1
        consensus, precision = written @ usual, usual @ self.noise**2
        lean = (written - consensus[:, None]).astype(np.float32)
        figures = np.empty((len(self.item), 5))
        tables = self._likelihoods()
        for cell, rows in self._blocks():
            work, grader = self._work(quality, rows), _without(kinds, self.reviewer[rows], self.to_reviewer[rows])
            honest, raised, lowered, top, _, arbitrary = self._by_way(cell)
            if self.cell_relation[cell] == Relation.STRANGER:  # no motive, so an odd top mark is a slip
                arbitrary = arbitrary + top
            parts = np.stack([honest + raised + lowered + arbitrary, arbitrary, raised - lowered]).astype(np.float32)
            total = np.einsum("ij,ij->i", work @ tables[cell], grader)
            figures[self.order[rows], :3] = (np.einsum("wij,ij->wi", work @ parts, grader[:, :CAREFUL]) / total).T
            grader = normalised(grader[:, :CAREFUL])
            figures[self.order[rows], 3] = np.einsum("ij,ij->i", quality[self.item[rows]] @ lean, grader)
            figures[self.order[rows], 4] = precision / (grader @ (self.noise**2).astype(np.float32))
        careful, arbitrary, moved = figures[:, :3].T
        careful = careful + 1e-9
        grid = self.quality.grid
        mean, square, score, squared = (quality @ np.stack([grid, grid**2, consensus, consensus**2], 1)).T
        share = kinds[:, :CAREFUL].sum(axis=1, dtype=float)
        reputation = share**2 * precision / (kinds[:, :CAREFUL] @ self.noise**2)
        reviews = self.course.reviews
        typical = quality.mean(axis=0) @ lean
        return Reading(
            quality=mean,
            quality_variance=np.maximum(square - mean**2, 0),
            consensus=score,
            consensus_variance=np.maximum(squared - score**2, 0),
            resolution=self.resolution,
            score=self.levels.score[self.levels.of_review],
            steps=self.levels.steps,
            relation=self.relation,
            careful=careful,
            slip=arbitrary / careful,
            favour=moved / careful * FAVOUR * self.levels.unit,
            lean=figures[:, 3],
            precision=figures[:, 4],
            reputation=reputation / np.median(reputation[group_sum(reviews.reviewer, None, len(share)) > 0]),
            bias=kinds[:, :CAREFUL] @ typical / share,
            change=change,
            sweeps=sweeps,
        )


def _summing(group: Ints, size: int, weight: Floats) -> csc_array:
    """The matrix that adds up rows by group."""
    return csc_array((weight.astype(np.float32), group, np.arange(len(group) + 1)), shape=(size, len(group)))


def _without(beliefs: np.ndarray, node: Ints, log_message: np.ndarray) -> np.ndarray:
    """Each node's belief with one review's message taken out."""
    rest = np.exp(-log_message)
    rest *= beliefs.take(node, axis=0)
    rest += 1e-20
    return normalised(rest)


def _above(mean: Floats, deviation: Floats) -> Floats:
    """The expected positive part of a normal variable."""
    z = mean / deviation
    return mean * ndtr(z) + deviation * np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi)
