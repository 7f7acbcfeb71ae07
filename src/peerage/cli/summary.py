"""A result in a screenful, for an instructor."""

from pathlib import Path

import polars as pl

from ..course.errors import counted, listed
from ..course.kinds import RANKS
from ..course.tables import rows_noted
from ..grading.result import Result
from ..grading.rounding import fixed
from ..grading.summaries import summarise_assignments
from ..report.saving import REPORT
from .terminal import say, say_each, show_table

_MOST_ASSIGNMENTS = 12
_MOST_CHECKS = 5
_MOST_CONVERSATIONS = 10
_MOST_NAMES = 3
_BATCHES = (5, 20, 50)  # of checks, after which the error left is shown
_MISSING = {"work": "No work for an assignment", "reviews": "Too few reviews"}


def print_summary(result: Result, out: Path, report: bool = True) -> None:
    grades, ungraded = result.grades, result.grades.filter(source="none").height
    reviews = counted(result.weights.height, "review")
    ranked = result.course.items_of(RANKS).all()
    how = "the model for rankings and choices" if ranked else f"the method {result.method}"
    say(
        f"Graded {counted(grades.height - ungraded, 'submission')} from {reviews}, with {how}.",
        "bold",
    )
    say()
    assignments = summarise_assignments(result).select(
        "assignment",
        "submissions",
        pl.col("by_staff").alias("staff-graded"),
        pl.col("held").replace(0, None),
        pl.col("peer_mean").alias("peers' average"),
        pl.when(~pl.col("of_teammates")).then("average").alias("average grade"),
        pl.col("margin").alias("typical +/-"),
    )
    show_table(assignments.select(column for column in assignments if column.count()).head(_MOST_ASSIGNMENTS))
    if assignments.height > _MOST_ASSIGNMENTS:
        say(f" and {counted(assignments.height - _MOST_ASSIGNMENTS, 'more assignment')}")
    say()

    cautions = list(result.messages)
    if ungraded:
        cautions.insert(0, f"No grade for {counted(ungraded, 'submission')}: no counted score and no staff grade.")
    for part, what in _MISSING.items():
        if (rows := result.missing.filter(missing=part)).height:
            cautions.append(f"{what}, in missing.csv: {_people(rows, 'student')}.")
    if (flagged := result.graders.filter(pl.col("flags") != "")).height:
        cautions.append(f"Flagged in graders.csv: {_people(flagged, 'grader')}.")
    if noted := rows_noted(result.notes):
        cautions.append(f"Not counted as it stood: {counted(noted, 'input row')}. notes.csv gives each reason.")
    say_each(cautions)
    if cautions:
        say()
    if (talks := result.contributions.drop_nulls("conversation").sort("factor", maintain_order=True)).height:
        say(f"Worth a conversation, in contributions.csv: {_people(talks, 'student')}.", "bold")
        student = pl.coalesce("name", "student").alias("student")
        show_table(talks.select("assignment", "team", student, "factor", "conversation").head(_MOST_CONVERSATIONS))
        say()
    if result.checks.height:
        say("Worth grading yourself next:", "bold")
        show_table(_first_checks(result.checks))
        if result.expected_error:
            say(_what_checks_buy(result.expected_error, result.checks["error_left"]))
        say("Add your grades to the staff table (assignment, submission, score) and run this again.")
        say()
    say(f"The results are in {out}: {', '.join(result.files)}.")
    if report:
        say(f"Open {out / REPORT} in a browser to see them explained.", "bold")


def _people(rows: pl.DataFrame, role: str) -> str:
    """How many people the column `role` holds, with the first few names if there are any."""
    people = rows.unique(role, keep="first", maintain_order=True)
    names = people["name"].drop_nulls() if "name" in people.columns else pl.Series()
    shown = names.head(_MOST_NAMES)
    return counted(people.height, role) + (f" ({listed(shown, people.height, len(shown))})" if len(shown) else "")


def _first_checks(checks: pl.DataFrame) -> pl.DataFrame:
    """The most useful checks, or each marker's."""
    shown = ("marker", "assignment", "submission", "authors", "section", "reason")
    checks = checks.select(name for name in shown if name in checks.columns)
    if "marker" in checks.columns:
        return checks.group_by("marker", maintain_order=True).head(_MOST_CHECKS)
    return checks.head(_MOST_CHECKS)


def _what_checks_buy(now: float, left: pl.Series) -> str:
    batches = [size for size in _BATCHES if size < len(left)] or [len(left)]
    outcomes = ", ".join(f"{fixed(left[size - 1], 1)}% after the first {size}" for size in batches)
    return f"A grade is typically {fixed(now, 1)}% of the scale from the one you would give. Expect {outcomes}."
