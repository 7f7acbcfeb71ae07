"""Turn a plan's rows into one of the course's typed tables."""

from dataclasses import replace

import polars as pl

from ..course.spelling import loosely
from ..course.tables import COLUMNS, MAY_BE_BLANK, NUMBERS, ROW, SWITCHES, Remarks, Table, joined
from .bad_rows import fewest_reviews, without_bad_scores, without_blank_ids
from .choices import FILE_LAYOUTS, Choices
from .glossary import in_english
from .layouts import Plan, names_of_files
from .numbers import parse_numbers
from .stacking import long_rows
from .times import are_dates, parse_times
from .vocabulary import SUMMARY, key, names_criterion, says

_YES = ["true", "yes", "y", "1", "x"]
_NO = ["false", "no", "n", "0"]
_IDS = ("grader", "submission", "student", "other", "winner", "loser")
_LEFT_ON = "left on"


def untyped(plan: Plan, remarks: Remarks) -> Table:
    """The rows of the plan's sheet, or of each file in it."""
    sheet, role = plan.sheet, FILE_LAYOUTS.get(plan.layout)
    members = sheet.members or (sheet,)
    tables = []
    for member, name in zip(members, names_of_files(sheet, plan.layout, plan.people), strict=True):
        member.note_set_aside(remarks)
        rows = long_rows(
            replace(plan, sheet=member) if sheet.members else plan, remarks, **{role: name} if role else {}
        )
        tables.append(Table(member.file, rows))
    table = joined(tables, sheet.file) if sheet.members else tables[0]
    if role == "grader":  # spelled as the sheets spell them
        work = {name.lower(): name for name in table.rows["submission"].drop_nulls().unique().sort()}
        return table.holding(table.rows.with_columns(pl.col(role).replace(work)))
    return table


def with_ids(plan: Plan, table: Table, remarks: Remarks) -> Table:
    """Drop empty rows, and refuse those that lack an id, or set them aside."""
    kind, names = plan.table, [name for name in table.rows.columns if name not in (ROW, "file")]
    if all(table.rows[name].has_nulls() for name in names):
        table = table.holding(table.rows.filter(pl.any_horizontal(pl.exclude(ROW, "file").is_not_null())))
    required = ("grader", "winner", "loser") if plan.kind == "comparisons" else COLUMNS[kind][0]
    required = tuple(name for name in required if name not in MAY_BE_BLANK)
    if kind == "reviews":
        table = without_blank_ids(table, required, fewest_reviews(plan), remarks)
    for name in required:
        if table.rows[name].has_nulls():
            table.refuse(table.rows.filter(pl.col(name).is_null()), f"`{name}` is blank. Fill it in or remove the row.")
    return table


def typed(plan: Plan, table: Table, choices: Choices, remarks: Remarks) -> Table:
    """Refuse any cell that does not hold what its column needs, or set its review aside."""
    kind, names = plan.table, [name for name in table.rows.columns if name not in (ROW, "file")]
    table = with_ids(plan, table, remarks)
    if kind == "reviews" and "score" in names:
        if plan.columns.get("criterion") and not plan.reading.is_plain:
            table = _without_totals(table, remarks)
        table = without_bad_scores(table, choices, fewest_reviews(plan), remarks)
        names.remove("score")
    rows = table.rows.with_columns(column for name in names for column in _parsed(table, name, choices))
    if plan.kind == "comparisons":
        return fold_addresses(Table.of("comparisons", rows, table.file))
    table = fold_addresses(Table.of(kind, rows, table.file))
    return _one_spelling_each(table, remarks) if kind == "reviews" and plan.sheet.is_form else table


def _without_totals(table: Table, remarks: Remarks) -> Table:
    """A row called `Total` among a review's criteria would count them twice."""
    criteria = table.rows["criterion"].drop_nulls().unique().to_list()
    totals = [each for each in criteria if says(in_english(key(each)), SUMMARY)]
    if not totals or len(criteria) - len(totals) < 2:
        return table
    is_total = pl.col("criterion").is_in(totals).fill_null(False)
    remarks.note(table, table.rows.filter(is_total), "the total of the other criteria: not read")
    return table.holding(table.rows.filter(~is_total))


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
    """Give criteria that came from headers their `known` names."""
    names = known.drop_nulls().unique().to_list()
    renames = {}
    for header in set(table.rows["criterion"].drop_nulls().unique()).difference(names):
        alike = [name for name in names if names_criterion(header, name)]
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
