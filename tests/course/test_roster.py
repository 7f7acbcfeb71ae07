"""One identity for each student."""

import polars as pl
from support import write_course

import peerage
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
