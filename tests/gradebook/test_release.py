"""What students were given stays as it is until the instructor says otherwise."""

import re
from pathlib import Path

import polars as pl
import pytest
from support import by, run, write_course

import peerage
from peerage import PeerageError
from peerage.simulation import Scenario, generate

LATER = "grader,submission,score|bob,ann,8|dee,ann,10|cy,ann,3|ann,bob,6.5|ann,cy,7"


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_next_weeks_export_is_identical(tmp_path):
    tables = generate(Scenario(students=30, assignments=2), 0).tables
    first = tables["assignments"]["assignment"][0]
    course = write_course(tmp_path / "course", **tables)
    early = tables["reviews"].filter(assignment=first).with_columns(pl.col("score").reverse())
    write_course(course, reviews=early)
    options = {"assignments": first, "points": 1000, "method": "mean"}
    peerage.export(course, tmp_path / "first.csv", **options)
    write_course(course, reviews=tables["reviews"])
    later = peerage.export(course, tmp_path / "later.csv", **options | {"method": "hamer"})
    assert (tmp_path / "first.csv").read_bytes() == (tmp_path / "later.csv").read_bytes()
    assert later.release.changes.is_empty()
    assert set(later.release.pending["part"]) == {"grade", "reviewing"}


def test_only_an_update_replaces_released_grades_and_it_says_what_changes(course, capsys):
    assert peerage.release(course).new == 4
    write_course(course, reviews=LATER)
    again = peerage.release(course)
    assert (again.new, again.changes.height) == (2, 0)
    moved = [("ann", "grade", 9, 7), ("ann", "reviewing", 50, pytest.approx(100))]
    assert again.pending.filter(student="ann").select("student", "part", "was", "now").rows() == moved

    before = contents(course)
    assert run("release", course, "--update", "--dry-run") == 0
    assert "ann ann grade 9.00 7.00" in " ".join(capsys.readouterr().out.split())
    assert contents(course) == before

    assert peerage.release(course, update=True).changes.equals(again.pending)
    assert by(peerage.grade(course).grades, "submission", "grade") == {"ann": 7, "bob": 6.5, "cy": 7}
    assert peerage.release(course).pending.is_empty()


def test_an_update_keeps_a_grade_whose_reviews_are_gone(course):
    peerage.release(course)
    write_course(course, reviews="grader,submission,score|bob,ann,8")
    assert peerage.release(course, update=True).changes.select("student", "now").rows() == [("ann", 8)]
    assert by(peerage.student_grades(course), "student", "grade")["bob"] == 6.5


def test_staff_grades_and_overrides_change_a_released_grade_in_plain_view(course, tmp_path):
    peerage.export(course, tmp_path / "out.csv")
    write_course(course, staff="submission,score|ann,5", authors="submission,student,override|ann,ann,|bob,bob,8")
    changes = peerage.export(course, tmp_path / "out.csv").release.changes
    assert changes.select("student", "was", "now").rows() == [("ann", 9, 5), ("bob", 6.5, 8)]
    assert (course / "released.csv").read_text().splitlines()[1:] == [
        "Essay,ann,5.0,,true,5.0",
        "Essay,bob,6.5,,false,",
    ]


def test_a_released_grade_keeps_its_share_when_the_scale_changes(course):
    peerage.release(course)
    write_course(course, assignments="assignment,max|Essay,20")
    assert peerage.export(course, points=100).tables[0]["Essay"].to_list() == [90, 65, None]


def test_a_total_given_without_reviewing_stands_when_reviews_turn_up(make, tmp_path):
    course = make(reviews="grader,submission,score|a,b,8", students="student|a|b", allocation="grader,submission|a,b")
    peerage.export(course, tmp_path / "out.csv", review_weight=0.5)
    make(reviews="grader,submission,score|a,b,8|b,a,")
    later = peerage.export(course, tmp_path / "out.csv", review_weight=0.5)
    assert later.tables[0].row(1) == ("b", 8)
    assert later.release.pending.select("student", "was", "now").rows() == [("b", None, 0)]
    assert peerage.release(course, update=True).changes.equals(later.release.pending)
    assert peerage.export(course, review_weight=0.5).tables[0].row(1) == ("b", 4)


def test_only_what_is_exported_is_recorded(course, tmp_path):
    before = contents(course)
    peerage.export(course, tmp_path / "out.csv", draft=True)
    assert contents(course) == before
    peerage.export(course, tmp_path / "out.csv", only="work")
    write_course(course, reviews=LATER)
    assert peerage.student_grades(course).select("grade", "reviewing").row(0) == (9, 100)


def test_a_release_survives_naming_the_assignment_and_ids_like_formulas(tmp_path):
    course = write_course(tmp_path, reviews="grader,submission,score|-a,007,4.125|007,-a,6|007,x,")
    peerage.release(course, method="mean")
    write_course(course, reviews="grader,submission,score|-a,007,9|007,-a,9", assignments="assignment,max|Essay,10")
    rows = peerage.student_grades(course, method="mean").select("assignment", "student", "grade", "reviewing").rows()
    assert rows == [("Essay", "-a", 6, 100), ("Essay", "007", 4.125, 50)]


def test_a_release_is_read_back_in_a_course_with_decimal_commas(make):
    course = make(reviews='grader,submission,score|a,b,"9,125"|b,a,4')
    peerage.release(course, decimal="comma")
    assert peerage.grade(course, decimal="comma").grades["grade"].to_list() == [4, 9.125]


def test_the_instructors_own_table_is_kept_whole(course):
    write_course(course, released="submission,grade,remark|ann,8,after an appeal")
    own = (course / "released.csv").read_text()
    peerage.release(course)
    assert (course / "released" / "original.csv").read_text() == own
    assert by(peerage.grade(course).grades, "submission", "grade")["ann"] == 8


@pytest.mark.parametrize("locked", ["released.csv", "students.csv", "out.csv", "out-notes.csv"])
@pytest.mark.parametrize("earlier", [False, True])
def test_if_any_write_fails_nothing_is_half_done(course, tmp_path, monkeypatch, locked, earlier):
    if earlier:
        peerage.export(course, tmp_path / "out.csv")
    write_course(course, reviews=LATER)
    before, replace = contents(tmp_path), Path.replace

    def refuse(path, target):
        if Path(target).name == locked:
            raise PermissionError(13, "The file is open in another program")
        return replace(path, target)

    monkeypatch.setattr(Path, "replace", refuse)
    with pytest.raises(PeerageError, match="another program"):
        peerage.export(course, tmp_path / "out.csv")
    assert contents(tmp_path) == before


def test_no_input_or_course_table_is_overwritten(course, tmp_path, capsys):
    (tmp_path / "download.csv").write_text("Student,ID,Section,Essay (1)\nPoints Possible,,,10\nAnn,101,A,\n")
    before = contents(tmp_path)
    for out in ("download.csv", "course/staff.csv", "course/released/students.csv", "download.csv/out.csv"):
        assert run("export", course, "--template", tmp_path / "download.csv", "--out", tmp_path / out) == 2
        assert re.search("one of the inputs|course's own tables|Cannot write", capsys.readouterr().err)
    assert contents(tmp_path) == before


def test_a_lone_table_is_exported_only_as_a_draft(course, tmp_path, capsys):
    arguments = ("export", course / "reviews.csv", "--method", "mean", "--out", tmp_path / "out.csv")
    assert run(*arguments) == 2
    assert "--draft" in capsys.readouterr().err
    assert run(*arguments, "--draft") == 0
    assert "Nothing is recorded" in capsys.readouterr().out


@pytest.mark.parametrize(("rows", "message"), [("Essay,ann,x,,", "row 2: a grade"), ("Essay,a,,,|Essay,a,,,", "twice")])
def test_a_damaged_record_is_refused(course, rows, message):
    write_course(course / "released", students="assignment,student,grade,out_of,reviewing,waived|" + rows)
    with pytest.raises(PeerageError, match=message):
        peerage.release(course)
