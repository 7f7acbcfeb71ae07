"""Lay marks out as the files to upload. No cell in them can erase a mark."""

from dataclasses import dataclass, field
from functools import reduce
from operator import or_

import polars as pl

from ...course.errors import PeerageError, listed
from ...course.remedies import Option
from .columns import Column
from .download import Download
from .formats import Item, UploadFormat, numbers
from .matching import match_students

NOTES = pl.Schema({"who": pl.String, "column": pl.String, "reason": pl.String, "detail": pl.String})
_HIDDEN = "n/a"  # not assigned, or anonymous so far
_KEPT = ["ex", _HIDDEN]
_BLANK = ["", "-"]


@dataclass
class Sheets:
    """The tables to write, whom each column reaches, and what the instructor should know about the rest."""

    tables: list[pl.DataFrame] = field(default_factory=list)
    reached: list[pl.Series] = field(default_factory=list)  # per column, the students
    notes: list[pl.DataFrame] = field(default_factory=lambda: [NOTES.to_frame()])
    on_excusal: str = "excused: no grade is given, so excuse them in the gradebook by hand"

    @classmethod
    def of(cls, layout: UploadFormat) -> "Sheets":
        return cls(on_excusal=f"excused: marked {layout.excused}") if layout.excused else cls()

    def note(self, who: pl.Series, reason: str, column: str | None = None, detail: pl.Series | None = None) -> None:
        if len(who):
            rows = who.to_frame("who").with_columns(column=pl.lit(column), reason=pl.lit(reason), detail=detail)
            self.notes.append(rows.cast(NOTES))


@dataclass(frozen=True)
class _Filled:
    """A column of a download, in which each row `gets` a mark or keeps its cell."""

    item: Item
    cells: pl.Series
    gets: pl.Series


def plain(people: pl.DataFrame, columns: list[Column]) -> Sheets:
    """A row for every student, with the roster's details."""
    details = people.select(column for column in people if column.count())
    return Sheets([_beside(details, [_marks(people, each) for each in columns])], [_students(c) for c in columns])


def from_scratch(people: pl.DataFrame, columns: list[Column], layout: UploadFormat) -> Sheets:
    """The platform's marks are unknown here and a blank would erase one, so columns with other gaps get other files."""
    sheets, identity = Sheets.of(layout), layout.own_identity(people)
    ids = identity.drop("Student", strict=False)
    known = ids.select(pl.any_horizontal(pl.all().is_not_null())).to_series()
    shared = ids.select(pl.any_horizontal(pl.all().str.to_lowercase().is_duplicated() & pl.all().is_not_null()))
    sure = known & ~shared.to_series()
    sheets.note(people["student"].filter(~known), f"left out: the students table gives no id for {layout.name}")
    sheets.note(people["student"].filter(known & ~sure), "left out: another student has the same id")
    groups: dict[bytes, list[tuple[Column, pl.Series]]] = {}
    for column in columns:
        marks = _cells(people, column, layout)
        has = marks.is_not_null() & sure
        sheets.reached.append(people["student"].filter(has))
        if has.any():
            groups.setdefault(has.to_numpy().tobytes(), []).append((column, marks))
    for group in groups.values():
        table = _beside(identity, [cells for _, cells in group]).filter(sure, group[0][1].is_not_null())
        sheets.tables.append(layout.finish(table, [column.item for column, _ in group]))
    return sheets


def filled_in(people: pl.DataFrame, columns: list[Column], download: Download) -> Sheets:
    """The download's rows that get a mark. A cell for which there is none keeps what it held."""
    sheets, matches, everyone = Sheets.of(download.layout), match_students(people, download), people["student"]
    if matches.is_empty():
        theirs = (f"{name} ({cells.drop_nulls()[0]})" for name, cells in download.keys.items() if cells.count())
        raise PeerageError(
            f"No student in {download.file} is in this course. Its ids are: {', '.join(theirs) or 'none'}; the "
            f"course's are like {listed(everyone, len(everyone), 3)}. Add its ids to the students table."
        )
    sure = matches.filter("sure")
    rows = pl.DataFrame({"row": download.rows}).with_row_index("at")
    rows = rows.join(sure, on="at", how="left", maintain_order="left")
    absent = everyone.filter(~everyone.is_in(matches["student"].implode()))
    sheets.note(absent, f"left out: not in {download.file}{download.layout.omits}")
    sheets.note(matches.filter(~pl.col("sure"))["student"].unique().sort(), "left out: their ids fit no single row")
    strangers = rows["student"].is_null()
    labels = download.identity.select(
        pl.concat_str(pl.nth(range(min(2, download.identity.width))), separator=" ", ignore_nulls=True)
    )
    where = download.file + ", row " + download.rows.cast(pl.String)
    sheets.note(
        labels.to_series().filter(strangers),
        "left as they are: matched to no current student",
        None,
        where.filter(strangers),
    )

    filled_columns = []
    for column in columns:
        header, marks = column.item.header, _cells(rows, column, download.layout)
        held = (
            pl.repeat(None, rows.height, dtype=pl.String, eager=True)
            if column.item.cells is None
            else column.item.cells
        )
        if (held.str.to_lowercase() == _HIDDEN).fill_null(False).all():
            raise PeerageError(
                f"{header} is N/A for everyone in {download.file}. Canvas shows an anonymous assignment so, and takes "
                "no grades for it, until its grades are posted. Post them in Canvas and download the gradebook again, "
                f"or name another column with {Option('titles')}."
            )
        excused = held.str.to_lowercase().is_in(_KEPT).fill_null(False) & marks.is_not_null()
        gets = marks.is_not_null() & ~excused
        filled = ~held.str.strip_chars().is_in(_BLANK).fill_null(True)
        replaced = (
            gets & filled & ((numbers(held) - marks.cast(pl.Float64, strict=False)).abs() > 0.005).fill_null(True)
        )
        sheets.note(rows["student"].filter(excused), "left as it is: excused or not assigned", header)
        change = held.filter(replaced) + " becomes " + marks.filter(replaced)
        sheets.note(rows["student"].filter(replaced), "replaces a different mark", header, change)
        sheets.reached.append(rows["student"].filter(gets))
        filled_columns.append(_Filled(column.item, marks.zip_with(gets, held), gets))
    whole = _beside(download.identity, [each.cells for each in filled_columns])
    for group in _safe_together(filled_columns, download.layout):
        table = whole[:, [*download.identity.columns, *(each.item.header for each in group)]].filter(_written(group))
        sheets.tables.append(download.layout.finish(table, [each.item for each in group]))
    return sheets


def _written(columns: list[_Filled]) -> pl.Series:
    return reduce(or_, (each.gets for each in columns))


def _safe_together(columns: list[_Filled], layout: UploadFormat) -> list[list[_Filled]]:
    """One file, unless it would carry a kept cell that the platform alters: then one for each column."""
    written = _written(columns)
    if any((layout.alters(each.cells) & written & ~each.gets).any() for each in columns):
        return [[each] for each in columns if each.gets.any()]
    return [columns]


def _students(column: Column) -> pl.Series:
    return column.marks["student"]


def _marks(rows: pl.DataFrame, column: Column) -> pl.Series:
    """The column's marks, in the order of the rows' students."""
    marks = rows.select("student").join(column.marks, on="student", how="left", maintain_order="left")
    return marks["mark"].alias(column.item.header)


def _cells(rows: pl.DataFrame, column: Column, layout: UploadFormat) -> pl.Series:
    """The marks as text, with the platform's own word for those who are excused."""
    text = _marks(rows, column).cast(pl.String).str.strip_suffix(".0")
    return text.set(rows["student"].is_in(column.excused.implode()).fill_null(False), layout.excused)


def _beside(identity: pl.DataFrame, marks: list[pl.Series]) -> pl.DataFrame:
    headers = pl.Series([*identity.columns, *(column.name for column in marks)])
    if (twice := headers.filter(headers.is_duplicated())).len():
        raise PeerageError(
            f"Two columns would be called {twice[0]}. Name another with {Option('titles')} or "
            f"{Option('review_titles')}."
        )
    return identity.hstack(marks)
