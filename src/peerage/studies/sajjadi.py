"""The four files of Sajjadi, Alamgir and von Luxburg's peer-grading data, as the GCN-SOAN code reads them."""

from pathlib import Path

import polars as pl

from ..course.errors import PeerageError, listed
from ..course.tables import ROW, Remarks, Table
from ..sheets.files import read_cells
from .printed import SHEET, SHEETS

_MAXIMA = "maxgrades.csv"
_WORK = ["taskid", "groupid"]


def holds_sajjadi(folder: Path) -> bool:
    """Whether the folder is in this layout. Any two of its files will do, so that a missing one can be named."""
    return sum((folder / name).is_file() for name in ("peer.csv", "self.csv", "ta.csv", _MAXIMA)) >= 2


def read_sajjadi(folder: Path, remarks: Remarks) -> dict[str, Table]:
    """A course with an assignment for each sheet, and a submission for each exercise and group.

    Students belong to the groups for which they gave a self-grade on that sheet.
    """
    maxima = _read(folder / _MAXIMA, "taskid", "maxgrade")
    maxima.refuse(maxima.rows.filter(pl.col("maxgrade").fill_null(0) <= 0), "`maxgrade` must be above 0.")
    maxima.refuse(maxima.rows.filter(pl.col("taskid").is_duplicated()), "list each task once.", "taskid")
    peers, own = (_scores(folder / name, maxima, [*_WORK, "reviewerid"], remarks) for name in ("peer.csv", "self.csv"))
    staff = _scores(folder / "ta.csv", maxima, _WORK, remarks)
    members = own.rows.select("assignment", "groupid", student="reviewerid").unique()
    peers = _without_members(peers, members, remarks)
    reviews = pl.concat([peers.rows, own.rows]).rename({"reviewerid": "grader"})
    work = pl.concat(rows.select("assignment", "groupid", "submission") for rows in (reviews, staff.rows)).unique()
    sheets = work.select("assignment").unique().sort("assignment").with_columns(min=0, max=1)
    return {
        "reviews": Table.of("reviews", reviews.select(ROW, "assignment", "submission", "grader", "score"), peers.file),
        "staff": Table.of(
            "staff", staff.rows.select(ROW, "assignment", "submission", "score", reason=pl.lit("check")), staff.file
        ),
        "authors": Table.of("authors", work.join(members, on=["assignment", "groupid"]).drop("groupid"), own.file),
        "assignments": Table.of("assignments", sheets, maxima.file),
    }


def _read(path: Path, *columns: str) -> Table:
    """The named columns. All but the last are whole-number ids, and the last is a number or blank."""
    cells = read_cells(path).rename(lambda name: name.strip().casefold())
    if missing := [name for name in columns if name not in cells.columns]:
        raise PeerageError(
            f"{path.name}, row 1: there is no column called {listed(missing, len(missing))}. "
            f"The header needs {', '.join(columns)}."
        )
    text = cells.select(pl.col(columns).str.strip_chars().replace(["", "NULL", "NA"], None))
    table = Table(
        path.name, text.with_row_index(ROW, offset=2).filter(pl.any_horizontal(pl.col(columns).is_not_null()))
    )
    *ids, value = columns
    for name in columns:
        number = pl.col(name).cast(pl.Float64, strict=False)
        good = (number % 1 == 0) if name in ids else number.is_finite() | pl.col(name).is_null()
        table.refuse(table.rows.filter(~good.fill_null(False)), f"`{name}` must be a number. Correct it.", name)
    numbers = table.rows.with_columns(pl.col(ids).cast(pl.Float64).cast(pl.Int64), pl.col(value).cast(pl.Float64))
    return table.holding(numbers.cast({ROW: pl.Int64}))


def _scores(path: Path, maxima: Table, key: list[str], remarks: Remarks) -> Table:
    """The first grade for each `key`, as a fraction of the task's maximum to two places."""
    table, sheet = _read(path, *key, "grade"), pl.col("taskid") // 10
    rows = table.rows
    for unused, reason in (
        (~sheet.is_between(1, len(SHEETS)), f"only sheets 1 to {len(SHEETS)} are evaluated"),
        (pl.col("grade").is_null(), "no grade: the row is not used"),
        (~pl.struct(key).is_first_distinct(), "an earlier row for the same work counts"),
    ):
        remarks.note(table, rows.filter(unused), reason)
        rows = rows.filter(~unused)
    rows = rows.join(maxima.rows.drop(ROW), on="taskid", how="left", maintain_order="left")
    table.refuse(rows.filter(pl.col("maxgrade").is_null()), f"this task is not in {maxima.file}. Add it.", "taskid")
    fraction = pl.col("grade") / pl.col("maxgrade")
    remarks.note(table, rows.filter(~fraction.is_between(0, 1)), "outside the task's range: the nearest end counts")
    return table.holding(
        rows.with_columns(
            assignment=SHEET + sheet.cast(pl.String),
            submission=pl.format("{}-{}", *_WORK),
            score=fraction.clip(0, 1).round(2),
        )
    )


def _without_members(peers: Table, members: pl.DataFrame, remarks: Remarks) -> Table:
    own = members.rename({"student": "reviewerid"})
    remarks.note(peers, peers.rows.join(own, on=own.columns, how="semi"), "the reviewer is in this group: not counted")
    return peers.holding(peers.rows.join(own, on=own.columns, how="anti", maintain_order="left"))
