"""An account of each grade: the reviews and marks that it came from, as far as its student may be told."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl

from ..course.arrays import Bools, Ints, group_mean, group_sum, number_distinct
from ..course.identity import SUBMISSION
from ..course.kinds import CONTRIBUTION, RANKS
from ..course.model import Course
from ..grading.causes import main_causes
from ..grading.groups import SMALLEST_GROUP
from ..grading.promises import staff_share
from ..grading.result import Result
from ..grading.rounding import half_up

FEWEST_FOR_A_CLASS = 5  # pieces of work: the mean of fewer would tell on a classmate
_TEXT, _NUMBER, _COUNT, _SWITCH = pl.String(), pl.Float64(), pl.Int64(), pl.Boolean()
WORK = pl.Schema(
    {
        **dict.fromkeys(SUBMISSION, _TEXT),
        "grade": _NUMBER,  # null where only a student's own grade, factor or excusal was released
        "factor": _NUMBER,  # of the teammate whom these ratings are about
        "staff_share": _NUMBER,  # null where staff did not mark the whole
        "moderated": _SWITCH,
        "mixed": _SWITCH,  # whether staff marked some criteria
        "earlier_round": _TEXT,  # that the grade fell back to
        "reviews": _COUNT,
        "peer_mean": _NUMBER,
        "causes": _TEXT,
        "scores": _TEXT,  # of others' reviews, on the peers' scale, from the lowest
        "self_rating": _NUMBER,
        "set_aside": _COUNT,
        "group": _COUNT,  # how many people could have written the reviews that decide; null if there are none
        "least_group": _COUNT,  # the same in any round
        "comments": _TEXT,  # each one's checksum and group, as in #1a2b3c4d/12
    }
)
BY_CRITERION = pl.Schema(
    dict.fromkeys([*SUBMISSION, "criterion"], _TEXT)
    | dict.fromkeys(["mark", "class_mark", "out_of"], _NUMBER)
    | {"by_staff": _SWITCH}
)


@dataclass(frozen=True)
class Accounts:
    work: pl.DataFrame  # a row for each submission
    marks: pl.DataFrame  # a row for each of its criteria

    @classmethod
    def of(cls, result: Result, assignments: Sequence[str], groups: Ints) -> "Accounts":
        """From today's data, without `grade`, `factor` and `comments`. `groups` are the `group_sizes`."""
        course = result.course
        wanted = course.assignments.name.is_in(assignments).to_numpy()[course.items.assignment]
        return cls(_work(result, groups, wanted), _marks(course, groups, wanted & course.items.final))

    def about(self, work: pl.DataFrame, how: Literal["semi", "anti"] = "semi") -> "Accounts":
        """Those of the work that these rows name, or with `anti` of any other."""
        work = work.select(SUBMISSION)

        def kept(rows: pl.DataFrame) -> pl.DataFrame:
            return rows.join(work, SUBMISSION, how, maintain_order="left") if rows.height else rows

        return Accounts(kept(self.work), kept(self.marks))

    def with_staffs_part_of(self, today: "Accounts") -> "Accounts":
        """Those of these that `today` has too, with its staff marks in place of theirs."""
        kept = self.about(today.work)
        staffs = today.work.select(*SUBMISSION, "staff_share", "moderated", "mixed", "earlier_round")
        marks = kept.marks.filter(~pl.col("by_staff"))
        marks = pl.concat([today.about(kept.work).marks.filter("by_staff"), marks])
        marks = marks.unique([*SUBMISSION, "criterion"], keep="first", maintain_order=True)
        return Accounts(kept.work.update(staffs, on=SUBMISSION, include_nulls=True), marks)

    def or_else(self, others: "Accounts") -> "Accounts":
        """These, and the others for any other work."""
        others = others.about(self.work, "anti")
        return Accounts(pl.concat([self.work, others.work], how="diagonal"), pl.concat([self.marks, others.marks]))


def _work(result: Result, groups: Ints, wanted: Bools) -> pl.DataFrame:
    course, size = result.course, len(groups)
    items, reviews, tasks = course.items, course.reviews, course.tasks
    low, high = (end[reviews.item] for end in course.peer_scale)
    scores = pl.DataFrame({"item": reviews.item, "scores": low + (high - low) * reviews.score})
    scores = scores.filter(wanted[reviews.item] & ~reviews.own).group_by("item").agg("scores")
    scores = scores.with_columns(
        pl.col("scores").list.sort().list.eval(half_up(pl.element()).cast(_TEXT)).list.join(" ")
    )
    reviewed = (course.review_count > 0) | (group_sum(course.comments["item"].to_numpy(), None, size) > 0)
    latest = np.zeros(len(course.assignments), np.intp)  # each assignment's last round in which reviewing has begun
    np.maximum.at(latest, items.assignment[reviews.item], items.task[reviews.item])
    low, high = course.peer_scale
    rows = course.names_of().with_columns(
        item=np.arange(size),
        staff_share=pl.Series(np.where(np.isnan(items.staff_points), np.nan, staff_share(course)), nan_to_null=True),
        moderated=course.moderate,
        mixed=group_sum(course.staff_marks.of, None, size) > 0,
        earlier_round=pl.when(pl.Series(items.task < latest[items.assignment])).then(tasks.round.gather(items.task)),
        self_rating=half_up(pl.Series(low + (high - low) * course.self_rating, nan_to_null=True)),
        set_aside=group_sum(course.set_aside.item, None, size).astype(np.int64),
        group=pl.when(pl.Series(reviewed)).then(pl.Series(groups, dtype=_COUNT)),
    )
    rows = rows.with_columns(least_group=pl.min("group").over(SUBMISSION)).filter(wanted & items.final)
    scales = course.assignments
    span = result.grades["assignment"].replace_strict(scales.name, pl.Series(scales.staff_max - scales.staff_min))
    causes = main_causes(result.adjustments.drop(SUBMISSION), span)
    figures = result.grades.select(*SUBMISSION, pl.col("reviews").cast(_COUNT), half_up(pl.col("peer_mean")), causes)
    return rows.join(figures, on=SUBMISSION).join(scores, on="item", how="left").drop("item")


def _marks(course: Course, groups: Ints, wanted: Bools) -> pl.DataFrame:
    """The staff's mark on each criterion, or else the reviewers' mean, beside the mean of the class's."""
    criteria, peers, staff = course.criteria, course.marks, course.staff_marks
    item = course.reviews.item[peers.of]
    first, cell = number_distinct(item * len(criteria) + peers.criterion)
    means = {"item": item[first], "entry": peers.criterion[first], "score": group_mean(cell, peers.score, len(first))}
    own = pl.DataFrame({"item": staff.of, "entry": staff.criterion, "score": staff.score})
    rows = pl.concat([own.with_columns(by_staff=True), pl.DataFrame(means).with_columns(by_staff=False)])
    wanted = wanted & ~course.items_of(RANKS) & ~course.items_of(CONTRIBUTION)
    rows = rows.filter(wanted[rows["item"].to_numpy()]).unique(["item", "entry"], keep="first").sort("item", "entry")
    item, entry = rows["item"].to_numpy(), rows["entry"].to_numpy()
    rows = rows.hstack(course.names_of(item)).with_columns(
        criterion=criteria.name.gather(entry).cast(_TEXT),
        mark=criteria.min[entry] + (criteria.max - criteria.min)[entry] * rows["score"].to_numpy(),
        out_of=pl.when(pl.Series(~criteria.observed[entry])).then(pl.Series(criteria.max[entry])),
        open=pl.col("by_staff") | pl.Series(groups[item] >= SMALLEST_GROUP),
    )
    usual = pl.when(pl.col("open").sum() >= FEWEST_FOR_A_CLASS).then(pl.col("mark").filter("open").mean())
    coarse = usual.over("entry").round(1)  # so that two releases tell little of a late review
    return rows.with_columns(half_up(pl.col("mark")), class_mark=coarse).select(BY_CRITERION.names())
