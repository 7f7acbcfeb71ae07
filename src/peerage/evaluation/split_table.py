"""Splits as a table, with a row for each piece of work whose staff grade a split shows."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path

import numpy as np
import polars as pl

from ..course.errors import PeerageError, listed
from ..course.identity import SUBMISSION, identify
from ..course.spelling import as_spelled_in, loosely
from ..course.tables import ROW, Remarks, Table, every_table
from ..sheets.files import read_cells, read_grids
from ..sheets.sheet import Sheet, find_table
from ..sheets.stacking import tidy
from ..sheets.tables import Source, as_polars
from ..store.config import SEEDS
from .splits import MOST_SPLITS, AnswerKey, Split

Splits = Mapping[int | str, Split]  # by name
_REQUIRED, _OPTIONAL = ("split", "submission"), ("assignment", "seed", "course")
_NAMES_WORK = pl.col("submission").is_not_null()


def split_column(name: int | str) -> pl.Expr:
    return pl.lit(name, pl.String if isinstance(name, str) else pl.Int64).alias("split")


def tabulate_splits(key: AnswerKey, splits: Splits) -> pl.DataFrame:
    """A split that shows nothing has one row, which names no work."""
    return pl.concat(
        (work if (work := key.course.names_of(split.shown)).height else work.clear(1)).select(
            split_column(name), pl.all(), seed=pl.lit(split.seed, pl.Int64)
        )
        for name, split in splits.items()
    )


def read_splits(source: Source, remarks: Remarks) -> Table:
    """The table's columns as text, but for `seed`, and for `split` where every split has a number."""
    sheet = _sheet(source)
    sheet.note_set_aside(remarks)
    cells = [tidy(column.alias(column.name.casefold()), sheet.file).cast(pl.String) for column in sheet.cells]
    cells = [column for column in cells if column.count() or column.name in _REQUIRED]
    headers = [column.name for column in cells]
    if not {*_REQUIRED} <= {*headers} <= {*_REQUIRED, *_OPTIONAL} or len({*headers}) < len(headers):
        raise PeerageError(
            f"{sheet.file} has the columns {listed(sheet.cells.columns, sheet.cells.width)}. Splits need `split` and "
            f"`submission`, with a row for each staff grade that is shown, and may have only {', '.join(_OPTIONAL)}."
        )
    table = sheet.table(*cells)
    rows = table.rows.filter(pl.any_horizontal(pl.exclude(ROW).is_not_null()))
    rows = rows.with_columns(pl.lit(None, pl.String).alias(name) for name in _OPTIONAL if name not in headers)
    if rows.is_empty():
        raise PeerageError(f"{sheet.file} has no splits. It needs a row for each staff grade that a split shows.")
    for name in ("split", *{"course"}.intersection(headers)):
        table.refuse(rows.filter(pl.col(name).is_null()), f"`{name}` is blank. Fill it in or remove the row.")
    if not (numbered := rows.with_columns(_whole("split")))["split"].has_nulls():
        rows = numbered
    seed, split = _whole("seed"), ["course", "split"]
    no_seed = pl.col("seed").is_not_null() & ~seed.is_between(0, SEEDS - 1).fill_null(False)
    table.refuse(rows.filter(no_seed), f"`seed` must be a whole number from 0 to {SEEDS - 1}, or blank.", "seed")
    table.refuse(rows.filter(seed != seed.drop_nulls().first().over(split)), "the split has another `seed` above.")
    stands_for_none = (pl.len().over(split) == 1) & pl.col("assignment").is_null()
    problem = "`submission` is blank. Only a split that shows nothing has such a row: its only one, with no assignment."
    table.refuse(rows.filter(~_NAMES_WORK & ~stands_for_none), problem)
    if (most := rows.select(pl.col("split").n_unique().over("course").max()).item()) > MOST_SPLITS:
        raise PeerageError(f"{sheet.file} has {most:,} splits, and the limit is {MOST_SPLITS:,}.")
    return table.holding(rows.with_columns(seed))


def rows_for(table: Table, course: str, alone: bool) -> Table:
    """The rows about one course. One that is compared `alone` takes any table that is about a single course."""
    courses = table.rows["course"].drop_nulls().unique().sort()
    if alone and len(courses) <= 1:
        return table
    if courses.is_empty():
        raise PeerageError(f"{table.file} does not say which course each row is about. Add a column `course`.")
    rows = table.rows.filter(course=as_spelled_in(courses, course))
    if rows.is_empty():
        raise PeerageError(f"{table.file} has no splits for {course}, only for {listed(courses, len(courses))}.")
    return table.holding(rows)


def fixed_splits(key: AnswerKey, table: Table, seed: int | None, remarks: Remarks) -> Splits:
    """The table's splits, in order of their names. A `seed` takes the place of the table's."""
    key.require_answers()
    shown = _with_items(key, table.holding(table.rows.filter(_NAMES_WORK)))
    again = ~pl.struct("split", "item").is_first_distinct()
    table.refuse(shown.filter(again), "the split has this work already. Keep one row for it.", "submission")
    item, course = shown["item"].to_numpy(), key.course
    marked = np.isin(item, np.r_[course.staff_grades.item, course.staff_marks.of])
    table.refuse(shown.filter(~marked), "this work has no staff grade to show. Remove the row.", "submission")
    calibration = course.assignments.calibration[course.items.assignment[item]]
    reason = "not shown: only a check of a whole, reviewed piece of work takes part"
    remarks.note(table, shown.filter(~key.showable[item] & ~calibration), reason)
    shown = shown.filter(key.showable[item])
    seeds = table.rows.group_by("split").agg(pl.col("seed").max()).sort("split")
    first, splits = key.loaded.config.seed if seed is None else seed, {}
    for number, (name, own) in enumerate(seeds.iter_rows()):
        split_seed = own if seed is None and own is not None else (first + number) % SEEDS
        splits[name] = key.split(shown.filter(split=name)["item"].to_numpy(), split_seed)
        if not len(splits[name].hidden):
            raise PeerageError(
                f"{table.file}: split {name} shows every staff grade, so none is left to score on. "
                "List only the work that is shown."
            )
    return splits


def _whole(column: str) -> pl.Expr:
    """Null where the text is no whole number."""
    return pl.col(column).str.replace(r"\.0$", "").cast(pl.Int64, strict=False)


def _sheet(source: Source) -> Sheet:
    if isinstance(source, Sheet):
        return source
    if not isinstance(source, str | PathLike):
        return Sheet.of(as_polars("splits", source), "splits")
    path = Path(source)
    if grids := read_grids(path):
        return find_table(grids[0], path.name, {*_REQUIRED, *_OPTIONAL})
    return Sheet.of(read_cells(path), path.name)


def _with_items(key: AnswerKey, table: Table) -> pl.DataFrame:
    """Each row with the `item` that it names: as in the results, or in another case, or as the staff's table may."""
    course = key.course
    work = course.names_of().with_row_index("item").filter(course.items.final)
    names = course.assignments.name
    meant = {name: as_spelled_in(names, name) for name in table.rows["assignment"].drop_nulls().unique()}
    rows = table.rows.with_columns(pl.col("assignment").replace(meant), item=pl.lit(None, pl.UInt32))
    unknown = rows.filter(~pl.col("assignment").is_in(names.implode()))
    table.refuse(unknown, f"the course has no such assignment. It has {listed(names, len(names))}.", "assignment")
    rows = _matched(_matched(rows, work, pl.col("submission")), work, loosely("submission"))
    if (rest := rows.filter(pl.col("item").is_null())).height:
        as_staff = Table.of("staff", rest.select(ROW, *SUBMISSION), table.file)
        tables = every_table(key.loaded.holding({**key.loaded.tables, "staff": as_staff}).tables)
        read = identify(tables, Remarks()).tables["staff"].rows.select(ROW, pl.col(SUBMISSION).cast(pl.String))
        rows = rows.update(read.join(work, on=SUBMISSION).select(ROW, "item"), on=ROW)
    table.refuse(rows.filter(pl.col("item").is_null()), "the course has no such work.", "submission")
    return rows


def _matched(rows: pl.DataFrame, work: pl.DataFrame, spelling: pl.Expr) -> pl.DataFrame:
    """Fill in each missing `item` that only one piece of work fits. A blank assignment fits any."""
    work = pl.concat([work, work.with_columns(assignment=pl.lit(None, pl.String))]).with_columns(spelling)
    wanted = rows.filter(pl.col("item").is_null()).select(ROW, "assignment", spelling)
    found = wanted.join(work.filter(pl.struct(SUBMISSION).is_unique()), on=SUBMISSION, nulls_equal=True)
    return rows.update(found.select(ROW, "item"), on=ROW)
