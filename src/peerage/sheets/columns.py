"""Turn a sheet's cells into one of the course's typed tables."""

import polars as pl

from ..course.errors import PeerageError, listed
from ..course.spelling import loosely
from ..course.tables import COLUMNS, MAY_BE_BLANK, NUMBERS, OUT_OF, ROW, SWITCHES, Remarks, Table
from .choices import IGNORE, Choices
from .class_list import find_student_columns, is_split_name
from .layouts import Part, recognise
from .numbers import parse_numbers
from .roles import Roles
from .sheet import Sheet
from .times import are_dates, parse_times
from .vocabulary import key
from .writing import unguarded

_YES = ["true", "yes", "y", "1", "x"]
_NO = ["false", "no", "n", "0"]
_IDS = ("grader", "submission", "student", "other")
_JOINED = {"comment": "\n", "time": " "}  # roles that may spread over several columns
_LEFT_ON = "left on"
_SPACE = " \t\r\n\u00a0\u202f\u3000\u200b\ufeff"


def understand(kind: str, sheet: Sheet, name: str, choices: Choices, remarks: Remarks) -> Table:
    """Read a sheet in whatever layout it has, and record in `remarks` how it was read."""
    roles = Roles(kind, sheet, choices)
    if kind == "students":
        find_student_columns(roles, remarks)
    layout, parts = recognise(roles, name)
    runs = [_run(roles, part) for part in parts]
    rows = runs[0] if layout == "long" else _stacked(sheet, runs, parts, layout, remarks)
    reading = roles.reading(layout)
    remarks.readings.append(reading)
    if not reading.is_plain:
        remarks.say(str(reading))
    table = _typed(kind, Table(sheet.file, rows), choices)
    return _one_spelling_each(table, remarks) if roles.is_form else table


def typed_table(kind: str, cells: pl.DataFrame, file: str) -> Table:
    """Type a table whose columns have the course's own names."""
    headers = {header.strip().casefold() for header in cells.columns}
    if missing := [name for name in COLUMNS[kind][0] if name not in headers]:
        raise PeerageError(
            f"{file}, row 1: there is no column called {' or '.join(missing)}. The columns are "
            f"{listed(cells.columns, cells.width)}; the header needs {', '.join(COLUMNS[kind][0])}."
        )
    return understand(kind, Sheet.of(cells, file), file, Choices(), Remarks())


def fold_addresses(table: Table) -> Table:
    """Put ids that are e-mail addresses in lower case, since people type them either way."""
    ids = (table.rows[name] for name in _IDS if name in table.rows.columns)
    folded = (
        pl.when(pl.col(each.name).str.contains(r"^\S+@\S+$")).then(each.str.to_lowercase()).otherwise(each)
        for each in ids
        if each.str.contains("@", literal=True).any()
    )
    return table.holding(table.rows.with_columns(folded))


def match_criteria(table: Table, known: pl.Series) -> Table:
    """Give criteria that came from headers their `known` names: `Rate it [CLARITY]` or `Clarity (0-5)` is Clarity."""
    names = known.drop_nulls().unique().to_list()
    renames = {}
    for header in set(table.rows["criterion"].drop_nulls().unique()).difference(names):
        alike = [name for name in names if key(name) in (key(header), key(header.rpartition("[")[2]))]
        if len(alike) == 1:
            renames[header] = alike[0]
    criteria = table.rows["criterion"].replace(renames)
    distinct = criteria.n_unique() == table.rows["criterion"].n_unique()
    return table.holding(table.rows.with_columns(criteria)) if distinct else table


def _one_spelling_each(table: Table, remarks: Remarks) -> Table:
    """Students type the ids in a form, so `team a.` is `Team A`. The commonest spelling stands."""
    rows = table.rows
    spellings = pl.concat([rows["grader"], rows["submission"]]).alias("id").value_counts()
    usual = spellings.select(
        "id", usual=pl.col("id").sort_by(-pl.col("count").cast(int), "id").first().over(loosely("id"))
    )
    for name in ("grader", "submission"):
        rows = rows.with_columns(usual=pl.col(name).replace(usual["id"], usual["usual"]))
        remarks.note(table, rows.filter(pl.col(name) != pl.col("usual")), pl.format("{} is read as {}", name, "usual"))
        rows = rows.with_columns(pl.col("usual").alias(name)).drop("usual")
    return table.holding(rows)


def _run(roles: Roles, part: Part) -> pl.DataFrame:
    """One part's rows, under the course's names."""
    sheet, columns = roles.sheet, []
    for role, headers in (roles.found | part.columns).items():
        if role == IGNORE or not headers:
            continue
        if role not in part.columns and role not in _JOINED and not is_split_name(headers):
            roles.one(role)
        cells = [_tidy(sheet.cells[header].alias(role), sheet.file) for header in headers]
        if len(cells) > 1:
            joined = pl.concat_str(map(pl.lit, cells), separator=_JOINED.get(role, " "), ignore_nulls=True)
            cells = [pl.select(joined.replace("", None).alias(role)).to_series()]
        if role == "amount" and sheet.has_percentages:
            _refuse_shares(cells[0], sheet)
        columns.append(_as_shown(cells[0]) if role == "score" and sheet.has_percentages else cells[0])
    rows = pl.DataFrame([sheet.rows, *columns])
    if OUT_OF in rows.columns and roles.kind != "students":
        score = pl.col("score").cast(pl.String)
        fraction = pl.when(score.str.contains(r"^-?[\d.,]+$")).then(pl.format("{}/{}", score, OUT_OF))
        return rows.with_columns(score=pl.coalesce(fraction, score)).drop(OUT_OF)
    return rows


def _stacked(sheet: Sheet, runs: list[pl.DataFrame], parts: list[Part], layout: str, remarks: Remarks) -> pl.DataFrame:
    """All parts' rows. A blank is a review not done only where something shows that it was asked for."""
    text = pl.DataFrame([part.text | {"part": at} for at, part in enumerate(parts)], infer_schema_length=None)
    numbered = (run.with_columns(part=pl.lit(at, pl.Int64)) for at, run in enumerate(runs))
    if layout.endswith("-rows"):
        numbered = (run.drop_nulls("score") for run in numbered)
    rows = pl.concat(numbered, how="diagonal_relaxed").join(text, on="part", maintain_order="left")
    answers = [pl.col(name).is_not_null() for name in ("score", "comment") if name in rows.columns]
    if layout == "blocks":
        answers += [pl.col(name).is_not_null() for name in _IDS if name in parts[0].columns]
    elif layout in ("criteria", "file-name"):
        answers += [pl.col(name).is_not_null() for name in _IDS if name in runs[0].columns]
    review = [name for name in (ROW, "grader", "submission") if name in rows.columns]
    rows = rows.filter(pl.any_horizontal(answers).any().over(review)).sort(ROW, "part").drop("part")
    filled = sheet.cells.select(pl.any_horizontal(pl.all().cast(pl.String).str.strip_chars() != "")).to_series()
    unused = sheet.rows.filter(filled & ~sheet.rows.is_in(rows[ROW].implode()))
    remarks.note(sheet.table(), unused.to_frame(), "no score in this row")
    return rows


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


def _typed(kind: str, table: Table, choices: Choices) -> Table:
    """Drop empty rows, and refuse any cell that does not hold what its column needs."""
    names = [name for name in table.rows.columns if name != ROW]
    if all(table.rows[name].has_nulls() for name in names):
        table = table.holding(table.rows.filter(pl.any_horizontal(pl.exclude(ROW).is_not_null())))
    for name in COLUMNS[kind][0]:
        if name not in MAY_BE_BLANK and table.rows[name].has_nulls():
            table.refuse(table.rows.filter(pl.col(name).is_null()), f"`{name}` is blank. Fill it in or remove the row.")
    parsed = (column for name in names for column in _parsed(table, name, choices))
    return fold_addresses(Table.of(kind, table.rows.with_columns(parsed), table.file))


def _tidy(column: pl.Series, file: str) -> pl.Series:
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


def _left(table: Table) -> list[pl.Series]:
    """Whether each student has left. A date says that they have, and is kept beside the answer."""
    cells = table.rows["left"]
    word, dated = cells.str.to_lowercase(), are_dates(cells)
    unclear = table.rows.filter(~word.is_in(_YES + _NO) & ~dated)
    table.refuse(unclear, "`left` must be yes, no, a date or blank.", "left")
    return [word.is_in(_YES) | dated, *[cells.set(~dated, None).alias(_LEFT_ON)] * bool(dated.any())]


def _parsed(table: Table, name: str, choices: Choices) -> list[pl.Series]:
    cells = table.rows[name]
    if name in NUMBERS:
        return parse_numbers(table, name, choices)
    if name == "left":
        return _left(table)
    if name in SWITCHES:
        word = cells.str.to_lowercase()
        table.refuse(table.rows.filter(~word.is_in(_YES + _NO)), f"`{name}` must be yes, no or blank.", name)
        return [word.is_in(_YES)]
    if name == "excluded":
        return [cells.set(cells.str.to_lowercase().is_in(_NO).fill_null(False), None)]
    if name == "time" and cells.dtype == pl.String:
        return [parse_times(table, choices)]
    return []
