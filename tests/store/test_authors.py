"""A table of authors that leaves out some of a team."""

import polars as pl
import pytest
from support import write_course

import peerage
from peerage import PeerageError

REVIEWS = "assignment,grader,submission,score|Lab,c,Red,8|Lab,a,Blue,6"
TEAMS = {
    "listed": {"authors": "assignment,submission,student|Lab,Red,a|Lab,Red,b|Lab,Blue,c|Lab,Blue,d"},
    "in the class list": {"students": "student,team|a,Red|b,Red|c,Blue|d,Blue"},
    "from earlier work": {
        "assignments": "assignment|Plan|Lab",
        "authors": "assignment,submission,student|Plan,Red,a|Plan,Red,b|Plan,Blue,c|Plan,Blue,d",
    },
}


@pytest.fixture(params=TEAMS)
def course(request, tmp_path):
    return write_course(tmp_path / "course", reviews=REVIEWS, **TEAMS[request.param])


def bring(course, rows, **options):
    folder = write_course(course.parent, links=f"submission,student,url|{rows}")
    return peerage.import_course({"authors": folder / "links.csv"}, course, assignment="Lab", **options)


def grades(course, assignment="Lab"):
    rows = peerage.student_grades(course, method="mean").filter(assignment=assignment)
    return dict(rows.select("student", "grade").drop_nulls().iter_rows())


def test_a_link_from_one_member_takes_no_grade_from_the_others(course):
    with pytest.raises(PeerageError, match="leaves out b of Red, who would get no grade in Lab"):
        bring(course, "Red,a,https://example.edu/red")
    bring(course, "Red,a,https://example.edu/red", add=True)
    assert grades(course) == {"a": 8, "b": 8, "c": 6, "d": 6}
    assert pl.read_csv(course / "authors.csv")["url"].drop_nulls().to_list() == ["https://example.edu/red"]


def test_a_member_is_dropped_when_that_is_asked_for(course):
    bring(course, "Red,a,", replace=True)
    assert grades(course) == {"a": 8, "c": 6, "d": 6}


def test_moving_a_member_to_another_team_needs_no_question(course):
    bring(course, "Red,a,|Blue,b,|Blue,c,|Blue,d,")
    assert grades(course) == {"a": 8, "b": 6, "c": 6, "d": 6}


def test_authors_that_come_with_next_weeks_reviews_are_held_to_the_same(course):
    folder = write_course(
        course.parent, talk="grader,submission,score|d,Red,3|b,Blue,4", who="submission,student|Red,a"
    )
    with pytest.raises(PeerageError, match="leaves out b of Red, who would get no grade in Talk"):
        peerage.import_course(folder / "talk.csv", course, assignment="Talk", authors=folder / "who.csv")
    peerage.import_course(folder / "talk.csv", course, assignment="Talk", authors=folder / "who.csv", replace=True)
    assert grades(course, "Talk") == {"a": 3, "c": 4, "d": 4}


def test_a_team_typed_in_another_case_is_the_same_team(course):
    bring(course, "red,A,|red,b,")
    assert grades(course) == {"a": 8, "b": 8, "c": 6, "d": 6}


def test_moving_a_team_to_work_that_nobody_reviewed_is_asked_about(course):
    with pytest.raises(PeerageError, match="leaves out a of Red, b of Red, who would get no grade in Lab"):
        bring(course, "The Reds,a,|The Reds,b,")


def test_listing_one_pair_takes_no_grade_from_those_whose_work_is_named_after_them(tmp_path):
    course = write_course(tmp_path / "course", reviews="assignment,grader,submission,score|Lab,c,a,8|Lab,b,c,6")
    with pytest.raises(PeerageError, match="leaves out c, who would get no grade in Lab"):
        bring(course, "a,a,|a,b,")
    bring(course, "a,a,|a,b,", add=True)
    assert grades(course) == {"a": 8, "b": 8, "c": 6}
