"""What the rater model makes of each item, review and reviewer, once its messages have settled."""

from dataclasses import dataclass

import numpy as np

from ...course.arrays import Floats, Ints
from ...course.model import Course
from ...course.threads import for_each
from ..base import Context
from ..relations import Relation
from .fitting import normalised
from .graders import CAREFUL
from .messages import row_dot
from .propagation import Propagation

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
    weighted_work: WorkFit  # with each review counted by its weight, so that it seldom falls when one rises
    resolution: Floats  # per item, the share of its reviews' evidence that the grid could take
    steps: Ints  # per task, into how many its scale is cut
    reviews: ReviewFit
    reputation: Floats  # per reviewer
    bias: Floats
    converged: bool
    sweeps: int


def fit_raters(course: Course, context: Context) -> RaterFit:
    model = Propagation(course, context)
    model.run()
    scoring, kinds, grid = model.scoring, model.kinds[:, :CAREFUL], model.quality.grid
    usual, variance = normalised(kinds.sum(axis=0, dtype=float)), (scoring.noise**2).astype(np.float32)
    consensus = scoring.mean_score @ usual  # by quality
    lean = (scoring.mean_score - consensus[:, None]).astype(np.float32)  # by quality and careful kind
    sums = np.stack([np.ones(CAREFUL), variance, model.work.mean(axis=0) @ lean]).astype(np.float32)
    share, spread, bias = (sums @ kinds.T).astype(float)
    reputation = share**2 / spread  # the chance of being careful, times the precision if so
    work, reviews = _work_fit(model.work, grid, consensus), _weigh_reviews(model, lean, variance)
    return RaterFit(
        work=work,
        weighted_work=_work_fit(model.quality.apply_prior(model.to_item.evidence()), grid, consensus),
        resolution=model.resolution,
        steps=model.levels.steps,
        reviews=reviews,
        reputation=reputation / np.median(reputation[course.reviews.reviewer]),
        bias=bias / share,
        converged=model.converged,
        sweeps=model.sweeps,
    )


def _weigh_reviews(model: Propagation, lean_table: np.ndarray, variance: np.ndarray) -> ReviewFit:
    """Equation 10: weigh each review, and send its item a last message that counts only by that weight.

    A habit is judged by the grader's other reviews. Were this one counted, raising a 9 to match their other 10s
    would discount it and could lower the grade. Only a bottom mark, often a review never done, tells on itself.
    """
    scoring, levels, sums = model.scoring, model.levels, np.stack([np.ones_like(variance), variance], axis=1)
    is_bottom = (levels.is_bottom > 0)[levels.of_review]
    may_vanish = is_bottom | (model.relation == Relation.FRIEND) | (model.relation == Relation.RIVAL)
    figures = np.empty((model.size, 4), np.float32)

    def weigh(run: tuple[int, slice]) -> None:
        cell, rows = run
        review, (item, grader) = scoring.order[rows], model.cavities(rows)
        (careful, spread), (judging, blind, favouring) = (grader[:, :CAREFUL] @ sums).T, scoring.breakdown(cell)
        kind = grader[:, :CAREFUL] / careful[:, None]
        precision, message = careful / spread, kind @ judging.T
        judged = row_dot(item, message)
        favour = np.zeros_like(judged) if favouring is None else row_dot(item @ favouring, kind) / judged
        lean = row_dot(model.work.take(model.to_item.node[rows], axis=0) @ lean_table, kind)
        if is_bottom[review[0]]:  # a cell has one level, and one relation
            meant = careful * judged / row_dot(item @ scoring.tables[cell], grader)
        else:
            meant = careful * judged / (judged + blind)
            message += blind
            power = careful if may_vanish[review[0]] else careful + _LEAST_WEIGHT * (1 - careful)
            model.to_item.receive(rows, message, power[:, None])
        figures[review] = np.stack([meant + _TINY, favour, lean, precision], axis=1)

    for_each(weigh, scoring.runs, model.size)
    del model.to_reviewer  # most of the memory, and needed no more
    meant, favour, lean, precision = figures.T.astype(float, order="C")
    weight = meant + ~may_vanish * _LEAST_WEIGHT * (1 - meant)
    score = levels.score[levels.of_review]
    return ReviewFit(score, model.relation, meant, weight, favour, lean, precision)


def _work_fit(posterior: np.ndarray, grid: Floats, consensus: Floats) -> WorkFit:
    def moments(values: Floats) -> tuple[Floats, Floats]:
        mean, square = (np.array([values, values**2], np.float32) @ posterior.T).astype(float)
        return mean, np.maximum(square - mean**2, 0)

    return WorkFit(*moments(grid), *moments(consensus))
