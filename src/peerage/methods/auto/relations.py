"""How each review's grader stands to the authors of the work."""

from enum import IntEnum

import numpy as np
import polars as pl

from ...course.arrays import Ints
from ...course.model import Course


class Relation(IntEnum):
    """Where several apply to a team's work, the later one counts."""

    STRANGER = 0
    MUTUAL = 1  # an author has also been this grader's reviewer; what they gave plays no part
    RIVAL = 2
    FRIEND = 3
    SELF = 4


def relate(course: Course) -> Ints:
    reviews, authors, ties = course.reviews, course.authors, course.ties
    pairs = pl.DataFrame({"item": reviews.item, "grader": reviews.grader}).with_row_index("review")
    pairs = pairs.join(pl.DataFrame({"item": authors.item, "author": authors.student}), on="item")
    review, grader, author = (pairs[column].to_numpy() for column in ("review", "grader", "author"))
    outward, back = pl.Series((grader << 32) + author), pl.Series((author << 32) + grader)
    either_way = pl.Series(np.minimum(outward.to_numpy(), back.to_numpy()))
    tie = pl.Series((ties.student << 32) + ties.other)

    relation = np.full(len(reviews), Relation.STRANGER, np.intp)
    for kind, keys, among in (
        (Relation.MUTUAL, back, outward),
        (Relation.RIVAL, either_way, tie.filter(ties.weight < 0)),
        (Relation.FRIEND, either_way, tie.filter(ties.weight > 0)),
    ):
        relation[review[keys.is_in(among.implode()).to_numpy()]] = kind
    relation[reviews.own] = Relation.SELF
    return relation
