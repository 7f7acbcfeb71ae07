"""Enter a staff grade, an exclusion or a scale in a course folder, changing no more of its files than that takes.

A CSV or TSV file with a row for each entry is edited as it stands. Any other table first becomes plain CSV, as on
import. The functions write straight to the files, so give them a copy of the folder and move in what changed.
"""

import csv
import io
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

import polars as pl
from bs4 import UnicodeDammit
from bs4.dammit import EncodingDetector

from ..course.errors import PeerageError
from ..course.fractions import with_points
from ..course.reading import Reading
from ..course.scales import Scale
from ..course.schedule import UNNAMED, name_assignments
from ..course.staff.rows import REASONED
from ..course.tables import COLUMNS, NUMBERS, ROW, Remarks, Table, Tables
from ..sheets.files import separator_of
from ..sheets.formulas import FORMULA
from . import config
from .merging.files import as_csv, laid_out, plain_config, read_folder, stored_tables
from .sources import Sources

_EDITABLE = {("staff", "long"), ("assignments", "long"), ("reviews", "long"), ("reviews", "criteria")}


@dataclass(frozen=True)
class Work:
    """A submission in the round that decides its grade. Tables may also call it by its authors' ids."""

    assignment: str
    submission: str
    round: str | None = None
    aliases: tuple[str, ...] = ()
    released: bool = False

    def rows_in(self, table: Table) -> pl.DataFrame:
        return table.rows.filter(
            pl.col("assignment") == self.assignment,
            pl.col("submission").is_in([self.submission, *self.aliases]),
            (pl.col("round") == pl.lit(self.round, pl.String)).fill_null(True),
        )


@dataclass(frozen=True)
class _Copy:
    """A course folder that equals any other with the same files."""

    files: tuple[tuple[str, bytes], ...]
    folder: Path = field(compare=False)


def read_tables(folder: Path) -> Tables:
    """Every table of the course, with scores in points and each row's assignment filled in."""
    return _read(folder)[0]


def _read(folder: Path) -> tuple[Tables, list[Reading]]:
    paths = filter(Path.is_file, [*Sources.find(folder).paths, folder / config.FILE])
    return _read_once(_Copy(tuple((path.name, path.read_bytes()) for path in paths), folder))


@lru_cache(maxsize=1)  # each edit starts from the files that the last one checked
def _read_once(copy: _Copy) -> tuple[Tables, list[Reading]]:
    given = Sources.find(copy.folder).read(remarks := Remarks())
    tables = with_points({kind: given.get(kind) or Table.empty(kind) for kind in COLUMNS}, None)
    return name_assignments(tables)[0], remarks.readings


def deciding_totals(marks: pl.DataFrame) -> pl.DataFrame:
    """Of one piece of work's staff rows, the totals that make its grade. One with a reason overrules a check."""
    return marks.filter(pl.col("criterion").is_null()).drop_nulls("score").filter(REASONED.any() == REASONED)


def set_staff_grade(folder: Path, work: Work, score: float | None, reason: str | None = None) -> None:
    """Enter the staff's total for the work, or with None take it out. Marks on single criteria stay.

    So do several markers' totals, and a check on released work: a mark with a reason is added, to overrule them.
    """
    text, table = _opened(folder, "staff")
    rows = work.rows_in(table)
    totals, blank = deciding_totals(rows), rows.filter(pl.col("criterion").is_null(), pl.col("score").is_null())
    markers = (totals if totals.height else rows.drop_nulls("score"))["marker"].unique()
    overrules = pl.DataFrame({"reason": [reason]}, {"reason": pl.String}).select(REASONED).item()
    unchanged = totals.select(pl.mean("score")).item() == score and score is not None
    kept = len(markers) > 1 or (work.released and not unchanged)
    apart = overrules and kept and not totals.select(REASONED.any()).item()
    if len(markers) > 1 and not (apart or unchanged):
        raise PeerageError(
            f"Several markers marked {work.submission}, so it has their mean. Change their marks in {table.file}, "
            "or give this one a reason, such as appeal, to overrule them."
        )
    numbers = ([] if apart else totals[ROW].to_list()) or blank[ROW].head(1).to_list()
    if score is not None and not numbers:
        numbers = [text.insert_after(max(table.rows[ROW], default=text.header))]
        assignment = None if work.assignment == UNNAMED else work.assignment
        names = {"assignment": assignment, "submission": work.submission, "round": work.round}
        for role, name in (names | {"marker": None if apart else next(iter(markers), None)}).items():
            text.fill(numbers, role, name)
    if apart or not unchanged:
        text.fill(numbers, "score", score)
    text.fill(numbers, "reason", reason)
    if score is None:
        text.remove_bare(numbers)
    text.save()
    now = deciding_totals(work.rows_in(read_tables(folder)["staff"]))
    _verify(
        now.select(pl.mean("score")).item() == score if score is not None else not now.equals(totals) or now.is_empty(),
        text.path,
    )


def set_aside(folder: Path, work: Work, grader: str, reason: str | None) -> None:
    """Exclude the grader's review of the work for this reason, or with None count it again."""
    text, table = _opened(folder, "reviews")
    rows = work.rows_in(table).filter(grader=grader)
    if rows.is_empty():
        raise PeerageError(f"{table.file} has no review of {work.submission} by {grader}.")
    changing = rows.filter(pl.col("excluded").is_null()) if reason else _excluding(rows)
    text.fill(changing[ROW], "excluded", reason)
    text.save()
    now = work.rows_in(read_tables(folder)["reviews"]).filter(grader=grader)
    _verify(bool(exclusion(now)) == bool(reason), text.path)


def set_scale(folder: Path, assignment: str, scale: Scale, of_staff: bool = False) -> None:
    """State the peers' or the staff's scale. The table gives the assignments' order, so it comes to list all."""
    ends = ("staff_min", "staff_max") if of_staff else ("min", "max")
    text, table = _opened(folder, "assignments")
    numbers = dict(table.rows.select("assignment", ROW).iter_rows())
    for name in name_assignments(read_tables(folder))[1]:
        if name not in numbers:
            numbers[name] = text.insert_after(max(numbers.values(), default=text.header))
            text.fill([numbers[name]], "assignment", name)
    for role, end in zip(ends, scale, strict=True):
        text.fill([numbers[assignment]], role, end)
    text.save()
    _verify(read_tables(folder)["assignments"].rows.filter(assignment=assignment)[ends].rows() == [scale], text.path)


def exclusion(review: pl.DataFrame) -> str | None:
    """Why the review that these rows make up is set aside, if it is."""
    return next(iter(_excluding(review)["excluded"]), None)


def _excluding(review: pl.DataFrame) -> pl.DataFrame:
    """The rows that set the whole review aside, unlike one that only gives way to a corrected row."""
    marked = pl.col("excluded").is_not_null()
    return review.filter(marked, ~(pl.col("score").is_not_null() & ~marked).any().over("criterion"))


def _verify(done: bool, path: Path) -> None:
    if not done:
        raise PeerageError(f"{path.name} would not read back as it was entered. Make this change in a spreadsheet.")


def _opened(folder: Path, kind: str) -> tuple["_Text", Table]:
    """The table's file, ready to be edited, and its rows."""
    (tables, readings), path = _read(folder), stored_tables(folder).get(kind)
    table = tables[kind]
    reading = next((each for each in readings if each.table == kind and each.file == table.file), None)
    in_text_file = path and path.name == table.file and path.suffix.lower() in (".csv", ".tsv")
    if not (in_text_file and reading and (kind, reading.layout) in _EDITABLE and "file" not in table.rows.columns):
        _make_plain(folder, kind)
        (tables, readings), path = _read(folder), folder / f"{kind}.csv"
        table, reading = tables[kind], next(each for each in readings if each.table == kind)
    assert path and reading
    return _Text(path, reading, config.read_config(folder).decimal), table


def _make_plain(folder: Path, kind: str) -> None:
    """Write the table as plain CSV, along with the others that share its file or the choices of how to read it."""
    stored, paths, choices = read_folder(folder), stored_tables(folder), config.read_config(folder)
    tables = with_points({name: stored.get(name) or Table.empty(name) for name in COLUMNS}, None)
    plain = plain_config(folder) if kind in stored or choices.columns_of(kind) else None
    within_reviews = {"reviews"} | {name for name in stored if name not in paths or "file" in stored[name].rows}
    for name in {kind, *(stored if plain else within_reviews if kind in within_reviews else ())}:
        rows = laid_out(name, tables[name])
        if name == "staff" and name not in stored and tables["reviews"].has("assignment"):
            rows.insert_column(0, pl.Series("assignment", dtype=pl.String))
        if name in paths:
            paths[name].unlink()
        (folder / f"{name}.csv").write_bytes(as_csv(rows))
    if plain:
        (folder / config.FILE).write_bytes(plain)


class _Text:
    """A CSV file whose untouched rows keep their very bytes. Rows are numbered from 1, as in a spreadsheet."""

    def __init__(self, path: Path, reading: Reading, decimal: str | None) -> None:
        self.path, self.header = path, reading.header_row
        self._column = {role: reading.headers.index(headers[0]) for role, headers in reading.columns.items()}
        self._width = len(reading.headers)
        content = path.read_bytes()
        self._mark = content[: len(content) - len(EncodingDetector.strip_byte_order_mark(content)[0])]
        decoded = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"])
        self._encoding = decoded.original_encoding or "utf-8"
        self._hint, body = re.split(r"\A((?:sep=.\s*?\n)?)", decoded.unicode_markup or "", maxsplit=1)[1:]
        self._separator = separator_of(body) if self._width > 1 or path.suffix.lower() == ".tsv" else ","
        self._newline = ending[0] if (ending := re.search(r"\r\n?|\n", body)) else "\n"
        lines = list(io.StringIO(body if body.endswith(("\r", "\n")) else body + self._newline, newline=""))
        self._rows, self._cells, start = [""], [[""]], 0
        csv.field_size_limit(2**31 - 1)
        for cells in (reader := csv.reader(lines, delimiter=self._separator, skipinitialspace=True)):
            self._rows.append("".join(lines[start : reader.line_num]))
            self._cells.append(cells)
            start = reader.line_num
        places = [at for role, at in self._column.items() if role in NUMBERS]
        numbers = "".join(cells[at] for cells in self._cells[self.header + 1 :] for at in places if at < len(cells))
        usual = "," in numbers or (self._separator == ";" and "." not in numbers)
        self._comma = decimal == "comma" if decimal else usual

    def insert_after(self, number: int) -> int:
        self._rows.insert(number + 1, self._newline)
        self._cells.insert(number + 1, [])
        return number + 1

    def fill(self, numbers: Iterable[int], role: str, value: str | float | None) -> None:
        """Set one cell in each of these rows. The column is added if it is needed."""
        if role not in self._column and value is not None:
            self._add_column(role)
        for number in numbers if role in self._column else ():
            cells = self._cells[number]
            cells += [""] * (self._width - len(cells))
            cells[self._column[role]] = self._written(value)
            csv.writer(line := io.StringIO(), delimiter=self._separator).writerow(cells)
            self._rows[number] = line.getvalue().removesuffix("\r\n") + self._newline

    def remove_bare(self, numbers: Iterable[int]) -> None:
        """Remove those of these rows that hold nothing of the owner's own."""
        for number in numbers:
            if not any(cell for at, cell in enumerate(self._cells[number]) if at not in self._column.values()):
                self._rows[number] = ""

    def save(self) -> None:
        text = self._hint + "".join(self._rows)
        try:
            self.path.write_bytes(self._mark + text.encode(self._encoding))
        except UnicodeEncodeError:
            self.path.write_bytes(text.encode("utf-8-sig"))

    def _written(self, value: str | float | None) -> str:
        if value is None or isinstance(value, str):
            return re.sub(FORMULA, r"'\1", value or "")
        text = re.sub(r"(\.\d{3})$", r"\g<1>0", repr(float(value)).removesuffix(".0"))  # 9.125 could pass for thousands
        return text.replace(".", ",") if self._comma else text

    def _add_column(self, role: str) -> None:
        self._column[role], self._width = self._width, self._width + 1
        for number, cells in enumerate(self._cells):
            if cells and number:
                added = self._width - len(cells)
                cells += [""] * added
                self._rows[number] = self._rows[number].rstrip("\r\n") + self._separator * added + self._newline
        self.fill([self.header], role, role)
