"""Find the authors of work that is named after a team: those whom the class list or an earlier assignment put in it."""

import polars as pl

from .errors import counted
from .kinds import CONTRIBUTION, declared_as, in_assignments
from .resolving import TITLED, WORK
from .spelling import LABEL, loosely
from .tables import ROW, Remarks, Table, Tables

_MEMBER = ["team", "student"]


def with_team_members(
    tables: Tables, assignments: list[str], remarks: Remarks, rating_teams: pl.DataFrame | None = None
) -> Table:
    """The authors, and the members of each team whose work has none listed. `rating_teams` are the last resort."""
    authors, roster = tables["authors"], tables["students"]
    if rating_teams is None or rating_teams["assignment"].n_unique() > 1:  # later ratings may be of new teams
        rating_teams = authors.rows.clear()
    if not roster.has("team") and (len(assignments) == 1 or not (_shares_work(authors.rows) or rating_teams.height)):
        return authors
    work = pl.concat(tables[kind].rows.select("assignment", "submission").unique() for kind in WORK).unique()
    work = work.with_columns(team=as_team("submission"))
    members = roster.rows.select(as_team("team"), "student").drop_nulls().unique()
    in_list, added = members["team"], []
    if members.is_empty():
        members = rating_teams.select(team=as_team("submission"), student="student").unique()
    for assignment in assignments:
        ours = work.filter(assignment=assignment)
        named = authors.rows.filter(assignment=assignment).with_columns(team=as_team("submission"))
        stated = named.filter(pl.col("override").is_null())  # an override alone does not say who else is in the team
        found = ours.join(stated, on="team", how="anti").join(members, on="team").join(named, on="student", how="anti")
        known = pl.concat([named["team"], found["team"]]).n_unique()
        if 2 * known <= ours["team"].n_unique():  # a few numbered names fit by chance
            found = found.filter(pl.col("team").is_in(in_list.implode()), ~loosely("submission").str.contains(LABEL))
        if found.height:
            _refuse_students_ids(tables, found)
            added.append(found.select("assignment", "submission", "student"))
            teams = counted(found["team"].n_unique(), "team")
            remarks.say(f"In {assignment}, the members of {teams} are taken from the class list or earlier work.")
        if _shares_work(stated):
            kept = members.join(stated, on="team", how="anti").join(stated, on="student", how="anti")
            members = pl.concat([kept, stated.select(_MEMBER).unique()])
    if not added:
        return authors
    first_row = max(authors.rows[ROW], default=1) + 1
    rows = pl.concat(added).sort(pl.all()).with_row_index(ROW, offset=first_row)
    return authors.holding(pl.concat([authors.rows, rows], how="diagonal_relaxed"))


def without_rating_teams(tables: Tables) -> tuple[Table, pl.DataFrame]:
    """The authors, and apart from them the teams in which members rate each other, since these share no work."""
    authors, names = tables["authors"], declared_as(CONTRIBUTION, tables["assignments"])
    if names.is_empty():
        return authors, authors.rows.clear()
    is_team = in_assignments(names) & (pl.n_unique("student").over("assignment", "submission") > 1)
    return authors.holding(authors.rows.filter(~is_team)), authors.rows.filter(is_team)


def check_authors_are_graders(tables: Tables, remarks: Remarks) -> None:
    """Where only the graders or only the authors go by address, no rating can be known as a self-rating."""
    authors, graders = tables["authors"], tables["reviews"].rows["grader"]
    has_address = authors.rows["student"].str.contains("@", literal=True)
    if has_address.n_unique() != 1 or (graders.str.contains("@", literal=True) == has_address[0]).any():
        return
    roster = tables["students"]
    listed = authors.rows["student"].is_in(roster.rows["student"].implode()).any()
    if listed and (has_address[0] or roster.has("email")):  # then the graders are guests
        return
    problem = (
        f"no author is among the graders, who have ids like {graders.min()!s}, so a rating of one's own work would "
        "count. Add a class list, `students`, that has each author's name or id and address."
    )
    if not (has_address[0] or tables["released"].rows.height):  # released grades must stay within reach
        authors.refuse(authors.rows.head(1), problem, "student")
    remarks.say(f"In {authors.file}, {problem}")


def as_team(column: str) -> pl.Expr:
    """Team 1 of a form is team 1 of the class list."""
    return loosely(column).str.replace(r"^(?:team|group)[ #]*(\w)$|^(?:team|group)[ #]*(\d+)$", "${1}${2}")


def _shares_work(authors: pl.DataFrame) -> bool:
    pieces = authors.n_unique(["assignment", "submission"])
    return pieces < authors.height and pieces < authors.n_unique(["assignment", "submission", "student"])


def _refuse_students_ids(tables: Tables, teams: pl.DataFrame) -> None:
    """Team 3 and student 3 are different authors."""
    clash = teams.filter(pl.col("submission").is_in(tables["students"].rows["student"].implode()), TITLED)
    if clash.height:
        rows = tables["reviews"].rows.join(clash, on=["assignment", "submission"], how="semi")
        tables["reviews"].refuse(rows, "both a team and a student are called this. List its `authors`.", "submission")
