"""What each student gets: the grade for their work and the grade for their reviewing."""

from dataclasses import dataclass

import polars as pl

from ..course.errors import PeerageError
from ..course.identity import SUBMISSION
from ..course.model import Course
from ..course.remedies import Option
from ..grading.holds import hold_reviewing, hold_work
from ..grading.promises import DECIMALS
from ..grading.result import Result
from .record import GIVEN, STUDENT


@dataclass(frozen=True)
class ReviewCredit:
    """How completion and the accuracy index become a reviewing grade out of 100."""

    accuracy_weight: float = 0.5  # the part of a review's credit that depends on accuracy
    full_accuracy: float = 60  # the index that earns all of that part

    def __post_init__(self) -> None:
        if not 0 <= self.accuracy_weight <= 1:
            raise PeerageError(f"{Option('accuracy_weight')} must be from 0 to 1, not {self.accuracy_weight:g}.")
        if not 0 < self.full_accuracy <= 100:
            raise PeerageError(
                f"{Option('full_accuracy')} must be above 0 and at most 100, not {self.full_accuracy:g}."
            )

    @property
    def grade(self) -> pl.Expr:
        """Where there is too little evidence to judge accuracy, nothing is taken off for it."""
        shortfall = (1 - pl.col("review_grade") / self.full_accuracy).clip(0, 1).fill_null(0)
        return (pl.col("completion") * (1 - self.accuracy_weight * shortfall)).round(DECIMALS)


def tabulate_students(
    result: Result,
    given: pl.DataFrame | None = None,
    credit: ReviewCredit | None = None,
    update: bool = False,
    include_held: bool = False,
) -> pl.DataFrame:
    """One row for each student who wrote or reviewed in each assignment, in order. The manual lists the columns.

    `given` is the record of what students were given, which stands unless `update` asks for today's grades.
    A grade that is held today replaces none that was given, except with `include_held`.
    Work that gives no student their grade, as when its author is unknown, has a row with no `student`.
    """
    course = result.course
    work = work_grades(result, update, include_held)
    own = _own_grades(course, work)
    reviewers = result.graders.drop_nulls("completion").select(
        "assignment", "review_grade", "completion", student="grader", reviewing=(credit or ReviewCredit()).grade
    )
    reviewers = reviewers.join(hold_reviewing(course), on=STUDENT, how="left")
    unclaimed = work.join(own, on=SUBMISSION, how="anti")
    rows = pl.concat([own.join(reviewers, on=STUDENT, how="full", coalesce=True), unclaimed], how="diagonal")
    rows = rows.join(_tops(course), on="assignment").join(
        GIVEN.to_frame() if given is None else given, on=STUDENT, how="left", suffix="_given"
    )
    waived = pl.col("waived").fill_null(False)
    was_given = pl.col("reviewing_given").is_not_null() | waived
    if update:
        today = pl.when(pl.col("reviewing_hold").is_null() | ~was_given | include_held).then("reviewing")
        rows = rows.with_columns(reviewing=pl.coalesce(today, "reviewing_given"))
    else:
        stands = pl.col("grade") == pl.col("grade_given")
        rows = rows.with_columns(
            out_of=pl.coalesce(pl.when(stands).then("out_of_given"), "out_of"),
            reviewing=pl.coalesce("reviewing_given", pl.when(~waived).then("reviewing")),
        )
    gone = course.roster.filter("left")["student"].implode()
    return rows.sort("position", "student", "submission", nulls_last=True).select(
        *STUDENT,
        "submission",
        "grade",
        "out_of",
        pl.col("source").fill_null("none"),
        "reviewing",
        "review_grade",
        "completion",
        waived=waived & pl.col("reviewing").is_null(),
        left=pl.col("student").is_in(gone).fill_null(False),
        hold="hold",
        reviewing_hold=pl.when(~was_given).then("reviewing_hold"),
    )


def work_grades(result: Result, update: bool, include_held: bool) -> pl.DataFrame:
    """Each submission's grade, source and hold. With `update`, a released grade gives way to one of today's."""
    grades, course = result.grades, result.course
    if update:
        held = course.names_of().filter(course.items.final & hold_work(course).is_not_null().to_numpy())
        free = ~pl.struct(SUBMISSION).is_in(held.to_struct().implode()) | include_held
        moves = (pl.col("source") == "released") & pl.col("estimate").is_not_null() & free
        today = (pl.col("grade") - result.adjustments["released"]).round(DECIMALS)
        grades = grades.with_columns(grade=pl.when(moves).then(today).otherwise("grade"))
    return grades.select(*SUBMISSION, "grade", "source", "hold")


def _own_grades(course: Course, work: pl.DataFrame) -> pl.DataFrame:
    """Each author's grade: their override, or else their team's. Several different ones are no grade."""
    members = _with_namesakes(course, _members(course), work).join(work, on=SUBMISSION)
    overridden = pl.col("override").is_not_null()
    members = members.with_columns(
        grade=pl.coalesce("override", "grade"),
        source=pl.when(overridden).then(pl.lit("override")).otherwise("source"),
        hold=pl.when(~overridden).then("hold"),
        rank=overridden.cast(pl.Int8) + pl.coalesce("override", "grade").is_not_null(),
    )
    if members.select(STUDENT).n_unique() < members.height:
        best = members.filter(pl.col("rank") == pl.col("rank").max().over(STUDENT)).sort("submission")
        clear = pl.col("grade").n_unique().over(STUDENT) == 1
        members = best.with_columns(
            pl.when(clear).then(pl.col("submission", "grade", "hold")),
            source=pl.when(clear).then("source").otherwise(pl.lit("several")),
        ).unique(STUDENT, keep="first")
    return members.drop("override", "rank")


def _members(course: Course) -> pl.DataFrame:
    """Who wrote each submission, with their overrides."""
    item = course.authors.item
    override = pl.Series(course.authors.override, nan_to_null=True)
    members = course.names_of(item).with_columns(
        student=course.people.gather(course.authors.student), override=override
    )
    return members.filter(course.items.final[item])


def _with_namesakes(course: Course, members: pl.DataFrame, work: pl.DataFrame) -> pl.DataFrame:
    """Where work is named after its author and there is no roster, that also holds for authors who never reviewed."""
    if course.roster.height:
        return members
    named = members.group_by("assignment").agg(named=(pl.col("student") == pl.col("submission")).all()).filter("named")
    rest = work.join(named, on="assignment", how="semi").join(members, on=SUBMISSION, how="anti")
    return pl.concat([members, rest.select(*SUBMISSION, student="submission")], how="diagonal")


def _tops(course: Course) -> pl.DataFrame:
    """What each assignment is out of, where a grade can be read as a share of that."""
    scales = course.assignments
    tops = pl.DataFrame({"assignment": scales.name, "out_of": scales.staff_max}).with_row_index("position")
    known = pl.Series(~scales.unscaled & (scales.staff_min >= 0))
    return tops.with_columns(out_of=pl.when(known).then("out_of"))
