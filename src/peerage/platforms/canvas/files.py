"""Read the CSV files of two scripts that download Canvas's peer reviews.

The layouts are those that UBC Sauder's `saud-learning-services/canvas-peer-reviews` and
`longhornopen/canvas-peer-grade-calculator` write.
"""

import re
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

import polars as pl

from ...course.errors import PeerageError, counted, listed
from ...course.tables import ROW, Remarks, Table
from ...sheets.choices import Choices
from ...sheets.files import head_of, read_grid
from ...sheets.numbers import parse_numbers
from ..labels import named_apart
from . import OUT_OF, script_header, tidied, title_key
from .rubric import NO_RUBRIC, set_aside_outdated

_ASSESSMENTS = "peer_review_assessments.csv"
_UNKNOWN = ["User Not Found", "Not Found"]


@dataclass(frozen=True)
class _Sheet:
    """The rows under a script's header. Column i is named str(i)."""

    layout: str
    header: list[str]
    table: Table

    def text(self, *titles: str) -> pl.Expr:
        """The first column with one of these titles, or else blanks."""
        found = [at for at, title in enumerate(self.header) if title_key(title) in map(title_key, titles)]
        return pl.col(str(found[0])) if found else pl.lit(None, pl.String)

    def name(self, title: str) -> pl.Expr:
        return self.text(title).str.replace_all(r"\s+", " ")

    def id(self, *titles: str) -> pl.Expr:
        return self.text(*titles).str.replace(r"[.,]0+$", "")

    def number(self, cells: pl.Expr) -> pl.Series:
        """The scripts never group thousands, so a comma is a decimal mark."""
        rows = self.table.rows.select(ROW, points=cells.str.replace(",", ".", literal=True))
        return parse_numbers(self.table.holding(rows), "points", Choices())[0]


def read(path: Path, remarks: Remarks, grid: pl.DataFrame) -> dict[str, Table]:
    sheet = _open(path, grid)
    if sheet is None or sheet.layout not in ("assessments", "report"):
        raise PeerageError(f"{path.name} does not say who gave each score. Use {_ASSESSMENTS}, from the same folder.")
    frames = _assessments(sheet, path, remarks) if sheet.layout == "assessments" else _report(sheet, remarks)
    return {kind: Table.of(kind, rows, path.name) for kind, rows in frames.items() if rows.height or kind == "reviews"}


def _open(path: Path, grid: pl.DataFrame) -> _Sheet | None:
    if not (found := script_header(head_of(grid))):
        return None
    at, layout = found
    grid = grid.select(pl.nth(n).str.strip_chars().replace("", None).alias(str(n)) for n in range(grid.width))
    repeats_header = pl.all_horizontal(pl.nth(n).eq_missing(cell) for n, cell in enumerate(grid.row(at)))
    blank = pl.all_horizontal(pl.all().is_null())
    rows = grid.with_columns(pl.int_range(1, pl.len() + 1).alias(ROW), skipped=blank | repeats_header).slice(at + 1)
    header = list(map(tidied, grid.row(at)))
    return _Sheet(layout, header, Table(path.name, rows.filter(~pl.col("skipped")).drop("skipped")))


def _assessments(sheet: _Sheet, path: Path, remarks: Remarks) -> dict[str, pl.DataFrame]:
    """Sauder's file: a row for each assigned review, with a column for each criterion."""
    rows = sheet.table.rows.select(
        ROW,
        grader=pl.coalesce(sheet.id("assessor_id"), sheet.name("assessor")),
        submission=pl.coalesce(sheet.id("user_id"), sheet.name("assessee")),
        assessor=sheet.name("assessor"),
        assessee=sheet.name("assessee"),
        assigned=sheet.text("state").str.to_lowercase() == "assigned",
    )
    rows = _with_people(sheet.table.holding(rows), remarks)
    marks, rubric = _marks(sheet, remarks)
    early = rows.filter("assigned").join(marks.drop_nulls("score"), on=ROW, how="semi")
    remarks.note(sheet.table, early, "Canvas lists this review as not completed, but it has a score, which counts")
    students = pl.concat(
        rows.select(student=who, name=name) for who, name in (("submission", "assessee"), ("grader", "assessor"))
    ).unique("student", maintain_order=True)
    gone = pl.col("name").is_in(_UNKNOWN)
    is_id = pl.col("student").str.contains(r"^\d+$") & pl.col("student").ne_missing(pl.col("name"))
    students = students.with_columns(
        name=pl.when(~gone).then("name"), left=pl.when(gone).then(True), canvas_id=pl.when(is_id).then("student")
    )
    students = _with_siblings(students, path, remarks)
    return {
        "reviews": rows.select(ROW, "grader", "submission").join(marks, on=ROW, maintain_order="left_right"),
        "rubric": rubric,
        "authors": students.filter(pl.col("student").is_in(rows["submission"].implode())).select(
            "student", "platform_grade", submission="student"
        ),
        "students": students.drop("platform_grade"),
    }


def _with_people(table: Table, remarks: Remarks) -> pl.DataFrame:
    """Tell apart the people whom a file without ids cannot name, and drop the rows that name nobody."""
    rows, nobody = table.rows, pl.col("grader").is_null() & pl.col("submission").is_null()
    half = rows.filter(pl.col("grader").is_null() != pl.col("submission").is_null())
    table.refuse(half, "the reviewer or the author is blank. Fill it in or remove the row.")
    remarks.note(table, rows.filter(nobody), "the row names no reviewer and no author: not used")
    unknown = pl.col("submission").is_in(_UNKNOWN)
    remarks.note(table, rows.filter(unknown), "the author has left the course and the file has no id: not used")
    apart = pl.format(
        "unknown reviewer {} of {}", pl.int_range(1, pl.len() + 1).over("grader", "submission"), "submission"
    )
    grader = pl.when(pl.col("grader").is_in(_UNKNOWN)).then(apart).otherwise("grader")
    return rows.filter(~nobody, ~unknown).with_columns(grader=grader)


def _marks(sheet: _Sheet, remarks: Remarks) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Each row's criterion, score and comment, and the rubric."""
    titled = {str(at): found for at, title in enumerate(sheet.header) if (found := OUT_OF.fullmatch(title))}
    most = {column: float(found[2].replace(",", ".")) for column, found in titled.items()}
    total = next((column for column, found in titled.items() if title_key(found[1]) == "totalscore"), None)
    columns = [column for column in titled if column != total and most[column] > 0]
    rows, overall = sheet.table.rows, sheet.text("submission comments")
    totals = sheet.number(pl.col(total) if total else pl.lit(None, pl.String))
    if not columns:
        if not total:
            remarks.say(NO_RUBRIC)
        whole = rows.select(ROW, criterion=pl.lit("Total") if total else None, score=totals, comment=overall)
        return whole, pl.DataFrame([{"criterion": "Total", "min": 0, "max": most[total]}] if total else [])

    names = dict(zip(columns, named_apart({n: titled[c][1] for n, c in enumerate(columns, 1)}).values(), strict=True))
    deleted = {str(at): title for at, title in enumerate(sheet.header) if re.fullmatch(r"\d*_\d+", title)}
    scores = pl.DataFrame({column: sheet.number(pl.col(column)) for column in names | deleted})
    summed = _summed(sheet, scores.select(columns), most, totals, most[total]) if total else columns
    blocks: list[pl.DataFrame] = []
    for column, name in (names | deleted).items():
        remark = sheet.text(f"{titled[column][1]} comment") if column in titled else pl.lit(None, pl.String)
        comment = pl.concat_str(remark, *[overall] * (not blocks), separator="\n", ignore_nulls=True).replace("", None)
        block = rows.select(ROW, criterion=pl.lit(name), score=scores[column], comment=comment)
        blocks.append(block.drop_nulls("score") if column in deleted else block)
    unmarked = scores.select(pl.all_horizontal(pl.all().is_null())).to_series()
    blocks.append(rows.select(ROW, score=totals).filter(unmarked).drop_nulls())
    marks = Table.of("reviews", pl.concat(blocks, how="diagonal").sort(ROW, maintain_order=True), sheet.table.file)
    marks = set_aside_outdated(marks, list(names.values()), remarks)

    differs = (scores.select(summed).sum_horizontal() - totals).abs() > 0.01
    odd = rows.filter(differs & ~unmarked).join(marks.rows.drop_nulls("excluded"), on=ROW, how="anti")
    remarks.note(sheet.table, odd, "the total is not the sum of the criteria: the criteria count")
    if odd.height:
        remarks.say(f"In {counted(odd.height, 'review')} the criteria do not add up to the total.")
    rubric = [{"criterion": names[c], "min": 0, "max": most[c], "weight": None if c in summed else 0} for c in columns]
    return marks.rows.drop("grader", "submission"), pl.DataFrame(rubric, infer_schema_length=None)


def _summed(sheet: _Sheet, scores: pl.DataFrame, most: dict[str, float], totals: pl.Series, top: float) -> list[str]:
    """The criteria that Canvas adds up. It can leave out some, and only the totals show which."""
    spare = sum(most[column] for column in scores.columns) - top
    if abs(spare) < 0.01:
        return scores.columns
    for size in (1, 2, 3) if scores.width <= 30 else (1,):
        options = [
            each for each in combinations(scores.columns, size) if abs(sum(map(most.__getitem__, each)) - spare) < 0.01
        ]
        if options and size < scores.width:
            best = max(options, key=lambda each: ((scores.drop(each).sum_horizontal() - totals).abs() < 0.01).sum())
            return scores.drop(best).columns
    raise PeerageError(
        f"{sheet.table.file}: the criteria are out of {top + spare:g} together, but the total is out of {top:g}. "
        "Remove the columns of criteria that do not count, or import the assignment by its address in Canvas."
    )


def _with_siblings(students: pl.DataFrame, path: Path, remarks: Remarks) -> pl.DataFrame:
    """Add the ids and gradebook scores that the script wrote beside its assessments."""
    students = students.with_columns(platform_grade=pl.lit(None, pl.Float64))
    for layout in ("overview", "given_score") if path.name == _ASSESSMENTS else ():
        sibling = path.with_name(f"peer_review_{layout}.csv")
        if not sibling.is_file() or not (sheet := _open(sibling, read_grid(sibling))):
            continue
        known = sheet.table.rows.select(
            name=sheet.name("name"),
            canvas_id=sheet.id("user_id", "canvasuserid"),
            sis_user_id=sheet.id("sid"),
            platform_grade=sheet.number(sheet.text("score")),
        ).unique()
        by_name = students.filter(pl.col("canvas_id").is_null()).select("student", "name").join(known, on="name")
        _refuse_namesakes(path.name, by_name.filter(pl.col("student").is_duplicated())["student"])
        if "sis_user_id" not in students.columns:
            students = students.with_columns(sis_user_id=pl.lit(None, pl.String))
        students = students.update(by_name, on="student").update(known.drop("name"), on="canvas_id")
        remarks.say(f"Also read: {sibling.name}.")
    return students


def _report(sheet: _Sheet, remarks: Remarks) -> dict[str, pl.DataFrame]:
    """Longhorn's file: names and totals. Its comments shift between columns, so they are joined."""
    columns = [str(at) for at, title in enumerate(sheet.header) if "comments" in title_key(title) or not title]
    comment = pl.concat_str(pl.lit(None, pl.String), *columns, separator="\n", ignore_nulls=True).replace("", None)
    rows = sheet.table.rows.select(
        ROW,
        grader=sheet.name("grader name"),
        submission=sheet.name("student name"),
        score=sheet.number(sheet.text("grade assigned")),
        platform_grade=sheet.number(sheet.text("grade average")),
        comment=comment,
    )
    rows = _with_people(sheet.table.holding(rows), remarks)
    average = pl.col("platform_grade")
    authors = rows.group_by("submission", maintain_order=True).agg(average.max(), spread=average.max() - average.min())
    _refuse_namesakes(sheet.table.file, authors.filter(pl.col("spread") > 0.01)["submission"])
    people = pl.concat([rows["submission"], rows["grader"]]).unique(maintain_order=True)
    return {
        "reviews": rows.drop("platform_grade"),
        "authors": authors.select("submission", "platform_grade", student="submission"),
        "students": pl.DataFrame({"student": people, "name": people}),
    }


def _refuse_namesakes(file: str, names: pl.Series) -> None:
    if shared := names.unique().sort().to_list():
        raise PeerageError(
            f"{file} has names but no ids, and several students are called {listed(shared, len(shared))}. "
            "Tell them apart in the file, or import the assignment by its address in Canvas."
        )
