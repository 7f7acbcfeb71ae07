"""Whose reviews several authors found unhelpful, for reasons other than the score."""

import numpy as np
import polars as pl

from ...course.arrays import Floats, Ints, find, group_mean, group_sum, packed
from ...course.model import Course
from .reference import mean_of_others, sum_of_others

FEWEST_AUTHORS = 3  # who rated a reviewer in the term. The least pleased of them is left out
TYPICAL_RATINGS = 2  # an author's record starts with this many
GOOD_ENOUGH = 3.5  # a rating that costs nothing, however generous the class's are
TOLERATED = 0.5  # below the class's mean rating
WORST = 1.0  # further below, which loses all


def helpfulness_lacking(course: Course) -> Floats:
    """For each of `course.reviewers` who was rated, from 0 to 1 by how far their term's ratings fall short."""
    reviews, people, rated = course.reviews, len(course.people), course.helpfulness
    review = find(packed(reviews.item, reviews.grader), packed(rated["item"].to_numpy(), rated["grader"].to_numpy()))
    review, rating = review[review >= 0], rated["rating"].to_numpy()[review >= 0]
    if not len(review):
        return np.zeros(len(course.reviewers))
    author = _raters(course)[reviews.item[review]]
    rating = rating + _resentment(course, review, rating)
    usual = rating.mean()
    severity = sum_of_others(author, usual - rating) / (sum_of_others(author, np.ones(len(author))) + TYPICAL_RATINGS)
    rows = pl.DataFrame({"grader": reviews.grader[review], "author": author, "rating": rating + severity.clip(0)})
    rows = rows.group_by("grader", "author").agg(pl.mean("rating"))
    graders = rows.filter(pl.len().over("grader") >= FEWEST_AUTHORS).group_by("grader")
    rows = graders.agg(pl.col("rating").sort().slice(1).mean(), spread=pl.std("rating"), authors=pl.len())
    rows = rows.with_columns(pl.col("rating") + pl.median("spread") / pl.col("authors").sqrt())  # allow for luck
    lacking = np.zeros(people)
    lacking[rows["grader"].to_numpy()] = (min(GOOD_ENOUGH, usual - TOLERATED) - rows["rating"].to_numpy()) / WORST
    was_rated = group_sum(reviews.reviewer[review], None, len(course.reviewers)) > 0
    return lacking.clip(0, 1)[course.reviewers.grader] * was_rated


def _raters(course: Course) -> Ints:
    """Who rates each item's reviews: its first author, or failing that whoever goes by the work's name."""
    raters = len(course.people) + course.items.name.rank("dense").to_numpy().astype(np.intp)
    np.minimum.at(raters, course.authors.item, course.authors.student)
    return raters


def _resentment(course: Course, review: Ints, rating: Floats) -> Floats:
    """What this class's authors take off a rating for a score below their other scores, or below the class's."""
    item, score = course.reviews.item, course.reviews.score
    task = course.items.task[item]
    hopes = mean_of_others(item, score, np.ones(len(item)), score), group_mean(task, score, len(course.tasks))[task]
    shortfalls = np.column_stack([(each - score)[review].clip(0) for each in hopes])
    # The root lets a small disappointment cost nearly as much as a large one.
    shortfalls = np.hstack([shortfalls, np.sqrt(shortfalls.round(9))])
    slopes = np.linalg.lstsq(shortfalls - shortfalls.mean(axis=0), rating - rating.mean())[0]
    return (-shortfalls @ slopes).clip(0)
