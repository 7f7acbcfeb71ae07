"""How one submission's grade came about, in steps that add up exactly."""

from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from ..course.arrays import Floats
from ..course.errors import PeerageError, listed
from ..course.items import nearest
from ..course.kinds import RANKS
from ..course.model import SAME_MARK, Course
from ..course.remedies import Option
from ..course.spelling import as_spelled_in
from ..methods import Estimate
from .causes import what_moved
from .people import with_names
from .promises import DECIMALS, Grades
from .result import Result
from .rounding import rounded_to_add_up

STEPS = {
    "peer_mean": "The plain mean of the reviews",
    "ties": "Allowing for reviewers with a tie to the author",
    "careless": "Giving less weight to marks that seem not to depend on the work",
    "lean": "Allowing for reviewers who mark higher or lower than the class",
    "reliability": "Giving more weight to the more consistent reviewers",
    "context": "Allowing for chance: a few reviews can stray, so they are read beside those of the whole class",
    "criteria": "Weighing the criteria as staff did in the work that they graded",
    "own_reviews": "Keeping between the work's own lowest and highest review",
    "staff_level": "Following the assignment's curve, from the peers' scores to the level at which staff checked work",
    "order": "Allowing for which work it met and how reliable its judges are, and turning the order into grades",
    "method": "The method's own adjustment",
    "limit": "Keeping within the scale",
    "staff": "The staff's own marking",
    "released": "Keeping the grade that was already released",
}
WINS = "The share of its comparisons that it won, averaged over its judges and put on the scale"


@dataclass(frozen=True)
class Explanation:
    """Why a submission has its grade."""

    assignment: str
    submission: str
    grade: float | None
    low: float | None
    high: float | None
    source: str
    steps: pl.DataFrame  # step, description, points; the points add up to the grade
    reviews: pl.DataFrame  # grader, score, weight, and any name
    hold: str | None
    causes: list[str]  # what moved the grade, in words that the student may be given
    limits: tuple[float, float] | None  # where the curve puts the lowest and the highest review
    amendments: pl.DataFrame = field(default_factory=pl.DataFrame)  # student, name, grade, amendments: of its authors
    place: tuple[int, int] | None = None  # for ranked work: its place in the judges' order, and out of how many
    # student, name, factor, contribution_weight, points, grade, hold: the step that comes before amendments
    factors: pl.DataFrame = field(default_factory=pl.DataFrame)
    is_rating: bool = False  # whether `grade` is only the mean of teammates' ratings
    sheets: tuple[Path, ...] = ()  # that were written for its authors

    @property
    def shown_steps(self) -> pl.DataFrame:
        """The `description` and `points` of the steps that show at two decimals, still adding up to the grade."""
        steps = self.steps.with_columns(rounded_to_add_up(pl.col("points")))
        return steps.filter((pl.col("points") != 0) | (pl.col("step") == "peer_mean")).drop("step")


def tabulate_steps(course: Course, estimate: Estimate, grades: Grades) -> dict[str, Floats]:
    """Each item's steps after the plain mean, in points. Running totals are rounded, so that nothing is lost."""
    fractions = estimate.adjustments or {"method": estimate.grade - course.peer_mean}
    totals, running = {}, course.peer_mean
    for name, step in fractions.items():
        running = running + step
        totals[name] = course.to_points(running).round(DECIMALS)
    # Where no limit is reached, the last of the method's steps ends exactly at its estimate.
    totals[name] = np.where(np.abs(totals[name] - grades.estimate) < 2 * 10.0**-DECIMALS, grades.estimate, totals[name])
    totals |= {"limit": grades.estimate, "staff": grades.current, "released": grades.grade}
    start = course.to_points(course.peer_mean).round(DECIMALS)
    path = (np.where(np.isnan(each), 0, each) for each in (start, *totals.values()))
    return {name: (to - since).round(12) for name, (since, to) in zip(totals, pairwise(path), strict=True)}


def explain_grade(result: Result, submission: str, assignment: str | None = None) -> Explanation:
    grades = result.grades.with_row_index("position")
    if assignment is not None:
        names = grades["assignment"].unique(maintain_order=True)
        if (assignment := as_spelled_in(names, assignment)) not in names:
            raise PeerageError(f"There is no assignment {assignment}. The assignments are {listed(names, len(names))}.")
        grades = grades.filter(assignment=assignment)
    found = grades.filter(submission=submission)
    if found.is_empty():
        hint = ", ".join(nearest(submission, grades["submission"].unique().sort()))
        raise PeerageError(
            f"There is no submission {submission}. " + (f"The nearest ids are {hint}." if hint else "See grades.csv.")
        )
    if found.height > 1:
        where = listed(found["assignment"], found.height)
        raise PeerageError(f"The submission {submission} is in {where}. Say which with {Option('assignment')}.")
    row = found.row(0, named=True)
    moves = result.adjustments.drop("assignment", "submission").row(row["position"], named=True)
    points = {"peer_mean": row["peer_mean"], **moves}
    place = _place(result, row)
    words = STEPS | {"peer_mean": WINS} if place else STEPS
    steps = [
        (name, words.get(name, name), value)
        for name, value in points.items()
        if value or (name == "peer_mean" and value is not None)
    ]
    reviews = result.weights.filter(assignment=row["assignment"], submission=submission)
    scales, by_peers = result.course.assignments, row["source"] == "peers"
    span = (scales.staff_max - scales.staff_min)[(scales.name == row["assignment"]).to_numpy()].item()
    return Explanation(
        **{name: row[name] for name in ("assignment", "submission", "grade", "low", "high", "source", "hold")},
        steps=pl.DataFrame(steps, {"step": pl.String, "description": pl.String, "points": pl.Float64}, orient="row"),
        reviews=with_names(reviews.select("grader", "score", "weight"), result.course),
        is_rating=row["assignment"] in result.course.teamwork.links["assignment"],
        causes=what_moved(moves, span) if by_peers else [],
        limits=_limits(result, row, reviews["score"].to_numpy()) if by_peers else None,
        place=place,
    )


def _place(result: Result, row: dict[str, Any]) -> tuple[int, int] | None:
    scales = result.course.assignments
    if row["estimate"] is None or row["assignment"] not in scales.name.filter(scales.kind == RANKS):
        return None
    order = result.grades.filter(assignment=row["assignment"])["estimate"]
    return int((order > row["estimate"]).sum()) + 1, order.count()


def _limits(result: Result, row: dict[str, Any], scores: Floats) -> tuple[float, float] | None:
    curve = result.curves.filter(pl.col("round").eq_missing(row["round"]), assignment=row["assignment"])
    if curve.is_empty():
        return None
    lowest, highest = np.interp([scores.min(), scores.max()], curve["peer_score"], curve["grade"])
    kept = lowest - SAME_MARK <= row["grade"] <= highest + SAME_MARK  # not so where only friends or rivals reviewed
    return (float(lowest), float(highest)) if kept else None
