"""Checks by assignment and section, and the sections and markers that stand out."""

import numpy as np
import polars as pl
import pytest
from support import ring, run, write_course

import peerage
from peerage import PeerageError
from peerage.grading.standouts import compare_sections, markers_standing_out
from peerage.report.document import render_report

# The two reviews of a1's work differ by 6, 4, 2 and 0, and those of a2's by 5 and 3.
REVIEWS = """assignment,grader,submission,score
    a1,x,ann,2|a1,y,ann,8|a1,x,bob,3|a1,y,bob,7|a1,x,cy,4|a1,y,cy,6|a1,x,di,5|a1,y,di,5
    a2,x,ann,2|a2,y,ann,7|a2,x,cy,3|a2,y,cy,6"""
ROSTER = "student,name,section|ann,Ann Lee,A|bob,Bob Ng,B|cy,Cy Roy,B|di,Di Wu,C"


@pytest.fixture
def course(tmp_path):
    return write_course(tmp_path / "course", reviews=REVIEWS, students=ROSTER)


def order(checks):
    return [" ".join(row) for row in checks.select("assignment", "submission").rows()]


def test_released_work_comes_last_and_says_so(course):
    assert order(peerage.grade(course, "mean").checks) == ["a1 ann", "a2 ann", "a1 bob", "a2 cy", "a1 cy", "a1 di"]
    write_course(course, released="assignment,submission,grade|a1,ann,5|a1,bob,5|a1,cy,5|a1,di,5")
    checks = peerage.grade(course, "mean").checks
    assert order(checks) == ["a2 ann", "a2 cy", "a1 ann", "a1 bob", "a1 cy", "a1 di"]
    assert checks["reason"].str.contains("it is released").to_list() == [False] * 2 + [True] * 4


def test_checks_can_be_limited_to_an_assignment(course):
    assert order(peerage.grade(course, "mean", check_assignment="a2").checks) == ["a2 ann", "a2 cy"]
    whole, part = peerage.grade(course), peerage.grade(course, check_assignment="a2")
    assert part.grades.equals(whole.grades)
    assert part.expected_error == whole.expected_error > part.checks["error_left"][-1] > 0  # a1's error stays


@pytest.mark.parametrize(
    ("markers", "expected"),
    [
        ({"Jo": "A", "Kim": ["B", "C"]}, ["Jo", "Jo", "Kim", "Kim", "Kim", "Kim"]),
        ({"Jo": "B", "Kim": "B"}, [None, None, "Jo", "Kim", "Jo", None]),
        ({"Jo": "B", "Kim": []}, ["Kim", "Kim", "Jo", "Jo", "Jo", "Kim"]),
        ({"Jo": [], "Kim": []}, ["Jo", "Kim"] * 3),
    ],
)
def test_checks_are_shared_out_by_section(course, markers, expected):
    checks = peerage.grade(course, "mean", markers=markers).checks
    assert checks.columns[4:] == ["section", "marker", "authors"]
    assert checks["section"].to_list() == list("AABBBC")
    assert checks["marker"].to_list() == expected


def test_a_team_is_in_the_section_of_most_of_its_members(graded):
    authors = "submission,student|red,ann|red,bob|red,cy"
    checks = graded("grader,submission,score|di,red,5", authors=authors, students=ROSTER).checks
    assert checks.select("section", "authors").rows() == [("B", "Ann Lee, Bob Ng, Cy Roy")]


def test_the_command_shares_out_checks_and_refuses_unknown_names(course, tmp_path, capsys):
    grade = ("grade", course, "--out", tmp_path / "out", "--method", "mean")
    assert run(*grade, "--check-assignment", "a1", "--marker", "Jo=A, C", "--marker", "Kim") == 0
    assert pl.read_csv(tmp_path / "out" / "checks.csv")["marker"].to_list() == ["Jo", "Kim", "Kim", "Jo"]
    assert "Bob Ng" in capsys.readouterr().out
    with pytest.raises(PeerageError, match=r"Nobody is in section D.*has A, B, C"):
        peerage.grade(course, markers={"Jo": "D"})
    with pytest.raises(PeerageError, match=r"no assignment a3.*has a1, a2"):
        peerage.grade(course, check_assignment="a3")


def in_sections(scores, **tables):
    """Students s0, s1, ... with these unanimous scores out of 100, in sections of six."""
    students = [{"student": f"s{at}", "section": "ABCDEF"[at // 6]} for at in range(len(scores))]
    tables |= {"reviews": ring(scores), "students": pl.DataFrame(students)}
    return peerage.grade(tables, "mean", scale=(0, 100))


def staff_marks(scores, **columns):
    return pl.DataFrame({"submission": [f"s{at}" for at in range(len(scores))], "score": scores, **columns})


USUAL = [66, 68, 70, 70, 72, 74]


def test_a_section_with_lower_grades_stands_out_alone():
    table, said = compare_sections(in_sections(USUAL * 2 + [score - 12 for score in USUAL]))
    assert table["grade"].to_list() == pytest.approx([4, 4, -8])
    assert said == ["Section C's grades are 12.0% of the scale lower than the other sections'."]
    assert compare_sections(in_sections(USUAL * 2 + [score - 2 for score in USUAL]))[1] == []


def test_a_section_whose_peers_are_generous_stands_out():
    marks = [score + noise for score, noise in zip(USUAL * 3, [1, -1] * 9, strict=True)]
    table, said = compare_sections(in_sections([score + 9 for score in USUAL] + USUAL * 2, staff=staff_marks(marks)))
    assert table["gap"].to_list() == pytest.approx([6, -3, -3])
    assert said == [
        "Beside your checks, peers mark section A's work 9.0% of the scale higher than the other sections'."
    ]


def test_chance_seldom_makes_a_section_stand_out():
    rng = np.random.default_rng(0)
    alarms = sum(bool(compare_sections(in_sections(rng.normal(60, 8, 24).tolist()))[1]) for _ in range(60))
    assert alarms <= 4


@pytest.mark.parametrize(("severity", "expected"), [(9, ["Lu marks more severely than the other markers."]), (1, [])])
def test_a_severe_marker_stands_out(severity, expected):
    marks = np.array(USUAL * 3) + [2, -2] * 9 - np.repeat([0, 0, severity], 6)
    result = in_sections(USUAL * 3, staff=staff_marks(marks, marker=np.repeat(["Jo", "Kim", "Lu"], 6)))
    assert markers_standing_out(result.course) == expected


def test_the_report_says_what_stands_out():
    marks = np.array(USUAL * 3) + [2, -2] * 9 - np.repeat([0, 0, 9], 6)
    staff = staff_marks(marks, marker=np.repeat(["Jo", "Kim", "Lu"], 6))
    report = render_report(in_sections(USUAL * 3, staff=staff))
    assert "Lu marks more severely" in report
    assert "Section C&#39;s grades are 9.0% of the scale lower" in report
    assert "<h3>Sections</h3>" not in render_report(in_sections(USUAL))
