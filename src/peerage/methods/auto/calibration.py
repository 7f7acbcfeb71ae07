"""From the peers' view to the staff's.

A staff mark is its task's curve at the peers' score, plus noise. That score is the plain mean, plus each step times
how far it deserves trust, kept within the work's own reviews. The checks teach the trust and the curves together,
and a curve moves no score further than they did.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ...course.arrays import Floats, Ints, group_mean
from ...course.model import Course
from ..base import Uncertainty
from .adjustments import Adjustments
from .criteria import criterion_columns
from .curves import KNOTS, evaluate, increasing, scores_for, slope, within_checks
from .fitting import spread_out
from .hypotheses import TRUST, hypotheses
from .noise import first_robust_weights, robust_weights, staff_noise
from .raters import RaterFit
from .regression import Design, Posterior, regress

_MOST_CHECKS = 5000  # more would hardly move the coefficients
_ITERATIONS = 3  # Gauss-Newton steps; the model is so nearly linear that more change nothing
_LEAST_CHANCE = 1e-12  # avoids 0 / 0 where the checks leave no doubt that the rater model is exact


@dataclass(frozen=True)
class Calibrated:
    """Per item, unless it says otherwise."""

    grade: Floats
    steps: dict[str, Floats]  # with the plain mean they add up to the grade
    curve: Floats  # per task
    trust: dict[str, float]  # in each step
    latent_variance: Floats  # of the staff's opinion, before the checks show how far staff scatter
    doubt: Floats  # the variance of the grade itself
    leverage: Floats  # how far a check of this work draws its own grade towards itself
    uncertainty: Uncertainty


class Calibration:
    """The model at its current coefficients: `trust` in each step, and each task's `curve`."""

    def __init__(self, course: Course, raters: RaterFit, adjustments: Adjustments) -> None:
        self.course, self.adjustments, self.task = course, adjustments, course.items.task
        self.criteria = criterion_columns(course)
        self.steps = adjustments.steps | self.criteria
        self.trust = {name: TRUST[name].mean if name in TRUST else 0.0 for name in self.steps}
        self.identity = self.curve = np.tile(KNOTS, (len(course.tasks), 1))
        reviewed, score = course.review_count > 0, self.score()
        self.checks = spread_out(course.checked, _MOST_CHECKS)
        self.centre = group_mean(self.task, score, len(course.tasks), reviewed.astype(float), score.mean())
        self.basis = {
            "trend": adjustments.trend,
            "level": np.ones_like(self.identity),
            "slope": self.identity - self.centre[:, None],
            "deductions": 1 - self.identity,
        }
        self.noise = staff_noise(course, raters, adjustments, score, self.checks)
        self.hypotheses = hypotheses(self.criteria, len(course.tasks))

    def free_score(self) -> Floats:
        return self.adjustments.start + sum(self.trust[name] * step for name, step in self.steps.items())

    def score(self) -> Floats:
        """Equation 13: the peers' score."""
        return self.confined(self.free_score())

    def confined(self, score: Floats) -> Floats:
        return score.clip(self.adjustments.lowest, self.adjustments.highest)

    def curve_for(self, coefficients: Mapping[str, Floats]) -> Floats:
        """Equation 14: each task's curve."""
        return self.identity + sum(coefficients[name][:, None] * shape for name, shape in self.basis.items())

    def linearised(self, rows: Ints | slice) -> tuple[Design, Floats]:
        """Equation 16: near the current coefficients, a grade is the offset plus the design times the coefficients."""
        task, score = self.task[rows], self.score()[rows]
        gain = slope(self.curve, task, score).clip(0) * (score == self.free_score()[rows])
        design = {name: gain * step[rows] for name, step in self.steps.items()}
        offset = score - sum(self.trust[name] * column for name, column in design.items())
        return design | {name: evaluate(shape, task, score) for name, shape in self.basis.items()}, offset

    def fit(self) -> Calibrated:
        checks, task, staff = self.checks, self.task[self.checks], self.course.staff[self.checks]
        usual, exact = self.noise.usual[checks], self.noise.exact[checks]
        weight = first_robust_weights((staff - self.score()[checks]) / np.sqrt(usual))
        for _ in range(_ITERATIONS if len(checks) else 1):
            design, offset = self.linearised(checks)
            each = ((h.prior, h.scatter**2 * (exact if h.exact else usual) / weight) for h in self.hypotheses)
            posterior = regress(design, staff - offset, task, len(self.curve), each)
            self.trust = {name: posterior.mean[name].mean() for name in self.steps}
            self.curve = self.curve_for(posterior.mean)
            miss = staff - evaluate(self.curve, task, self.score()[checks])
            weight = robust_weights(miss / np.sqrt(self._noise(posterior, self.noise.usual)[checks]))
        return self._summarise(posterior)

    def _chance_exact(self, posterior: Posterior) -> float:
        return float(posterior.chance @ [each.exact for each in self.hypotheses])

    def _noise(self, posterior: Posterior, usual: Floats) -> Floats:
        """The noise variance over all hypotheses. Averaging deviations keeps a remote chance of wild staff small."""
        exact = self._chance_exact(posterior)
        scatter = posterior.chance @ [0 if each.exact else each.scatter for each in self.hypotheses]
        return exact * self.noise.exact + scatter**2 / max(1 - exact, _LEAST_CHANCE) * usual

    def _shown_and_assumed(self, score: Floats) -> tuple[Floats, Floats]:
        """Equation 14b: the curves as far as the checks bear them out, and the rest as a pull on each score.

        That rest is mostly the prior's pull towards the class, so a work's own reviews must confine it.
        """
        fitted = increasing(self.curve, self.centre)
        shown = within_checks(fitted, self.course.peer_mean[self.checks], self.course.staff[self.checks])
        return shown.clip(0, 1), evaluate(scores_for(shown, fitted) - KNOTS, self.task, score)

    def _summarise(self, posterior: Posterior) -> Calibrated:
        task, tasks, free = self.task, len(self.curve), self.free_score()
        steps = {name: self.trust[name] * step for name, step in self.adjustments.steps.items()}
        steps["criteria"] = sum((self.trust[name] * step for name, step in self.criteria.items()), np.zeros(len(task)))
        curve, pull = self._shown_and_assumed(free)
        free, steps["context"] = free + pull, steps["context"] + pull
        score = self.confined(free)
        grade = evaluate(curve, task, score)
        steps |= {"own_reviews": score - free, "staff_level": grade - score}

        design, _ = self.linearised(slice(None))
        typical = {name: group_mean(task, column, tasks, empty=0) for name, column in design.items()}
        doubt = posterior.variance(design, task)
        held_back = (grade - evaluate(curve, task, free)) ** 2  # the promise's cost is an error like any other
        exact, noise = self._chance_exact(posterior), self._noise(posterior, self.noise.usual + self.noise.disputed)
        return Calibrated(
            grade=grade,
            steps=steps,
            curve=curve,
            trust=self.trust,
            latent_variance=exact * self.noise.exact + (1 - exact) * self.noise.latent,
            doubt=doubt + held_back,
            leverage=doubt / self._noise(posterior, self.noise.usual),
            uncertainty=Uncertainty(noise + held_back, posterior.variance(typical, np.arange(tasks))),
        )
