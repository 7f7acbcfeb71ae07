"""Files that a running Moodle and Open edX's own code wrote, against what their databases held."""

import json

import polars as pl
import pytest
from platforms.moodle_site import TOKEN, Site
from support import COURSES, by

import peerage
from peerage.course.tables import Remarks
from peerage.platforms import fetch
from peerage.platforms.edx import report
from peerage.platforms.moodle import backup
from peerage.sheets.files import read_grid

MOODLE, EDX = (COURSES.with_name("samples") / name for name in ("moodle", "edx"))
pytestmark = pytest.mark.skipif(not MOODLE.is_dir(), reason="the platforms' samples are not here")


def totals(tables):
    """Each assessment's points, by its id."""
    rows = tables["reviews"].rows.join(tables["rubric"].rows, on=["assignment", "criterion"])
    return by(rows.group_by("row").agg(total=(pl.col("score") - pl.col("min")).dot("weight")), "row", "total")


def test_the_backup_gives_moodles_points_for_every_review():
    expected = pl.read_csv(MOODLE / "expected-reviews.csv").drop_nulls("points")
    expected = expected.filter(pl.col("workshop") != "Comments only", pl.col("reviewer").str.starts_with("s"))
    points, found = by(expected, "assessment", "points"), totals(backup.read(MOODLE / "course.mbz", Remarks()))
    assert {key: found[key] for key in points} == pytest.approx(points, abs=1e-4)


def test_one_download_takes_every_workshops_grades():
    filled = peerage.export(MOODLE / "course.mbz", template=MOODLE / "gradebook.csv", method="mean", include_held=True)
    expected = pl.read_csv(MOODLE / "expected.csv").filter(~pl.col("workshop").is_in(["Essay", "Comments only"]))
    for workshop, student, grade in expected.select("workshop", "username", "grade").iter_rows():
        cells = by(filled.tables[0], "Email address", f"Workshop: {workshop} (submission) (Real)")
        if student not in ("s11", "s12"):
            assert float(cells[f"{student}@example.com"]) == pytest.approx(grade, abs=0.0051)
    assert by(filled.columns, "column", "out_of")["Workshop: Small (assessment) (Real)"] == 1
    reasons = by(filled.notes.filter(pl.col("column").is_null()), "who", "reason")
    assert reasons.keys() == {"s11", "s12"}
    assert ("suspended" in reasons["s11"], "has left" in reasons["s12"]) == (True, True)


@pytest.mark.parametrize("module", range(2, 8))
def test_the_site_gives_what_the_backup_holds(module, monkeypatch):
    monkeypatch.setenv("MOODLE_TOKEN", TOKEN)
    site = Site.of_backup(MOODLE / "course.mbz", decimal_comma=module == 3)
    site.replies = json.loads((MOODLE / "webservice-essay.json").read_text("utf-8"))
    if module != 2:
        del site.replies["mod_workshop_get_grades_report"]
    with site.served(module) as url:
        fetched, held = fetch(url, Remarks()), backup.read(MOODLE / "course.mbz", Remarks())
    name = fetched["assignments"].rows["assignment"].item()
    for kind in fetched.keys() & {"reviews", "staff", "rubric"}:
        columns = pl.exclude("grader", "submission", *["row"] * (kind == "rubric"))
        assert fetched[kind].rows.select(columns).equals(held[kind].rows.filter(assignment=name).select(columns))
    assert fetched["students"].rows.filter("left")["moodle_id"].to_list() == ["30"]


@pytest.mark.parametrize("file", ["report.csv", "report-usernames.csv"])
def test_the_ora_report_gives_every_review_and_the_cancellation(file):
    names = dict(pl.read_csv(EDX / "report-usernames.csv").select("Anonymized Student ID", "Username").iter_rows())
    tables = report.read(EDX / file, Remarks(), read_grid(EDX / file))
    reviews = tables["reviews"].rows.with_columns(pl.col("submission", "grader").replace(names))
    found = reviews.group_by("assignment", "submission", "grader").agg(pl.col("score").sum())
    was_reset = pl.col("problem").str.contains("(?i)reset") & (pl.col("author") == "learner05")
    expected = pl.read_csv(EDX / "expected-reviews.csv").filter(pl.col("kind") != "staff", ~was_reset)
    assert set(found.rows()) == set(expected.select("problem", "author", "scorer", "points").rows())
    assert not reviews["comment"].str.contains("-- ", literal=True).any()
    zeros = tables["staff"].rows.drop_nulls("reason").select("assignment", pl.col("submission").replace(names), "score")
    assert zeros.rows() == [("Cancelled and reset", "learner04", 0)]
