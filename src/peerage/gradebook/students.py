"""What each student gets: the grade for their work and the grade for their reviewing."""

from collections.abc import Sequence

import polars as pl

from ..course.identity import STUDENT, SUBMISSION, among
from ..course.kinds import RANKS
from ..course.model import SAME_MARK, Course
from ..grading import people
from ..grading.attendance import Attendance
from ..grading.completion import count_reviews
from ..grading.holds import hold_reviewing, hold_work
from ..grading.promises import DECIMALS
from ..grading.result import Result
from .amending import amended
from .credit import AS_RELEASED, ReviewCredit
from .factors import with_factors

_NO_GRADES = pl.DataFrame(schema=dict.fromkeys([*STUDENT, "submission", "part"], pl.String))


def tabulate_students(
    result: Result,
    assignments: Sequence[str],
    given: pl.DataFrame,
    todays_reviewing: pl.DataFrame,
    accepted: pl.DataFrame | None = None,
    include_held: bool = False,
) -> pl.DataFrame:
    """One row for each student who is enrolled, wrote or reviewed in each of these assignments.

    The manual lists the columns. `given` is the record of what students were given. It stands, except that the
    `accepted` grades (assignment, student, submission, part) become today's. One that is held today replaces none,
    except with `include_held`.
    Work that gives no student their grade, as when its author is unknown, has a row with no `student`.
    """
    course, wanted = result.course, pl.col("assignment").is_in(assignments)
    accepted = _NO_GRADES if accepted is None else accepted
    work = _work_grades(result, accepted.filter(part="grade"), include_held).filter(wanted)
    work = work.join(course.teamwork.links, on="assignment", how="anti")  # a mean rating by teammates is no grade
    own = _own_grades(course, work)
    unclaimed = work.join(own, on=SUBMISSION, how="anti")
    own = pl.concat([own, _rated_members(result)], how="diagonal")
    rows = own.join(todays_reviewing.filter(wanted), on=STUDENT, how="full", coalesce=True)
    rows = rows.join(_expected(course, work, given), on=STUDENT, how="full", coalesce=True)
    rows = pl.concat([rows, unclaimed], how="diagonal").join(_tops(course).filter(wanted), on="assignment")
    rows = rows.join(given, on=STUDENT, how="left", suffix="_given")
    updated = accepted.filter(part="reviewing").select(*STUDENT, updated=True)
    rows = rows.join(updated, on=STUDENT, how="left")

    waived = pl.col("waived").fill_null(False)
    was_given = pl.col("reviewing_given").is_not_null() | waived
    gives_way = pl.col("updated") & (pl.col("reviewing_hold").is_null() | include_held)
    reviewing = pl.coalesce(pl.when(~was_given | gives_way).then("reviewing"), "reviewing_given")
    as_released = pl.col("as_released") & (pl.col("source") == "released")
    top = pl.coalesce("out_of_given", pl.col("out_of_given").min().over(SUBMISSION))
    why = pl.when((reviewing - pl.col("reviewing")).abs() < SAME_MARK).then("reviewing_why")
    rows = rows.with_columns(reviewing_why=why.otherwise(pl.lit(AS_RELEASED)))
    rows = rows.with_columns(reviewing=reviewing, released_out_of=pl.when(as_released).then(top))
    rows = amended(with_factors(rows, result, given, accepted.filter(part="grade"), include_held), course)
    stands = pl.col("grade") == pl.col("grade_given")
    roster = course.roster.select("student", "name", "section", "left")
    rows = rows.join(roster, on="student", how="left").sort("position", "student", "submission", nulls_last=True)
    return rows.select(
        *STUDENT,
        "submission",
        "grade",
        pl.coalesce(pl.when(stands).then("out_of_given"), "out_of").alias("out_of"),
        pl.col("source").fill_null("none"),
        "reviewing",
        "review_grade",
        "completion",
        waived=waived & pl.col("reviewing").is_null(),
        left=pl.col("left").fill_null(False)
        | pl.col("student").is_in(people.unlisted(course).implode()).fill_null(False),
        hold="hold",
        reviewing_hold=pl.when(~was_given).then("reviewing_hold"),
        name="name",
        section="section",
        work_grade="work_grade",
        amendments="amendments",
        done="done",
        owed="owed",
        factor="factor",
        contribution_weight="contribution_weight",
        adjusted_grade="adjusted_grade",
        reviewing_why=pl.when(pl.col("reviewing").is_not_null()).then("reviewing_why"),
    )


def _expected(course: Course, work: pl.DataFrame, given: pl.DataFrame) -> pl.DataFrame:
    """Those who need a row whatever they did: the enrolled, where their work is due, and whoever has an amendment."""
    under_way = course.assignments.name.filter(~course.assignments.calibration).to_frame("assignment")
    under_way = under_way.join(work, on="assignment", how="semi")
    enrolled = course.roster.filter(~pl.col("left").fill_null(False)).select("student")
    spared = Attendance.of(course).spared.join(given, on=STUDENT, how="anti")
    due = under_way.join(enrolled, how="cross").join(spared, on=STUDENT, how="anti")
    return pl.concat([due, course.amendments.select(STUDENT)]).unique()


def _rated_members(result: Result) -> pl.DataFrame:
    """Everyone in a team whose members rate each other, with the `submission` that stands for them."""
    rows = result.contributions.select(STUDENT)
    if rows.is_empty():
        return rows
    rows = rows.join(people.members(result.course), on=STUDENT, how="left").sort("submission")
    return rows.unique(STUDENT, keep="first").with_columns(pl.col("submission").fill_null(pl.col("student")))


def tabulate_reviewing(result: Result, credit: ReviewCredit | None = None) -> pl.DataFrame:
    """Each reviewer's grade in each assignment from today's data, with its reasons and any hold."""
    credit = credit or ReviewCredit()
    reviewers = result.graders.select("assignment", "review_grade", "completion", student="grader")
    reviewers = reviewers.join(count_reviews(result.course), on=STUDENT)
    reviewers = reviewers.filter(pl.col("completion").is_not_null() | (pl.col("done") > 0))
    reviewers = reviewers.join(result.usefulness, on=STUDENT, how="left").select(
        *STUDENT, "review_grade", "completion", "done", "owed", reviewing=credit.grade, reviewing_why=credit.why
    )
    return reviewers.join(hold_reviewing(result.course), on=STUDENT, how="left")


def _work_grades(result: Result, updated: pl.DataFrame, include_held: bool) -> pl.DataFrame:
    """Each submission's grade, source and hold. A released grade gives way to today's if it is to be `updated`."""
    grades, course = result.grades.with_columns(as_released=True), result.course
    if updated.height:
        held = course.names_of().filter(course.items.final & hold_work(course).is_not_null().to_numpy())
        updated = updated if include_held else updated.join(held, on=SUBMISSION, how="anti")
        moves = among(updated, SUBMISSION)
        moves &= (pl.col("source") == "released") & pl.col("estimate").is_not_null()
        today = (pl.col("grade") - result.adjustments["released"]).round(DECIMALS)
        grades = grades.with_columns(grade=pl.when(moves).then(today).otherwise("grade"), as_released=~moves)
    return grades.select(*SUBMISSION, "grade", "source", "hold", "as_released", work_grade="grade")


def _own_grades(course: Course, work: pl.DataFrame) -> pl.DataFrame:
    """Each author's grade: their override, or else their team's. Several different ones are no grade."""
    members = people.members(course).join(people.overrides(course), on=[*SUBMISSION, "student"], how="left")
    members = members.join(work, on=SUBMISSION)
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
            pl.when(clear).then(pl.col("submission", "grade", "work_grade", "hold")),
            source=pl.when(clear).then("source").otherwise(pl.lit("several")),
        ).unique(STUDENT, keep="first")
    return members.drop("override", "rank")


def _tops(course: Course) -> pl.DataFrame:
    """What each assignment is out of, where a grade can be read as a share of that."""
    scales = course.assignments
    tops = pl.DataFrame({"assignment": scales.name, "out_of": scales.staff_max}).with_row_index("position")
    only_a_range = (scales.kind == RANKS).to_numpy() & (scales.staff_min > 1)  # 55 to 90 is hardly out of 90
    known = pl.Series(~scales.unscaled & (scales.staff_min >= 0) & ~only_a_range)
    return tops.with_columns(out_of=pl.when(known).then("out_of"))
