"""One search for students, teams and work."""

from difflib import get_close_matches

import polars as pl
from fastapi import APIRouter, Response

from ....course.identity import SUBMISSION
from ....course.roster import student_ids
from ....course.spelling import folded
from ..exchange.responder import Respond
from ..state.graded_course import GradedCourse
from .matching import matching, student_keys

router = APIRouter()
_LONGEST = 200  # characters of a query
_ALIKE = 0.75  # how near a misspelt word must be, as difflib measures it


@router.get("/search")
def search(respond: Respond, q: str = "") -> Response:
    """With no query it lists everyone. A single hit is opened, and so is the student whose id or address was typed."""
    graded, q = respond.workspace.graded(), q.strip()[:_LONGEST]
    everyone = graded.everyone.join(student_keys(graded), on="student", maintain_order="left")
    if not q:
        return respond.page("results/search", graded, q=q, students=everyone, teams=None, work=None)
    students = matching(everyone, q)
    students = students if students.height else matching(everyone, f"@{q}")  # in the addresses' domains too
    namesakes = graded.members.filter(pl.col("student") == pl.col("submission"))  # reached through their author
    titled = graded.grades.join(namesakes, on=SUBMISSION, how="anti", maintain_order="left")
    work = matching(titled.with_columns(keys="submission"), q)
    teams = _teams(graded, q, work["submission"])
    is_id = any(letter.isdigit() or letter == "@" for letter in q)  # a word may also be part of another's name
    is_title = q in work["submission"] or q in teams["team"]
    if is_id and not is_title and (meant := student_ids(graded.result.course, pl.Series([q])).item()):
        return respond.go("student", id=meant)
    if (hits := students.height + work.height + teams.height) == 1 and teams.is_empty():
        if students.height:
            return respond.go("student", id=students["student"].item())
        return respond.go("work", assignment=work["assignment"].item(), submission=work["submission"].item())
    students = students if hits else _nearly(everyone, q)
    return respond.page("results/search", graded, q=q, students=students, teams=teams, work=work, hits=hits)


def _teams(graded: GradedCourse, query: str, work: pl.Series) -> pl.DataFrame:
    """Those of the class list and of teammates' ratings, unless their work has their name and so stands for them."""
    members = [rows.select("team", "student") for rows in (graded.everyone, graded.result.contributions)]
    teams = pl.concat(members).drop_nulls().filter(~pl.col("team").is_in(work.implode())).unique().sort(pl.all())
    teams = teams.group_by("team", maintain_order=True).agg(members="student")
    return matching(teams.with_columns(keys="team"), query)


def _nearly(everyone: pl.DataFrame, query: str) -> pl.DataFrame:
    """Students whose name has a word that is spelled much like one of the query's."""
    words = folded(pl.col("called")).str.extract_all(r"\w+")
    known = everyone.select(words.explode().drop_nulls().unique()).to_series().to_list()
    typed = pl.DataFrame({"called": [query]}).select(words).item()
    near = [each for word in typed for each in get_close_matches(word, known, cutoff=_ALIKE)]
    shared = words.list.set_intersection(pl.lit(near, pl.List(pl.String))).list.len()
    return everyone.filter(shared > 0).sort(shared, descending=True, maintain_order=True)
