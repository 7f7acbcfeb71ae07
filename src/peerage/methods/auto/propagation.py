"""Belief propagation between the quality of the work and the kinds of its graders.

A review's message to its item leaves out the item's message to that review's grader, and the other way round,
so nobody's score is used to confirm itself.
"""

import numpy as np

from ...course.arrays import rms
from ...course.model import Course
from ...course.threads import for_each
from ..base import Context
from ..relations import relate
from .graders import KINDS, Graders
from .levels import find_levels
from .messages import Batch, Inbox, row_dot
from .quality import POINTS, Quality
from .scoring import Scoring

_WORK = 500_000  # reviews times sweeps: a large course needs few sweeps, since its class-level figures settle at once
_FEWEST_SWEEPS, _MOST_SWEEPS = 3, 100
_LEARNING_STEPS = 14  # the class-level figures get at least these, however few the sweeps
_STILL = 0.0003  # of the scale: a change this small ends the sweeps
_SETTLED = 0.01  # a last change above this is reported as a failure to converge
_UNDAMPED_SWEEPS, _DAMPING = 6, 0.5  # a small class's short loops make messages swing, and averaging stills them
_LEAST_RESOLVED = 4  # reviews of one item that always count in full


class Propagation:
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
        self.size = len(reviews)
        self.work, self.kinds = np.empty(0), np.empty(0)
        self.converged, self.sweeps = False, 0

    def run(self) -> None:
        """Sweep until the qualities stop moving, as a root mean square, or the work allowed is done."""
        most = int(np.clip(_WORK // self.size, _FEWEST_SWEEPS, _MOST_SWEEPS))
        steps, grid = -(-_LEARNING_STEPS // most), self.quality.grid.astype(np.float32)
        unknown = self.scoring.tables @ self.graders.unknown.astype(np.float32)
        for_each(lambda run: self.to_item.receive(run[1], unknown[run[0]]), self.scoring.runs, self.size)
        self.progress("Comparing graders", 0, most)
        self.work = self.quality.posterior(self.to_item.evidence(), steps)
        sweeps, change, estimate = 1, np.inf, self.work @ grid
        while sweeps < most and change > _STILL:
            self.progress("Comparing graders", sweeps, most)
            self._update_graders(steps)
            self._learn_ways()
            self._update_work(steps, _DAMPING * (sweeps >= _UNDAMPED_SWEEPS))
            previous, estimate = estimate, self.work @ grid
            sweeps, change = sweeps + 1, rms(estimate - previous)
        self.converged, self.sweeps = bool(change < _SETTLED), sweeps

    def _update_work(self, steps: int, damping: float) -> None:
        """Equation 8: pass each review's likelihood to its item, averaged over what its grader may be."""
        tables = self.scoring.tables.mT.copy()

        def send(batch: Batch) -> None:
            cavity = self.to_reviewer.cavity(self.kinds, batch.rows)
            self.to_item.receive(batch.rows, batch.times(cavity, tables), 1 - damping, damping)

        for_each(send, self.scoring.batches, self.size)
        self.work = self.quality.posterior(self.to_item.evidence(), steps)

    def _update_graders(self, steps: int) -> None:
        """Equation 9: pass each review's likelihood to its grader, averaged over its item's quality, with checks."""
        work = self.quality.add_checks(self.work)

        def send(batch: Batch) -> None:
            cavity = self.to_item.cavity(work, batch.rows)
            self.to_reviewer.receive(batch.rows, batch.times(cavity, self.scoring.tables))

        for_each(send, self.scoring.batches, self.size)
        evidence = self.to_reviewer.evidence(self.graders.same_mark)
        self.kinds = self.graders.posterior(evidence, self.quality.of_authors(work), steps)

    def cavities(self, rows: slice) -> tuple[np.ndarray, np.ndarray]:
        """For these reviews, the item's and the grader's cavities."""
        return self.to_item.cavity(self.work, rows), self.to_reviewer.cavity(self.kinds, rows)

    def _learn_ways(self) -> None:
        weights = np.empty_like(self.scoring.tables)

        def weigh(batch: Batch) -> None:
            item, grader = self.cavities(batch.rows)
            item /= row_dot(batch.times(item, self.scoring.tables), grader)[:, None]
            for cell, run in batch.runs:
                weights[cell] = item[run].T @ grader[run] * (self.scoring.sizes[cell] / (run.stop - run.start))

        for_each(weigh, self.scoring.sample, self.size)
        self.scoring.learn(weights)
