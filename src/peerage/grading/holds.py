"""Grades that do not go out until someone has looked. Holds rest on the course alone, so every method has the same."""

import numpy as np
import polars as pl

from ..course.arrays import Bools, Floats, group_sum
from ..course.errors import counted, listed
from ..course.identity import STUDENT
from ..course.kinds import CONTRIBUTION, FAVOURITES
from ..course.model import Course, Kind
from ..course.orders import FEWEST_CHECKS, against_order, of_favourites, only_ordered
from ..course.remedies import Message, Option
from ..course.staff.settling import OVERRULING
from ..methods.relations import Relation, relate
from .completion import short_while_under_way
from .factors import hold_factors

_ENOUGH = 0.5  # of the usual number of reviews
_COMPLETE = 0.75  # the quantile of a course's tasks that stands for a finished one
_CARRIED = 3  # the most reviews that other tasks lead us to expect of one, which may be another sort of work
_FEWEST_TO_CONVERT = 3  # checks that can place an observed range on the staff's scale
_UNCLEAR = (
    "the staff's marks in this assignment are far from the peers'. Correct any that is mistyped. If they are on "
    "another scale, state it, as with `staff_max` in the assignments table. Otherwise give each a `reason` in "
    "the staff table: check for an honest mark of quality, or another such as late. "
    "If you have marked only one or two, marking more may settle it"
)
_CONFIRM = "Correct it, or give it a `reason` in the staff table: check if it is an honest mark of quality"
_STRAY = f"its staff mark is so far from its other marks that it may be mistyped or a penalty. {_CONFIRM}"
_COPIED = f"its staff mark repeats one review on every criterion, so it may be a copy. {_CONFIRM}"
_WILD = (
    "a score lies far outside the others, and no scale is stated. "
    "Correct or exclude that score, or state the scale if it is right"
)
_UNCONVERTED = (
    "staff have a scale of their own, and nothing says what the peers' scores are out of. "
    f"State their scale, or mark at least {_FEWEST_TO_CONVERT} pieces yourself"
)
_UNMARKED = (
    "the rubric has a criterion that no peer marks, and staff have not marked it for this work. "
    "Mark it, or give it a weight of 0 if it does not count"
)
_FEW = "it has under half the usual number of reviews. Wait for the rest, or mark it yourself"
_TIED = "only declared friends or rivals reviewed it. Mark it yourself, or find it another reviewer"
_OWING = "they still owe a review of work that is waiting for reviews. Wait for it, or mark that work yourself"
_UNDER_WAY = "most of the assignment's reviews are still to come. Wait for them, or let held grades out if it is over"
_ONLY_ORDERED = (
    "the judges give only an order, and nothing says what it is worth. "
    f"Mark at least {FEWEST_CHECKS} pieces from along it, or state the lowest and highest grade that it is to give, "
    "such as 55 and 90"
)
_AGAINST_ORDER = (
    "the staff's marks run against the judges' order. See that place 1 meant the best, and mark more pieces. "
    "To keep the order and these marks, put check in each one's `reason`"
)
_FAVOURITES = (
    "the lists seem to name only each judge's favourites, so last on a list may still be good. If the judges chose "
    f"from all the work, put {FAVOURITES} in this assignment's `kind` in the assignments table. "
    "If each saw only what they listed, give an allocation table"
)
_OPTIONS = {_ONLY_ORDERED: "staff_scale", _UNCLEAR: "staff_scale", _WILD: "scale", _UNCONVERTED: "scale"}
SETTLED_BY = {  # for front ends that offer a control in place of the hold's own words
    _UNCLEAR: "reasons",
    _STRAY: "reason",
    _COPIED: "reason",
    _WILD: "score",
    _UNCONVERTED: "scale",
    _UNMARKED: "criterion",
    _FEW: "reviews",
    _TIED: "mark",
    _OWING: "waiting",
    _UNDER_WAY: "under_way",
    _ONLY_ORDERED: "order",
    _AGAINST_ORDER: "against",
    _FAVOURITES: "lists",
}


def hold_work(course: Course) -> pl.Series:
    """Per item: why today's grade is held and what settles it, or null."""
    size = len(course.items)
    by_staff, reviewed = ~np.isnan(course.items.staff_points), course.review_count > 0
    by_peers = reviewed & ~by_staff
    holds = {
        _UNCLEAR: awaiting_reasons(course)[course.items.assignment] & (reviewed | by_staff),
        _STRAY: _marked(course, Kind.STRAY),
        _COPIED: _marked(course, Kind.COPIED),
        _UNCONVERTED: by_peers & _unconverted(course)[course.items.assignment],
        _FAVOURITES: by_peers & of_favourites(course),
        _ONLY_ORDERED: by_peers & only_ordered(course),
        _AGAINST_ORDER: by_peers & against_order(course),
        _WILD: ~by_staff & (group_sum(course.wild.item, None, size) > 0),
        _UNMARKED: by_peers & _lacking_staff_criteria(course),
        _FEW: reviewed & _waiting(course),
        _TIED: by_peers & _only_tied_reviewers(course),
    }
    first = pl.Series("hold", [*holds, None]).gather(np.select(list(holds.values()), range(len(holds)), len(holds)))
    of_teammates = course.items_of(CONTRIBUTION)
    return first.zip_with(pl.Series(~of_teammates), hold_factors(course)) if of_teammates.any() else first


def hold_reviewing(course: Course) -> pl.DataFrame:
    """The reviewing grades that are held: assignment, student and `reviewing_hold`."""
    reviewers, owed, people = course.reviewers, course.owed, course.people
    assignment = course.tasks.assignment[reviewers.task]
    # Work that nobody reviewed may never have been handed in, unless most of the task's reviews are still to come.
    done, assigned = (
        group_sum(reviewers.task, each.astype(float), len(course.tasks))
        for each in (reviewers.done, reviewers.assigned)
    )
    expected = (course.review_count > 0) | (done < _ENOUGH * assigned)[course.items.task]
    unclear, owing = awaiting_reasons(course)[assignment], (_waiting(course) & expected & course.items.final)[owed.item]
    held = {
        _UNCLEAR: (assignment[unclear], people[reviewers.grader[unclear]]),
        _WILD: (course.items.assignment[course.wild.item], people[course.wild.grader]),
        _OWING: (course.items.assignment[owed.item[owing]], people[owed.grader[owing]]),
    }
    if course.required_reviews:
        held[_UNDER_WAY] = short_while_under_way(course, _ENOUGH)
    tables = (
        pl.select(assignment=course.assignments.name[of], student=students, reviewing_hold=pl.lit(hold))
        for hold, (of, students) in held.items()
    )
    return pl.concat(tables).unique(STUDENT, keep="first", maintain_order=True)


def describe_holds(grades: pl.DataFrame) -> list[str]:
    """A sentence for each hold in a table of grades, with the assignments that it is in."""
    held = grades.drop_nulls("hold").group_by("hold", maintain_order=True)
    return [
        Message(f"Held: {counted(count, 'grade')} in {listed(names, len(names), 5)}. Why: {with_option(hold)}")
        for hold, count, names in held.agg(pl.len(), pl.col("assignment").unique(maintain_order=True)).iter_rows()
    ]


def with_option(hold: str) -> str:
    """A hold as the end of a sentence, with the option that settles it if there is one."""
    return f"{hold}. To state the scale, use {Option(_OPTIONS[hold])}." if hold in _OPTIONS else f"{hold}."


def awaiting_reasons(course: Course) -> Bools:
    """Per assignment, whether its staff marks await an explanation."""
    return group_sum(course.items.assignment, _marked(course, Kind.UNCLEAR), len(course.assignments)) > 0


def _marked(course: Course, kind: Kind) -> Bools:
    """Per item, whether it has a staff mark of this kind that no other overrules."""
    marks, size = course.staff_grades, len(course.items)
    overruled = group_sum(marks.item, np.isin(marks.kind, OVERRULING), size) > 0
    return (group_sum(marks.item, marks.kind == kind, size) > 0) & ~overruled


def _unconverted(course: Course) -> Bools:
    """Per assignment, whether the lowest review so far would pass for the bottom of the staff's scale."""
    scales = course.assignments
    checks = group_sum(course.items.assignment, course.checked, len(scales))
    return scales.observed & ~scales.same_scale & (checks < _FEWEST_TO_CONVERT)


def _lacking_staff_criteria(course: Course) -> Bools:
    """Per item, whether staff have yet to mark a criterion that no peer marked on any of its task's work."""
    criteria, marks, size = course.criteria, course.marks, len(course.items)
    if (used := group_sum(marks.criterion, None, len(criteria)) > 0).all():
        return np.zeros(size, bool)
    rubric = pl.DataFrame({"task": criteria.task, "name": criteria.name, "form": criteria.form})
    by_peers = pl.col("used").any().over("task", "name")
    for_staff = rubric.with_columns(used=used).filter(~by_peers, criteria.share > 0).select("form", "name")
    if for_staff.is_empty():
        return np.zeros(size, bool)
    forms = pl.DataFrame({"item": course.reviews.item[marks.of], "form": criteria.form[marks.criterion]}).unique()
    marked = pl.DataFrame({"item": course.staff_marks.of, "name": criteria.name.gather(course.staff_marks.criterion)})
    lacking = forms.join(for_staff, on="form").join(marked, on=["item", "name"], how="anti")
    return group_sum(lacking["item"].to_numpy(), None, size) > 0


def _waiting(course: Course) -> Bools:
    """Per item, whether it has no staff grade and too few reviews."""
    few = course.review_count < _ENOUGH * _usual_reviews(course)[course.items.task]
    return few & np.isnan(course.items.staff_points) & ~course.items_of(CONTRIBUTION)


def _usual_reviews(course: Course) -> Floats:
    """Per task, the median number of reviews that its work was to get.

    A form lists only the reviews that are in, so without an allocation a task is also measured by the others.
    """
    asked = course.review_count + group_sum(course.owed.item, None, len(course.items))
    work = pl.DataFrame({"task": course.items.task, "asked": asked}).filter(asked > 0, ~course.items_of(CONTRIBUTION))
    medians, own = work.group_by("task").median(), np.zeros(len(course.tasks))
    own[medians["task"].to_numpy()] = medians["asked"].to_numpy()
    graded = own[(own > 0) & ~course.assignments.calibration[course.tasks.assignment]]
    carried = min(np.quantile(graded, _COMPLETE, method="higher"), _CARRIED) if len(graded) else 0
    return np.where(course.tasks.allocated, own, np.maximum(own, carried))


def _only_tied_reviewers(course: Course) -> Bools:
    if not len(course.ties):
        return np.zeros(len(course.items), bool)
    tied = np.isin(relate(course), (Relation.FRIEND, Relation.RIVAL))
    return group_sum(course.reviews.item, tied, len(course.items)) == course.review_count
