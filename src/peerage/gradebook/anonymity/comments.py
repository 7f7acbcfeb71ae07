"""Which comments go to students. One is sent exactly as it was written, as staff edited it, or not at all."""

from collections.abc import Iterable
from weakref import WeakKeyDictionary

import polars as pl

from ...course.model import COMMENTS, Course
from ...course.moderation import COMMENT, WITHHOLD
from .screening import reasons_to_withhold

WAITING = pl.col("reason").is_not_null() & pl.col("decision").is_null()
_reasons: WeakKeyDictionary[Course, pl.Series] = WeakKeyDictionary()  # each course is screened once


def screened_comments(course: Course) -> pl.DataFrame:
    """The comments on others' work, with any `reason` to withhold each, and staff's `decision` and `edited` text."""
    comments = course.comments.filter(~pl.col("own"))
    if course not in _reasons:
        _reasons[course] = reasons_to_withhold(course, comments) if comments.height else comments["text"]
    comments = comments.with_columns(reason=_reasons[course])
    return comments.join(course.moderation, on=COMMENT, how="left", maintain_order="left")


def screen_alike(later: Course, course: Course) -> None:
    """Spare the screening of `later`, which is this screened course with only its moderation table changed."""
    if later.comments.equals(course.comments):
        _reasons[later] = _reasons[course]


def waiting_comments(course: Course, assignments: Iterable[str]) -> pl.DataFrame:
    """Those of the `screened_comments` in these assignments that are withheld until staff decide."""
    waiting = screened_comments(course).filter(WAITING)
    return waiting.filter(course.names_of(waiting["item"].to_numpy())["assignment"].is_in(list(assignments)))


def comments_for_students(course: Course) -> pl.DataFrame:
    """The comments on others' work as its authors may read them. One `withheld`, or `waiting`, has no `text`."""
    withheld = WAITING | pl.col("decision").eq_missing(WITHHOLD)
    text = pl.when(~withheld).then(pl.coalesce("edited", "text"))
    shown = screened_comments(course).with_columns(text=text, withheld=withheld)
    return shown.select(*COMMENTS.names(), "withheld", waiting=WAITING)
