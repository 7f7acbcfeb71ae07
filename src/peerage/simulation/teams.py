"""A team project that staff grade, and its members' ratings of each other."""

import numpy as np
import polars as pl
from numpy.random import Generator

from ..course.arrays import Floats
from ..course.kinds import CONTRIBUTION
from .book import Simulated, numbered
from .scenario import Scenario

PROJECT, RATINGS = "project", "teamwork"
TEAMS = Scenario(
    kind="contribution",
    team_size=4,
    self_ratings=True,
    criteria=3,
    peer_min=1,
    peer_max=5,
    whole_marks=True,
    noise=0.1,
    criterion_spread=0.05,
    leniency_spread=0.06,
    self_inflation=0.05,
)
_USUAL, _TEAM_SPREAD = 0.72, 0.08  # the rating of an equal share, as a fraction of the top, and how teams differ in it
_FREE_RIDE, _LEAST = 0.35, 0.1  # of an equal share
_MARKED_DOWN = 0.6  # what a self-server leaves of each teammate's rating
_FULL_MARKS = 100


def draw_contributions(scenario: Scenario, teams: int, size: int, rng: Generator) -> Floats:
    """Each member's true factor, by team."""
    work = rng.normal(1, scenario.contribution_spread, (teams, size)).clip(_LEAST)
    work[rng.random(teams) < scenario.free_riders, -1] = _FREE_RIDE
    return work / work.mean(1, keepdims=True)


def draw_ratings(scenario: Scenario, truth: Floats, rng: Generator) -> Floats:
    """Marks by team, rater, member and criterion. In some teams the first member serves themselves or has a grudge."""
    (teams, size), low, high = truth.shape, scenario.peer_min, scenario.peer_max
    level = rng.normal(_USUAL + scenario.leniency, _TEAM_SPREAD, (teams, 1, 1))
    level = level + rng.normal(0, scenario.leniency_spread, (teams, size, 1))
    seen = rng.normal(level * truth[:, None, :] + scenario.self_inflation * np.eye(size), scenario.noise)
    seen = rng.normal(seen[..., None], scenario.criterion_spread, (*seen.shape, scenario.criteria)).clip(0, 1)
    serving, grudging = (rng.random(teams) < share for share in (scenario.self_servers, scenario.grudges))
    seen[serving, 0] *= _MARKED_DOWN
    seen[serving, 0, 0] = 1
    seen[grudging, 0, 1:2] = 0
    marks = (min(low, 0) + (high - min(low, 0)) * seen).clip(low)
    marks[rng.random((teams, size)) < scenario.missing] = np.nan
    return marks.round(0 if scenario.whole_marks else 4)


def generate_teams(scenario: Scenario, rng: Generator) -> Simulated:
    """The truth's `grade` is each student's true factor."""
    students, work = numbered("s", scenario.students), numbered("w", scenario.teams)
    size, criteria = scenario.team_size, numbered("c", scenario.criteria)
    whole, rest = divmod(scenario.students, size)
    truths, reviews = [], []
    for first, teams, members in [(0, whole, size), *[(whole * size, 1, rest)] * (rest > 0)]:
        truths.append(draw_contributions(scenario, teams, members, rng))
        marks = draw_ratings(scenario, truths[-1], rng)
        team, rater, rated, criterion = np.indices(marks.shape).reshape(4, -1)
        rows = {
            "assignment": RATINGS,
            "grader": students.gather(first + team * members + rater),
            "submission": students.gather(first + team * members + rated),
            "criterion": criteria.gather(criterion),
            "score": marks.ravel(),
        }
        reviews.append(
            pl.DataFrame(rows).filter((rater != rated) | scenario.self_ratings, pl.col("score").is_not_nan())
        )
    grades = (_FULL_MARKS * rng.normal(scenario.strong_mean, scenario.strong_spread, len(work)).clip(0, 1)).round()
    assignments = [(PROJECT, 0, _FULL_MARKS, None, None), (RATINGS, *scenario.peer_scale, CONTRIBUTION, PROJECT)]
    team_of = work.gather(scenario.team_of)
    tables = {
        "reviews": pl.concat(reviews).drop(["criterion"] * (scenario.criteria == 1)),
        "staff": pl.DataFrame({"assignment": PROJECT, "submission": work, "score": grades}),
        "authors": pl.DataFrame({"assignment": PROJECT, "submission": team_of, "student": students}),
        "assignments": pl.DataFrame(assignments, ["assignment", "min", "max", "kind", "applies_to"], orient="row"),
    }
    truth = {"assignment": RATINGS, "submission": students, "grade": np.concatenate([each.ravel() for each in truths])}
    return Simulated(tables, pl.DataFrame(truth), pl.DataFrame({"assignment": RATINGS, "grader": students}))
