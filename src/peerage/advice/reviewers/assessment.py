"""How well each student reviewed. It rests on the course alone, so it is the same under every method."""

import numpy as np
import polars as pl

from ...course.model import Course
from .accuracy import accuracy
from .collusion import colluding
from .flags import deviant, flat
from .judges import agreement
from .reference import Judged, without_teammates

FLAGS = ("flat", "lenient", "harsh", "erratic", "possible collusion")


def assess_reviewers(course: Course) -> pl.DataFrame:
    """One row for each of `course.reviewers`: review_grade and flags."""
    course = without_teammates(course)
    reviewers, judged = course.reviewers, Judged.of(course)
    agreed = accuracy(course, judged)
    columns = {
        "review_grade": 100 * (np.fmax(agreed, agreement(course)) if len(course.ballots) else agreed),
        "flags": _flags(course, judged).gather(reviewers.grader),
    }
    return pl.DataFrame(columns, nan_to_null=True)


def _flags(course: Course, judged: Judged) -> pl.Series:
    """Each person's flags, or null. Reviews of earlier drafts are left out: they would count one opinion twice."""
    judged = judged.only(course.items.final[judged.item])
    raised = [flat(course, judged), *deviant(course, judged), colluding(course, judged)]
    words = [pl.when(pl.Series(among)).then(pl.lit(flag)) for flag, among in zip(FLAGS, raised, strict=True)]
    return pl.select(pl.concat_str(words, separator="; ", ignore_nulls=True).replace("", None)).to_series()
