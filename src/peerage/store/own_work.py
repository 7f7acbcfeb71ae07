"""Find the ratings in a form that are no peer's: those of oneself, of one's own work, and the staff's."""

import polars as pl

from ..course.errors import listed
from ..course.identity import among
from ..course.kinds import CONTRIBUTION, kinds_of
from ..course.remedies import Option
from ..course.tables import ON_READING, ROW, Remarks, Table, Tables
from ..course.team_finding import named_teams
from ..course.teams import as_team
from ..sheets.glossary import words_for
from ..sheets.spelled_names import graders_by_name, letters_of, spellings_of

_PAIR = ["grader", "submission"]
_PERSONAL_NAME = r"^\pL[\pL.'-]*(,? \pL[\pL.'-]*){0,3}$"
_TEAM_NAME = r"(?i)^(team|group|project|poster|paper|essay)\b"
_TITLES = "|".join(["teacher", "instructor", "professor", "lecturer", "tutor", "staff", *words_for("teacher")])
_STAFF = rf"^(TA|(?i:{_TITLES})) ?\d?$"
_ALIKE = 2 / 3  # the graders and the people rated may be one class if their numbers are this close


def without_own_work(tables: Tables, remarks: Remarks) -> Table:
    """Exclude a review of the team that the grader says is theirs, or of the name that their address spells.

    Teammates go by the names that they spell instead, so that their ratings of themselves are kept as such.
    """
    reviews, students = tables["reviews"], tables.get("students") or Table.empty("students")
    is_own_table = any(each.table == "reviews" and each.has_own_headers for each in remarks.readings)
    rows, reasons = reviews.rows, [] if is_own_table else [_by_staff(reviews, remarks)]
    if of_teammates := _are_of_teammates(tables):
        rows = _as_teammates(tables).drop("team", strict=False)
    if "team" in rows.columns and "authors" not in tables and not students.has("team"):
        is_own = as_team("team") == as_team("submission")
        reasons.append(pl.when(is_own).then(pl.lit(f"{ON_READING}the grader says that this is their own team")))
    are_unlisted = of_teammates or "authors" not in tables
    if are_unlisted and not students.has("name"):
        is_own = among(_spelling_names(rows).filter(pl.col("grader").is_unique()), _PAIR)
        reasons.append(pl.when(is_own).then(pl.lit(f"{ON_READING}the grader's address spells this name")))
    if are_unlisted and "students" not in tables and "team" not in rows.columns and _go_by_two_ids(rows):
        remarks.say(
            f"In {reviews.file}, the graders go by ids such as {rows['grader'][0]} and the people whom they rate by "
            f"names such as {rows['submission'][0]}, so ratings of oneself may have been counted. To leave them out, "
            f"give a class list that has both, with {Option('students')}."
        )
    return reviews.holding(rows.with_columns(excluded=pl.coalesce("excluded", *reasons)).drop("team", strict=False))


def with_stated_teams(tables: Tables) -> dict[str, Table]:
    """A form's own `team` column gives the teams in which members rate each other, unless another table does."""
    reviews, students = tables["reviews"], tables.get("students") or Table.empty("students")
    if (
        not ("team" in reviews.rows.columns and _are_of_teammates(tables))
        or "authors" in tables
        or students.has("team")
    ):
        return dict(tables)
    teams = pl.concat(
        named_teams(rows.rename({"submission": "student"})).with_columns(assignment=pl.lit(name, pl.String))
        for (name,), rows in _as_teammates(tables).group_by("assignment", maintain_order=True)
    )
    authors = Table.of("authors", teams.rename({"team": "submission"}).with_row_index(ROW, 2), reviews.file)
    return {**tables, "authors": authors} if teams.height else dict(tables)


def _as_teammates(tables: Tables) -> pl.DataFrame:
    rows, students = tables["reviews"].rows, tables.get("students") or Table.empty("students")
    return rows if students.has("name") else rows.with_columns(graders_by_name(rows))


def with_known_teammates(old: Tables, new: Tables) -> dict[str, Table]:
    """A few late responses may not rate their own graders, whose names the course has from the earlier ones."""
    if not _are_of_teammates(new):
        return dict(new)
    rows, earlier = new["reviews"].rows, old["reviews"].rows
    people = pl.concat([earlier["grader"], earlier["submission"]]).unique().to_frame("submission")
    named = graders_by_name(pl.concat([rows.select("grader", "submission"), people], how="diagonal"))
    return {**new, "reviews": new["reviews"].holding(rows.with_columns(named))}


def _are_of_teammates(tables: Tables) -> bool:
    kinds = kinds_of((tables.get("assignments") or Table.empty("assignments")).rows["kind"], Remarks())
    return set(kinds) == {CONTRIBUTION}


def _by_staff(reviews: Table, remarks: Remarks) -> pl.Expr:
    """The reason to exclude a grader called `Teacher` among students. Where most are staff, they are the graders."""
    graders = reviews.rows["grader"].unique().sort()
    staff = graders.filter(graders.str.contains(_STAFF)).to_list()
    staff *= 2 * len(staff) < len(graders)
    if staff:
        remarks.say(
            f"In {reviews.file}, the ratings by {listed(staff, len(staff))} do not count as a peer's. "
            f"To use them as staff grades, give them with {Option('staff')}."
        )
    return pl.when(pl.col("grader").is_in(staff)).then(pl.lit(f"{ON_READING}this grader is one of the staff"))


def _go_by_two_ids(rows: pl.DataFrame) -> bool:
    """Whether about as many addresses or numbers rate as many names, and some of those names are nobody's address."""
    graders, work = rows["grader"].unique(), rows["submission"].unique()
    are_ids = graders.str.contains(r"^\S*[@\d]\S*$").all()
    are_names = (work.str.contains(_PERSONAL_NAME) & ~work.str.contains(_TEAM_NAME)).all()
    if not (are_ids and are_names and min(len(graders), len(work)) >= _ALIKE * max(len(graders), len(work)) > 0):
        return False
    return _spelling_names(rows)["grader"].n_unique() < len(graders)


def _spelling_names(rows: pl.DataFrame) -> pl.DataFrame:
    """Each grader and submission where the one's address spells the other."""
    graders = rows.select(pl.col("grader").unique()).filter(pl.col("grader").str.contains("@", literal=True))
    names = rows.select(pl.col("submission").unique()).with_columns(letters=spellings_of("submission"))
    pairs = rows.select(_PAIR).join(graders.with_columns(letters=letters_of("grader")), on="grader")
    return pairs.join(names.explode("letters"), on=["submission", "letters"], how="semi").select(_PAIR).unique()
