"""One identity for each student."""

import re

import polars as pl
import pytest
from support import by, run, write_course

import peerage
from peerage import PeerageError
from peerage.course.roster import student_ids


def test_any_spelling_of_a_student_gives_their_id(tmp_path):
    students = """student,name,email,moodle_id,aliases
        0001,Ann Lee,Ann@x.edu,71,a.lee@x.edu; annie
        1-2,Bo Wu,bo@x.edu,72,
        202401000123,Bo Wu,wu@x.edu,73,"""
    course = peerage.grade(
        write_course(tmp_path, students=students, reviews="grader,submission,score|0001,w,4|guest,w,2"), method="mean"
    ).course
    meant = {
        "0001": ["0001", "ann@x.edu", "71", "A.Lee@x.edu", "Annie", "ann lee", "Lee, Ann", "1"],
        "1-2": ["02-Jan", "2027-01-02 00:00:00", "2/1/2027"],
        "202401000123": ["2.02401E+11", "2,02E+11"],
        "guest": ["guest"],
        None: ["Bo Wu", "nobody", "2.02402E+11", None],
    }
    for student, spellings in meant.items():
        assert student_ids(course, pl.Series(spellings)).to_list() == [student] * len(spellings)


REVIEWS = "grader,submission,score|"
REGISTRAR = "Name,Email,Student ID|Ann Lee,Ann@x.edu,20240001|Bo Wu,bo@x.edu,20240002|Cy Day,cy@x.edu,20240003"
BY_ADDRESS = REVIEWS + "ann@x.edu,bo@x.edu,4|cy@x.edu,bo@x.edu,6|bo@x.edu,cy@x.edu,8|bo@x.edu,ann@x.edu,2"


def students_get(folder):
    rows = peerage.student_grades(folder, method="mean", scale=(0, 10)).drop_nulls("grade")
    return sorted(rows.select("student", "grade").rows())


def grades(folder):
    return by(peerage.grade(folder, "mean", scale=(0, 10)).grades, "submission", "grade")


@pytest.mark.parametrize(
    "students",
    [
        REGISTRAR,
        "Section,Last Name,Student Number,E-mail,First Name|"
        "A,Lee,20240001,ann@x.edu,Ann|A,Wu,20240002,bo@x.edu,Bo|B,Day,20240003,cy@x.edu,Cy",
        "Student,ID,SIS User ID,SIS Login ID,Section,Quiz (4)|Points Possible,,,,,5|"
        '"Lee, Ann",7,20240001,ann@x.edu,A,1|'
        '"Wu, Bo",8,20240002,bo@x.edu,A,2|"Day, Cy",9,20240003,cy@x.edu,B,3',
    ],
)
@pytest.mark.parametrize("imported", [False, True])
def test_a_class_list_joins_on_the_column_that_the_reviews_use(tmp_path, students, imported):
    course = write_course(tmp_path / "course", reviews=BY_ADDRESS, staff="submission,score|20240003,9|Ann Lee,3")
    place = write_course(tmp_path if imported else course, students=students)
    if imported:
        peerage.import_course(place / "students.csv", course)
    assert students_get(course) == [("ann@x.edu", 3), ("bo@x.edu", 5), ("cy@x.edu", 9)]
    roster = peerage.grade(course, "mean").course.roster
    assert roster["idnumber"].to_list() == ["20240001", "20240002", "20240003"]
    assert roster["name"][0] in ("Ann Lee", "Lee, Ann")


def test_a_class_list_is_imported_before_any_reviews_and_again_later(tmp_path, capsys):
    course = tmp_path / "course"
    write_course(tmp_path, list=REGISTRAR, week1=BY_ADDRESS)
    assert run("import", tmp_path / "list.csv", "--out", course) == 0
    assert "The class list has 3 students, of whom 3 new." in capsys.readouterr().out
    assert [path.name for path in course.glob("*.csv")] == ["students.csv"]
    peerage.import_course(tmp_path / "week1.csv", course)
    expected = [("20240001", 2), ("20240002", 5), ("20240003", 8)]
    assert students_get(course) == expected

    # Bo's address changes, and the form's next download has the new one.
    write_course(tmp_path, list=REGISTRAR.replace("bo@", "wu@") + "|Di Fox,di@x.edu,20240004")
    write_course(tmp_path, week1=BY_ADDRESS.replace("bo@", "wu@"))
    assert (
        "The class list has 4 students, of whom 1 new." in peerage.import_course(tmp_path / "list.csv", course).messages
    )
    done = peerage.import_course(tmp_path / "week1.csv", course)
    assert done.assignments.select("action", "new_reviews").rows() == [("refreshed", 0)]
    assert students_get(course) == expected


def test_a_list_whose_row_fits_two_students_is_not_imported(tmp_path):
    course = write_course(tmp_path / "course", students=REGISTRAR)
    write_course(tmp_path, list="Email,Student ID|ann@x.edu,20240002")
    with pytest.raises(PeerageError, match=r"list.csv, row 2 \(20240001 and 20240002\): these ids fit more than one"):
        peerage.import_course(tmp_path / "list.csv", course)


def test_an_alias_covers_a_changed_address_in_every_table(tmp_path):
    write_course(
        tmp_path,
        students="student,aliases|new@x.edu,Old@x.edu; annie|bo@x.edu,|cy@x.edu,",
        reviews=REVIEWS + "bo@x.edu,old@x.edu,4|cy@x.edu,new@x.edu,6|old@x.edu,new@x.edu,10|annie,bo@x.edu,7",
        allocation="grader,submission|bo@x.edu,annie|cy@x.edu,old@x.edu|old@x.edu,bo@x.edu",
        relations="student,other|annie,old@x.edu",
    )
    assert students_get(tmp_path) == [("bo@x.edu", 7), ("new@x.edu", 5)]
    initial = pl.DataFrame({"grader": ["old@x.edu"], "reputation": [2.0]})
    assert peerage.grade(tmp_path, "mean", initial=initial).notes["reason"].to_list() == [
        "a tie to oneself or with weight 0 is not used",
        "self-rating: shown, but not counted",
    ]


def test_a_shared_key_is_an_error_only_where_it_is_used(tmp_path):
    students = "student,name,email|a1,Li Wei,home@x.edu|a2,Li Wei,home@x.edu|a3,Cy Day,"
    assert grades(write_course(tmp_path, students=students, reviews=REVIEWS + "a1,Cy Day,4")) == {"a3": 4}
    for row in ("Li Wei,a3,4", "a3,home@x.edu,4"):
        with pytest.raises(PeerageError, match=r"reviews.csv, row 2 .* may be any of a1, a2"):
            grades(write_course(tmp_path, reviews=REVIEWS + row))


def test_numbered_work_is_not_taken_for_platform_ids(tmp_path):
    write_course(tmp_path, students="student,moodle_id|ann,1|bo,2", reviews=REVIEWS + "ann,1,4|bo,2,6")
    assert grades(tmp_path) == {"1": 4, "2": 6}
    assert grades(write_course(tmp_path, reviews=REVIEWS + "2,1,4|1,2,6")) == {"ann": 4, "bo": 6}


def test_work_with_a_title_keeps_it_through_a_refresh(tmp_path):
    course = write_course(tmp_path / "course", students=REGISTRAR, authors="submission,student|Ann Lee,ann@x.edu")
    write_course(tmp_path, week1=REVIEWS + "bo@x.edu,Ann Lee,4|ann@x.edu,Ann Lee,9")
    for _ in range(2):
        peerage.import_course(tmp_path / "week1.csv", course)
        assert grades(course) == {"Ann Lee": 4}


def test_rows_with_one_moodle_id_are_one_student(tmp_path):
    students = "student,moodle_id|ann,11|bo,12|11,11|12,12"
    write_course(tmp_path, students=students, reviews=REVIEWS + "ann,bo,4|12,11,6")
    assert students_get(tmp_path) == [("ann", 6), ("bo", 4)]


@pytest.mark.parametrize(
    ("student", "damaged", "cause"),
    [
        ("0001", "1", "it has lost its leading zeros"),
        ("1-2", "02-Jan", "a spreadsheet made it a date"),
        ("202401000123", "2.02401E+11", "a spreadsheet rounded it"),
        ("S5", "s5", "it differs only in case or spacing"),
    ],
)
def test_a_damaged_id_is_repaired_from_the_class_list_or_refused(tmp_path, student, damaged, cause):
    write_course(tmp_path, reviews=f"{REVIEWS}bo,{student},8|{student},bo,6", staff=f"submission,score|{damaged},0")
    with pytest.raises(PeerageError, match=rf"staff.csv, row 2 \({re.escape(damaged)}\): "):
        grades(tmp_path)
    write_course(tmp_path, students=f"student|{student}|bo")
    result = peerage.grade(tmp_path, "mean", scale=(0, 10))
    assert by(result.grades, "submission", "grade") == {student: 0, "bo": 6}
    assert ("staff.csv", 2, f"{damaged} is read as {student}: {cause}") in result.notes.rows()


@pytest.mark.parametrize(
    ("students", "reviews", "error"),
    [
        ("202401000123|202401000124", "2.02401E+11,w,4", "may be any of 202401000123, 202401000124, since a spread"),
        ("1-2|2-1", "02-Jan,w,4", "may be any of 1-2, 2-1, since a spreadsheet made it a date"),
        ("2.02401E+11|2.02401E+11", "a,w,4", r"students.csv, rows 2 .*, 3 .*: a spreadsheet has rounded this id"),
        ("1|2", "0001,w,4", "0001 and 1 differ only in case, spacing or leading zeros"),
        ("", "0001,v,4|1,w,5", r"reviews.csv, row 3 \(1\): 0001 and 1 differ"),
        ("", "S5,s5,10|s6,s5,4", r"reviews.csv, rows 2 \(s5\), 3 \(s5\): S5 and s5 differ"),
    ],
)
def test_a_damaged_id_that_is_in_doubt_is_refused(tmp_path, students, reviews, error):
    write_course(tmp_path, students=f"student|{students}", reviews=REVIEWS + reviews)
    with pytest.raises(PeerageError, match=error):
        grades(tmp_path)


def test_a_rating_of_oneself_in_another_case_does_not_count(tmp_path):
    assert grades(write_course(tmp_path, students="student|s5|s6", reviews=REVIEWS + "S5,s5,10|s6,s5,4")) == {"s5": 4}


def test_students_who_are_both_listed_may_have_ids_that_look_alike(tmp_path):
    write_course(tmp_path, students="student|007|7|aB|Ab", reviews=REVIEWS + "007,7,1|7,007,2|aB,Ab,3|Ab,aB,4")
    assert grades(tmp_path) == {"7": 1, "007": 2, "Ab": 3, "aB": 4}


def test_teams_come_from_the_class_list_and_last_until_changed(tmp_path):
    write_course(
        tmp_path,
        students="Email,Name,Group|a@x.edu,Ann Lee,Red|b@x.edu,Bo Wu,Red|c@x.edu,Cy Day,Blue|d@x.edu,Di Fox,Blue",
        authors="assignment,submission,student|hw2,Red,Ann Lee|hw2,Red,Cy Day|hw2,Blue,Bo Wu|hw2,Blue,Di Fox",
        reviews="assignment,"
        + REVIEWS
        + "hw1,c@x.edu,red,1|hw1,b@x.edu,red,10|hw1,a@x.edu,Blue,2|"
        + "hw2,b@x.edu,Red,3|hw2,c@x.edu,Red,10|hw2,a@x.edu,Blue,4|"
        + "hw3,a@x.edu,b@x.edu,5|"
        + "hw4,b@x.edu,Red,6|hw4,c@x.edu,Red,10|hw4,a@x.edu,Blue,7",
    )
    expected = {"a": [1, 3, 6], "b": [1, 4, 5, 7], "c": [2, 3, 6], "d": [2, 4, 7]}
    assert students_get(tmp_path) == [(f"{who}@x.edu", grade) for who, own in expected.items() for grade in own]


def test_teams_last_without_a_class_list_and_an_override_does_not_change_them(tmp_path):
    write_course(
        tmp_path,
        authors="assignment,submission,student,override|hw1,red,a,|hw1,red,b,|hw1,blue,c,|hw2,red,a,1",
        reviews="assignment," + REVIEWS + "hw1,c,red,4|hw1,a,blue,5|hw2,c,red,6|hw2,b,red,10|hw2,a,blue,7",
    )
    assert students_get(tmp_path) == [("a", 1), ("a", 4), ("b", 4), ("b", 6), ("c", 5), ("c", 7)]


def test_a_team_that_is_numbered_like_a_student_is_refused(tmp_path):
    write_course(tmp_path, students="student,team|1,2|2,1|3,1", reviews=REVIEWS + "1,1,4|2,2,5")
    with pytest.raises(PeerageError, match="both a team and a student are called this"):
        grades(tmp_path)


def test_authors_by_name_and_graders_by_address_need_a_class_list(tmp_path):
    reviews = REVIEWS + "ann@x.edu,red,10|cy@x.edu,red,4"
    write_course(tmp_path, reviews=reviews, authors='submission,student|red,"Lee, Ann"|red,Bo Wu')
    with pytest.raises(PeerageError, match="a rating of one's own work would count"):
        grades(tmp_path)
    assert grades(write_course(tmp_path, students=REGISTRAR)) == {"red": 4}


def test_left_may_be_a_date_which_an_import_keeps(tmp_path):
    students = "student,left|a,2026-03-01|b,31/03/2026|c,no|d,|e,yes|f,Mar 3 2026"
    course = write_course(tmp_path / "course", students=students, reviews=REVIEWS + "c,d,4")
    peerage.import_course(write_course(tmp_path, list="student|g") / "list.csv", course)
    assert peerage.grade(course, "mean").course.roster.filter("left")["student"].to_list() == ["a", "b", "e", "f"]
    assert "31/03/2026" in (course / "students.csv").read_text()
    with pytest.raises(PeerageError, match=r"row 2 \(soon\): `left` must be yes, no, a date or blank"):
        grades(write_course(course, students="student,left|a,soon"))


def test_a_registrars_list_takes_grades_to_canvas(tmp_path):
    course = write_course(
        tmp_path / "course", students=REGISTRAR, reviews=BY_ADDRESS, assignments="assignment,max|Essay,10"
    )
    download = "Student,ID,SIS User ID,SIS Login ID,Section,Essay (5)|Points Possible,,,,,10|"
    write_course(tmp_path, download=download + "A,7,20240001,al,S,|B,8,20240002,bw,S,|C,9,20240003,cd,S,")
    out = tmp_path / "upload.csv"
    assert run("export", course, "--method", "mean", "--template", tmp_path / "download.csv", "--out", out) == 0
    assert by(pl.read_csv(out).drop_nulls("ID"), "ID", "Essay (5)") == {7: 2, 8: 5, 9: 8}


def test_someone_whom_the_class_list_lacks_is_named(tmp_path):
    write_course(tmp_path, students=REGISTRAR, reviews=BY_ADDRESS + "|an@x.edu,ann@x.edu,9")
    assert "Not in students.csv, so counted as other people: an@x.edu." in str(peerage.grade(tmp_path, "mean").messages)


def test_a_few_teams_apply_by_name_but_not_by_number(tmp_path):
    for team, expected in (("Red", 4), ("1", 7)):
        reviews = f"{REVIEWS}a,{team},10|c,{team},4|c,2,5|c,3,5"
        write_course(tmp_path, students=f"student,team|a,{team}|b,{team}|c,", reviews=reviews)
        assert grades(tmp_path)[team] == expected


def test_released_grades_stand_when_a_class_list_arrives(tmp_path):
    course = write_course(tmp_path / "course", reviews=BY_ADDRESS, assignments="assignment,max|Essay,10")
    assert run("release", course, "--method", "mean") == 0
    peerage.import_course(write_course(tmp_path, list=REGISTRAR) / "list.csv", course)
    write_course(course, reviews=BY_ADDRESS + "|20240003,Ann Lee,10")
    assert students_get(course) == [("ann@x.edu", 2), ("bo@x.edu", 5), ("cy@x.edu", 8)]


@pytest.mark.parametrize(
    "lists",
    [
        (
            "No.,Student ID,Name,Email|1,100001,Ann Lee,ann@x.edu|2,100002,Bo Wu,bo@x.edu",
            "No.,Student ID,Name,Email|1,100003,Cy Day,cy@x.edu|2,100004,Di Fox,di@x.edu",
        ),
        ("Name,Student ID|Wei Li,100001|Bo Wu,100002", "Name,Student ID|Wei Li,100003|Di Fox,100004"),
    ],
)
def test_two_sections_lists_share_row_numbers_and_names_but_no_student(tmp_path, lists):
    for rows in (*lists, lists[0]):
        peerage.import_course(write_course(tmp_path, list=rows) / "list.csv", tmp_path / "course")
    assert pl.read_csv(tmp_path / "course" / "students.csv")["student"].to_list() == [100001, 100002, 100003, 100004]


def test_a_class_list_with_no_addresses_does_not_let_self_ratings_count(tmp_path):
    students, authors = "Name,Student ID|Ann Lee,10001|Cy Day,10003", "submission,student|Red,Ann Lee|Blue,Cy Day"
    write_course(tmp_path, students=students, authors=authors, reviews=REVIEWS + "ann@x.edu,Red,10|cy@x.edu,Red,4")
    with pytest.raises(PeerageError, match="rating of one's own work would count"):
        peerage.grade(tmp_path)
    write_course(tmp_path, released="submission,grade|Red,7")
    assert students_get(tmp_path) == [("10001", 7)]


def test_those_who_work_alone_keep_their_work_beside_numbered_teams(tmp_path):
    reviews = REVIEWS + "ann,Team 1,10|cy,Team 1,4|ann,cy,2|cy,cy,10"
    write_course(tmp_path, students="student,team|ann,1|bo,1|cy,", reviews=reviews)
    assert students_get(tmp_path) == [("ann", 4), ("bo", 4), ("cy", 2)]


def test_namesakes_in_a_list_of_names_are_not_merged(tmp_path):
    write_course(tmp_path, list="Name,Section|Wei Li,A|Ann Lee,A|Wei Li,B")
    with pytest.raises(PeerageError, match="rows 2, 4: these students have the same name"):
        peerage.import_course(tmp_path / "list.csv", tmp_path / "course")
