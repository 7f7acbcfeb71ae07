"""Piech et al.'s PG1 (2013): a score is the work's quality, plus its grader's bias, plus that grader's noise."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Annotated, NamedTuple

import numpy as np
from msgspec import Meta
from scipy.sparse import csr_array

from ...course.arrays import Floats, group_sum, ratio
from ...course.model import Course
from ..base import Context, Estimate, Method, Uncertainty
from .iterative import earlier_reputation, join_tasks
from .panels import Joined, Panel, panels

Spread = Annotated[float, Meta(ge=1e-4, le=100)]

_Z90 = 1.6448536269514722
_LEAST_VARIANCE = 0.02**2  # so that unanimous scores do not make a prior certain
_BURN_IN = 0.1
_MIXED = 1.1  # the split R-hat that all but a hundredth of the items must stay under


class Priors(NamedTuple):
    """The paper's mu0, gamma0, eta0, alpha0 and beta0; the last is per reviewer."""

    mean: float
    quality_precision: float
    bias_precision: float
    shape: float
    rate: Floats


class PG1(Method, frozen=True):
    """A Gibbs sampler. Priors are in fractions of the scale; those not given are matched to each task's scores."""

    quality_mean: Annotated[float, Meta(ge=0, le=1)] | None = None
    quality_spread: Spread | None = None
    bias_spread: Spread | None = None
    noise: Spread | None = None  # the root of a grader's expected noise variance
    shape: Annotated[float, Meta(gt=1, le=1e6)] = 3.0  # of the Gamma prior on precision: higher makes graders alike
    sweeps: Annotated[int, Meta(ge=10)] | None = None  # 1000, falling to 300 in a course of a million reviews

    def fit(self, course: Course, context: Context) -> Estimate:
        sweeps = self.sweeps or int(np.clip(3e8 / max(len(course.reviews), 1), 300, 1000))
        estimate = join_tasks(course, self._solve(course, list(panels(course)), sweeps, context))
        assert estimate.low is not None
        variance = np.nan_to_num((estimate.grade - estimate.low) / _Z90) ** 2
        # The posterior knows nothing of what staff see and peers do not, so add whatever their grades show of that.
        excess = (course.staff - estimate.grade) ** 2 - variance
        variance += max(float(np.nanmean(excess)), 0.0) if np.isfinite(excess).any() else 0
        advice = "The chain has not mixed, so all its sweeps together are still rough. Raise the setting `sweeps`."
        return replace(
            estimate,
            low=estimate.grade - _Z90 * np.sqrt(variance),
            high=estimate.grade + _Z90 * np.sqrt(variance),
            uncertainty=Uncertainty(variance, np.zeros(len(course.tasks))),
            messages=() if estimate.converged else (advice,),
        )

    def priors(self, panel: Panel, reputation: Floats) -> Priors:
        quality, bias, noise = _variances(panel)
        return Priors(
            panel.score.mean() if self.quality_mean is None else self.quality_mean,
            self.quality_spread**-2 if self.quality_spread else 1 / quality,
            self.bias_spread**-2 if self.bias_spread else 1 / bias,
            self.shape,
            (self.shape - 1) * (self.noise**2 if self.noise else noise) / reputation.clip(1e-3, 1e3),
        )

    def _solve(
        self, course: Course, tasks: list[Panel], sweeps: int, context: Context
    ) -> Iterator[tuple[Panel, Estimate]]:
        """Average the conditional means and variances, which is less noisy than averaging the draws."""
        if not tasks:
            return
        priors = [self.priors(panel, earlier_reputation(course, panel, context)) for panel in tasks]
        joined, half = Joined.of(tasks), int(sweeps * (1 - _BURN_IN) / 2)
        chain = _sample(joined, priors, course.staff[joined.panel.items], context.seed)
        moments, traits = np.zeros((2, 2, len(joined.panel.items))), np.zeros((2, len(joined.panel.reviewers)))
        for sweep, (mean, variance, bias, precision) in enumerate(islice(chain, sweeps), 2 * half - sweeps):
            if sweep >= 0:
                moments[sweep // half, 0] += mean
                moments[sweep // half, 1] += mean**2 + variance
                traits[0] += bias
                traits[1] += precision
            context.progress("Weighing graders", sweeps + sweep - 2 * half, sweeps)
        parts = joined.items.split(moments / half), joined.reviewers.split(traits / (2 * half))
        for panel, own_moments, (bias, precision) in zip(tasks, *parts, strict=True):
            means, squares = own_moments.swapaxes(0, 1)
            within, between = (squares - means**2).mean(axis=0), means.var(axis=0)
            grade, margin = means.mean(axis=0), _Z90 * np.sqrt(within + between)
            estimate = Estimate(
                grade,
                grade - margin,
                grade + margin,
                weight=panel.shares(precision),
                reputation=precision / precision.mean(),
                bias=bias,
                converged=bool(np.quantile(np.sqrt(1 + 2 * between / within), 0.99) < _MIXED),
                iterations=sweeps,
            )
            yield panel, estimate


def _sample(joined: Joined, priors: list[Priors], staff: Floats, seed: int) -> Iterator[tuple[Floats, ...]]:
    """Sweep for ever over all the tasks at once, holding staff-graded work at its grade.

    Yields the conditional mean and variance of each quality, the conditional mean of each bias, and each precision.
    """
    panel, items, reviewers = joined
    level, quality_precision, bias_precision, shape = np.array([prior[:4] for prior in priors]).T
    rate = np.concatenate([prior.rate for prior in priors])
    firmness = quality_precision * items.sum(np.isnan(staff) * 1.0) + bias_precision * reviewers.sizes
    level, quality_precision = items.spread(level), items.spread(quality_precision)
    bias_precision, shape = reviewers.spread(bias_precision), reviewers.spread(shape)

    held, held_reviews = np.flatnonzero(~np.isnan(staff)), np.flatnonzero(~np.isnan(staff)[panel.item])
    held_error = panel.score[held_reviews] - staff[panel.item[held_reviews]]
    held_reviewer = panel.reviewer[held_reviews]
    held_task = reviewers.spread(np.arange(len(priors)))[held_reviewer]
    # Sparse products make a sweep about twice as fast as grouped sums.
    cells = panel.item, panel.reviewer
    reviewed, scores = (csr_array((values, cells)) for values in (np.ones(len(panel.score)), panel.score))
    reviewed_by, scores_by = reviewed.T, scores.T
    score_sum, score_square = panel.reviewer_sum(panel.score), panel.reviewer_sum(panel.score**2)
    bias, precision = np.zeros(len(rate)), shape / rate
    for quality_draw, shift_draw, bias_draw, precision_draw in _draws(joined, shape + panel.load / 2, seed):
        variance = 1 / (quality_precision + reviewed @ precision)
        mean = variance * (quality_precision * level + scores @ precision - reviewed @ (precision * bias))
        quality = mean + np.sqrt(variance) * quality_draw

        # Raising all work and lowering all biases alike leaves most scores as likely, and single draws cross that
        # ridge slowly. So each task's shift is drawn from its own conditional.
        quality[held], pull = level[held], precision[held_reviewer]
        stiffness = firmness + group_sum(held_task, pull, len(priors))
        force = items.sum(quality_precision * (level - quality)) + reviewers.sum(bias_precision * bias)
        force -= group_sum(held_task, pull * (held_error - bias[held_reviewer]), len(priors))
        quality += items.spread(force / stiffness + shift_draw / np.sqrt(stiffness))
        quality[held] = staff[held]

        error = score_sum - reviewed_by @ quality
        square = score_square - 2 * (scores_by @ quality) + reviewed_by @ quality**2
        bias_variance = 1 / (bias_precision + panel.load * precision)
        bias_mean = bias_variance * precision * error
        bias = bias_mean + np.sqrt(bias_variance) * bias_draw
        residual = np.maximum(square + bias * (panel.load * bias - 2 * error), 0)
        precision = precision_draw / (rate + residual / 2)
        yield mean, variance, bias_mean, precision


def _draws(joined: Joined, shape: Floats, seed: int) -> Iterator[tuple[Floats, ...]]:
    """Each sweep's random numbers. Every task has a stream of its own, so no other task can move its grades."""
    streams = [np.random.default_rng(seed) for _ in joined.items.sizes]
    sizes = np.c_[joined.items.sizes, np.ones(len(streams), int), joined.reviewers.sizes]
    normal, gamma = np.empty(sizes.sum()), np.empty(len(shape))
    purpose = np.repeat(np.tile(np.arange(3), len(streams)), sizes.ravel())
    places = [np.flatnonzero(purpose == each) for each in range(3)]  # of the draws for quality, shift and bias
    own_normal = np.split(normal, sizes.sum(axis=1).cumsum()[:-1])
    # NumPy checks an array of shapes at some length, and one number hardly at all.
    own_shape = [own if np.ptp(own) else own[0] for own in joined.reviewers.split(shape)]
    tasks = list(zip(streams, own_normal, own_shape, joined.reviewers.split(gamma), strict=True))
    while True:
        for rng, normals, shapes, gammas in tasks:
            rng.standard_normal(out=normals)
            rng.standard_gamma(shapes, out=gammas)
        yield *(normal[each] for each in places), gamma


def _variances(panel: Panel) -> tuple[float, float, float]:
    """The variances of quality, bias and noise, by the method of moments."""
    residual, spare = panel.score - panel.plain_mean[panel.item], len(panel.score) - len(panel.items)
    within = max((residual**2).sum() / spare if spare else panel.score.var() / 2, _LEAST_VARIANCE)
    between = panel.plain_mean.var()
    quality = max(between - within * (1 / panel.received).mean(), between / 4, _LEAST_VARIANCE)
    # Two of a grader's distances from the other reviewers have only the grader's bias in common.
    count = panel.received[panel.item]
    distance, compared = ratio(residual * count, count - 1, 0), panel.reviewer_sum(count > 1)
    pairs = (compared * (compared - 1)).sum()
    shared = ((panel.reviewer_sum(distance) ** 2).sum() - (distance**2).sum()) / max(pairs, 1)
    bias = np.clip(shared, 0.05 * within, 0.8 * within)
    return quality, bias, within - bias
