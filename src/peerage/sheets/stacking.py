"""Follow a plan: put a sheet's cells under the course's names, with one row for each score."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from ..course.errors import PeerageError
from ..course.tables import NUMBERS, OUT_OF, ROW, Remarks, Table
from ..course.threads import for_each
from .layouts import LIST_MARKS, MATRICES, REMARKS, Plan
from .numbers import NO_SCORE
from .sheet import Sheet
from .vocabulary import NO_TEAMMATE
from .writing import unguarded

JOINED = {"comment": "\n", "private": "\n", "time": " "}  # roles that may spread over several columns
_IDS = ("grader", "submission")
_SPACE = " \t\r\n\u00a0\u202f\u3000\u200b\ufeff"
_NOBODY = rf"(?i)^(?:[-\u2013\u2014.]+|n/a|none|not applicable|{NO_TEAMMATE})$"
_CROSSED_OUT = r"(?i)^(?:x+|self|me|myself|[^\w]+)$"  # where graders meet their own work
_FIRST_SIDE, _SECOND_SIDE = ["left", "l", "a", "1", "first"], ["right", "r", "b", "2", "second"]


def long_rows(plan: Plan, remarks: Remarks, **text: str) -> pl.DataFrame:
    """`text` is the same in every row, such as the work that a file is named after."""
    sheet = plan.sheet
    shared = {cells.name: cells for cells in _cells_of(sheet, plan.shared)}
    shared |= {role: pl.repeat(name, len(sheet.rows), eager=True).alias(role) for role, name in text.items()}
    if plan.table == "reviews" and "grader" not in shared and plan.layout != "submission-rows":
        unnamed = f"{text.get('submission', '')} response ".lstrip()
        shared["grader"] = (unnamed + sheet.rows.cast(pl.String)).alias("grader")
    if plan.layout == "pairs":
        return _comparisons(Table(sheet.file, pl.DataFrame([sheet.rows, *shared.values()])), plan)
    if plan.layout == "ranked-list":
        return _places(pl.DataFrame([sheet.rows, *shared.values()]), plan)
    if plan.layout == "long":
        rows = pl.DataFrame([sheet.rows, *shared.values(), *_cells_of(sheet, plan.parts[0].columns)])
    else:
        rows = _answered(plan, _without_placeholders(_stacked(plan, shared)), remarks)
    if OUT_OF in rows.columns and plan.table != "students":
        score = pl.col("score").cast(pl.String)
        fraction = pl.when(score.str.contains(r"^-?[\d.,]+$")).then(pl.format("{}/{}", score, OUT_OF))
        return rows.with_columns(score=pl.coalesce(fraction, score)).drop(OUT_OF)
    return rows


def _stacked(plan: Plan, shared: dict[str, pl.Series]) -> pl.DataFrame:
    """The parts one under the other. Each role is gathered at once, since a matrix may have thousands of parts."""
    sheet, parts, height = plan.sheet, plan.parts, plan.sheet.cells.height
    columns = dict(zip(sheet.cells.columns, sheet.cells.get_columns(), strict=True))
    scores = [columns[part.columns["score"][0]] for part in parts]
    if sheet.has_percentages:
        scores = [_cells(sheet, "score", [each.name]) for each in scores]
    if len({each.dtype for each in scores}) > 1:
        scores = [tidy(each.alias("score"), sheet.file).cast(pl.String) for each in scores]
    score = pl.concat(scores, rechunk=False).alias("score")
    kept = score.is_not_null().arg_true().to_numpy() if plan.layout in MATRICES else np.arange(len(score))
    kept = kept[np.argsort(kept % max(height, 1), kind="stable")]
    part, row = np.divmod(kept, max(height, 1))
    rows = {ROW: sheet.rows.gather(row)} | {role: cells.gather(row) for role, cells in shared.items()}
    rows["score"] = tidy(score.gather(kept), sheet.file)
    blank = pl.repeat(None, height, dtype=pl.String, eager=True)
    for role in dict.fromkeys(role for each in parts for role in (*each.columns, *each.text) if role != "score"):
        text = pl.Series([each.text.get(role) for each in parts], dtype=pl.String).gather(part)
        if any(role in each.columns for each in parts):
            runs = (
                _cells(sheet, role, headers) if (headers := each.columns.get(role)) else
                blank if role in each.columns or role in each.text else shared.get(role, blank)
                for each in parts
            )  # fmt: skip
            text = text.fill_null(pl.concat(list(runs)).gather(kept))
        rows[role] = text
    return pl.DataFrame(rows)


def _without_placeholders(rows: pl.DataFrame) -> pl.DataFrame:
    if rows.schema["score"] != pl.String or not {*_IDS} <= {*rows.columns}:
        return rows
    is_own = pl.col("grader").str.to_lowercase() == pl.col("submission").str.to_lowercase()
    return rows.filter(~(is_own & pl.col("score").str.contains(_CROSSED_OUT)).fill_null(False))


def _answered(plan: Plan, rows: pl.DataFrame, remarks: Remarks) -> pl.DataFrame:
    """A blank is a review not done only where something shows that it was asked for."""
    sheet, ids = plan.sheet, [name for name in _IDS if name in rows.columns]
    answers = [~pl.col("score").cast(pl.String).str.to_lowercase().str.contains(NO_SCORE)]
    if plan.layout == "blocks":
        anchors = [name for name in ids if name in plan.parts[0].columns]
        for name in anchors:
            rows = _without_unused_blocks(rows, name, sheet, remarks)
        selves = pl.col("grader") == pl.col("submission") if plan.columns.get("self") else pl.lit(False)
        answers += [pl.col(name).is_not_null() & ~selves for name in anchors]
    else:
        answers = [pl.col("score").is_not_null()]
        answers += [
            pl.col(name).is_not_null()
            for name in ids
            if name in plan.shared and "submission" not in plan.parts[0].text and plan.layout not in MATRICES
        ]
    answers += [pl.col(name).is_not_null() for name in REMARKS[: plan.layout not in MATRICES] if name in rows.columns]
    rows = rows.filter(pl.any_horizontal(answers).any().over(ROW, *ids))
    unread = ~sheet.rows.is_in(rows[ROW].implode())
    if unread.any():
        cells = pl.concat([column.cast(pl.String) for column in sheet.cells.filter(unread).get_columns()])
        filled = (cells.str.strip_chars() != "").fill_null(False).to_numpy().reshape(sheet.cells.width, -1).sum(axis=0)
        remarks.note(sheet.table(), sheet.rows.filter(unread).filter(filled > 0).to_frame(), "no score in this row")
    return rows


def _without_unused_blocks(rows: pl.DataFrame, anchor: str, sheet: Sheet, remarks: Remarks) -> pl.DataFrame:
    """A form may require answers about nobody. Beside a blank name, only zeros are such answers."""
    is_nobody = pl.col(anchor).is_in(_fillers(rows, anchor).implode())
    score = pl.col("score").cast(pl.String)
    are_zeros = score.str.contains(r"^0+%?$").all().over(ROW, anchor)
    is_unused = is_nobody.fill_null(are_zeros & score.is_not_null().any().over(ROW, anchor))
    answered = rows.filter(is_unused, ~score.str.to_lowercase().str.contains(NO_SCORE))
    remarks.note(sheet.table(), answered.select(ROW).unique().sort(ROW), "the answers about nobody: not read")
    return rows.filter(~is_unused)


def _fillers(rows: pl.DataFrame, anchor: str) -> pl.Series:
    """What stands for nobody: it says so or, among people's names, most rows that have it have it twice."""
    (other,) = {*_IDS} - {anchor}
    is_person = pl.col(anchor).is_in(rows[other].drop_nulls().unique().implode() if other in rows.columns else [])
    times = rows.group_by(ROW, anchor, *{"criterion"} & {*rows.columns}).len().group_by(ROW, anchor).agg(pl.max("len"))
    twice = pl.col("len") > 1
    names = times.group_by(anchor).agg(is_doubled=(twice.sum() > 1) & (twice.mean() >= 1 / 2))
    is_filler = pl.col(anchor).str.contains(_NOBODY) | (pl.col("is_doubled") & is_person.any())
    return names.filter(is_filler, ~is_person)[anchor]


def _places(rows: pl.DataFrame, plan: Plan) -> pl.DataFrame:
    """The work is listed from best to worst, in one cell or in a column for each place."""
    listed = [_cells(plan.sheet, "submission", [header]) for header in plan.marks]
    mark = next((each for each in LIST_MARKS if listed[0].str.contains(each).any()), LIST_MARKS[0])
    work = pl.lit(listed[0]).str.split(mark) if len(listed) == 1 else pl.concat_list(map(pl.lit, listed))
    rows = rows.with_columns(submission=work).explode("submission")
    rows = rows.with_columns(pl.col("submission").str.strip_chars(), score=pl.int_range(1, pl.len() + 1).over(ROW))
    return rows.filter(pl.col("submission") != "")


def _comparisons(table: Table, plan: Plan) -> pl.DataFrame:
    """A winner is one of a `pair`, by its name, its column's header or its side."""
    if "pair" not in table.rows.columns:
        return table.rows
    headers = plan.columns["pair"]
    left, right = (pl.lit(_cells(plan.sheet, "pair", [header])) for header in headers)
    said = pl.col("winner").str.to_lowercase()
    by_name = ((pl.col("winner") == left) | (pl.col("winner") == right)).mean() > 1 / 2
    first = pl.when(by_name).then(pl.col("winner") == left).otherwise(said.is_in([*_FIRST_SIDE, headers[0].lower()]))
    second = pl.when(by_name).then(pl.col("winner") == right).otherwise(said.is_in([*_SECOND_SIDE, headers[1].lower()]))
    return table.rows.with_columns(
        winner=pl.when(first).then(left).when(second).then(right),
        loser=pl.when(first).then(right).when(second).then(left),
    ).drop("pair")


def _cells_of(sheet: Sheet, roles: Mapping[str, list[str]]) -> list[pl.Series]:
    return for_each(lambda role: _cells(sheet, role, roles[role]), roles, len(sheet.rows))


def _cells(sheet: Sheet, role: str, headers: list[str]) -> pl.Series:
    cells = [tidy(sheet.cells[header].alias(role), sheet.file) for header in headers]
    if role == "private":
        cells = [each.replace("NA", None) for each in cells]  # R's blank
    if len(cells) > 1:
        joined = pl.concat_str(map(pl.lit, cells), separator=JOINED.get(role, " "), ignore_nulls=True)
        return pl.select(joined.replace("", None).alias(role)).to_series()
    if role == "amount" and sheet.has_percentages:
        _refuse_shares(cells[0], sheet)
    return _as_shown(cells[0]) if role == "score" and sheet.has_percentages else cells[0]


def _refuse_shares(amounts: pl.Series, sheet: Sheet) -> None:
    """A workbook keeps 10% as 0.1, which may as well be a tenth of a point."""
    rows = pl.DataFrame([sheet.rows, amounts])
    shares = rows.filter(amounts.cast(pl.Float64, strict=False).is_between(0, 1, "right"))
    Table(sheet.file, rows).refuse(shares, "this may be points or a percentage. Save the table as CSV.", amounts.name)


def _as_shown(scores: pl.Series) -> pl.Series:
    """In a workbook with percentage cells, a column of fractions of 1 is such cells."""
    numbers = scores.cast(pl.Float64, strict=False)
    if not (numbers.is_between(0, 1).all() and numbers.is_between(0, 1, "none").any()):
        return scores
    return ((numbers * 100).round(7).cast(pl.String) + "%").fill_null(scores)


def tidy(column: pl.Series, file: str) -> pl.Series:
    """Text without surrounding space or a spreadsheet's guarding apostrophe, and null for blank."""
    if column.dtype.is_float():
        column = column.fill_nan(None)
    if (column.name in NUMBERS and column.dtype.is_numeric()) or (
        column.name == "time" and column.dtype == pl.Datetime
    ):
        return column
    if column.dtype.is_nested() or column.dtype in (pl.Object, pl.Binary, pl.Duration):
        raise PeerageError(f"{file}: the column {column.name} holds {column.dtype} values. It needs text or numbers.")
    text = column.cast(pl.String).str.strip_chars(_SPACE)
    if column.dtype.is_float():  # whole-number ids become floats in a column with gaps
        text = text.str.strip_suffix(".0")
    if text.str.starts_with("'").any():
        text = unguarded(text)
    return text.replace("", None) if (text == "").any() else text
