import json

import numpy as np
import polars as pl
import pytest
from bs4 import BeautifulSoup
from support import run, write_course

import peerage
from peerage.evaluation.splits import AnswerKey
from peerage.evaluation.trust import measure_trust
from peerage.grading.summaries import summarise_graders
from peerage.methods import History, create
from peerage.report import charts, details
from peerage.store import LoadedCourse

REVIEWS = "grader,submission,score|r1,A,8|r2,A,10|r3,A,|r1,B,"


def opened(folder):
    return BeautifulSoup((folder / "report.html").read_text(encoding="utf-8"), "html.parser")


def words(tag):
    return " ".join(tag.get_text(" ").split())


def tables_in(text):
    return {name: pl.DataFrame(columns, strict=False) for name, columns in json.loads(str(text)).items()}


def lenient_class(size):
    """Both peers give every submission 10 points more than the staff do."""
    staff = pl.DataFrame({"submission": [f"w{at}" for at in range(size)], "score": 30.0 + np.arange(size)})
    reviews = pl.concat(staff.with_columns(pl.col("score") + 10, grader=pl.lit(grader)) for grader in "ab")
    return {"reviews": reviews, "staff": staff}


def trust_in(tables, method, **options):
    return measure_trust(AnswerKey(LoadedCourse.open(tables, scale=(0, 100))), create(method), **options)


def test_the_report_comes_with_the_tables_and_never_outlives_them(tmp_path):
    course, out = write_course(tmp_path / "course", reviews=REVIEWS), tmp_path / "out"
    assert run("grade", course, "--out", out, "--method", "mean", "--scale", "0:10") == 0
    page = opened(out)
    assert tables_in(page.select("[data-rows]")[1].string)["submissions"]["grade"].to_list() == [None, 9]
    assert "Work with no grade 1" in words(page.select_one("#attention"))
    assert "2 rows No score" in words(page.select_one("#attention"))
    assert "Too few staff grades" in words(page.select_one("#trust"))
    assert run("grade", course, "--out", out, "--no-report") == 0
    assert not (out / "report.html").exists()
    (out / "report.html").write_text("the instructor's own")
    peerage.grade(course, "mean", out=out, report=False)
    assert (out / "report.html").exists()


def test_no_table_is_written_if_the_report_cannot_be(tmp_path):
    (tmp_path / "report.html").mkdir()
    with pytest.raises(peerage.PeerageError, match="is a folder"):
        peerage.grade(lenient_class(3), "mean", out=tmp_path)
    assert not list(tmp_path.glob("*.csv"))


@pytest.mark.parametrize(
    "tables",
    [
        {"reviews": "grader,submission,score,comment|r1,A,,Only words"},
        {"reviews": "grader,submission,score|r1,A,100|r2,B,100"},
        {"reviews": "grader,submission,score|r1,A,", "staff": "submission,score|A,-3|B,2"},
    ],
)
def test_a_course_with_almost_nothing_in_it_has_a_report(tmp_path, tables):
    peerage.grade(write_course(tmp_path / "course", **tables), out=tmp_path)
    text = words(opened(tmp_path).main)
    assert "Graders over the term" in text
    assert not {"nan", "None", "inf"} & set(text.split())


def test_trust_is_the_error_on_hidden_staff_grades(tmp_path):
    errors = trust_in(lenient_class(20), "mean").errors
    assert (errors.tested, errors.verdict, errors.covered, errors.span) == (20, "same", None, 100)
    assert (errors.method, errors.mean, errors.shifted) == pytest.approx((0.1, 0.1, 0))
    assert trust_in(lenient_class(9), "mean").errors is None
    peerage.grade(lenient_class(20), scale=(0, 100), out=tmp_path)
    said = words(opened(tmp_path).select_one("#trust"))
    for part in ("Closer to yours than the plain mean", "The plain mean 10.0", "figures are rough", "the hardest"):
        assert part in said


@pytest.mark.parametrize(("staff_grades", "tested"), [(300, 300), (305, 244), (600, 240), (2000, 400)])
def test_folds_are_fitted_until_enough_grades_are_tested(staff_grades, tested):
    tables = peerage.simulate(students=staff_grades, staff=1, peer_max=100).tables
    trust = trust_in(tables | {"staff": tables["staff"].with_columns(reason=pl.lit("check"))}, "mean")
    assert (trust.staff_grades, trust.errors.tested) == (staff_grades, tested)


def test_the_refits_start_from_the_same_history_as_the_grades():
    class Remembering(peerage.Method, frozen=True):
        def fit(self, course, context):
            bias = context.history.bias.mean() if context.history else 0
            return peerage.Estimate(course.peer_mean - bias)

    history = History(reputation=np.ones(2), bias=np.full(2, 0.1), reviews=np.ones(2))
    assert trust_in(lenient_class(20), Remembering()).errors.method == pytest.approx(0.1)
    assert trust_in(lenient_class(20), Remembering(), history=history).errors.method == pytest.approx(0)


def test_a_method_cannot_copy_the_staff_grades_that_it_is_tested_on():
    class Copy(peerage.Method, frozen=True):
        def fit(self, course, context):
            return peerage.Estimate(np.fmin(np.fmin(course.staff, course.items.released / 100), course.peer_mean + 0.1))

    tables = lenient_class(20)
    errors = trust_in(tables | {"released": tables["staff"].rename({"score": "grade"})}, Copy()).errors
    assert (errors.method, errors.verdict) == (pytest.approx(0.2), "worse")


def test_a_method_that_needs_every_staff_grade_still_grades(tmp_path):
    class Needy(peerage.Method, frozen=True):
        def fit(self, course, context):
            if np.isnan(course.staff).any():
                raise peerage.PeerageError("It needs them all.")
            return peerage.Estimate(course.peer_mean)

    peerage.grade(lenient_class(12), Needy(), scale=(0, 100), out=tmp_path)
    assert "It needs them all." in words(opened(tmp_path).select_one("#trust"))


def test_rows_past_the_limit_are_left_out_least_useful_first():
    tables = peerage.simulate(students=200, assignments=2).tables
    result = peerage.grade(tables | {"reviews": tables["reviews"].with_columns(comment=pl.lit("<" * 200))}, "hamer")
    names = result.course.assignments.name
    whole, dropped = details.submissions(result, names)
    assert (whole.shown, dropped, tables_in(whole.json)["comments"].height) == (400, False, 1200)
    part, dropped = details.submissions(result, names, 200_000)
    assert (part.shown, dropped) == (400, True)
    part, _ = details.submissions(result, names, 20_000)
    kept = tables_in(part.json)
    assert 15_000 < len(part.json.encode()) <= 20_000
    assert kept["submissions"].height == part.shown < part.total == 400
    assert kept["submissions"]["check"].head(50).to_list() == list(range(1, 51))
    totals = kept["steps"].group_by("key").agg(pl.sum("points")).join(kept["submissions"], on="key")
    assert totals["points"].to_list() == pytest.approx(totals["grade"].to_list())
    assert len(details.graders(result, summarise_graders(result), 5000).json.encode()) <= 5000


def test_assignments_past_the_limit_are_said_to_be_left_out(tmp_path, monkeypatch):
    monkeypatch.setattr("peerage.report.document.MOST_ASSIGNMENTS", 2)
    peerage.grade(peerage.simulate(students=10, assignments=3).tables, "mean", out=tmp_path)
    grades = opened(tmp_path).select_one("#assignments")
    assert [words(title) for title in grades.select("h3")] == ["a2", "a3"]
    assert "the last 2 of 3 assignments" in words(grades)
    assert "the 20 submissions most worth checking, of 30" in words(grades)


def test_a_histogram_counts_every_grade_once():
    chart = BeautifulSoup(charts.distribution(np.array([0, 0.3, 0.3, 0.95, 1]), (0, 1)), "html.parser")
    assert [bar.text for bar in chart.select("title")] == ["0 to 0.1: 1", "0.3 to 0.4: 2", "0.9 to 1: 2"]


def test_a_chart_puts_each_point_at_its_ticks_and_leaves_styling_to_the_stylesheet():
    drawn = charts.peers_against_staff(np.array([5.0, 20]), np.array([10.0, 0]), (0, 20))
    chart = BeautifulSoup(drawn, "html.parser")
    across, up = ({tick.text: tick for tick in axis.select("text")} for axis in chart.select(".tick"))
    dots = [(dot["cx"], dot["cy"]) for dot in chart.select(".dots circle")]
    assert dots == [(across["5"]["x"], up["10"]["y"]), (across["20"]["x"], up["0"]["y"])]
    assert "Staff's grade" in across and "Peers' mean" in up
    assert chart.svg["aria-label"] == "The peers' mean against the staff's grade, for 2 submissions."
    assert not chart.select("[style], style")
