"""What staff change in one student's grade. No method sees it, so it moves nobody else."""

import numpy as np
import polars as pl

from .errors import listed
from .identity import STUDENT
from .model import AMENDMENTS, Course
from .roster import student_ids
from .spelling import as_spelled_in, loosely, plainly
from .tables import Remarks, Table

OUTCOMES = ("set", "excuse")  # a student has at most one of these in an assignment
ACTIONS = ("deduct", "add", *OUTCOMES)
_AMOUNT = r"^(\d+(?:\.\d*|,\d\d?)?|\.\d+) ?%?$"  # 1,000 could be one or a thousand
_action, _points = pl.col("action"), pl.col("points")


def list_amendments(table: Table, course: Course, remarks: Remarks) -> pl.DataFrame:
    """Each amendment once, in the order given, with its amount in `points` on the staff's scale."""
    if table.rows.is_empty():
        return AMENDMENTS.to_frame()
    rows = placed(table, course)
    table.refuse(
        rows.filter(_action != "excuse").join(course.teamwork.links, on="assignment", how="semi"),
        "ratings of teammates give a factor and no grade. Amend the team's assignment, or `excuse` the student here, "
        "which leaves them the team's grade.",
        "student",
    )
    rows = _in_points(table, rows)
    first = pl.struct(*STUDENT, "action", "points", loosely("reason")).is_first_distinct()
    remarks.note(table, rows.filter(~first), "duplicate of an earlier row")
    rows = rows.filter(first)
    outcomes = rows.filter(_action.is_in(OUTCOMES))
    table.refuse(
        outcomes.filter(pl.struct("action", "points").n_unique().over(STUDENT) > 1),
        "this student's grade is set or excused in different ways. Keep one row.",
        "student",
    )
    return rows.select(*STUDENT, "action", "points", description=_described())


def descriptions(table: Table, course: Course) -> pl.Series:
    """Each row of the table, as the student reads it."""
    return _in_points(table, placed(table, course)).select(_described()).to_series()


def placed(table: Table, course: Course, strangers: bool = False) -> pl.DataFrame:
    """The rows, in order, with their student's own id and their assignment's scale. `strangers` keep theirs."""
    scales, rows = course.assignments, table.rows.with_columns(loosely("action"))
    meant = {name: as_spelled_in(scales.name, name) for name in rows["assignment"].drop_nulls().unique()}
    rows = rows.with_columns(pl.col("assignment").replace(meant))
    if len(scales) == 1:
        rows = rows.with_columns(pl.col("assignment").fill_null(scales.name[0]))
    rows = rows.join(
        pl.DataFrame(
            {"assignment": scales.name, "low": scales.staff_min, "high": scales.staff_max, "stated": ~scales.unscaled}
        ),
        on="assignment",
        how="left",
        maintain_order="left",
    )
    known = listed(scales.name, len(scales))
    table.refuse(rows.filter(pl.col("high").is_null()), f"`assignment` must be one of {known}.", "student")
    # With no class list, an author who never reviewed is known only by the name of their work.
    unowned = np.delete(np.arange(len(course.items)), course.authors.item)
    namesake = rows["student"].is_in(course.items.name.gather(unowned).implode()) & course.roster.is_empty()
    own = pl.coalesce(pl.lit(student_ids(course, rows["student"])), pl.when(namesake).then("student"))
    problem = "this is not one student of the course. Correct `student`, or remove the amendment."
    table.refuse(rows.filter(own.is_null() & (not strangers)), problem, "student")
    return rows.with_columns(student=pl.coalesce(own, "student"))


def _in_points(table: Table, rows: pl.DataFrame) -> pl.DataFrame:
    table.refuse(rows.filter(~_action.is_in(ACTIONS)), f"`action` must be one of {', '.join(ACTIONS)}.", "action")
    number = pl.col("amount").str.extract(_AMOUNT).str.replace(",", ".").cast(pl.Float64)
    percent, excused = pl.col("amount").str.ends_with("%"), _action == "excuse"
    rows = rows.with_columns(points=pl.when(percent).then(number * pl.col("high") / 100).otherwise(number).round(6))
    problems = {
        "an excusal takes no `amount`. Leave it blank.": excused & pl.col("amount").is_not_null(),
        "`amount` must be points or a percentage with no sign, such as 2 or 20%.": ~excused & _points.is_null(),
        "a bonus or a percentage needs full marks to be stated. Fill in `max` in the assignments table.": (
            ~pl.col("stated") & (percent | (_action == "add"))
        ),
        "`amount` is outside the assignment's scale. Correct it, or add % if it is a percentage.": pl.col("stated")
        & (_points != 0)
        & pl.when(_action == "set")
        .then(~_points.is_between("low", "high"))
        .otherwise(_points > pl.max_horizontal("high", pl.col("high") - pl.col("low"))),
    }
    for problem, case in problems.items():
        table.refuse(rows.filter(case), problem, "amount")
    return rows


def _described() -> pl.Expr:
    """As the student reads it, such as `20% of full marks taken off (late)`."""
    points = plainly(_points)
    amount = (
        pl.when(pl.col("amount").str.ends_with("%"))
        .then(pl.format("{} of full marks", "amount"))
        .otherwise(points + pl.when(_points == 1).then(pl.lit(" point")).otherwise(pl.lit(" points")))
    )
    words = {"deduct": amount + " taken off", "add": amount + " added", "set": "set to " + amount}
    what = pl.coalesce(*(pl.when(_action == action).then(text) for action, text in words.items()), pl.lit("excused"))
    return pl.concat_str(what, pl.format("({})", "reason"), separator=" ", ignore_nulls=True)
