"""De Alfaro and Shavlovsky's Vancouver (2013): reviewers and items estimate each other's variance."""

from collections.abc import Callable
from typing import Annotated

import numpy as np
from msgspec import Meta

from ...course.arrays import Floats, Ints, group_sum
from ...course.model import Course
from ..base import Context, Estimate
from .iterative import Iterative, Step, earlier_reputation, join_tasks, reporter
from .panels import Panel, panels

_FIRST_VARIANCE = 0.01  # a tenth of the scale, squared


class Vancouver(Iterative, frozen=True):
    """Weights each reviewer by the inverse of their variance. Variances are in squared fractions of the scale."""

    epsilon: Annotated[float, Meta(ge=1e-12, le=1e6)] = 0.1  # added to every variance before it is inverted
    debias: bool = False
    leave_one_out: bool = False  # whether a review is kept out of what it is compared with and weighted by

    def fit(self, course: Course, context: Context) -> Estimate:
        return join_tasks(course, ((panel, self._solve(course, panel, context)) for panel in panels(course)))

    def _solve(self, course: Course, panel: Panel, context: Context) -> Estimate:
        """The state is a variance and, with `debias`, a bias: per reviewer, or per review with `leave_one_out`."""
        variance = _FIRST_VARIANCE / earlier_reputation(course, panel, context).clip(1e-6)
        state = np.array([variance, np.zeros(len(variance))][: 1 + self.debias])
        if self.leave_one_out:
            state = state[:, panel.reviewer]
        end = self.settle(self._step(panel), state, reporter(course, panel, context))
        state = end.state if self.leave_one_out else end.state[:, panel.reviewer]
        trust, bias = 1 / (self.epsilon + state[0]), state[1] if self.debias else None
        weight, reputation = trust / panel.item_sum(trust)[panel.item], panel.per_reviewer(trust)
        return Estimate(
            panel.item_sum(weight * (panel.score if bias is None else panel.score - bias)),
            weight=weight,
            reputation=reputation / reputation.mean(),
            bias=None if bias is None else panel.per_reviewer(bias),
            converged=end.converged,
            iterations=end.iterations,
        )

    def _step(self, panel: Panel) -> Step:
        item_sum, reviewer_sum = panel.item_sum, panel.reviewer_sum
        item: Ints | slice = panel.item
        reviewer: Ints | slice = panel.reviewer
        if self.leave_one_out:
            item_sum, reviewer_sum = _others(panel.item, panel.received), _others(panel.reviewer, panel.load)
            item = reviewer = slice(None)

        def step(state: Floats) -> Floats:
            trust = 1 / (self.epsilon + state[0])
            score = panel.score - state[1][reviewer] if self.debias else panel.score
            total = item_sum(weight := trust[reviewer])
            error = panel.score - (item_sum(weight * score) / total)[item]
            certainty = (1 / (self.epsilon + item_sum((trust**2 * state[0])[reviewer]) / total**2))[item]
            total = reviewer_sum(certainty)
            square = reviewer_sum((weighted := certainty * error) * error) / total
            if not self.debias:
                return square[None]
            bias = reviewer_sum(weighted) / total
            return np.array([np.maximum(square - bias**2, 0), bias])

        return step


def _others(group: Ints, sizes: Floats) -> Callable[..., Floats]:
    """For each review, the sum of a value over the others in its group, or its own if there are no others."""
    accompanied = (sizes[group] > 1).astype(np.float64)
    return lambda values: group_sum(group, values, len(sizes))[group] - accompanied * values
