"""What each student may be told of their grade, their marks and their comments, as they stood at its release."""

from dataclasses import dataclass, replace

import polars as pl

from ..course.errors import PeerageError
from ..course.identity import STUDENT, SUBMISSION, among
from ..course.kinds import RANKS
from ..course.model import Course
from ..course.remedies import Option
from ..grading.rounding import half_up
from .accounts import Accounts
from .amending import EXCUSED
from .anonymity import comments_for_students, waiting_comments
from .book import Gradebook
from .factors import ONLY_A_FACTOR
from .released_accounts import as_released, comments_as_released, standing_grades


@dataclass(frozen=True)
class Disclosure:
    """Marks and comments are in the order of their `work`, which numbers the submissions.

    A row is shown the marks of its `marks_of` and the comments of its `comments_on`, where it has those.
    """

    course: Course
    smallest_group: int
    rows: pl.DataFrame  # of the book's `students`, each with the account of its grade
    marks: pl.DataFrame  # work, and the columns of `BY_CRITERION`
    from_staff: pl.DataFrame  # work, round, criterion, text
    from_peers: pl.DataFrame  # likewise
    waiting: pl.DataFrame  # the comments that would be shown if staff approved them

    @property
    def notes(self) -> pl.DataFrame:
        """Who, assignment and reason, for what is left out."""
        too_few = f"reviews withheld: fewer than {self.smallest_group} people could have written them"
        reasons = {
            "no grade for their work": pl.col("grade").is_null() & ~pl.col("held") & ~EXCUSED & ~ONLY_A_FACTOR,
            too_few: pl.col("withheld"),
            "a comment on their work is withheld": pl.col("kept_back") > 0,
            "a comment that came or changed after the release is left out": pl.col("left_out") & ~pl.col("withheld"),
        }
        rows = self.rows.select("assignment", who="student", **reasons)
        return pl.concat(rows.filter(each).select("who", "assignment", reason=pl.lit(each)) for each in reasons)


def disclose(book: Gradebook, students: pl.DataFrame, smallest_group: int) -> Disclosure:
    """For these rows of the book's `students`."""
    if smallest_group < 1:
        raise PeerageError(f"{Option('smallest_group')} must be 1 or more, not {smallest_group}.")
    course, ledger = book.result.course, book.ledger
    assignments = students["assignment"].unique().to_list()
    items = _with_rounds(ledger.items, course).filter(pl.col("assignment").is_in(assignments))
    work = items.filter(pl.col("item") == pl.col("work")).select(*SUBMISSION, "work")
    released = as_released(ledger, book.chosen)
    accounts = released.or_else(ledger.today(work.join(released.work, SUBMISSION, "anti")))
    eligible = comments_as_released(ledger, released, smallest_group).join(items, "item", "semi")
    as_told = replace(course, comments=eligible)  # so that no other comment is screened, or waits for staff
    # A form with one box for comments files them all under one criterion, which would mislabel them.
    several = pl.col("criterion").drop_nulls().n_unique().over("task") > 1
    items = items.select("item", "work", "task", "round")
    peers = comments_for_students(as_told).join(items, "item").with_columns(pl.when(several).then("criterion"))
    staffs = course.staff_comments.join(items, "item")
    written = course.comments.filter(~pl.col("own")).select("item").join(items, "item")

    students = students.join(work, SUBMISSION, "left", maintain_order="left")
    rows = _with_counts(_beside_accounts(book, students, accounts, smallest_group), peers, written)
    marks = _open_marks(accounts.marks, rows)
    return Disclosure(
        course, smallest_group, rows, marks, _in_order(staffs), _in_order(peers), waiting_comments(as_told, assignments)
    )


def _with_rounds(items: pl.DataFrame, course: Course) -> pl.DataFrame:
    """With each item's `task`, and its `round` if the assignment has several."""
    items = items.with_columns(task=course.items.task, round=course.tasks.round.gather(course.items.task))
    return items.with_columns(pl.when(pl.col("round").n_unique().over("assignment") > 1).then("round"))


def _beside_accounts(book: Gradebook, students: pl.DataFrame, accounts: Accounts, smallest_group: int) -> pl.DataFrame:
    """A grade is `unexplained` if it was released with no account, since today's may not be what it came from.

    Held work shows no comment yet, or its next page would single out those of a late review.
    """
    course, scales = book.result.course, book.result.course.assignments
    work = accounts.work.rename({"grade": "accounted", "factor": "released_factor"}).drop("comments")
    rows = _with_adjusted(students, course, book.given).join(work, on=SUBMISSION, how="left", maintain_order="left")
    standing = standing_grades(course).rename({"grade": "work_grade"})
    is_released = (pl.col("source") == "released") | among(standing, [*SUBMISSION, "work_grade"])
    has_own_factor = pl.col("adjusts").is_null() & ~pl.col("source").is_in(["override", "excused"])
    rows = rows.with_columns(
        half_up(pl.col("grade", "work_grade", "adjusted_grade", "reviewing")),
        factor=pl.when(has_own_factor).then(pl.coalesce("released_factor", "factor")),
        held=pl.coalesce("grade", "factor", "released_factor").is_null() & pl.col("hold").is_not_null(),
        unexplained=is_released & pl.col("accounted").is_null(),
        withheld=(pl.col("least_group") < smallest_group).fill_null(False),
        scores_withheld=(pl.col("group") < smallest_group).fill_null(False),
        same_scale=pl.col("assignment").is_in(scales.name.filter(scales.same_scale).implode()),
        ranked=pl.col("assignment").is_in(scales.name.filter(scales.kind == RANKS).implode()),
    )
    has_marks = pl.col("grade").is_not_null() & (pl.col("source") != "override") & ~pl.col("unexplained")
    return rows.with_columns(
        marks_of=pl.when(has_marks).then("work"), comments_on=pl.when(~pl.col("held")).then("work")
    )


def _with_adjusted(rows: pl.DataFrame, course: Course, given: pl.DataFrame) -> pl.DataFrame:
    """Add `adjusts`: the work that a row's ratings apply to, if the student is told of it too, or was `given` it."""
    links = course.teamwork.links.select("assignment", adjusts="applies_to")
    graded = (each.select(*STUDENT, "grade").drop_nulls("grade") for each in (rows.filter(~ONLY_A_FACTOR), given))
    told = links.join(pl.concat(graded).select("student", adjusts="assignment"), on="adjusts").unique()
    return rows.join(told, on=STUDENT, how="left", maintain_order="left")


def _with_counts(rows: pl.DataFrame, peers: pl.DataFrame, written: pl.DataFrame) -> pl.DataFrame:
    """How many of a row's comments wait or are kept back, and whether any that were `written` are `left_out`."""
    counts = (
        peers.group_by(comments_on="work").agg(pl.sum("waiting"), kept_back=pl.sum("withheld"), eligible=pl.len()),
        written.group_by(comments_on="work").agg(written=pl.len()),
    )
    for table in counts:
        counted = rows.select("comments_on").join(table, "comments_on", "left", maintain_order="left")
        rows = rows.hstack(counted.drop("comments_on").fill_null(0))
    return rows.with_columns(left_out=pl.col("written") > pl.col("eligible"))


def _open_marks(marks: pl.DataFrame, rows: pl.DataFrame) -> pl.DataFrame:
    """Where scores are withheld, so are the staff's marks in a shared grade, since the rest of it is a reviewer's."""
    work = rows.select(*SUBMISSION, "work", "scores_withheld", "staff_share").unique("work")
    marks = marks.join(work, SUBMISSION, maintain_order="left")
    marks = marks.filter(~pl.col("scores_withheld") | (pl.col("by_staff") & (pl.col("staff_share") == 1)))
    return marks.drop("scores_withheld", "staff_share").sort("work", maintain_order=True)


def _in_order(comments: pl.DataFrame) -> pl.DataFrame:
    """In the order of their text, which says nothing of who wrote them or which go together."""
    comments = comments.select("work", "item", "round", "criterion", "text").drop_nulls("text")
    return comments.sort("work", "item", "criterion", "text").drop("item")
