"""Check the assignments in which teammates rate each other: what each applies to, its teams and its ratings."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from .errors import PeerageError, counted, listed
from .identity import SUBMISSION
from .kinds import CONTRIBUTION, in_assignments
from .model import Course
from .remedies import Option
from .spelling import as_spelled_in, loosely
from .tables import Remarks, Table, Tables
from .team_finding import across_teams, find_teams, go_by_two_ids
from .teamwork import DEFAULT_RULE, DEFAULT_WEIGHT, LINKS, MEMBERS, NOTHING, RATINGS, WEBPA, Teamwork

LARGEST_TEAM = 100
_MOST_STRAYS = 0.25  # of the ratings of others: with more across teams, these are not the raters' teams
_GIVE_TEAMS = f"Give each student's `team` in the class list, or name the teams' work with {Option('applies_to')}."


def with_teamwork(
    course: Course,
    tables: Tables,
    stated: pl.DataFrame,
    totals: Table,
    scaled: bool,
    count_self: bool,
    remarks: Remarks,
) -> Course:
    """`stated` has the teams given as the ratings' own authors, and `scaled` says that an option gave every scale."""
    links = _links(tables["assignments"], course, scaled, remarks)
    if links.is_empty():
        return course
    if marked := len(np.unique(course.staff_grades.item[course.items_of(CONTRIBUTION)[course.staff_grades.item]])):
        remarks.say(f"No factor is changed by the {counted(marked, 'staff mark')} on ratings of teammates.")
    ratings = _ratings(course, totals)
    of_each = [ratings.filter(assignment=name) for name in links["assignment"]]
    fitting = pl.Series([_work_that_fits(course, rows) for rows in of_each], dtype=LINKS["may_apply_to"])
    links = links.with_columns(
        may_apply_to=pl.when("is_open").then(fitting), two_ids=pl.Series([*map(go_by_two_ids, of_each)])
    )
    members, strays = [MEMBERS.to_frame()], [ratings.clear()]
    for (task, name), rows in ratings.group_by("task", "assignment", maintain_order=True):
        teams = _teams(
            course, name, links.filter(assignment=name)["applies_to"][0], stated, totals.holding(rows), remarks
        )
        members.append(
            teams.select(task=pl.lit(task, pl.Int64), assignment=pl.lit(name), team="team", student="student")
        )
        strays.append(rows.filter(across_teams(rows, teams)))
    everyone, stray = pl.concat(members).sort("task", "team", "student"), pl.concat(strays)
    if stray.height:
        remarks.note(
            totals, stray, pl.format("{} is not in {}'s team, so this counts in no factor", "student", "grader")
        )
        remarks.say(f"Across teams, and so in no factor: {counted(stray.height, 'rating')}. The notes list them.")
    seats = everyone.with_row_index("rated").select("task", "student", "rated")
    within = ratings.join(stray, on=["task", "grader", "student"], how="anti").join(seats, on=["task", "student"])
    within = within.join(seats.rename({"student": "grader", "rated": "rater"}), on=["task", "grader"])
    comments = course.comments.join(stray.select("item", grader="person"), on=["item", "grader"], how="anti")
    teamwork = Teamwork(links.select(LINKS.names()), everyone, within.select(RATINGS.names()).cast(RATINGS), count_self)
    return replace(course, teamwork=teamwork, comments=comments.sort(pl.all()))


def _teams_of(course: Course, assignment: str) -> pl.DataFrame:
    """The `student` and `team` of each who shares one piece of work in the assignment with others."""
    shared = course.authorship().filter(assignment=assignment).filter(pl.col("submission").is_duplicated())
    return shared.filter(pl.col("student").is_unique()).select("student", team="submission")


def _work_that_fits(course: Course, ratings: pl.DataFrame) -> list[str]:
    """The team assignments whose teams the ratings do not contradict, though some may have joined or left since."""
    known, pairs = course.assignments, ratings.filter(pl.col("grader") != pl.col("student"))
    fitting = []
    for name in known.name.filter(known.kind != CONTRIBUTION) if pairs.height else ():
        teams = _teams_of(course, name)
        theirs = pairs.filter(pl.all_horizontal(pl.col("grader", "student").is_in(teams["student"].implode())))
        if teams.height and across_teams(theirs, teams).sum() <= _MOST_STRAYS * theirs.height:
            fitting.append(name)
    return fitting


def _links(declared: Table, course: Course, scaled: bool, remarks: Remarks) -> pl.DataFrame:
    known = course.assignments
    names, others = (known.name.filter((known.kind == CONTRIBUTION) == wanted) for wanted in (True, False))
    is_ratings = in_assignments(names)
    reason = "`applies_to` is not used, since `kind` is not contribution"
    remarks.note(declared, declared.rows.filter(~is_ratings).drop_nulls("applies_to"), reason)
    if names.is_empty():
        return LINKS.to_frame()
    rows = declared.rows.filter(is_ratings)
    meant: dict[str, Any] = {name: as_spelled_in(others, name) for name in rows["applies_to"].drop_nulls()}
    meant = {name: None if to not in others and to.lower() == NOTHING else to for name, to in meant.items()}
    rows = rows.with_columns(pl.col("applies_to").replace(meant), is_open=pl.col("applies_to").is_null())
    choices = f"one of {listed(others, len(others), 10)}" if len(others) else "graded work, and the course has none"
    faults = {
        "applies_to": (~pl.col("applies_to").is_in(others.implode()), f"must be {NOTHING} or {choices}"),
        "contribution_weight": (~pl.col("contribution_weight").is_between(0, 1), "must be from 0 to 1, such as 0.5"),
        "contribution_rule": (~loosely("contribution_rule").is_in([WEBPA, DEFAULT_RULE]), "must be webpa, or blank"),
    }
    for column, (is_bad, rule) in faults.items():
        declared.refuse(rows.filter(is_bad), f"`{column}` {rule}.", column)
    evidence = np.append(course.items.assignment[course.reviews.item], course.tasks.assignment[course.criteria.task])
    with_top = declared.rows.filter(pl.coalesce("max", "staff_max").is_not_null())["assignment"].implode()
    stated = known.name.is_in(with_top).to_numpy() | np.isin(np.arange(len(known)), evidence) | scaled
    return rows.select(
        "assignment",
        "applies_to",
        "is_open",
        pl.col("contribution_weight").fill_null(DEFAULT_WEIGHT),
        webpa=loosely("contribution_rule").eq_missing(WEBPA),
        top_known=pl.col("applies_to").is_in(known.name.filter(stated & ~known.unscaled).implode()),
    )


def _ratings(course: Course, totals: Table) -> pl.DataFrame:
    """The totals with the `student` who is rated, and `points` from 0, or from the bottom of a scale that is lower."""
    rows = totals.rows.with_columns(pl.col("item", "task").cast(pl.Int64), person=pl.col("grader").cast(pl.Int64))
    rows = rows.filter(course.items_of(CONTRIBUTION)[rows["item"].to_numpy()]).drop_nulls("score")
    item = rows["item"].to_numpy()
    low, high = (end[item] for end in course.peer_scale)
    points = (low + (high - low) * rows["score"].to_numpy()).round(9)
    unscaled = course.assignments.observed[course.items.assignment[item]] & (points < 0)
    totals.refuse(
        rows.filter(unscaled), f"this rating is below 0, so its scale must be stated, with {Option('scale')}."
    )
    authors = pl.DataFrame({"item": course.authors.item, "author": course.people.gather(course.authors.student)})
    rows = rows.with_columns(course.names_of(item).select(SUBMISSION), grader=course.people.gather(rows["person"]))
    rows = rows.with_columns(points=points - low.clip(max=0))
    rows = rows.join(authors.filter(pl.col("item").is_unique()), on="item", how="left", maintain_order="left")
    return rows.with_columns(student=pl.coalesce("author", "submission"))


def _teams(
    course: Course, name: str, applies_to: str | None, stated: pl.DataFrame, ratings: Table, remarks: Remarks
) -> pl.DataFrame:
    """From the work that it applies to, its own authors or the class list, and for anyone else from the ratings."""
    rows = ratings.rows
    named = pl.concat([rows["grader"], rows["student"]]).implode()
    gone = pl.col("student").is_in(course.roster.filter("left")["student"].implode()) & ~pl.col("student").is_in(named)
    most = max(2, _MOST_STRAYS * rows.filter(pl.col("grader") != pl.col("student")).height)

    given = _teams_of(course, applies_to or name)
    if applies_to and given.height and not given["student"].is_in(named).any():
        raise PeerageError(
            f"Nobody in {name} is in a team of {applies_to}: one has ids like {rows['student'][0]}, and the other "
            f"like {given['student'][0]}. If they are the same people, add a class list that has both. Otherwise set "
            f"`applies_to` to {NOTHING}, in the assignments table or with {Option('applies_to', NOTHING)}."
        )
    if given.is_empty():
        given = stated.filter(assignment=name).select("student", team="submission").unique()
    if given.is_empty():
        given = course.roster.select("student", "team").drop_nulls()
        if across_teams(rows, given).sum() > most:
            remarks.say(f"The ratings in {name} do not follow the class list's teams.")
            given = given.clear()
    given = given.filter(~gone, pl.col("student").is_unique())
    teams = find_teams(rows, given)
    unclear = teams.filter(pl.col("team").is_null())["student"].implode()
    problem = f"the ratings in {name} do not show which team this student is in. {_GIVE_TEAMS}"
    ratings.refuse(rows.filter(pl.col("student").is_in(unclear)), problem, "student")
    ratings.refuse(rows.filter(pl.col("grader").is_in(unclear)), problem, "grader")
    if (across := across_teams(rows, teams)).sum() > most:
        remedy = "Correct the teams, or `applies_to` in the assignments table." if given.height else _GIVE_TEAMS
        ratings.refuse(rows.filter(across), f"too many ratings in {name} are across teams. {remedy}", "student")
    if teams.select(pl.len().over("team").max()).item() > LARGEST_TEAM:
        raise PeerageError(f"{name} has a team of over {LARGEST_TEAM}, which is the limit. {_GIVE_TEAMS}")

    if given.is_empty():
        remarks.say(f"In {name}, who rates whom shows {counted(teams['team'].n_unique(), 'team')}.")
    elif len(placed := teams.join(given, on="student", how="anti")["student"].sort()):
        remarks.say(f"In {name}, the ratings alone show the teams of {listed(placed, len(placed), 5)}.")
    return teams
