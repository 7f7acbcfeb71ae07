"""Check a course's tables against each other, once, and turn them into a `Course`."""

from dataclasses import replace

import numpy as np
import polars as pl

from .amendments import list_amendments
from .arrays import Ints, find, group_mean
from .ballots import list_ballots, settle_with_ballots, with_choices_as_reviews, with_ranked_kinds
from .contribution import with_teamwork
from .errors import PeerageError
from .favourites import with_the_rest_last
from .fractions import with_points
from .helpfulness import list_helpfulness
from .history import check_history
from .identity import CODE, CODED, identify
from .items import mark_final, note_rounds, number_items, position, with_items
from .model import COMMENTS, Course, Criteria, Items, Markers, Marks, ReviewPairs, Reviews, StaffGrades, Tasks
from .moderation import list_decisions
from .observed import mention_observed, widened_by_checks
from .outliers import wild_reviews, without_too_high
from .people import (
    is_own,
    list_authors,
    list_reviewers,
    list_roster,
    list_ties,
    refuse_outside_overrides,
    required_reviews,
    with_allocation,
)
from .scales import Scale
from .scores import COUNTS, SCORED
from .staff.record import beside_record
from .staff.rows import copied_sheets, per_item, staff_comments, standing_grades
from .staff.settling import remark_on_marks, settle_marks
from .tables import NOTES, ROW, Remarks, Tables, every_table
from .totals import total_up


def build_course(
    given: Tables,
    *,
    scale: Scale | None = None,
    staff_scale: Scale | None = None,
    count_self: bool = False,
    moderate: bool = False,
    remarks: Remarks | None = None,
) -> Course:
    """Validate the tables. Every row is counted or noted, and bad input raises `PeerageError`."""
    remarks = remarks or Remarks()
    given = with_choices_as_reviews(given)
    if given["reviews"].rows.is_empty():
        raise PeerageError(f"{given['reviews'].file} holds no reviews. It needs a row for each score.")
    found = with_ranked_kinds(identify(with_points(every_table(given), scale, staff_scale), remarks))
    tables = found.tables

    items, reviews = number_items(found)
    authors = list_authors(tables["authors"], items, remarks)
    reviews = with_the_rest_last(reviews, items, authors, every_table(given)["assignments"])
    own_work = is_own(reviews.rows, authors)
    reviews, entries = settle_with_ballots(reviews, own_work, tables["assignments"], count_self, remarks)
    items = mark_final(items, reviews, tables["staff"])
    note_rounds(reviews, items, found.tasks, remarks)
    staff, released = standing_grades(tables, items, remarks)
    totals = total_up(found, reviews, staff, scale, staff_scale, remarks)
    wild = wild_reviews(totals.reviews.rows, totals.assignments)
    if wild["too_high"].any():
        totals = total_up(found, without_too_high(reviews, wild, remarks), staff, scale, staff_scale, remarks)
    unmarked = items.join(staff.rows, on=CODED, how="anti")["item"]
    sheets, record = beside_record(totals.staff, released.rows, unmarked if "staff" in given else unmarked.clear())
    markers = sheets["marker"].unique().sort()

    allocation = with_items(tables["allocation"], items)
    allocated = found.tasks["task"].is_in(allocation.rows["task"].implode()).to_numpy()
    asked = with_allocation(totals.reviews, allocation, items, authors, remarks)
    reviewers, reviewer = list_reviewers(asked)
    rated = totals.reviews.rows
    kept, own = rated.with_columns(reviewer=reviewer[: rated.height]).filter(COUNTS), rated.filter("own", SCORED)
    refuse_outside_overrides(tables["authors"], totals.assignments)
    roster, listed = list_roster(tables["students"], found.people, remarks)
    unsettled = np.full(items.height, np.nan)
    course = Course(
        people=found.people,
        assignments=totals.assignments,
        tasks=Tasks(position(found.tasks["assignment"]), found.tasks["round"], allocated),
        items=Items(
            task=position(items["task"]),
            assignment=position(items["assignment"]),
            name=found.submissions.gather(items[CODE]),
            final=items["final"].to_numpy(),
            staff_points=unsettled,
            check_points=unsettled,
            released=per_item(released.rows, "grade", items.height),
            remarked=per_item(record, "remarked", items.height) > 0,
        ),
        reviewers=reviewers,
        reviews=_reviews(kept),
        criteria=_criteria(totals.criteria),
        marks=_marks(totals.marks, find(kept["review"].to_numpy(), totals.marks["sheet"].to_numpy())),
        staff_marks=_staff_marks(totals.staff_marks),
        staff_grades=_staff_grades(sheets, markers, copied_sheets(totals.staff_marks, totals.marks)),
        markers=Markers(markers, np.zeros(len(markers), np.intp), np.zeros(len(markers))),
        owed=_pairs(asked.filter(~pl.col("done"), ~pl.col("own")).sort("item", "grader")),
        wild=_pairs(wild),
        set_aside=_pairs(rated.filter("done", ~SCORED, ~pl.col("own"))),
        authors=authors,
        ties=list_ties(tables["relations"], remarks),
        self_rating=group_mean(position(own["item"]), own["score"].to_numpy(), items.height),
        roster=roster,
        listed=listed,
        notes=NOTES.to_frame(),
        messages=(),
        comments=_comments(reviews.rows),
        private_comments=_comments(reviews.rows.with_columns(comment="private")),
        staff_comments=staff_comments(tables["staff"], items),
        record=record.drop("remarked"),
        required_reviews=required_reviews(tables["assignments"]),
        moderate=moderate,
        ballots=list_ballots(entries, kept),
        helpfulness=list_helpfulness(given["reviews"], reviews, remarks),
    )
    scaled = bool(scale or staff_scale)
    course = with_teamwork(course, tables, found.teams, totals.reviews, scaled, count_self, remarks)
    course = widened_by_checks(settle_marks(course))
    mention_observed(course, remarks)
    if "initial" in given:
        check_history(given["initial"], found.people, remarks)
    remark_on_marks(course, staff.holding(sheets), remarks)
    course = replace(course, moderation=list_decisions(tables["moderation"], course, remarks))
    amendments = list_amendments(tables["amendments"], course, remarks)
    return replace(course, amendments=amendments, notes=remarks.notes, messages=tuple(remarks.messages))


def _reviews(rows: pl.DataFrame) -> Reviews:
    item, grader, reviewer, row = (position(rows[name]) for name in ("item", "grader", "reviewer", ROW))
    return Reviews(item, grader, reviewer, rows["score"].to_numpy(), rows["own"].to_numpy(), row)


def _pairs(rows: pl.DataFrame) -> ReviewPairs:
    return ReviewPairs(position(rows["item"]), position(rows["grader"]))


def _comments(rows: pl.DataFrame) -> pl.DataFrame:
    """A comment that a review repeats on several criteria is about the whole."""
    if not rows["comment"].count():
        return COMMENTS.to_frame()
    rows = rows.filter(pl.col("comment").is_not_null(), pl.col("excluded").is_null())
    rows = rows.group_by("item", pl.col("grader").to_physical(), "own", text=pl.col("comment").str.strip_chars()).agg(
        criterion=pl.when(pl.len() == 1).then(pl.col("criterion").first())
    )
    return rows.filter(pl.col("text") != "").select(COMMENTS.names()).cast(COMMENTS).sort(COMMENTS.names())


def _criteria(rows: pl.DataFrame) -> Criteria:
    numbers = rows.select("min", "max", "share", ~pl.col("declared"), pl.col("form").cast(pl.Int64))
    return Criteria(position(rows["task"]), rows["criterion"], rows["category"], *(each.to_numpy() for each in numbers))


def _staff_grades(sheets: pl.DataFrame, markers: pl.Series, copied: pl.Series) -> StaffGrades:
    item, marker = position(sheets["item"]), position(markers.search_sorted(sheets["marker"]))
    copies, declared = sheets["sheet"].is_in(copied.implode()).to_numpy(), position(sheets["declared"])
    return StaffGrades(item, marker, sheets["score"].to_numpy(), copies, declared, declared)


def _staff_marks(rows: pl.DataFrame) -> Marks:
    rows = rows.group_by("item", "entry").agg(pl.col("fraction").sort().mean()).sort("item", "entry")
    return _marks(rows, position(rows["item"]))


def _marks(rows: pl.DataFrame, of: Ints) -> Marks:
    used = of >= 0
    return Marks(of[used], position(rows["entry"])[used], rows["fraction"].to_numpy()[used])
