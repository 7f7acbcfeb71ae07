"""Merge who wrote what into a course, so that nobody loses a grade unless its owner says so."""

from contextlib import suppress

import polars as pl

from ...course.errors import PeerageError, listed
from ...course.identity import STUDENT, SUBMISSION
from ...course.remedies import Option
from ...course.schedule import name_assignments
from ...course.tables import Remarks, Table, Tables
from ...course.teams import as_team, with_team_members, without_rating_teams
from .changes import note_in_words
from .rows import among, any_filled, columns_beyond, paired, stacked

_MOST_NAMED = 5


def merged_authors(old: Table, new: Table, remarks: Remarks) -> pl.DataFrame:
    """The export says who wrote what, except that one which knows no teams leaves the folder's teams alone."""
    renewed, own = among(old.rows, new.rows, ["assignment"]), columns_beyond(old, new)
    partner, spare = paired(old.rows.filter(renewed), new.rows, [*STUDENT, "submission"], STUDENT)
    teamless = (pl.col("submission") == pl.col("student")).all().over("assignment")
    rows = new.rows.with_columns(
        *(partner[name] for name in own),
        submission=pl.coalesce(pl.when(teamless).then(partner["submission"]), "submission"),
        override=pl.coalesce(partner["override"], "override"),
        url=pl.coalesce(
            "url", pl.when(teamless | (pl.col("submission") == partner["submission"])).then(partner["url"])
        ),
    )
    moved = partner.with_columns(now=rows["submission"]).filter(pl.col("submission") != pl.col("now"))
    note_in_words(remarks, moved, pl.format("{} now belongs to {}, as in the export", "student", "now"))
    stays = any_filled(["override", *own]) | ~among(spare, new.rows, SUBMISSION)
    note_in_words(
        remarks, spare.filter(~stays), pl.format("{} is no author of {} in the export", "student", "submission")
    )
    return stacked(old.rows.filter(~renewed), rows, spare.filter(stays))


def with_omitted_members(course: Tables, export: Tables, add: bool) -> Table:
    """The export's authors, from a table that may name a team's members or only give its link.

    Whoever would be left with no work stays in their team if the table is to `add`, and otherwise the import asks.
    """
    given = export["authors"]
    # Staff rows name work and not its authors, so as such the export's work shows who is in those teams so far.
    work = stacked(course["staff"].rows, *(export[kind].rows.select(SUBMISSION) for kind in ("reviews", "authors")))
    course = {**course, "staff": course["staff"].holding(work.drop_nulls(SUBMISSION).unique(SUBMISSION))}
    merged = given.holding(merged_authors(course["authors"], given, Remarks()))
    before, after = _members(course), _members({**course, "authors": merged})
    theirs, named = (rows.with_columns(team=as_team("submission")) for rows in (before, given.rows))
    omitted = before.filter(among(theirs, named, ["assignment", "team"]) & ~among(before, after, STUDENT))
    if omitted.height and not add:
        name = omitted["assignment"][0]
        who = omitted.filter(assignment=name).select(pl.format("{} of {}", "student", "submission")).to_series()
        adding = f", or use {Option('add')}" * export["reviews"].rows.is_empty()
        raise PeerageError(
            f"{given.file} leaves out {listed(who, len(who), _MOST_NAMED)}, who would get no grade in {name}. If they "
            f"are still members, list them too{adding}. If not, use {Option('replace')} with "
            f"{Option('assignment', name)}."
        )
    return given.holding(stacked(given.rows, omitted.select(*SUBMISSION, "student")))


def _members(course: Tables) -> pl.DataFrame:
    """The authors, also those who follow from the class list or from earlier work."""
    with suppress(PeerageError):  # the import's own check names any fault that it does not mend
        tables, order = name_assignments(course)
        tables["authors"], rating = without_rating_teams(tables)
        return stacked(with_team_members(tables, order, Remarks(), rating).rows, rating)
    return course["authors"].rows
