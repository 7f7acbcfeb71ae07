import polars as pl
import pytest
from support import run, write_course

import peerage

STUDENTS = "student|007|7|=a|b|c|d|e"
TEAMS = "assignment,submission,student|" + "|".join(f"hw{n},t{s // 2},s{s}" for n in (1, 2) for s in range(12))


def test_assignments_are_allocated_in_turn_and_can_then_be_graded(tmp_path, capsys):
    course = write_course(tmp_path, authors=TEAMS)
    assert run("allocate", course, "--reviews", 2) == 0
    assert "hw1: 12 students with 2 reviews to write, and 6 submissions with 4 to receive" in capsys.readouterr().out
    assert run("allocate", course / "authors.csv", "--reviews", 1) == 0
    rows = pl.read_csv(course / "allocation.csv")
    assert rows.columns == ["assignment", "grader", "submission"]
    assert rows["assignment"].to_list() == ["hw1"] * 24 + ["hw2"] * 12
    assert run("allocate", course) == 2
    write_course(course, reviews=rows.with_columns(score=pl.int_range(36) % 10))
    assert peerage.grade(course, "mean").notes.is_empty()


def test_earlier_rows_and_columns_survive(tmp_path):
    write_course(tmp_path, students=STUDENTS, allocation="Grader,submission,assignment,due|'=a,007,hw1,Monday")
    assert run("allocate", tmp_path / "students.csv", "--assignment", "hw2") == 0
    lines = (tmp_path / "allocation.csv").read_text().splitlines()
    assert lines[:2] == ["grader,submission,assignment,due", "'=a,007,hw1,Monday"]
    assert len(lines) == 2 + 7 * 3


@pytest.mark.parametrize(
    ("tables", "options", "cause"),
    [
        ({"allocation": "assignment,grader,submission|hw1,b,c"}, [], "already allocates hw1"),
        ({"allocation": "grader,submission|b,c"}, ["--assignment", "hw2"], "name no assignment"),
        ({"reviews": "grader,submission,score|b,c,1"}, ["--assignment", "hw2"], "would count for the new one"),
        ({"relations": "student,other,weight|b,c,-1|d,b,"}, ["--reviews", 5], "leave b with fewer than 5"),
        ({"students": "student"}, [], "no submissions"),
        ({}, ["--reviews", 7], "6 at most"),
        ({}, ["--reviews", 0], "at least 1"),
    ],
)
def test_a_refusal_names_its_cause_and_changes_nothing(tmp_path, capsys, tables, options, cause):
    write_course(tmp_path, **{"students": STUDENTS} | tables)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert run("allocate", tmp_path, *options) == 2
    assert cause in capsys.readouterr().err
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_course_that_cannot_be_graded_is_still_allocated(tmp_path, capsys):
    reviews = "assignment,grader,submission,score|hw1,b,c,11"
    write_course(tmp_path, students=STUDENTS, reviews=reviews, assignments="assignment,max|hw1,10|hw2,10")
    assert run("allocate", tmp_path) == 0
    assert "Reliability is not used" in capsys.readouterr().out
    assert set(pl.read_csv(tmp_path / "allocation.csv")["assignment"]) == {"hw2"}


def test_teams_are_kept_on_request_and_a_note_of_who_left_is_no_class_list(tmp_path):
    reviews = "grader,submission,score|a,blue,5|b,green,6|c,red,7|d,green,6|e,red,8|f,blue,6"
    authors = "submission,student|red,a|red,b|blue,c|blue,d|green,e|green,f"
    write_course(tmp_path, reviews=reviews, authors=authors, students="student,left|f,yes")
    for kind in ("reviews", "authors"):
        path = tmp_path / f"{kind}.csv"
        pl.read_csv(path).with_columns(assignment=pl.lit("a1")).write_csv(path)
    assert set(peerage.allocate(tmp_path, "a2", reviews=2)["submission"]) == set("abcde")
    rows = peerage.allocate(tmp_path, "a2", reviews=2, teams=True)
    assert sorted(rows.filter(grader="a")["submission"]) == ["blue", "green"]
