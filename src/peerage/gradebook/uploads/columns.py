"""Turn students' grades into a gradebook's columns: weighted, rescaled and rounded."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import polars as pl

from ...course.errors import PeerageError, listed
from ...course.remedies import Option
from ...grading.rounding import nearest_whole
from ..amending import EXCUSED
from .download import Download
from .formats import Canvas, Item, UploadFormat, fold

_FACTOR_DECIMALS = 4
Titles = Mapping[str, str] | Sequence[str] | str | None  # by assignment, or one for each in their order


@dataclass(frozen=True)
class Column:
    """One grade of one assignment, and where it goes."""

    assignment: str
    parts: dict[str, float | None]  # which of `grade` and `reviewing` it holds, and what full marks in each are worth
    item: Item
    marks: pl.DataFrame  # student, mark; only those who have one
    excused: pl.Series  # students
    waiting: pl.Series  # students whose total cannot be given until it is known how many reviews they owed


@dataclass(frozen=True)
class Marking:
    """The instructor's choices of columns, scale, weight and rounding."""

    points: float | None = None
    review_points: float | None = None
    review_weight: float | None = None  # None keeps the two grades in columns of their own
    round_to: float = 0.01
    only: str | None = None  # `work` or `reviewing`
    titles: Titles = None  # of the work's columns
    review_titles: Titles = None

    def __post_init__(self) -> None:
        if self.only not in (None, "work", "reviewing") or (self.only and self.review_weight is not None):
            raise PeerageError(
                f"{Option('only')} takes work or reviewing, and does not go with {Option('review_weight')}."
            )
        for name in ("points", "review_points", "round_to"):
            value = getattr(self, name)
            if value is not None and not 0.0001 <= value <= 1e6:
                raise PeerageError(f"{Option(name)} must be from 0.0001 to 1000000, not {value:g}.")
        if self.review_weight is not None and not 0 <= self.review_weight <= 1:
            raise PeerageError(
                f"{Option('review_weight')} must be from 0 to 1, such as 0.2, not {self.review_weight:g}."
            )
        if self.review_weight is not None and self.review_points is not None:
            raise PeerageError(
                f"{Option('review_weight')} makes one column, so it takes {Option('points')} and no "
                f"{Option('review_points')}."
            )

    def work(self, assignment: str, students: pl.DataFrame, item: Item) -> Column:
        """The work's grade, with the reviewing's weighed in if asked. Whoever had no reviews to do gets the work's."""
        graded, weight = students.drop_nulls("grade"), self.review_weight or 0
        unreviewed = pl.col("reviewing").is_null() & bool(weight)
        owed_unknown = (students["done"].is_not_null() & students["owed"].is_null()).any()
        waits = unreviewed & ~pl.col("waived") & owed_unknown
        waiting = graded.filter(waits, pl.col("reviewing_hold").is_null())["student"]
        graded = graded.filter(~waits, ~unreviewed | pl.col("reviewing_hold").is_null())
        top = graded["out_of"].mode().max()
        points = item.out_of or (top if isinstance(top, float) else None)
        if graded["out_of"].has_nulls() and (points or weight):
            raise PeerageError(
                f"To rescale or weigh the grades of {assignment}, Peerage must know what they are out of, on a scale "
                f"that starts at 0 or above. Give {Option('scale')}, or `max` in the assignments table."
            )
        mark = pl.col("grade")
        if points:
            share = mark / pl.col("out_of")
            mark = points * ((1 - weight) * share + weight * (pl.col("reviewing") / 100).fill_null(share))
        shares = {"grade": 1 - weight, "reviewing": weight} if weight else {"grade": 1}
        parts = {part: points and points * share for part, share in shares.items()}
        marks, excused = self._rounded(graded, mark, points), students.filter(EXCUSED)["student"]
        return Column(assignment, parts, replace(item, out_of=points), marks, excused, waiting)

    def reviewing(self, assignment: str, students: pl.DataFrame, item: Item) -> Column:
        points = item.out_of or 100
        marks = self._rounded(students.drop_nulls("reviewing"), pl.col("reviewing") * points / 100, points)
        excused = students.filter(EXCUSED)["student"]
        return Column(assignment, {"reviewing": points}, replace(item, out_of=points), marks, excused, excused.clear())

    def _rounded(self, students: pl.DataFrame, mark: pl.Expr, top: float | None) -> pl.DataFrame:
        steps = nearest_whole(mark / self.round_to)
        most = pl.max_horizontal(mark, top or math.inf)  # rounding alone never passes the top
        return students.select("student", mark=pl.min_horizontal(steps * self.round_to, most).round(6) + 0.0)


def factor_column(assignment: str, students: pl.DataFrame, title: str) -> Column:
    """Contribution factors, which are no part of a grade, and so are neither rescaled nor recorded."""
    marks = students.drop_nulls("factor").select("student", mark=pl.col("factor").round(_FACTOR_DECIMALS))
    nobody = students["student"].clear()
    return Column(assignment, {}, Item(title, (title,)), marks, nobody, nobody)


def place(
    titles: tuple[str, ...],
    points: float | None,
    option: Option,
    download: Download | None,
    maxima: Mapping[str, float],
    must_exist: bool = False,
) -> Item:
    """The download's column with one of these titles, or else a new one. `option` is what sets its `points`.

    `maxima` holds what the course says that the gradebook's columns are out of, by folded title.
    """
    item = download.find(*titles) if download else None
    if download is None or item is None:
        if download and must_exist:
            have = listed((each.header for each in download.items), len(download.items)) or "none"
            raise PeerageError(
                f"{download.file} has no column for {titles[0]}. Name one with {Option('titles')}, which makes it if "
                "need be, "
                f"or choose what to export with {Option('assignments')}. The columns that take points are: {have}."
            )
        if download and isinstance(download.layout, Canvas) and download.layout.item(titles[0], ""):
            raise PeerageError(
                f"{download.file} has no column {titles[0]}, and Canvas would take the number in brackets for an "
                f"assignment's id. Make the assignment in Canvas and download again, or use {Option('titles')}."
            )
        return stated_points(_with_maximum(Item(titles[0], titles[:1]), maxima), points, option)
    item = _with_maximum(item, maxima)
    if not (points or item.out_of):
        raise PeerageError(
            f"{download.file} does not say what {item.header} is out of. If it is a Moodle workshop's, import that "
            f"again. Otherwise give {option}."
        )
    return replace(stated_points(item, points, option), unchecked=not item.out_of)


def _with_maximum(item: Item, maxima: Mapping[str, float]) -> Item:
    known = (maxima[title] for title in map(fold, item.titles) if title in maxima)
    return replace(item, out_of=item.out_of or next(known, None))


def stated_points(item: Item, points: float | None, option: Option) -> Item:
    """A column of the platform's, out of `points` only if it has none of its own."""
    if points and item.out_of and points != item.out_of:
        raise PeerageError(f"{item.header} is out of {item.out_of:g}, not {points:g}. Leave out {option}.")
    return replace(item, out_of=item.out_of or points)


def headed(columns: list[Column], layout: UploadFormat | None) -> list[Column]:
    """Give new columns the header that the platform expects."""
    return [
        replace(each, item=replace(each.item, header=layout.new_header(each.item.header, each.item.out_of)))
        if layout and each.item.cells is None
        else each
        for each in columns
    ]
