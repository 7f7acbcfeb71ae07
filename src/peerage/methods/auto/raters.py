"""The rater model: belief propagation between the quality of the work and the kinds of its graders.

A review's message to its item leaves out the item's message to that review's grader, and the other way round,
so nobody's score is used to confirm itself.
"""

from dataclasses import dataclass

import numpy as np

from ...course.arrays import Floats, Ints
from ...course.model import Course
from ..base import Context
from ..relations import Relation, relate
from .fitting import normalised
from .graders import CAREFUL, KINDS, Graders
from .levels import find_levels
from .messages import Inbox, for_each
from .quality import POINTS, Quality
from .scoring import Scoring

_WORK = 500_000  # reviews times sweeps: a large course needs few sweeps, since its class-level figures settle at once
_FEWEST_SWEEPS, _MOST_SWEEPS = 3, 100
_LEARNING_STEPS = 14  # the class-level figures get at least these, however few the sweeps
_STILL = 0.0003  # of the scale: a change this small ends the sweeps
_SETTLED = 0.01  # a last change above this is reported as a failure to converge
_UNDAMPED_SWEEPS, _DAMPING = 6, 0.5  # a small class's short loops make messages swing, and averaging stills them
_LEAST_RESOLVED = 4  # reviews of one item that always count in full
_TINY = 1e-9  # so that every item's weights can be normalised
# Raising a review also shifts what is believed of the work's other graders. With this weight it outweighs that.
_LEAST_WEIGHT = 0.3


@dataclass(frozen=True)
class WorkFit:
    """Each item's posterior means and variances."""

    quality: Floats  # on a scale without ends
    quality_variance: Floats
    consensus: Floats  # the mean score that it would get from all of the class's careful graders
    consensus_variance: Floats


@dataclass(frozen=True)
class ReviewFit:
    """What the rater model makes of each review."""

    score: Floats  # as rounded for the model
    relation: Ints
    careful: Floats  # the chance that it reflects the work, and not a habit or a motive
    weight: Floats  # only a bottom mark, or a review by a declared friend or rival, can lose all of it
    favour: Floats  # how far it was moved for or against the author
    lean: Floats  # how far its grader marks such work above the class
    precision: Floats  # of its grader, if careful


@dataclass(frozen=True)
class RaterFit:
    """What the rater model makes of a course. An item's own check is no part of its figures."""

    work: WorkFit
    weighted_work: WorkFit  # with each review counted by its weight, so that it rises with each
    resolution: Floats  # per item, the share of its reviews' evidence that the grid could take
    steps: Ints  # per task, into how many its scale is cut
    reviews: ReviewFit
    reputation: Floats  # per reviewer
    bias: Floats
    converged: bool
    sweeps: int


class Raters:
    """`work` and `kinds` are the current posteriors: per item over the grid, and per reviewer over the kinds."""

    def __init__(self, course: Course, context: Context) -> None:
        self.course, self.progress, self.levels = course, context.progress, find_levels(course)
        self.quality, self.graders = Quality(course, self.levels), Graders(course, self.levels, context.history)
        self.relation = relate(course)
        self.scoring = Scoring(self.levels, self.relation, self.quality.grid, self.quality.spacing)
        # Evidence sharper than the grid would snap to its points, so a very well reviewed item takes only a share.
        most = max(_LEAST_RESOLVED, 2 * (self.levels.unit / self.quality.spacing) ** 2)
        self.resolution = np.minimum(1, most / np.maximum(course.review_count, 1))
        reviews, order = course.reviews, self.scoring.order
        self.to_item = Inbox(reviews.item[order], len(course.items), POINTS, self.resolution)
        self.to_reviewer = Inbox(reviews.reviewer[order], len(course.reviewers), KINDS)
        self.work, self.kinds = np.empty(0), np.empty(0)

    def fit(self) -> RaterFit:
        """Sweep until the qualities stop moving, as a root mean square, or the work allowed is done."""
        most = int(np.clip(_WORK // len(self.course.reviews), _FEWEST_SWEEPS, _MOST_SWEEPS))
        steps, grid = -(-_LEARNING_STEPS // most), self.quality.grid.astype(np.float32)
        for cell, rows in self.scoring.parts:
            self.to_item.logs[rows] = np.log(self.scoring.tables[cell] @ self.graders.unknown)
        self.progress("Comparing graders", 0, most)
        self.work = self.quality.posterior(self.to_item.evidence(), steps)
        sweeps, change, estimate = 1, np.inf, self.work @ grid
        while sweeps < most and change > _STILL:
            self.progress("Comparing graders", sweeps, most)
            self._update_graders(steps)
            self._learn_ways()
            self._update_work(steps, _DAMPING * (sweeps >= _UNDAMPED_SWEEPS))
            previous, estimate = estimate, self.work @ grid
            sweeps, change = sweeps + 1, np.sqrt(np.mean((estimate - previous) ** 2))
        return self._summarise(bool(change < _SETTLED), sweeps)

    def _update_work(self, steps: int, damping: float) -> None:
        """Equation 8: pass each review's likelihood to its item, averaged over what its grader may be."""

        def send(part: tuple[int, slice]) -> None:
            cell, rows = part
            self.to_item.receive(rows, self.to_reviewer.cavity(self.kinds, rows) @ self.scoring.tables[cell].T, damping)

        for_each(send, self.scoring.parts, len(self.scoring.order))
        self.work = self.quality.posterior(self.to_item.evidence(), steps)

    def _update_graders(self, steps: int) -> None:
        """Equation 9: pass each review's likelihood to its grader, averaged over its item's quality, with checks."""
        work = self.quality.add_checks(self.work)

        def send(part: tuple[int, slice]) -> None:
            cell, rows = part
            self.to_reviewer.receive(rows, self.to_item.cavity(work, rows) @ self.scoring.tables[cell])

        for_each(send, self.scoring.parts, len(self.scoring.order))
        evidence = self.to_reviewer.evidence(self.graders.same_mark)
        self.kinds = self.graders.posterior(evidence, self.quality.of_authors(work), steps)

    def _cavities(self, rows: slice) -> tuple[np.ndarray, np.ndarray]:
        """For these reviews, the item's and the grader's cavities."""
        return self.to_item.cavity(self.work, rows), self.to_reviewer.cavity(self.kinds, rows)

    def _learn_ways(self) -> None:
        weights = np.empty_like(self.scoring.tables)
        for cell, (rows, *_) in enumerate(self.scoring.spans):  # a cell's first block stands for the rest
            item, grader = self._cavities(rows)
            likelihood = _row_dot(item @ self.scoring.tables[cell], grader)
            weights[cell] = (item / likelihood[:, None]).T @ grader * (self.scoring.sizes[cell] / len(item))
        self.scoring.learn(weights)

    def _weigh_reviews(self, lean_table: np.ndarray, variance: np.ndarray) -> ReviewFit:
        """Equation 10: weigh each review, and send its item a last message that counts only by that weight.

        A habit is judged by the grader's other reviews. Were this one counted, raising a 9 to match their other 10s
        would discount it and could lower the grade. Only a bottom mark, often a review never done, tells on itself.
        """
        scoring, is_bottom = self.scoring, self.levels.is_bottom[self.levels.of_review] > 0
        least = np.where(is_bottom | np.isin(self.relation, [Relation.FRIEND, Relation.RIVAL]), 0, _LEAST_WEIGHT)
        meant, favour, lean, precision = np.empty((4, len(scoring.order)))

        def weigh(part: tuple[int, slice]) -> None:
            cell, rows = part
            review, (item, grader) = scoring.order[rows], self._cavities(rows)
            careful, kind = grader[:, :CAREFUL].sum(axis=1), normalised(grader[:, :CAREFUL])
            message = kind @ scoring.tables[cell, :, :CAREFUL].T
            if_careful = _row_dot(item, message)
            if is_bottom[review].all():  # a cell has one level
                careful *= if_careful / _row_dot(item @ scoring.tables[cell], grader)
            else:
                power = careful + least[review].astype(np.float32) * (1 - careful)
                self.to_item.logs[rows] = power[:, None] * np.log(message)
            judged, favoured = (_row_dot(item @ table, kind) for table in scoring.breakdown(cell))
            meant[review], favour[review] = careful * judged / if_careful + _TINY, favoured / judged
            lean[review] = _row_dot(self.work.take(self.to_item.node[rows], axis=0) @ lean_table, kind)
            precision[review] = 1 / (kind @ variance)

        for_each(weigh, scoring.parts, len(scoring.order))
        weight = meant + least * (1 - meant)
        score = self.levels.score[self.levels.of_review]
        return ReviewFit(score, self.relation, meant, weight, favour, lean, precision)

    def _summarise(self, converged: bool, sweeps: int) -> RaterFit:
        scoring, careful_kinds = self.scoring, self.kinds[:, :CAREFUL]
        usual, variance = normalised(careful_kinds.sum(axis=0, dtype=float)), (scoring.noise**2).astype(np.float32)
        consensus = scoring.mean_score @ usual  # by quality
        lean = (scoring.mean_score - consensus[:, None]).astype(np.float32)  # by quality and careful kind
        reviews = self._weigh_reviews(lean, variance)
        sums = np.stack([np.ones(CAREFUL), variance, self.work.mean(axis=0) @ lean]).astype(np.float32)
        share, spread, bias = (sums @ careful_kinds.T).astype(float)
        reputation = share**2 / spread  # the chance of being careful, times the precision if so
        work = self._work_fit(consensus)
        self.work = self.quality.apply_prior(self.to_item.evidence())
        return RaterFit(
            work=work,
            weighted_work=self._work_fit(consensus),
            resolution=self.resolution,
            steps=self.levels.steps,
            reviews=reviews,
            reputation=reputation / np.median(reputation[self.course.reviews.reviewer]),
            bias=bias / share,
            converged=converged,
            sweeps=sweeps,
        )

    def _work_fit(self, consensus: Floats) -> WorkFit:
        return WorkFit(*self._moments(self.quality.grid), *self._moments(consensus))

    def _moments(self, values: Floats) -> tuple[Floats, Floats]:
        """Each item's posterior mean and variance of a figure that has these values on the grid."""
        mean, square = (np.array([values, values**2], np.float32) @ self.work.T).astype(float)
        return mean, np.maximum(square - mean**2, 0)


def _row_dot(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", left, right)
