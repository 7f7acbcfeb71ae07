"""Put one id for each student in every table, whichever of their ids or names it was written with."""

import re
from collections.abc import Mapping, Sequence

import polars as pl

from .errors import counted, listed
from .roster import ALIAS_SEPARATOR, How, as_id, candidates, id_columns, ids_in
from .spelling import LABEL, ROUNDED, are_among, loosely
from .tables import Remarks, Table, Tables

PEOPLE = {
    "reviews": ("grader",),
    "allocation": ("grader",),
    "authors": ("student",),
    "relations": ("student", "other"),
}
WORK = ("reviews", "staff", "authors", "released", "allocation")  # the tables that name submissions
PEOPLE_COLUMNS = [("students", "student"), *((kind, name) for kind, names in PEOPLE.items() for name in names)]
WORK_COLUMNS = [(kind, "submission") for kind in WORK]
PLATFORM_IDS = ("moodle_id", "canvas_id", "edx_id")  # no two people share one
TITLED = pl.col("submission") != pl.col("student")  # a row of `authors` whose work has a name of its own
# The columns in which gradebooks look for ids, and what class lists call them.
_GRADEBOOK_IDS = {
    "idnumber": r"(student|sis user|org ?defined)[ _]?(id|number|no\.?)|id number",
    "username": r"user name|(sis )?login( id)?",
}
_CAUSES = {
    How.CASE: "it differs only in case or spacing",
    How.NAME_REORDERED: "it is that name in another order",
    How.ZEROS: "it has lost its leading zeros",
    How.DATE: "a spreadsheet made it a date",
    How.ROUNDED: "a spreadsheet rounded it",
}


def resolved(given: Tables, remarks: Remarks) -> dict[str, Table]:
    """The tables, with each student of the class list, and work that is named after them, under their `student` id."""
    if "students" not in given or given["students"].rows.is_empty():
        return dict(given)
    students = _with_gradebook_ids(_one_id_each(_without_rounded_ids(given["students"], remarks)))
    return respelled(students.rows, [given], remarks)[0] | {"students": students}


def respelled(roster: pl.DataFrame, parts: Sequence[Tables], remarks: Remarks) -> list[dict[str, Table]]:
    """Each part of one course, such as a folder and an export for it, with the roster's ids."""
    done = [dict(part) for part in parts]
    if roster.is_empty():
        return done
    people = [candidates(roster, pl.Series(dtype=pl.String))]
    work_of = {kind: _column(parts, kind, "submission") for kind in WORK}
    titles = [part["authors"].rows.filter(TITLED)["submission"] for part in parts if "authors" in part]
    for tables in done:
        for kind, name in ((kind, name) for kind, names in PEOPLE.items() if kind in tables for name in names):
            people.append(_meanings(roster, tables[kind].rows[name]))
            tables[kind] = _respelled(tables[kind], name, people[-1], remarks)
        if earlier := tables.get("initial"):  # of another class, so a doubtful grader is no error: they start neutral
            sure = _meanings(roster, earlier.rows["grader"]).filter(pl.col("given").is_unique())
            tables["initial"] = _respelled(earlier, "grader", sure, remarks)
    work = _work_of_students(roster, work_of, titles, pl.concat(people))
    return [
        tables | {kind: _respelled(tables[kind], "submission", work, remarks) for kind in WORK if kind in tables}
        for tables in done
    ]


def keyed_as_used(students: Table, course: Tables) -> Table:
    """A class list that does not say which of its ids is `student`, under the one that the course uses most."""
    rows, used = students.rows, people_in(course).implode()
    own = {name: as_id(pl.col(name)) for name in id_columns(rows)}
    own = {name: pl.when(pl.col("student").n_unique().over(ids) == 1).then(ids) for name, ids in own.items()}
    uses = rows.select(**{name: ids.is_in(used).sum() for name, ids in own.items()}).row(0, named=True)
    if (best := max(uses, key=uses.__getitem__)) == "student":
        return students
    chosen = rows.select(pl.coalesce(own[best], "student")).to_series()
    if chosen.n_unique() != rows["student"].n_unique():
        return students
    displaced = pl.DataFrame({"student": chosen, "key": rows["student"]})
    return students.holding(with_aliases(rows.with_columns(student=chosen), displaced))


def people_in(tables: Tables) -> pl.Series:
    """Everyone whom the tables other than the class list name."""
    columns = (tables[kind].rows[name].unique() for kind, names in PEOPLE.items() if kind in tables for name in names)
    return pl.concat([pl.Series(dtype=pl.String), *columns]).unique().alias("student")


def with_aliases(roster: pl.DataFrame, keys: pl.DataFrame) -> pl.DataFrame:
    """Add to each `student`'s aliases those of their `key`s that the roster does not have yet."""
    new = keys.select("student", "key").join(ids_in(roster), on=["student", "key"], how="anti").unique()
    new = new.group_by("student").agg(pl.col("key").sort().str.join(ALIAS_SEPARATOR))
    added = pl.col("student").replace_strict(new["student"], new["key"], default=None, return_dtype=pl.String)
    aliases = pl.concat_str("aliases", added, separator=ALIAS_SEPARATOR, ignore_nulls=True)
    return roster.with_columns(aliases=aliases.replace("", None))


def _column(parts: Sequence[Tables], kind: str, name: str) -> pl.Series:
    return pl.concat([pl.Series(dtype=pl.String), *(part[kind].rows[name] for part in parts if kind in part)])


def _without_rounded_ids(students: Table, remarks: Remarks) -> Table:
    """A rounded number in a further column of the class list identifies nobody."""
    rows = students.rows
    for name in id_columns(rows)[1:]:
        if (rounded := rows[name].str.contains(ROUNDED).fill_null(False)).any():
            remarks.note(students, rows.filter(rounded), f"a spreadsheet has rounded `{name}`, so it is not used")
            rows = rows.with_columns(rows[name].set(rounded, None))
    return students.holding(rows)


def _with_gradebook_ids(students: Table) -> Table:
    rows = students.rows
    for name, pattern in _GRADEBOOK_IDS.items():
        if headers := [header for header in id_columns(rows) if re.fullmatch(pattern, header)]:
            rows = rows.with_columns(pl.coalesce([name] * (name in rows.columns) + headers).alias(name))
    return students.holding(rows)


def _one_id_each(students: Table) -> Table:
    """Rows that share a platform's id take the first one's `student`. Rows of one student keep all their ids."""
    rows = students.rows
    for name in (name for name in PLATFORM_IDS if name in rows.columns):
        is_id = pl.col(name).str.contains("[1-9]")  # and no placeholder
        first = rows.filter(is_id).select("student", first=pl.col("student").first().over(name)).unique("student")
        rows = rows.with_columns(pl.col("student").replace(first["student"], first["first"]))
    if rows["student"].hash().n_unique() == rows.height:
        return students
    keys = pl.concat([ids_in(rows).drop("column"), rows.select("student", key=students.rows["student"])])
    merged = with_aliases(rows.group_by("student").agg(pl.all().max()), keys)
    aliases = pl.col("student").replace_strict(merged["student"], merged["aliases"], return_dtype=pl.String)
    return students.holding(rows.with_columns(aliases=aliases))


def _meanings(roster: pl.DataFrame, texts: pl.Series) -> pl.DataFrame:
    """The `candidates`, which need no search where every text is an id that no alias disputes."""
    plain = not roster["aliases"].count() and are_among(texts, roster["student"]).all()
    return candidates(roster, texts.clear() if plain else texts)


def _work_of_students(
    roster: pl.DataFrame, work_of: Mapping[str, pl.Series], titles: list[pl.Series], people: pl.DataFrame
) -> pl.DataFrame:
    """The `candidates` for the submissions that are named after their authors. `people` holds those for people."""
    texts = pl.concat(work_of.values())
    if titles:
        texts = texts.filter(~are_among(texts, pl.concat(titles)))
    found = _meanings(roster, texts)
    if found.is_empty():
        return found
    teams = roster.select(loosely("team")).to_series().drop_nulls()
    found = found.filter(~loosely("given").is_in(teams.implode()))
    # Work 3 or B is a student's only where people too are written in that way.
    way, label = ["column", "how"], pl.col("given").str.contains(LABEL)
    reviewed = found.filter(label, pl.col("given").is_in(work_of["reviews"].implode()))
    by_chance = reviewed.join(people, on=way, how="anti").select(way).to_struct()
    return found.filter(~(label & pl.struct(way).is_in(by_chance.implode())))


def _respelled(table: Table, column: str, meanings: pl.DataFrame, remarks: Remarks) -> Table:
    if meanings.is_empty():
        return table
    doubtful = meanings.filter(pl.col("given").is_duplicated())
    if doubtful.height and (used := table.rows.filter(pl.col(column).is_in(doubtful["given"].implode()))).height:
        rivals = doubtful.filter(given=used[column][0])
        cause = _CAUSES.get(rivals["how"][0], "the class list has it for each of them")
        table.refuse(
            used,
            f"{used[column][0]} may be any of {listed(rivals['student'], rivals.height, 5)}, since {cause}. "
            "Write an id that only one student has. If they are one person, keep one row in the class list.",
            column,
        )
    changes = meanings.filter(pl.col("given").is_unique(), pl.col("given") != pl.col("student"))
    if changes.is_empty():
        return table
    repairs = changes.filter(pl.col("how").is_in(list(_CAUSES)))
    cause_of = pl.col("how").replace_strict(_CAUSES, return_dtype=pl.String)
    reasons = repairs.select(pl.format("{} is read as {}: {}", "given", "student", cause_of)).to_series()
    if (repaired := table.rows.filter(pl.col(column).is_in(repairs["given"].implode()))).height:
        remarks.note(table, repaired, pl.col(column).replace(repairs["given"], reasons))
        remarks.say(
            f"In {table.file}, `{column}` is repaired from the class list in {counted(repaired.height, 'row')}; "
            "see the notes."
        )
    return table.holding(table.rows.with_columns(pl.col(column).replace(changes["given"], changes["student"])))
