"""Merge who wrote what into a course, so that nobody loses a grade unless its owner says so."""

from contextlib import suppress

import polars as pl

from ...course.ballots import with_choices_as_reviews
from ...course.errors import PeerageError, listed
from ...course.identity import STUDENT, SUBMISSION, identify
from ...course.remedies import Option
from ...course.resolving import TITLED
from ...course.schedule import name_assignments
from ...course.tables import Remarks, Table, Tables, every_table
from ...course.teams import as_team, with_team_members, without_rating_teams
from .changes import note_in_words
from .rows import among, any_filled, columns_beyond, paired, stacked

_MOST_NAMED = 5
_AUTHOR = [*SUBMISSION, "student"]
_JUDGEMENTS = ("reviews", "comparisons")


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

    Whoever would be left with no work, or lose the work that was reviewed, keeps it if the table is to `add`.
    Otherwise the import asks.
    """
    given = export["authors"]
    merged = given.holding(merged_authors(course["authors"], given, Remarks()))
    omitted = stacked(_left_out_of_teams(course, export, merged), _losing_reviews(course, export, merged))
    omitted = omitted.select(_AUTHOR).unique().sort(_AUTHOR)
    if omitted.height and not add:
        name = omitted["assignment"][0]
        of_team = pl.when(TITLED).then(pl.format("{} of {}", "student", "submission")).otherwise("student")
        who = omitted.filter(assignment=name).select(of_team).to_series()
        adding = f", or use {Option('add')}" * export["reviews"].rows.is_empty()
        raise PeerageError(
            f"{given.file} leaves out {listed(who, len(who), _MOST_NAMED)}, who would get no grade in {name}. If they "
            f"are still authors, list them too{adding}. If not, use {Option('replace')} with "
            f"{Option('assignment', name)}."
        )
    return given.holding(stacked(given.rows, omitted))


def _left_out_of_teams(course: Tables, export: Tables, merged: Table) -> pl.DataFrame:
    """The members of the teams that the export names who have no work among the `merged` authors."""
    # Staff rows name work and not its authors, so as such the export's work shows who is in those teams so far.
    work = stacked(course["staff"].rows, *(export[kind].rows.select(SUBMISSION) for kind in ("reviews", "authors")))
    course = {**course, "staff": course["staff"].holding(work.drop_nulls(SUBMISSION).unique(SUBMISSION))}
    before, after = _members(course), _members({**course, "authors": merged})
    theirs, named = (rows.with_columns(team=as_team("submission")) for rows in (before, export["authors"].rows))
    return before.filter(among(theirs, named, ["assignment", "team"]) & ~among(before, after, STUDENT))


def _losing_reviews(course: Tables, export: Tables, merged: Table) -> pl.DataFrame:
    """The authors of reviewed work, in the export's assignments, who have none among the `merged` authors."""
    none = merged.rows.clear()
    if not among(export["authors"].rows, with_choices_as_reviews(course)["reviews"].rows, ["assignment"]).any():
        return none
    judged = {kind: course[kind].holding(stacked(course[kind].rows, export[kind].rows)) for kind in _JUDGEMENTS}
    with suppress(PeerageError):  # the import's own check names any fault that it does not mend
        before, after = _reviewed_authors(course), _reviewed_authors({**course, **judged, "authors": merged})
        return before.filter(among(before, export["authors"].rows, ["assignment"]) & ~among(before, after, STUDENT))
    return none


def _reviewed_authors(course: Tables) -> pl.DataFrame:
    """As grading finds them, so with those whose work is only named after them."""
    found = identify(every_table(with_choices_as_reviews(course)), Remarks())
    rows = found.tables["authors"].rows.join(found.tables["reviews"].rows, on=SUBMISSION, how="semi")
    return rows.select(pl.col(SUBMISSION).cast(pl.String), student=found.people.gather(rows["student"]))


def _members(course: Tables) -> pl.DataFrame:
    """The authors, also those who follow from the class list or from earlier work."""
    with suppress(PeerageError):  # the import's own check names any fault that it does not mend
        tables, order = name_assignments(course)
        tables["authors"], rating = without_rating_teams(tables)
        return stacked(with_team_members(tables, order, Remarks(), rating).rows, rating)
    return course["authors"].rows
