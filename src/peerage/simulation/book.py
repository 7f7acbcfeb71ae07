"""Write a simulation down as a course's tables."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import polars as pl

from ..course.arrays import Floats, Ints
from .graders import KINDS, Graders, Habits
from .scenario import Scenario

TRUTH = "truth"  # the name of the true grades' table, and of its file


@dataclass(frozen=True)
class Simulated:
    """A synthetic course, and what really happened in it."""

    tables: dict[str, pl.DataFrame]  # by kind: "reviews", "staff", "authors", ...
    truth: pl.DataFrame  # assignment, submission, grade: what staff would give to the last round, on their scale
    graders: pl.DataFrame  # assignment, grader, kind, ring, leniency, noise


def numbered(prefix: str, count: int) -> pl.Series:
    """Ids that sort as their numbers do."""
    return prefix + pl.int_range(1, count + 1, eager=True).cast(pl.String).str.zfill(len(str(count)))


class Book:
    """Turns positions into ids and fractions into marks, and collects the rows of every table."""

    def __init__(self, scenario: Scenario) -> None:
        self.scenario = scenario
        self.students, self.work = numbered("s", scenario.students), numbered("w", scenario.teams)
        self.criteria = numbered("c", scenario.criteria)
        self._parts: dict[str, list[pl.DataFrame]] = defaultdict(list)
        if scenario.criteria > 1:
            sections = scenario.criterion_categories
            category = numbered("section", sections).gather(np.arange(scenario.criteria) % sections)
            rubric = {"criterion": self.criteria, "min": scenario.peer_min, "max": scenario.peer_max}
            self._add("rubric", **rubric, category=category if sections > 1 else None)

    def add_ties(self, graders: Graders) -> None:
        if self.scenario.declared_ties and len(graders.ties.pair):
            student, other = map(self.students.gather, graders.ties.ends)
            self._add("relations", student=student, other=other, weight=graders.ties.weight)

    def add_assignment(self, name: str, category: int, graders: Graders, habits: Habits, calibration: bool) -> None:
        scenario = self.scenario
        ends = (*scenario.peer_scale, *scenario.staff_scale)
        self._add(
            "assignments",
            assignment=name,
            **dict(zip(("min", "max", "staff_min", "staff_max"), ends, strict=True)),
            category=f"category{category + 1}" if scenario.categories > 1 else None,
            calibration=calibration if scenario.calibration else None,
        )
        self._add(
            "graders",
            assignment=name,
            grader=self.students,
            kind=pl.Series(KINDS).gather(graders.kind),
            ring=pl.Series(graders.ring + 1).replace(0, None),
            leniency=habits.leniency.mean(axis=1),
            noise=habits.noise.mean(axis=1),
        )

    def add_authors(self, name: str) -> None:
        self._add("authors", assignment=name, submission=self.work.gather(self.scenario.team_of), student=self.students)

    def add_reviews(self, name: str, round_number: int, grader: Ints, submission: pl.Series, scores: Floats) -> None:
        marks = self._marks(scores, self.scenario.peer_min, self.scenario.peer_max)
        self._add_scores(
            "reviews", name, round_number, marks, grader=self.students.gather(grader), submission=submission
        )

    def add_grades(self, name: str, round_number: int, submission: pl.Series, quality: Floats, checked: Ints) -> None:
        """Staff use the rubric when they share the peers' scale, and give one total when they have their own."""
        scenario = self.scenario
        if scenario.staff_scale == scenario.peer_scale:
            marks = self._marks(quality, scenario.peer_min, scenario.peer_max)
        else:
            marks = self._marks(quality.mean(axis=1, keepdims=True), *scenario.staff_scale)
        self._add(TRUTH, assignment=name, submission=submission, grade=marks.sum(axis=1))
        if len(checked):
            self._add_scores("staff", name, round_number, marks[checked], submission=submission.gather(checked))

    def close(self) -> Simulated:
        tables = {kind: pl.concat(parts, rechunk=True) for kind, parts in self._parts.items()}
        truth, graders = tables.pop(TRUTH), tables.pop("graders")
        return Simulated(tables, truth, graders)

    def _marks(self, fraction: Floats, low: int, high: int) -> Floats:
        marks = low + (high - low) * fraction
        return marks.round() if self.scenario.whole_marks else marks

    def _add_scores(self, kind: str, name: str, round_number: int, marks: Floats, **ids: pl.Series) -> None:
        row, criterion = np.divmod(np.arange(marks.size), marks.shape[1])
        score = pl.Series(marks.ravel(), nan_to_null=True)
        self._add(
            kind,
            assignment=name,
            round=str(round_number) if self.scenario.rounds > 1 else None,
            **{column: values.gather(row) for column, values in ids.items()},
            criterion=self.criteria.gather(criterion) if marks.shape[1] > 1 else None,
            score=score.cast(pl.Int64) if self.scenario.whole_marks else score,
        )

    def _add(self, kind: str, /, **columns: object) -> None:
        """Add rows, leaving out the columns that are None and repeating single values."""
        given = [pl.lit(values).alias(name) for name, values in columns.items() if values is not None]
        self._parts[kind].append(pl.select(given))
