"""The rater model: belief propagation between the quality of the work and the kinds of its graders.

What a review tells its item never includes what the item told that review's grader, and the other way round,
so nobody's score is used to confirm itself.
"""

from dataclasses import dataclass

import numpy as np

from ...course.arrays import Floats, Ints
from ...course.model import Course
from ..base import Context
from ..relations import relate
from .fitting import normalised
from .graders import CAREFUL, KINDS, Graders
from .levels import find_levels
from .messages import Inbox, for_each
from .quality import POINTS, Quality
from .scoring import Scoring

# A large course needs fewer sweeps, given more steps of learning in each, since its class-level figures settle at once.
_MOST_SWEEPS, _FEWEST_SWEEPS, _WORK = 14, 3, 500_000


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
    precision: Floats  # per review, of its grader if careful
    reputation: Floats  # per reviewer
    bias: Floats
    change: float  # of the consensus in the last sweep, as a root mean square
    sweeps: int


class Raters:
    """`work` and `kinds` are the current beliefs: per item over the grid, and per reviewer over the kinds."""

    def __init__(self, course: Course, context: Context) -> None:
        self.course, self.progress, self.levels = course, context.progress, find_levels(course)
        self.quality, self.graders = Quality(course, self.levels), Graders(course, self.levels, context.history)
        self.relation = relate(course)
        self.scoring = Scoring(self.levels, self.relation, self.quality.grid)
        # Evidence sharper than the grid would snap to its points, so a very well reviewed item takes only a share.
        most = max(4, 2 * (self.levels.unit / self.quality.spacing) ** 2)
        self.resolution = np.minimum(1, most / np.maximum(course.review_count, 1))
        reviews, order = course.reviews, self.scoring.order
        self.to_item = Inbox(reviews.item[order], len(course.items), POINTS, self.resolution)
        self.to_reviewer = Inbox(reviews.reviewer[order], len(course.reviewers), KINDS)
        self.work, self.kinds = np.empty(0), np.empty(0)

    def read(self) -> Reading:
        size, grid = len(self.course.reviews), self.quality.grid.astype(np.float32)
        sweeps = int(np.clip(_WORK // size, _FEWEST_SWEEPS, _MOST_SWEEPS))
        steps, estimate = -(-_MOST_SWEEPS // sweeps), np.zeros(1)
        for cell, rows in self.scoring.parts:
            self.to_item.logs[rows] = np.log(self.scoring.tables[cell] @ self.graders.unknown)
        for sweep in range(sweeps):
            self.progress("Comparing graders", sweep, sweeps)
            if sweep:
                self._tell_reviewers(steps)
                for_each(self._tell_items, self.scoring.parts, size)
            self.work = self.quality.believe(self.to_item.evidence(), steps)
            previous, estimate = estimate, self.work @ grid
        return self._describe(float(np.sqrt(np.mean((estimate - previous) ** 2))), sweeps)

    def _tell_items(self, part: tuple[int, slice]) -> None:
        cell, rows = part
        np.log(self.to_reviewer.without(self.kinds, rows) @ self.scoring.tables[cell].T, out=self.to_item.logs[rows])

    def _tell_reviewers(self, steps: int) -> None:
        """Pass each review's evidence, staff grades included, to its grader. Then learn how the class reviews."""
        scoring, work = self.scoring, self.quality.add_staff(self.work)

        def tell(part: tuple[int, slice]) -> None:
            cell, rows = part
            np.log(self.to_item.without(work, rows) @ scoring.tables[cell], out=self.to_reviewer.logs[rows])

        for_each(tell, scoring.parts, len(scoring.order))
        self.graders.own_work = self.quality.of_authors(work)
        self.kinds = self.graders.believe(self.to_reviewer.evidence(self.graders.habits), steps)
        weights = np.empty_like(scoring.tables)
        for cell, (rows, *_) in enumerate(scoring.spans):  # a cell's first block stands for the rest
            item, grader = self.to_item.without(work, rows), self.to_reviewer.without(self.kinds, rows)
            chance = np.einsum("ij,ij->i", item @ scoring.tables[cell], grader)
            weights[cell] = (item / chance[:, None]).T @ grader * (scoring.sizes[cell] / len(item))
        scoring.learn(weights)

    def _describe(self, change: float, sweeps: int) -> Reading:
        scoring, careful_kinds, grid = self.scoring, self.kinds[:, :CAREFUL], self.quality.grid
        usual, variance = normalised(careful_kinds.sum(axis=0, dtype=float)), (scoring.noise**2).astype(np.float32)
        consensus = scoring.mean_score @ usual
        lean = (scoring.mean_score - consensus[:, None]).astype(np.float32)
        figures = np.empty((len(scoring.order), 5), np.float32)

        def describe(part: tuple[int, slice]) -> None:
            cell, rows = part
            item, grader = self.to_item.without(self.work, rows), self.to_reviewer.without(self.kinds, rows)
            chance = np.einsum("ij,ij->i", item @ scoring.tables[cell], grader)
            parts = np.einsum("wij,ij->wi", item @ scoring.breakdown(cell), grader[:, :CAREFUL]) / chance
            grader = normalised(grader[:, :CAREFUL])
            leaning = np.einsum("ij,ij->i", self.work.take(self.to_item.node[rows], axis=0) @ lean, grader)
            figures[scoring.order[rows]] = np.column_stack([*parts, leaning, grader @ variance])

        for_each(describe, scoring.parts, len(scoring.order))
        careful, slip, favour, leaning, noise = figures.T.astype(float, order="C")
        careful += 1e-9
        mean, square, score, squared = (
            np.array([grid, grid**2, consensus, consensus**2], np.float32) @ self.work.T
        ).astype(float)
        sums = np.stack([np.ones(CAREFUL), variance, self.work.mean(axis=0) @ lean]).astype(np.float32)
        share, spread, bias = (sums @ careful_kinds.T).astype(float)
        reputation = share**2 / spread  # the chance of being careful, times the precision if so
        return Reading(
            quality=mean,
            quality_variance=np.maximum(square - mean**2, 0),
            consensus=score,
            consensus_variance=np.maximum(squared - score**2, 0),
            resolution=self.resolution,
            steps=self.levels.steps,
            score=self.levels.score[self.levels.of_review],
            relation=self.relation,
            careful=careful,
            slip=np.minimum(slip / careful, 1),
            favour=favour / careful,
            lean=leaning,
            precision=1 / noise,
            reputation=reputation / np.median(reputation[self.course.reviews.reviewer]),
            bias=bias / share,
            change=change,
            sweeps=sweeps,
        )
