"""Decide, once and before any method runs, what each staff mark gives its own work and what it says of the rest."""

from dataclasses import replace

import numpy as np
import polars as pl

from ..arrays import Bools, Floats, group_mean, group_sum
from ..errors import counted, listed
from ..model import Course, Kind, Markers
from ..remedies import Option
from ..tables import Remarks, Table
from .kinds import MarksAndPeers, judge
from .severity import marker_leniency

_CONFIRM = "If it is an honest mark of quality, put check in its `reason`"
NOTES = {
    Kind.AFTER_RELEASE: "entered after this work was released, so it is final and moves nobody else",
    Kind.PENALTY: f"a bottom mark that the reviews do not explain is a penalty, and moves nobody else. {_CONFIRM}",
    Kind.STRAY: f"so far from the reviews that it may be mistyped or a penalty, so it moves nobody else. {_CONFIRM}",
    Kind.COPIED: f"repeats one review on every criterion and may be a copy, so it moves nobody else. {_CONFIRM}",
    Kind.UNCLEAR: f"this assignment's staff marks are far from the peers', so they move nobody else. {_CONFIRM}",
}
_FINAL_ONLY = {
    Kind.REASONED: "with a reason",
    Kind.AFTER_RELEASE: "entered after release",
    Kind.PENALTY: "at the bottom of the scale",
}
OVERRULING = (Kind.AFTER_RELEASE, Kind.REASONED)  # each makes the grade, in place of the other marks on that work
_MOST_NAMED, _LONGEST_REASON = 8, 40


def settle_marks(course: Course) -> Course:
    """The course with its marks' kinds, its markers' leniency, and each item's staff grade and check."""
    marks, size, names = course.staff_grades, len(course.items), course.markers.name
    if not len(marks):
        return replace(course, markers=Markers(names, np.zeros(len(names), np.intp), np.zeros(len(names))))
    view = MarksAndPeers.of(course)
    kind = judge(course, view)
    check = kind == Kind.CHECK
    compared = check & ~np.isnan(view.expected)
    marker, item = marks.marker[compared], marks.item[compared]
    leniency = marker_leniency(
        marker, item, course.items.assignment[item], view.mark[compared], view.expected[compared], len(names)
    )
    moderated = _within_scale(course, marks.points - leniency[marks.marker] * view.span)

    def mean(points: Floats, among: Bools) -> Floats:
        return group_mean(marks.item, points, size, among.astype(float))

    given = np.where(check & course.moderate, moderated.round(6), marks.points)
    final = mean(given, np.ones(len(marks), bool))
    for overruling in OVERRULING:
        final = np.where(np.isnan(mark := mean(given, kind == overruling)), final, mark)
    return replace(
        course,
        items=replace(course.items, staff_points=final, check_points=mean(moderated, check)),
        staff_grades=replace(marks, kind=kind),
        markers=Markers(names, group_sum(marker, None, len(names)).astype(np.intp), leniency),
    )


def _within_scale(course: Course, points: Floats) -> Floats:
    """Keep moderated marks on the staff's scale, or where there is none, between the scores and marks that exist."""
    marks = course.staff_grades
    low, high = (end[marks.item] for end in course.staff_scale)
    return points.clip(np.minimum(low, marks.points), np.maximum(high, marks.points))


def remark_on_marks(course: Course, sheets: Table, remarks: Remarks) -> None:
    """Say which marks move nobody else, and how the markers differ. `sheets` has a row for each staff grade."""
    kind = course.staff_grades.kind
    for each, note in NOTES.items():
        remarks.note(sheets, sheets.rows.filter(kind == each), note)
    counts = {words: int(np.sum(kind == each)) for each, words in _FINAL_ONLY.items()}
    if total := sum(counts.values()):
        which = ", ".join(f"{count:,} {words}" for words, count in counts.items() if count)
        reasons = sheets.rows.filter("reasoned")["reason"].drop_nulls().unique().sort().str.head(_LONGEST_REASON)
        remarks.say(
            f"Final for their own work, and moving nobody else: {counted(total, 'staff mark')} ({which})."
            + f" The reasons: {listed(reasons, len(reasons), _MOST_NAMED)}." * bool(len(reasons))
        )
    markers = describe_markers(course)
    if markers.height:
        each_one = (
            f"{name} {leniency:+.1f}% ({counted(checks, 'check')})" for name, checks, leniency in markers.rows()
        )
        own = "are moderated to it" if course.moderate else f"stand, unless you ask for {Option('moderate')}"
        remarks.say(
            f"Beside the average marker, in percent of the scale: {listed(each_one, markers.height, _MOST_NAMED)}. "
            f"The class is graded at that average, and the markers' own marks {own}."
        )


def describe_markers(course: Course) -> pl.DataFrame:
    """Each marker's checks and `leniency` in percent of the scale, the most severe first. Empty for a lone marker."""
    markers = course.markers
    columns = {"marker": markers.name.fill_null("(not named)"), "checks": markers.checks}
    table = pl.DataFrame(columns | {"leniency": (100 * markers.leniency).round(2) + 0.0}).filter(pl.col("checks") > 0)
    return table.sort("leniency", "marker") if table.height > 1 else table.clear()
