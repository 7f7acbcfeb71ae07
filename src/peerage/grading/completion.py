"""How many reviews each student did and owed. Methods know only those who have rows, so this is kept apart."""

import numpy as np
import polars as pl

from ..course.arrays import Ints, group_mean, group_sum
from ..course.errors import listed
from ..course.items import position
from ..course.model import Course
from .attendance import Attendance

COMPLETION = pl.when(pl.col("owed") > 0).then(100 * pl.col("met") / pl.col("owed"))


def count_reviews(course: Course) -> pl.DataFrame:
    """`count_by_seat`, under the names of the assignment and student."""
    attendance = Attendance.of(course)
    counts = count_by_seat(course, attendance)
    return attendance.named(counts["seat"].to_numpy()).hstack(counts.drop("seat"))


def count_by_seat(course: Course, attendance: Attendance) -> pl.DataFrame:
    """A row for each student who reviewed or owed reviews in each assignment, over all its rounds.

    `owed` is null where nothing says, and `met` is `done` without any beyond what a round asked for.
    """
    reviewers, tasks, members = course.reviewers, _tasks(course), course.teamwork.members
    columns = {"task": reviewers.task, "student": attendance.place[reviewers.grader]}
    rows = pl.DataFrame(columns | {"done": reviewers.done, "assigned": reviewers.assigned})
    if len(required := tasks.filter(pl.col("required") > 0)["task"].to_numpy()):
        at, student = np.nonzero(attendance.expected[course.tasks.assignment[required]])
        everyone = pl.DataFrame({"task": required[at], "student": student})
        rows = rows.join(everyone, on=["task", "student"], how="full", coalesce=True)
    owed = pl.col("required")
    if members.height:
        teammates = members.select("task", teammates=pl.len().over("task", "team").cast(int) - 1)
        teammates = teammates.with_columns(student=position(attendance.students.search_sorted(members["student"])))
        rows = rows.join(teammates, on=["task", "student"], how="full", coalesce=True)
        owed = owed.fill_null(pl.col("teammates"))
    rows = rows.with_columns(pl.col("done", "assigned").fill_null(0)).join(tasks, on="task", maintain_order="left")
    assignment, student = rows["assignment"].to_numpy(), rows["student"].to_numpy()
    owed = pl.coalesce(owed * pl.Series(~attendance.left[student]), pl.when("listed").then("assigned"))
    rounds = rows.select("done", seat=attendance.seat(assignment, student), owed=owed)
    rounds = rounds.with_columns(met=pl.min_horizontal("done", "owed"))
    if len(course.tasks) > len(course.assignments):
        rounds = rounds.group_by("seat").agg(
            pl.sum("done", "met"), owed=pl.when(~pl.col("owed").has_nulls()).then(pl.sum("owed"))
        )
    return rounds.select("seat", "done", "met", "owed")


def short_while_under_way(course: Course, share: float) -> tuple[Ints, pl.Series]:
    """The assignment and id of each student who is short of reviews where under this `share` of those are in.

    That is of the `required_reviews` in the assignment's latest round.
    """
    attendance, reviewers = Attendance.of(course), course.reviewers
    latest = _tasks(course).unique("assignment", keep="last").drop_nulls("required")
    task, assignment, required = (latest[name].to_numpy() for name in ("task", "assignment", "required"))
    asked = group_sum(task, required, len(course.tasks))
    met = group_sum(reviewers.task, np.minimum(reviewers.done, asked[reviewers.task]), len(asked))[task]
    early = assignment[met < share * required * attendance.expected.sum(axis=1)[assignment]]
    short = count_by_seat(course, attendance).filter(pl.col("met") < pl.col("owed"))["seat"].to_numpy()
    of, student = np.divmod(short[np.isin(short // len(attendance.students), early)], len(attendance.students))
    return of, attendance.students.gather(student)


def describe_unknown(attendance: Attendance, counts: pl.DataFrame) -> list[str]:
    """Ask for `required_reviews` where it would tell students apart. `counts` is from `count_by_seat`."""
    unknown, size = counts.filter(pl.col("owed").is_null()), len(attendance.assignments)
    if unknown.is_empty():
        return []
    assignment, student = np.divmod(unknown["seat"].to_numpy(), len(attendance.students))
    done, enrolled = unknown["done"].to_numpy().astype(float), attendance.enrolled[student].astype(float)
    differing = enrolled * (done != group_mean(assignment, done, size, enrolled)[assignment])
    expected = attendance.to_review.sum(axis=1)
    uneven = (group_sum(assignment, differing, size) > 0) | (group_sum(assignment, enrolled, size) < expected)
    names = attendance.assignments.filter(uneven & (group_sum(assignment, None, size) > 0))
    message = (
        f"Some students did fewer reviews than others in {listed(names, len(names), 5)}, but nothing says how many "
        "they owed, so completion is unknown. Give `required_reviews` in the assignments table."
    )
    return [message] if len(names) else []


def _tasks(course: Course) -> pl.DataFrame:
    """The tasks in which reviewing has begun: what each `required`, and whether the reviews not done are `listed`."""
    tasks, size = course.tasks, len(course.assignments)
    telling = np.append(course.items.assignment[course.owed.item], tasks.assignment[tasks.allocated])
    names = course.assignments.name.gather(tasks.assignment)
    columns = {
        "task": np.arange(len(tasks)),
        "assignment": tasks.assignment,
        "required": pl.Series([course.required_reviews.get(name) for name in names], dtype=pl.Int64),
        "listed": (group_sum(telling, None, size) > 0)[tasks.assignment],
    }
    return pl.DataFrame(columns).filter(group_sum(course.reviewers.task, None, len(tasks)) > 0)
