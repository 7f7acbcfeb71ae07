"""What Hamer's and Lauw's reputation systems share: one number per reviewer, iterated from a chosen start."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ...course.arrays import Floats, ratio
from ...course.errors import listed
from ...course.model import Course
from ...course.remedies import Message, Option
from ..base import Context, Estimate, History
from .iterative import Iterative, Report, Settled, Shortcut, Step, join_tasks, reporter
from .panels import Panel, panels
from .sections import Section, sections, whole
from .starts import Memory, Start

_APART = 0.01  # states that differ by less, or by less than a thousand tolerances, are at one fixed point


class ReputationSystem(Iterative, frozen=True):
    """Iterates one number per reviewer to a fixed point, task by task, then weights the scores by reputation."""

    start: Start = "ones"

    def neutral(self) -> float:
        """The state of a reviewer of whom nothing is known."""
        raise NotImplementedError

    def initial(self, history: History) -> Floats:
        """Each person's state according to `--initial`, or NaN."""
        raise NotImplementedError

    def update(self, panel: Panel) -> tuple[Step, Shortcut | None]:
        """One round on this panel, from state to state, and any shortcut between rounds."""
        raise NotImplementedError

    def supervised(self, panel: Panel, expert: Floats) -> Floats:
        """The reviewers' states after one round in which each item's `expert` grade replaces the consensus."""
        raise NotImplementedError

    def reputation(self, state: Floats) -> Floats:
        return state

    def bias(self, state: Floats) -> Floats | None:
        return None

    def fit(self, course: Course, context: Context) -> Estimate:
        memory, gaps = Memory(course, self.start), dict[int, float]()
        estimate = join_tasks(course, self._solve_tasks(course, context, memory, gaps))
        return replace(estimate, messages=(*memory.account(), *self._other_ends(course, gaps, estimate.converged)))

    def _solve_tasks(
        self, course: Course, context: Context, memory: Memory, gaps: dict[int, float]
    ) -> Iterator[tuple[Panel, Estimate]]:
        """Solve the tasks in order. `gaps` takes each one's largest change in a grade, if its start mattered."""
        given = self.initial(context.history) if context.history else np.full(len(course.people), np.nan)
        for panel in panels(course):
            parts = sections(course, panel) if self.start == "sections" else [whole(course, panel)]
            ends = []
            for part in parts:
                recalled = memory.recall(part)
                start = np.where(np.isnan(recalled), given[course.reviewers.grader[part.panel.reviewers]], recalled)
                ends.append(self._both_ends(part.panel, start, reporter(course, panel, context)))
            chosen, plain = zip(*ends, strict=True)
            estimate = self._combine(panel, parts, chosen)
            if any(np.abs(one.state - other.state).max() > max(_APART, 1000 * self.tolerance) for one, other in ends):
                gaps[panel.task] = np.abs(estimate.grade - self._combine(panel, parts, plain).grade).max()
                estimate = replace(estimate, converged=estimate.converged and all(end.converged for end in plain))
            if self.start != "calibration":
                for part, end in zip(parts, chosen, strict=True):
                    memory.keep(part, end.state)
            elif memory.is_calibration(panel) and len((checked := _staff_graded(course, panel)).reviews):
                memory.keep(whole(course, checked), self.supervised(checked, course.staff[checked.items]))
            yield panel, estimate

    def _both_ends(self, panel: Panel, start: Floats, report: Report) -> tuple[Settled, Settled]:
        """The fixed points reached from `start`, which is NaN where it is neutral, and from a neutral start."""
        (step, shortcut), neutral = self.update(panel), np.full(len(start), self.neutral())
        if np.isnan(start).all():
            return (end := self.settle(step, neutral, report, shortcut)), end
        return (
            self.settle(step, np.where(np.isnan(start), neutral, start), lambda done: report(done / 2), shortcut),
            self.settle(step, neutral, lambda done: report((1 + done) / 2), shortcut),
        )

    def _combine(self, panel: Panel, parts: list[Section], ends: tuple[Settled, ...]) -> Estimate:
        """Move each plain mean as far as the weighting moves its sections, each by its share of the rubric."""
        moved, covered = np.zeros((2, len(panel.items)))
        reputation, bias, involved = np.zeros((3, len(panel.reviewers)))
        weight = np.zeros(len(panel.reviews))
        for part, end in zip(parts, ends, strict=True):
            own, trust, lean = part.panel, self.reputation(end.state), self.bias(end.state)
            items, reviewers = panel.items.searchsorted(own.items), panel.reviewers.searchsorted(own.reviewers)
            moved[items] += part.share * (own.weighted_mean(trust) - own.plain_mean)
            covered[items] += part.share
            weight[own.reviews - panel.reviews[0]] += part.share * own.shares(trust)
            reputation[reviewers] += part.share * trust
            bias[reviewers] += np.nan if lean is None else part.share * lean
            involved[reviewers] += part.share
        return Estimate(
            panel.plain_mean + moved / covered,
            weight=weight / covered[panel.item],
            reputation=reputation / involved,
            bias=ratio(bias, involved),
            converged=all(end.converged for end in ends),
            iterations=max(end.iterations for end in ends),
        )

    def _other_ends(self, course: Course, gaps: dict[int, float], converged: bool) -> list[str]:
        if not gaps:
            return []
        names = course.assignments.name.gather(np.unique(course.tasks.assignment[list(gaps)]))
        start = Option("initial") if self.start == "ones" else f"start={self.start}"
        outcome = "reach different fixed points" if converged else "end apart"
        return [
            Message(
                f"On {listed(names, len(names), 5)}, {start} and a start from ones {outcome}: "
                f"grades differ by up to {max(gaps.values()):.1%} of the scale."
            )
        ]


def _staff_graded(course: Course, panel: Panel) -> Panel:
    return panel.only(~np.isnan(course.staff[panel.items])[panel.item])
