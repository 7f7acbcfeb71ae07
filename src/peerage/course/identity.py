"""Turn the ids in a course's tables into positions, and find out who wrote what."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from .arrays import Ints, number_distinct, stable_order
from .damage import refuse_damaged_ids
from .errors import listed
from .resolving import PEOPLE_COLUMNS, TITLED, WORK, WORK_COLUMNS
from .roster import lists_the_class
from .schedule import list_tasks, name_assignments
from .spelling import are_among
from .tables import ROW, Remarks, Table, Tables
from .teams import check_authors_are_graders, with_team_members, without_rating_teams

SUBMISSION = ["assignment", "submission"]
STUDENT = ["assignment", "student"]
CODE = "code"  # a submission id's position among all of them
CODED = ["assignment", CODE]


@dataclass(frozen=True)
class Identified:
    """Tables in which people are positions and assignments an enum, and whose rows carry `code` and any `task`."""

    tables: Tables
    people: pl.Series
    submissions: pl.Series
    tasks: pl.DataFrame
    teams: pl.DataFrame  # assignment, submission, student: the teams given for ratings of teammates


def identify(given: Tables, remarks: Remarks) -> Identified:
    tables, assignments = name_assignments(given)
    _note_unused_assignments(tables, assignments, remarks)
    tasks = list_tasks(tables, assignments)
    tables["authors"], teams = without_rating_teams(tables)
    check_authors_are_graders(tables, remarks)
    stated = tables["authors"]
    tables["authors"] = with_team_members(tables, assignments, remarks, teams)
    _merge_team_copies(tables, remarks)
    as_text, owned = tables | {"authors": stated}, stated.rows.filter(TITLED)["assignment"].unique()
    ids = [pl.concat(tables[kind].rows[name] for kind, name in each) for each in (PEOPLE_COLUMNS, WORK_COLUMNS)]
    (people, person), (submissions, code) = map(_factorise, ids)
    _put_positions(tables, PEOPLE_COLUMNS, person)
    _put_positions(tables, WORK_COLUMNS, code, into=CODE)
    refuse_damaged_ids(as_text, people, submissions)
    _mention_strangers(people, as_text["students"], remarks)
    if unowned := set(assignments).difference(owned):
        tables["authors"] = _with_namesakes(tables, unowned, submissions, people)
    assignment = pl.lit(assignments[0]) if len(assignments) == 1 else pl.col("assignment")
    for kind in WORK:
        rows = tables[kind].rows.with_columns(assignment.cast(pl.Enum(assignments)).alias("assignment"))
        tables[kind] = tables[kind].holding(_with_task(rows, tasks) if "round" in rows.columns else rows)
    return Identified(tables, people, submissions, tasks, teams)


def among(rows: pl.DataFrame, key: list[str]) -> pl.Expr:
    """Whether a row's `key`, such as `STUDENT`, is that of one of these `rows`."""
    return pl.struct(key).is_in(rows.select(key).to_struct().implode())


def _note_unused_assignments(tables: Tables, assignments: list[str], remarks: Remarks) -> None:
    """An assignment with no work may be yet to come. Beside one that is not listed, it may be a typing error."""
    declared = tables["assignments"]
    if 0 < declared.rows.height < len(assignments):
        used = pl.concat(tables[kind].rows["assignment"].unique() for kind in WORK)
        unused = declared.rows.filter(~pl.col("assignment").is_in(used.implode()))
        remarks.note(declared, unused, "no work belongs to an assignment of this name")


def _mention_strangers(people: pl.Series, students: Table, remarks: Remarks) -> None:
    """Where the class list has most people, one whom it lacks may be a student under another name."""
    if lists_the_class(students.rows.height, len(people)):
        strangers = people.filter(~are_among(people, students.rows["student"]))
        if len(strangers):
            remarks.say(
                f"Not in {students.file}, so counted as other people: {listed(strangers, len(strangers), 5)}. "
                "If one is a student of the list, put that spelling in their `aliases`."
            )


def _put_positions(
    tables: dict[str, Table], places: list[tuple[str, str]], positions: pl.Series, into: str | None = None
) -> None:
    """Deal the positions out to these columns of these tables, in the ids' place or `into` another column."""
    for kind, name in places:
        rows = tables[kind].rows
        tables[kind] = tables[kind].holding(rows.with_columns(positions.head(rows.height).alias(into or name)))
        positions = positions.slice(rows.height)


def _factorise(texts: pl.Series) -> tuple[pl.Series, pl.Series]:
    """The distinct texts, sorted, and each text's position among them. Sorting hashes is far quicker than text."""
    texts, spare = texts.rechunk(), len(texts).bit_length() + 1
    first, group = number_distinct(_hashes(texts, spare))
    ids = texts.gather(first).sort()
    positions = pl.Series(stable_order(_hashes(ids, spare)).astype(np.uint32)[group])
    if len(missed := (ids.gather(positions) != texts).arg_true()):  # texts that share their hash with another
        every = pl.concat([ids, texts.gather(missed).unique()]).sort()
        positions = every.search_sorted(ids).gather(positions).scatter(missed, every.search_sorted(texts[missed]))
        ids = every
    return ids, positions


def _hashes(texts: pl.Series, spare_bits: int) -> Ints:
    return (texts.hash().to_numpy() >> spare_bits).view(np.intp)


def _with_task(rows: pl.DataFrame, tasks: pl.DataFrame) -> pl.DataFrame:
    """Add each row's task; null for a row that names no round in an assignment with several."""
    single = tasks.filter(pl.col("assignment").is_unique())
    if single.height == tasks.height:
        return rows.with_columns(task=pl.col("assignment").to_physical().cast(pl.UInt32))
    choices = pl.concat([tasks, single.with_columns(round=pl.lit(None, pl.String))]).unique()
    return rows.join(choices, on=["assignment", "round"], how="left", nulls_equal=True, maintain_order="left")


def _with_namesakes(tables: Tables, unowned: set[str], submissions: pl.Series, people: pl.Series) -> Table:
    """In the assignments in which no listed work has a name of its own, a submission named like a student is theirs."""
    authors = tables["authors"]
    if people.is_empty() or submissions.is_empty() or people[-1] < submissions[0] or submissions[-1] < people[0]:
        return authors
    nearest = people.search_sorted(submissions).clip(upper_bound=len(people) - 1)
    student = nearest.set(people.gather(nearest) != submissions, None)
    work = pl.concat(tables[kind].rows.select(*SUBMISSION, CODE) for kind in WORK)
    work = work.with_columns(student=student.gather(work[CODE])).drop_nulls("student")
    work = work.filter(pl.col("assignment").is_in(unowned)).unique(CODED).join(authors.rows, on=CODED, how="anti")
    work = work.with_row_index(ROW, offset=2)
    return authors.holding(pl.concat([authors.rows, work], how="diagonal_relaxed"))


def _merge_team_copies(tables: dict[str, Table], remarks: Remarks) -> None:
    """Where an assignment's rows name team members in place of the team's submission, rename them to it."""
    authors = tables["authors"].rows.select(*SUBMISSION, "student")
    member = ["assignment", "student"]
    for kind in ("reviews", "staff", "released", "allocation"):
        table = tables[kind]
        if table.rows.is_empty() or not are_among(table.rows["submission"], authors["student"]).any():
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
