"""Who left comments empty or pasted them, where their classmates wrote real ones."""

import numpy as np
import polars as pl

from ...course.arrays import Floats, find, group_mean, group_sum, packed, ratio
from ...course.identity import SUBMISSION
from ...course.items import pair
from ...course.model import Course
from .reference import mean_of_others, sum_of_others

SHORTEST = 10  # bytes of letters and digits: "Cite sources" but not "Great work", or four Chinese characters
CUSTOMARY = 0.5  # the share of the others' reviews with a real comment, from which one is expected
FEWEST_OTHERS = 3  # reviewers, to make a custom
ENOUGH = 0.75  # of the others' share


def comments_lacking(course: Course) -> Floats:
    """For each of `course.reviewers`, from 0 for as many real comments as are expected, to 1 for none.

    Only comments for the author set the custom. A private one meets it too, since a form may have either box filled.
    """
    reviews, size = course.reviews.only(~course.reviews.own), len(course.reviewers)
    if course.comments.is_empty():
        return np.zeros(size)

    def share_with(comments: pl.DataFrame) -> Floats:
        real = _real(course, comments).select(pair("item", "grader").sort()).to_series()
        found = find(real.to_numpy(), packed(reviews.item, reviews.grader))
        return group_mean(reviews.reviewer, (found >= 0).astype(float), size, empty=0)

    shared, private = share_with(course.comments), course.private_comments
    own = share_with(pl.concat([course.comments, private])) if private.height else shared
    reviewed = group_sum(reviews.reviewer, None, size) > 0
    others = mean_of_others(course.reviewers.task, shared, reviewed.astype(float), 0)
    expected = (others >= CUSTOMARY) & (sum_of_others(course.reviewers.task, reviewed.astype(float)) >= FEWEST_OTHERS)
    return (1 - ratio(own, ENOUGH * others, 1)).clip(0, 1) * (reviewed & expected)


def _real(course: Course, comments: pl.DataFrame) -> pl.DataFrame:
    """The reviews that say enough, leaving out what their writer had already said of other work in the term."""
    work = course.names_of().select(pl.struct(SUBMISSION).rank("dense")).to_series()
    letters = pl.col("text").str.to_lowercase().str.replace_all(" ", "", literal=True).str.replace_all(r"\W+", "")
    rows = comments.filter(~pl.col("own")).select("item", "grader", letters)
    rows = rows.with_columns(pl.col("text").hash(), size=pl.col("text").str.len_bytes()).unique().sort("item")
    rows = rows.with_columns(work=work.gather(rows["item"]))
    rows = rows.filter(pl.col("work") == pl.col("work").first().over("grader", "text"))
    said = rows.group_by("item", "grader").agg(pl.sum("size"))
    return said.filter(pl.col("size") >= SHORTEST)
