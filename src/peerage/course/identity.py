"""Turn the ids in a course's tables into positions, and find out who wrote what."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl

from .schedule import list_tasks, name_assignments
from .tables import Remarks, Table, Tables

SUBMISSION = ["assignment", "submission"]
_PEOPLE = {
    "reviews": ("grader",),
    "allocation": ("grader",),
    "authors": ("student",),
    "students": ("student",),
    "relations": ("student", "other"),
}
_SUBMISSIONS = dict.fromkeys(("reviews", "staff", "authors", "released", "allocation"), ("submission",))


@dataclass(frozen=True)
class Identified:
    """Tables whose id columns are enums in canonical order, and whose rows carry `task` where it is known."""

    tables: Tables
    people: pl.Series
    submissions: pl.Series
    tasks: pl.DataFrame


def identify(given: Tables, remarks: Remarks) -> Identified:
    tables, assignments = name_assignments(given)
    _note_unused_assignments(tables, assignments, remarks)
    tasks = list_tasks(tables, assignments)
    _merge_team_copies(tables, remarks)
    people, submissions = _encode(tables, _PEOPLE), _encode(tables, _SUBMISSIONS)
    if unowned := set(assignments).difference(tables["authors"].rows["assignment"].unique()):
        tables["authors"] = _with_namesakes(tables, unowned, submissions.filter(submissions.is_in(people.implode())))
    for kind in _SUBMISSIONS:
        rows = tables[kind].rows.with_columns(pl.col("assignment").cast(pl.Enum(assignments)))
        tables[kind] = tables[kind].holding(_with_task(rows, tasks) if "round" in rows.columns else rows)
    return Identified(tables, people, submissions, tasks)


def _note_unused_assignments(tables: Tables, assignments: list[str], remarks: Remarks) -> None:
    """An assignment with no work may be yet to come. Beside one that is not listed, it may be a typing error."""
    declared = tables["assignments"]
    if 0 < declared.rows.height < len(assignments):
        used = pl.concat(tables[kind].rows["assignment"].unique() for kind in _SUBMISSIONS)
        unused = declared.rows.filter(~pl.col("assignment").is_in(used.implode()))
        remarks.note(declared, unused, "no work belongs to an assignment of this name")


def _encode(tables: dict[str, Table], columns: Mapping[str, tuple[str, ...]]) -> pl.Series:
    """Cast the columns to one enum of all their ids, and return the ids, sorted."""
    places = [(kind, name) for kind, names in columns.items() for name in names]
    ids, positions = _factorise(pl.concat(tables[kind].rows[name] for kind, name in places).rechunk())
    enum = pl.Enum(ids)
    encoded = positions.cast(pl.Series(dtype=enum).to_physical().dtype).cat.to(enum)
    for kind, name in places:
        rows = tables[kind].rows
        tables[kind] = tables[kind].holding(rows.with_columns(encoded.head(rows.height).alias(name)))
        encoded = encoded.slice(rows.height)
    return ids


def _factorise(texts: pl.Series, seed: int = 0) -> tuple[pl.Series, pl.Series]:
    """The distinct texts, sorted, and each text's position among them. Sorting hashes is far quicker than text."""
    hashes, group = np.unique(texts.hash(seed).to_numpy(), return_inverse=True)
    example = np.empty(len(hashes), np.intp)
    example[group] = np.arange(len(texts))
    distinct = texts.gather(example)
    if not (distinct.gather(group) == texts).all():  # two texts share a hash
        return _factorise(texts, seed + 1)
    order = distinct.arg_sort()
    return distinct.gather(order), order.arg_sort().gather(group)


def _with_task(rows: pl.DataFrame, tasks: pl.DataFrame) -> pl.DataFrame:
    """Add each row's task; null for a row that names no round in an assignment with several."""
    single = tasks.filter(pl.col("assignment").is_unique())
    if single.height == tasks.height:
        return rows.with_columns(task=pl.col("assignment").to_physical().cast(pl.UInt32))
    choices = pl.concat([tasks, single.with_columns(round=pl.lit(None, pl.String))]).unique()
    return rows.join(choices, on=["assignment", "round"], how="left", nulls_equal=True, maintain_order="left")


def _with_namesakes(tables: Tables, unowned: set[str], namesakes: pl.Series) -> Table:
    """In the assignments for which no authors are listed, a submission named like a student is theirs."""
    ours = pl.col("assignment").is_in(unowned) & pl.col("submission").is_in(namesakes.implode())
    work = pl.concat(tables[kind].rows.select(SUBMISSION) for kind in _SUBMISSIONS).filter(ours).unique()
    added = Table.of("authors", work.with_columns(student=pl.col("submission").cast(pl.String))).rows
    authors = tables["authors"]
    return authors.holding(pl.concat([authors.rows, added.cast(authors.rows.schema)], how="diagonal"))


def _merge_team_copies(tables: dict[str, Table], remarks: Remarks) -> None:
    """Where an assignment's rows name team members in place of the team's submission, rename them to it."""
    authors = tables["authors"].rows.select(*SUBMISSION, "student")
    member = ["assignment", "student"]
    for kind in ("reviews", "staff", "released", "allocation"):
        table = tables[kind]
        if table.rows.is_empty() or not table.rows["submission"].is_in(authors["student"].implode()).any():
            continue
        work_of = authors.unique().filter(pl.struct(member).is_unique())
        names = table.rows.select("assignment", student="submission").unique().join(work_of, on=member, how="left")
        naming_work = [authors] if kind == "reviews" else [authors, tables["reviews"].rows]
        work = pl.concat(rows.select(SUBMISSION) for rows in naming_work).unique()
        is_work = pl.struct("assignment", submission="student").is_in(work.to_struct().implode())
        renamed = pl.col("submission") != pl.col("student")
        # Numbered students and numbered submissions share names by chance, so every name must fit.
        fits = is_work != renamed.fill_null(False)
        renames = names.filter(fits.all().over("assignment"), renamed).rename({"submission": "team"})
        rows = table.rows.join(renames, left_on=SUBMISSION, right_on=member, how="left", maintain_order="left")
        reason = pl.format("{} is a student, so this is read as their submission {}", "submission", "team")
        remarks.note(table, rows.drop_nulls("team"), reason)
        tables[kind] = table.holding(rows.with_columns(submission=pl.coalesce("team", "submission")).drop("team"))
