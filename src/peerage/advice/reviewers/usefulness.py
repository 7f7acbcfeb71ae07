"""The evidence for each student's reviewing grade, pooled over the term so far."""

import numpy as np
import polars as pl

from ...course.arrays import Floats, group_mean, group_sum
from ...course.kinds import RANKS
from ...course.model import Course
from .accuracy import accuracy
from .attention import inattention
from .comments import comments_lacking
from .helpfulness import helpfulness_lacking
from .judges import agreement
from .reference import Judged, without_teammates

TYPICAL_INDEX = 0.75  # where the class's median is lower, agreeing was hard, and everyone is allowed the difference
FEWEST_FOR_A_MEDIAN = 8  # reviewers
FAR = 0.4  # of the scale: the typical miss at which closeness is worth nothing
FAR_IN_STEPS = 1.25  # or this many steps between marks, where that is further, as it is for pass or fail
DOUBTFUL = (0.5, 0.8)  # the probability of not having read: where it begins to count, and where it counts in full
CLEARING = (0.65, 0.8)  # an index that begins to clear a reviewer of that, and one that does so fully


def assess_usefulness(course: Course) -> pl.DataFrame:
    """A row for each assignment and student who reviewed in it. Its rounds count by their reviews.

    `accuracy` is out of 100, or null. `unread`, `uncommented` and `unhelpful` go from 0, for no fault, to 1.
    """
    course = without_teammates(course)
    reviewers, judged = course.reviewers, Judged.of(course)
    assignment = course.tasks.assignment[reviewers.task]
    own, term = accuracy(course, judged), accuracy(course, judged, over_term=True)
    index = np.maximum(np.maximum(own, term) + _allowance(course, own), _closeness(course, judged))
    if len(course.ballots):
        index = np.fmax(index, agreement(course, over_term=True))
    unread = np.zeros(len(reviewers))
    if len(judged.score):
        unread = np.interp(inattention(course, judged), DOUBTFUL, (0, 1)) * np.interp(term, CLEARING, (1, 0))
    figures = {
        "accuracy": 100 * index.clip(0, 1),
        "unread": np.nan_to_num(unread),
        "uncommented": comments_lacking(course),
        "unhelpful": helpfulness_lacking(course),
    }
    rows = pl.DataFrame(figures, nan_to_null=True).with_columns(
        assignment=course.assignments.name.gather(assignment),
        student=course.people.gather(reviewers.grader),
        ranked=(course.assignments.kind == RANKS).gather(assignment),
        reviews=group_sum(course.reviews.reviewer, ~course.reviews.own, len(reviewers)),
    )
    each, reviews = pl.col(*figures), pl.col("reviews")
    means = ((each * reviews).sum() / (each.is_not_null() * reviews).sum()).fill_nan(None)
    return rows.filter(reviews > 0).group_by("assignment", "student", "ranked").agg(means)


def _closeness(course: Course, judged: Judged) -> Floats:
    """From 1 for no miss in the term. Where the work hardly differs, the index makes much of small misses."""
    far = np.fmax(FAR, FAR_IN_STEPS * _steps(course, judged))[judged.task]
    missed = group_mean(judged.grader, ((judged.score - judged.standard) / far) ** 2, len(course.people))
    return 1 - np.sqrt(missed)[course.reviewers.grader]


def _steps(course: Course, judged: Judged) -> Floats:
    """Per task, the least difference between two of its scores, or NaN."""
    marks = pl.DataFrame({"task": judged.task, "score": judged.score.round(6)}).unique()
    rows = marks.group_by("task").agg(pl.col("score").sort().diff().min())
    steps = np.full(len(course.tasks), np.nan)
    steps[rows["task"].to_numpy()] = rows["score"].to_numpy()
    return steps


def _allowance(course: Course, index: Floats) -> Floats:
    rows = pl.DataFrame({"task": course.reviewers.task, "index": index}, nan_to_null=True)
    median = pl.when(pl.count("index") >= FEWEST_FOR_A_MEDIAN).then(pl.median("index")).over("task")
    return rows.select((TYPICAL_INDEX - median).clip(0).fill_null(0)).to_series().to_numpy()
