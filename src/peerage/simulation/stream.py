"""An endless, varied stream of small courses with every staff grade known, for training a network on.

Each draws a random `Scenario`. Most then get what scenarios leave out: reviewers who overlook faults or find real
ones, and staff with a level, slope and noise of their own. No tables are made, to save time.
"""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from numpy.random import Generator

from ..course.arrays import Floats, Ints, group_mean
from ..course.kinds import SCORES
from ..course.model import (
    Assignments,
    Authors,
    Course,
    Criteria,
    Items,
    Markers,
    Marks,
    Reviewers,
    ReviewPairs,
    Reviews,
    StaffGrades,
    Tasks,
    Ties,
)
from ..course.tables import NOTES
from .graders import HONEST, Graders
from .networks import allocate
from .scenario import Scenario
from .work import draw_ability, draw_quality

_IDEAL = 0.33  # the share of courses in which peers see just what staff see, as in the literature's simulations
_NONE, _NO_NUMBERS, _NO_TEXT = np.zeros(0, np.intp), np.zeros(0), pl.Series(dtype=pl.String)


@dataclass(frozen=True)
class _Dice:
    rng: Generator

    def log(self, low: float, high: float) -> float:
        return float(np.exp(self.rng.uniform(np.log(low), np.log(high))))

    def maybe(self, chance: float, low: float, high: float) -> float:
        """Uniform with that chance, and otherwise 0."""
        return float(self.rng.uniform(low, high)) if self.rng.random() < chance else 0.0


def draw_course(rng: Generator, most_reviews: int, most_reviewers: int) -> Course:
    """A course of about that size at most, on scales from 0 to 1."""
    dice, ideal = _Dice(rng), rng.random() < _IDEAL
    scenario = _scenario(dice, ideal, most_reviews, most_reviewers)
    graders, ability = Graders.draw(scenario, rng), draw_ability(scenario.teams, rng)
    people = _People.draw(dice, scenario, ideal)
    staff = _Staff.draw(dice, ideal)
    tasks = []
    for _ in range(scenario.assignments):
        quality = draw_quality(scenario, ability, rng)[-1, :, 0]
        grader, team = allocate(scenario, graders.ring, rng)
        score, seen = people.review(dice, graders, quality, grader, team)
        if rng.random() < 0.15:
            people = replace(people, steps=_steps(dice, ideal))
        done = ~np.isnan(score)
        tasks.append(
            (grader[done], team[done], _marks(score[done], people.steps), staff.grade(dice, seen, people.steps))
        )
        graders = graders.drifted(rng)
    return _course(scenario, graders, tasks, staff.own_scale, authored=rng.random() < 0.85, named=rng.random() < 0.96)


def _scenario(dice: _Dice, ideal: bool, most_reviews: int, most_reviewers: int) -> Scenario:
    rng, maybe = dice.rng, dice.maybe
    team = 1 if rng.random() < 0.85 else int(rng.integers(2, 5))
    reviews = int(rng.choice([1, 2, 3, 4, 5, 6, 8, 10, 16], p=[0.02, 0.07, 0.4, 0.13, 0.1, 0.09, 0.07, 0.09, 0.03]))
    room = max(min(most_reviewers, most_reviews // reviews), 3 * team)
    assignments = 1 if rng.random() < (0.75 if ideal else 0.3) else int(dice.log(2, 9))
    assignments = max(min(assignments, room // (8 * team)), 1)
    most = room // assignments
    students = max(
        int(dice.log(min(most, 100 if ideal else 25), min(most, 700 if assignments == 1 else 110))), 3 * team
    )
    friends, wild = maybe(0.3 if ideal else 0.1, 0.02, 0.6), 0.15 if ideal else 1
    strong = rng.uniform(0.55, 0.85) if ideal else 1 - dice.log(0.02, 0.5) + maybe(0.15, 0, 0.1)
    spread = dice.log(0.06, 0.17)
    return Scenario(
        students=students,
        reviews=reviews,
        assignments=assignments,
        team_size=team,
        self_ratings=rng.random() < 0.03,
        weak_share=maybe(0.85, 0.05, 0.4),
        strong_mean=strong,
        strong_spread=spread,
        weak_mean=strong - rng.uniform(0.15, 0.5),
        weak_spread=spread * (dice.log(0.7, 1.4) if ideal else dice.log(0.8, 2)),
        persistence=rng.uniform(0.1, 0.7),
        difficulty_spread=rng.uniform(0, 0.1),
        leniency=maybe(0.4, -0.3, 0.3) if ideal else rng.normal(0, 0.025),
        noise=dice.log(0.12, 0.35) if ideal else dice.log(0.05, 0.22),
        skill_effect=maybe(0.35, 0.4, 1) if ideal else maybe(0.25, 0.2, 0.6),
        shared_error=0 if ideal else maybe(0.7, 0, 0.07),
        assignment_leniency_spread=0 if ideal else rng.uniform(0, 0.03),
        leniency_spread=maybe(0.8 * wild, 0.01, 0.11),
        noise_spread=maybe(0.6 * wild, 0.05, 0.45),
        drift=rng.uniform(0, 0.6),
        missing=maybe(0.4 * wild, 0, 0.2),
        flat_graders=maybe(0.3 * wild, 0, 0.25),
        zero_graders=maybe(0.08 * wild, 0, 0.15),
        random_graders=maybe(0.1 * wild, 0, 0.12),
        friendship=friends,
        rivalry=maybe(0.05, 0, 0.2),
        declared_ties=friends > 0.15 or rng.random() < 0.8,
        colluders=maybe(0.05, 0.1, 0.4),
        ring_access=rng.uniform(0, 0.5),
    )


def _steps(dice: _Dice, ideal: bool) -> int:
    return 1000 if ideal and dice.rng.random() < 0.7 else int(dice.rng.choice([3, 4, 5, 10, 10, 10, 14, 20, 25, 100]))


def _marks(fraction: Floats, steps: int) -> Floats:
    return np.rint(fraction.clip(0, 1) * steps) / steps


@dataclass(frozen=True)
class _People:
    """How the class's reviewers deal with faults, where a fault is whatever keeps work from full marks."""

    steps: int
    overlooking: Floats  # each grader's chance of seeing no fault at all
    absent: Floats  # each grader's chance of entering zeros for a whole assignment
    erratic: float  # the spread of the log of the faults that one reviewer sees
    insight: float  # the share of what reviewers notice that staff notice too
    lenient_friends: float  # friends add this, or else give full marks

    @classmethod
    def draw(cls, dice: _Dice, scenario: Scenario, ideal: bool) -> "_People":
        rng, real = dice.rng, not ideal
        overlooking, absent = real * dice.maybe(0.35, 0.02, 0.55), real * dice.maybe(0.15, 0.02, 0.2)
        return cls(
            steps=_steps(dice, ideal),
            overlooking=rng.beta(1.5 * overlooking + 1e-9, 1.5 * (1 - overlooking), scenario.students),
            absent=rng.beta(1.5 * absent + 1e-9, 1.5 * (1 - absent), scenario.students),
            erratic=real * dice.maybe(0.75, 0.1, 0.8),
            insight=real * dice.maybe(0.65, 0.4, 1.1),
            lenient_friends=(real * dice.maybe(0.7, 0.01, 0.2)) or np.inf,
        )

    def review(self, dice: _Dice, graders: Graders, quality: Floats, grader: Ints, team: Ints) -> tuple[Floats, Floats]:
        """The scores, and the quality of each piece of work as staff will see it."""
        rng, scenario = dice.rng, graders.scenario
        habits = graders.habits(0, quality[scenario.team_of], rng)
        shared = (quality + rng.normal(0, scenario.shared_error, len(quality)))[team]
        faults = (1 - shared) * np.exp(self.erratic * rng.standard_normal(len(team)) - self.erratic**2 / 2)
        favour = np.minimum(graders.favour(grader, team), self.lenient_friends)
        score = graders.opinions(habits, 1 - faults[:, None], grader, favour, rng)[:, 0]
        noticed = np.where((graders.kind[grader] == HONEST) & (favour == 0), np.nan_to_num(score - quality[team]), 0)
        seen = quality + self.insight * group_mean(team, noticed, len(quality), empty=0)
        score = np.where(rng.random(len(team)) < self.overlooking[grader], 1, score)
        return np.where((rng.random(scenario.students) < self.absent)[grader], 0, score), seen


@dataclass(frozen=True)
class _Staff:
    """How staff turn the quality that they see into a grade."""

    own_scale: bool
    level: float
    severity: float  # what a fault costs with staff, relative to peers
    varying: float  # of both from one assignment to the next
    noise: float
    finer: int  # how many staff marks lie within one of the peers' steps

    @classmethod
    def draw(cls, dice: _Dice, ideal: bool) -> "_Staff":
        rng, own_scale = dice.rng, dice.rng.random() < 0.15
        if ideal:
            return cls(False, 0, 1, 0, 0, 1000)
        apart = rng.choice([0.3, 1, 1, 1.7]) * (1.8 if own_scale else 1)
        severity = np.exp(rng.normal(-0.05, 0.25 * apart))
        finer = 25 if own_scale else int(rng.choice([1, 1, 1, 2, 3]))
        noise = dice.log(0.025, 0.15) * min(severity, 1.3)
        return cls(own_scale, rng.normal(0, 0.025 * apart), severity, rng.uniform(0, 0.2), noise, finer)

    def grade(self, dice: _Dice, quality: Floats, steps: int) -> Floats:
        rng = dice.rng
        faults = (1 - quality) * self.severity * np.exp(rng.normal(0, self.varying))
        noise = self.noise * np.sqrt(0.25 + 4 * faults.clip(0, 0.35)) * rng.standard_t(6, len(quality)) * 0.82
        return _marks(1 - faults + rng.normal(self.level, self.varying / 8) + noise, steps * self.finer)


def _course(
    scenario: Scenario, graders: Graders, tasks: list[tuple], own_scale: bool, authored: bool, named: bool
) -> Course:
    """Without `authored` nobody knows who wrote what, and without `named` each review has a grader of its own."""
    teams, count = scenario.teams, len(tasks)
    grader, team, score, staff = map(np.concatenate, zip(*tasks, strict=True))
    task = np.repeat(np.arange(count), [len(each[0]) for each in tasks])
    own = grader // scenario.team_size == team
    if not named and len(grader) <= 400:
        grader, authored = np.arange(len(grader)), False
    keys, reviewer = np.unique((task << 32) + grader, return_inverse=True)
    item_task, load = np.repeat(np.arange(count), teams), np.bincount(reviewer)
    student = np.tile(np.arange(scenario.students * authored), count)
    work = np.repeat(np.arange(count), scenario.students * authored) * teams + student // scenario.team_size
    unknown, zeros, ones = np.full(len(staff), np.nan), np.zeros(count), np.ones(count)
    ties = Ties(_NONE, _NONE, _NO_NUMBERS)
    if scenario.declared_ties and authored:
        ties = Ties(*graders.ties.ends, graders.ties.weight)
    nameless, never, no_marks = pl.Series(range(count)), zeros > 0, Marks(_NONE, _NONE, _NO_NUMBERS)
    kinds = pl.repeat(SCORES, count, eager=True)
    return Course(
        people=pl.Series(range(max(scenario.students, grader.max() + 1))),
        assignments=Assignments(
            nameless,
            zeros - own_scale,
            ones,
            zeros,
            ones,
            nameless,
            never,
            never,
            never,
            ones,
            kinds,
            np.full((count, 2), np.nan),
        ),
        tasks=Tasks(np.arange(count), nameless, never),
        items=Items(item_task, item_task, _NO_TEXT, item_task >= 0, staff, staff, unknown, item_task < 0),
        reviewers=Reviewers(keys >> 32, keys & 0xFFFFFFFF, load, load),
        reviews=Reviews(task * teams + team, grader, reviewer, score, own, np.arange(len(score))),
        criteria=Criteria(_NONE, _NO_TEXT, _NO_TEXT, _NO_NUMBERS, _NO_NUMBERS, _NO_NUMBERS, _NONE > 0),
        marks=no_marks,
        staff_marks=no_marks,
        staff_grades=StaffGrades(_NONE, _NONE, _NO_NUMBERS, _NONE > 0, _NONE, _NONE),
        markers=Markers(_NO_TEXT, _NONE, _NO_NUMBERS),
        owed=ReviewPairs(_NONE, _NONE),
        wild=ReviewPairs(_NONE, _NONE),
        set_aside=ReviewPairs(_NONE, _NONE),
        authors=Authors(work, student, unknown[work], unknown[work]),
        ties=ties,
        self_rating=unknown,
        roster=pl.DataFrame(),
        notes=pl.DataFrame(schema=NOTES),
        messages=(),
    )
