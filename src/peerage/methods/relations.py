"""How each review's grader stands to the authors of the work."""

from enum import IntEnum

import numpy as np
import polars as pl

from ..course.arrays import Bools, Ints
from ..course.model import Course


class Relation(IntEnum):
    """Where several apply to a team's work, the later one counts."""

    STRANGER = 0
    MUTUAL = 1  # an author has also been this grader's reviewer; what they gave plays no part
    RIVAL = 2
    FRIEND = 3
    SELF = 4


def relate(course: Course) -> Ints:
    """Each review's `Relation`."""
    reviews, ties = course.reviews, course.ties
    review, author = course.authors_of(reviews.item)
    grader = reviews.grader[review]
    outward, back = (grader << 32) + author, (author << 32) + grader
    tie = (ties.student << 32) + ties.other

    relation = np.full(len(reviews), Relation.STRANGER, np.intp)
    relation[review[_among(back, outward)]] = Relation.MUTUAL
    relation[review[_among(np.minimum(outward, back), tie[ties.weight < 0])]] = Relation.RIVAL
    relation[review[_among(np.minimum(outward, back), tie[ties.weight > 0])]] = Relation.FRIEND
    relation[reviews.own] = Relation.SELF
    return relation


def _among(keys: Ints, others: Ints) -> Bools:
    return pl.Series(keys).is_in(pl.Series(others).implode()).to_numpy() if len(others) else np.zeros(len(keys), bool)
