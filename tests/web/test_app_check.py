"""Check: the form for a mark, each submission's address, and regrading in the background."""

import time
from threading import Event
from unittest.mock import patch

import polars as pl
import pytest
from app_client import BLANK, started
from support import by, write_course

import peerage
from peerage.web.app.state import regrading

REVIEWS = "grader,submission,score|b,a,40|c,a,60|a,b,70|c,b,90|a,c,55|b,c,65"
A = "check?assignment=Essay&submission=a"


@pytest.fixture
def folder(tmp_path):
    write_course(tmp_path, reviews=REVIEWS, assignments="assignment,max|Essay,100")
    (tmp_path / "peerage.toml").write_text('method = "mean"')
    return tmp_path


@pytest.fixture
def tab(folder):
    with started(folder, BLANK) as first:
        yield first


@pytest.fixture
def rubric(folder):
    reviews = "grader,submission,criterion,score|b,a,Style,2|b,a,Depth,6|a,b,Style,3|a,b,Depth,9"
    write_course(
        folder, reviews=reviews, rubric="criterion,min,max|Style,1,5|Depth,0,10", assignments="assignment|Essay"
    )


def grades(folder):
    return by(peerage.grade(folder).grades, "submission", "grade")


def staff(folder, *columns):
    return pl.read_csv(folder / "staff.csv").select(columns).rows()


def caught_up(tab):
    deadline = time.monotonic() + 30
    while (status := tab.client.get("certainty").status_code) == 204 and time.monotonic() < deadline:
        time.sleep(0.02)
    return status == 200


def test_only_web_addresses_are_linked_and_they_get_no_referrer(tab, folder):
    authors = "a,a,HTTPS://files.example/a b.pdf|a,x,javascript:alert(1)//https://x|b,b,file:///notes|c,c,//x.example"
    write_course(folder, authors=f"submission,student,url|{authors}")
    (link,) = tab.open(A).soup.select("#current a[data-key=o]")
    assert link["href"] == "HTTPS://files.example/a%20b.pdf" and "noreferrer" in link["rel"]
    assert "javascript:" not in tab.open(A).html
    assert not any(tab.open(f"check?assignment=Essay&submission={name}").soup.select("[target]") for name in "bc")


def test_the_marker_is_asked_once_and_another_marker_adds_a_mark(tab, folder):
    assert tab.open(A).soup.select("#mark details[open]")
    tab.open(A).send("#mark", score="50", marker="Ann", comment="- Clear,\r\nbut short.")
    with started(folder) as later:
        page = later.open(A)
        assert not page.soup.select("#mark details[open]") and "Marking as Ann" in page.text()
        assert page.soup.select_one("[name=comment]").text == "- Clear,\nbut short."
        page.send("#mark", score="52")
        later.open("check?assignment=Essay&submission=b").send("#mark", score="75", marker="Bob")
        page = later.open(A)
        assert page.soup.select_one("#score")["value"] == "" and "52 by Ann" in page.text("#others")
        page.send("#mark", score="60")
        assert staff(folder, "submission", "score", "marker") == [("a", 52, "Ann"), ("b", 75, "Bob"), ("a", 60, "Bob")]
        assert grades(folder)["a"] == 56
        later.open(A).send("#mark", remove="")
    assert grades(folder)["a"] == 52 and "but short" in staff(folder, "comment")[0][0]


def test_the_kind_of_mark_is_a_choice(tab, folder):
    for answers, reason in [
        ({"kind": "other"}, "penalty"),
        ({"reason": "late"}, "late"),
        ({"kind": "check"}, "check"),
        ({"kind": ""}, None),
    ]:
        tab.open(A).send("#mark", score="45", **answers)
        assert staff(folder, "score", "reason") == [(45, reason)]


def test_a_comment_that_has_no_mark_is_kept(tab, folder):
    write_course(folder, staff="submission,score,comment|a,,See me")
    tab.open(A).send("#mark", score="45")
    assert staff(folder, "score", "comment") == [(None, "See me"), (45, None)]


@pytest.mark.usefixtures("rubric")
def test_marks_by_criterion_add_up_and_stay_under_a_penalty(tab, folder):
    page = tab.open(A)
    assert page.text("#criteria").endswith("Style (1 to 5) Depth (0 to 10)")
    assert "outside the range of Style" in page.send("#mark", **{"criterion.0": "0"}).text("#problem")
    assert "Some criteria are blank" in page.send("#mark", **{"criterion.0": "4"}).text("#problem")
    both = {"criterion.0": "4", "criterion.1": "7,5"}
    assert "overrules the criteria" in page.send("#mark", score="9", **both).text("#problem")
    assert "Style 4, Depth 7.5" in page.send("#mark", comment="Good", **both).text("#last")
    assert grades(folder)["a"] == 11.5
    tab.open(A).send("#mark", **{"criterion.1": "8"})
    tab.open(A).send("#mark", score="0.5", kind="other", reason="copied", comment="See me")
    assert staff(folder, "comment") == [(None,), (None,), ("See me",)]
    assert staff(folder, "criterion", "score", "reason") == [
        ("Style", 4, None),
        ("Depth", 8, None),
        (None, 0.5, "copied"),
    ]
    tab.open(A).send("#mark", remove="")
    assert grades(folder)["a"] == 12
    tab.open(A).send("#mark", remove="")
    assert grades(folder)["a"] == 8


@pytest.mark.usefixtures("rubric")
def test_criteria_changed_after_a_release_are_a_regrade(tab, folder):
    tab.open(A).send("#mark", **{"criterion.0": "4", "criterion.1": "7"})
    peerage.release(folder)
    tab.open(A).send("#mark", **{"criterion.1": "9"})
    assert staff(folder, "score", "reason") == [(4, "regrade"), (9, "regrade")]
    assert grades(folder)["a"] == 13


def test_check_keeps_to_one_assignment(tab, folder):
    reviews = "assignment,grader,submission,score|Essay,b,a,4|Essay,a,b,6|Talk,b,a,5|Talk,a,b,7"
    write_course(folder, reviews=reviews, assignments="assignment,max|Essay,10|Talk,10")
    done = tab.open("checks?assignment=Talk").send("#mark", score="6").send("#mark", score="6")
    assert "all the work in Talk" in done.text() and staff(folder, "assignment") == [("Talk",), ("Talk",)]
    assert "no assignment Quiz" in tab.open("checks?assignment=Quiz").text("#problem")


def test_the_next_work_comes_before_regrading_and_no_page_is_stale(tab, folder):
    write_course(folder, staff="assignment,submission,score")
    page, seen = tab.open("checks"), []
    with patch.object(regrading, "Timer"):
        for score in ("51", "52"):
            seen.append(page.text("h1"))
            page = page.send("#mark", score=score)
        assert len({*seen, page.text("h1")}) == 3 and "being regraded" in page.text()
        assert tab.client.get("certainty").status_code == 204
        assert tab.open(f"check?assignment=Essay&submission={seen[0]}").soup.select_one("#score")["value"] == "51"
    assert staff(folder, "submission", "score") == [(seen[0], 51), (seen[1], 52)]
    assert tab.open(f"work?assignment=Essay&submission={seen[1]}").text("#grade") == "52.00"


def test_regrading_catches_up_by_itself(tab):
    with patch.object(regrading, "PAUSE", 0):
        tab.open(A).send("#mark", score="51")
    assert caught_up(tab) and "being regraded" not in tab.open("checks").text()


@pytest.mark.parametrize(
    ("tables", "score", "cause"),
    [
        (
            {"reviews": "grader,submission,score" + "".join(f"|g{n},a,{1 + n % 5}" for n in range(30))},
            "90",
            "two scales",
        ),
        (
            {
                "reviews": "grader,submission,criterion,score,version|b,a,Style,2,1|a,b,Depth,9,2",
                "rubric": "criterion,min,max,version|Style,0,5,1|Depth,0,10,2",
            },
            "50",
            "versions with different totals",
        ),
    ],
)
def test_a_mark_that_would_make_the_course_ungradable_is_refused_at_once(tab, folder, tables, score, cause):
    write_course(folder, assignments="assignment|Essay", **tables)
    refused = tab.open(A).send("#mark", score=score).send("#mark")
    assert cause in refused.text("#problem") and not (folder / "staff.csv").exists()


def test_check_calls_work_by_its_authors_name(tab, folder):
    write_course(folder, students="student,name|a,Ann <Lee>|b,Bo Wu|c,Cy Day")
    page = tab.open(A)
    assert "Mark Ann <Lee>" in page.text("title") and "Bo Wu" in page.text(".side .list")
    done = page.send("#mark", score="50")
    assert done.text("#last h2") == "You just marked Ann <Lee>" and "Marked Ann <Lee>: 50" in done.text(".undo")


def test_work_that_is_only_allocated_is_checked_only_on_request(tab, folder):
    write_course(
        folder,
        reviews="assignment,grader,submission,score|Essay,b,a,40|Essay,a,b,70",
        assignments="assignment,max|Essay,100|Lab,100",
        allocation="assignment,grader,submission|Lab,a,b|Lab,b,a",
    )
    done = tab.open("checks").send("#mark", score="50").send("#mark", score="60")
    assert done.text("h1") == "Nothing left to check" and staff(folder, "assignment") == [("Essay",)] * 2
    assert tab.open("checks?assignment=Lab").text(".eyebrow") == "Lab"


def test_a_correction_is_not_waited_for_unless_another_marker_shares_the_work(tab, folder):
    write_course(folder, staff="assignment,submission,score,marker|Essay,a,50,Ann|Essay,b,70,Ann|Essay,b,72,Bob")
    with patch.object(regrading, "Timer"):
        page = tab.open(A).send("#mark", score="55", marker="Ann")
        assert "being regraded" in page.text()
        assert tab.open(A).soup.select_one("#score")["value"] == "55"
        assert "being regraded" not in tab.open(A.replace("=a", "=b")).send("#mark", score="80").text()
    assert grades(folder) == {"a": 55, "b": 76, "c": 60}


def test_regrading_stops_for_the_next_mark_and_starts_again_after_one_that_is_refused(tab, folder):
    write_course(folder, staff="assignment,submission,score")
    begun, finished, grade = Event(), [], regrading.grade_loaded

    def endless_at_first(loaded, progress):
        if not begun.is_set():
            begun.set()
            for done in range(3000):
                progress("Grading", done, 3000)
                time.sleep(0.01)
            finished.append(True)
        return grade(loaded)

    page = tab.open(A)
    with patch.object(regrading, "PAUSE", 0), patch.object(regrading, "grade_loaded", endless_at_first):
        page = page.send("#mark", score="51")
        assert begun.wait(30)
        assert page.send("#mark", score="101").status == 422
        assert caught_up(tab) and not finished


@pytest.mark.parametrize(("tops", "span", "unit"), [((20, 20), 20, " points"), ((20, 10), 100, "%")])
def test_the_forecast_is_in_points_where_the_assignments_have_as_many(tab, folder, tops, span, unit):
    reviews = "|".join(f"{name},{row[:-1]}" for name in ("Essay", "Talk") for row in REVIEWS.split("|")[1:])
    assignments = "assignment,max|Essay,{}|Talk,{}".format(*tops)
    write_course(folder, reviews=f"assignment,grader,submission,score|{reviews}", assignments=assignments)
    (folder / "peerage.toml").unlink()
    page = tab.open("checks")
    assert page.text("#error") == f"{peerage.grade(folder).expected_error * span / 100:.2f}{unit}"
    assert ("Error, points" in page.html) == (unit == " points")
