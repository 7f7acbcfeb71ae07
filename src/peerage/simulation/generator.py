"""Run a scenario's assignments in order, and write them down as a course's tables."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.random import Generator

from ..course.arrays import Floats, Ints
from .graders import KINDS, Graders, Habits
from .networks import allocate
from .scenario import Scenario
from .work import draw_ability, draw_quality


@dataclass(frozen=True)
class Simulated:
    """A synthetic course, and what really happened in it."""

    tables: dict[str, pl.DataFrame]  # by kind: "reviews", "staff", "authors", ...
    truth: pl.DataFrame  # assignment, submission, grade: what staff would give to the last round, on their scale
    graders: pl.DataFrame  # assignment, grader, kind, ring, leniency, noise


def generate(scenario: Scenario, seed: int = 0) -> Simulated:
    """Draw one course. The cost is linear in the number of reviews and ties."""
    rng = np.random.default_rng(seed)
    graders, ability = Graders.draw(scenario, rng), draw_ability(scenario.teams, rng)
    book = _Book(scenario)
    book.add_ties(graders)
    if scenario.calibration:
        _calibrate(book, graders, ability, rng)
    for index, name in enumerate(_names("a", scenario.assignments)):
        _assign(book, name, index % scenario.categories, graders, ability, rng)
        graders = graders.drifted(rng)
    return book.close()


def _assign(book: "_Book", name: str, category: int, graders: Graders, ability: Floats, rng: Generator) -> None:
    """One assignment. The same students review a submission in every round, and staff grade the last."""
    scenario = graders.scenario
    quality = draw_quality(scenario, ability, rng)
    habits = graders.habits(category, _own_quality(scenario, quality), rng)
    grader, team = allocate(scenario, graders.ring, rng)
    favour = graders.favour(grader, team)
    book.add_assignment(name, category, graders, habits, calibration=False)
    book.add_authors(name)
    for number, draft in enumerate(quality, start=1):
        book.add_reviews(
            name, number, grader, book.work.gather(team), graders.scores(habits, draft, grader, team, favour, rng)
        )
    checked = np.sort(rng.permutation(scenario.teams)[: round(scenario.staff * scenario.teams)])
    book.add_grades(name, scenario.rounds, book.work, quality[-1], checked)


def _calibrate(book: "_Book", graders: Graders, ability: Floats, rng: Generator) -> None:
    """Everyone reviews the same staff-graded samples, which belong to nobody."""
    scenario, name = graders.scenario, "calibration"
    samples = _names("sample", scenario.calibration)
    quality = draw_quality(scenario, draw_ability(len(samples), rng), rng)[-1]
    habits = graders.habits(0, _own_quality(scenario, draw_quality(scenario, ability, rng)), rng)
    sample, grader = np.divmod(np.arange(len(samples) * scenario.students), scenario.students)
    scores = graders.scores(habits, quality, grader, sample, np.zeros(len(grader)), rng)
    book.add_assignment(name, 0, graders, habits, calibration=True)
    book.add_reviews(name, 1, grader, samples.gather(sample), scores)
    book.add_grades(name, 1, samples, quality, np.arange(len(samples)))


def _own_quality(scenario: Scenario, quality: Floats) -> Floats:
    return quality[-1].mean(axis=1)[np.arange(scenario.students) // scenario.team_size]


def _names(prefix: str, count: int) -> pl.Series:
    """Ids that sort as their numbers do."""
    return prefix + pl.int_range(1, count + 1, eager=True).cast(pl.String).str.zfill(len(str(count)))


class _Book:
    """Turns positions into ids and fractions into marks, and collects the rows of every table."""

    def __init__(self, scenario: Scenario) -> None:
        self.scenario = scenario
        self.students, self.work = _names("s", scenario.students), _names("w", scenario.teams)
        self.criteria = _names("c", scenario.criteria)
        self._parts: dict[str, list[pl.DataFrame]] = defaultdict(list)
        if scenario.criteria > 1:
            sections = scenario.criterion_categories
            category = _names("section", sections).gather(np.arange(scenario.criteria) % sections)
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
        team = np.arange(self.scenario.students) // self.scenario.team_size
        self._add("authors", assignment=name, submission=self.work.gather(team), student=self.students)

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
        self._add("truth", assignment=name, submission=submission, grade=marks.sum(axis=1))
        if len(checked):
            self._add_scores("staff", name, round_number, marks[checked], submission=submission.gather(checked))

    def close(self) -> Simulated:
        tables = {kind: pl.concat(parts, rechunk=True) for kind, parts in self._parts.items()}
        truth, graders = tables.pop("truth"), tables.pop("graders")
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
        given = {name: pl.lit(values) for name, values in columns.items() if values is not None}
        self._parts[kind].append(pl.select(**given))
