"""What each student owed, and who is missing work or reviews."""

import polars as pl
import pytest
from support import COURSES, by, needs_real_courses, run, write_course

import peerage
from peerage import PeerageError
from peerage.course import threads

# A form: ann did three reviews, bob two, cy one and di none. Nobody reviewed any work of eve's.
FORM = "grader,submission,score|ann,bob,7|ann,cy,8|ann,di,6|bob,ann,9|bob,di,5|cy,ann,8"
ROSTER = (
    "student,name,section,left|ann,Ann Lee,A,|bob,Bob Ng,A,|cy,Cy Roy,B,|di,Di Wu,B,|eve,Eve Oz,B,|fay,Fay Li,B,yes"
)
TWO = "assignment,max,required_reviews|essay,10,2"


def asks_for_the_number(result):
    return any("`required_reviews`" in message for message in result.messages)


def test_every_enrolled_student_owes_the_required_reviews(graded):
    result = graded(FORM, students=ROSTER, assignments=TWO)
    assert result.graders.select("grader", "reviews", "completion", "name").rows() == [
        ("ann", 3, 100, "Ann Lee"),
        ("bob", 2, 100, "Bob Ng"),
        ("cy", 1, 50, "Cy Roy"),
        ("di", 0, 0, "Di Wu"),
        ("eve", 0, 0, "Eve Oz"),
    ]
    assert result.missing.rows() == [
        ("essay", "eve", "Eve Oz", "B", "work", "handed in nothing"),
        ("essay", "cy", "Cy Roy", "B", "reviews", "did 1 of 2 reviews"),
        ("essay", "di", "Di Wu", "B", "reviews", "did 0 of 2 reviews"),
        ("essay", "eve", "Eve Oz", "B", "reviews", "did 0 of 2 reviews"),
    ]
    assert not asks_for_the_number(result)


@pytest.mark.parametrize("tables", [{}, {"authors": "submission,student|ann,ann|bob,bob|cy,cy|di,di"}])
def test_with_no_roster_the_authors_owe_them(graded, tables):
    result = graded(FORM, assignments=TWO, **tables)
    assert by(result.graders, "grader", "completion") == {"ann": 100, "bob": 100, "cy": 50, "di": 0}


def test_someone_who_left_owes_nothing_and_nor_does_anyone_before_reviewing_begins(graded):
    students = "student,left|ann,|bob,|cy,yes|di,yes"
    reviews = pl.read_csv(FORM.replace("|", "\n").encode()).with_columns(assignment=pl.lit("essay"))
    result = graded(reviews, students=students, assignments=TWO + "|talk,10,2")
    assert result.graders.select("grader", "completion").rows() == [("ann", 100), ("bob", 100), ("cy", None)]
    assert result.missing.is_empty()


def test_each_round_asks_for_the_required_number(graded):
    reviews = "grader,submission,score,round|a,x,5,1|a,y,6,1|a,z,7,1|b,x,5,1|b,y,6,1|b,x,7,2"
    assert by(graded(reviews, assignments=TWO).graders, "grader", "completion") == {"a": 50, "b": 75}


def test_a_form_alone_leaves_completion_unknown(graded):
    result = graded(FORM)
    assert by(result.graders, "grader", "completion") == {"ann": None, "bob": None, "cy": None}
    assert result.missing.select("student", "reason").rows() == [("di", "did no reviews")]
    assert asks_for_the_number(result)


def test_the_number_is_asked_for_only_where_students_differ(graded):
    even = "grader,submission,score|ann,bob,7|bob,ann,8"
    assert not asks_for_the_number(graded(even))
    assert asks_for_the_number(graded(even, students="student|ann|bob|cy"))


def test_an_allocation_says_what_is_owed_and_who_owes_nothing(graded):
    result = graded("grader,submission,score|ann,bob,7", allocation="grader,submission|ann,bob|ann,cy|bob,ann")
    assert by(result.graders, "grader", "completion") == {"ann": 50, "bob": 0}
    assert by(result.missing, "student", "reason") == {"ann": "did 1 of 2 reviews", "bob": "did 0 of 1 review"}


def test_nobody_is_said_to_have_handed_in_nothing_while_some_work_has_no_author(graded):
    reviews = "grader,submission,score|ann,w2,7|bob,w1,8"
    assert graded(reviews).missing.is_empty()
    missing = graded(reviews, authors="submission,student|w1,ann").missing
    assert by(missing, "student", "reason") == {"bob": "no submission is known to be theirs"}


@pytest.mark.parametrize("number", ["-1", "2.5", "1000000"])
def test_the_required_number_is_a_count(graded, number):
    with pytest.raises(PeerageError, match=r"row 2 .*whole number"):
        graded(FORM, assignments=f"assignment,required_reviews|essay,{number}")


def test_a_row_for_no_reviews_does_not_erase_a_reputation(tmp_path):
    course = write_course(tmp_path / "course", reviews=FORM)
    earlier = "grader,reputation,bias,reviews,name|ann,3,0.1,6,Ann Lee"
    write_course(tmp_path, short=earlier, long=earlier + "|ann,,,0,Ann Lee")
    short, long = (peerage.grade(course, initial=tmp_path / f"{name}.csv") for name in ("short", "long"))
    assert short.grades.equals(long.grades)
    assert not short.grades.equals(peerage.grade(course).grades)


def test_the_command_and_the_report_name_who_is_missing(tmp_path, capsys):
    course = write_course(tmp_path / "course", reviews=FORM, students=ROSTER, assignments=TWO)
    assert run("grade", course, "--out", tmp_path / "out") == 0
    printed, report = capsys.readouterr().out, (tmp_path / "out" / "report.html").read_text("utf-8")
    assert "No work for an assignment, in missing.csv: 1 student (Eve Oz)." in printed
    assert "Too few reviews, in missing.csv: 3 students (Cy Roy, Di Wu, Eve Oz)." in printed
    assert "<li>Di Wu <small>0 of 2</small></li>" in report.partition("Students who did no reviews")[2]
    for name, last in {"grades": "authors", "checks": "authors", "graders": "name", "missing": "reason"}.items():
        assert pl.read_csv(tmp_path / "out" / f"{name}.csv").columns[-1] == last


@pytest.mark.parametrize(
    ("tables", "said"), [({}, "You did 1 review."), ({"assignments": TWO}, "You did 1 of your 2 reviews.")]
)
def test_feedback_says_what_was_owed_only_if_that_is_known(tmp_path, tables, said):
    course = write_course(tmp_path / "course", reviews=FORM, **tables)
    assert said in peerage.feedback(course, scale=(0, 10), include_held=True).letters["cy"].message()


@needs_real_courses
def test_those_who_reviewed_nothing_in_real_courses_are_listed():
    assert peerage.grade(COURSES / "mooc", "mean").missing.filter(missing="reviews").height == 90
    missing = peerage.grade(COURSES / "data-structures-c", "mean").missing
    assert missing.filter(student="s0028").select("assignment", "reason").rows() == [("dsC3", "did no reviews")]


def circle(assignment, students):
    """Reviews in which each of these one-letter students reviews the next."""
    pairs = zip(students, students[1:] + students[0], strict=True)
    return "".join(f"|{assignment},{grader},{author},{ord(grader) % 7}" for grader, author in pairs)


SESSIONS = "assignment,grader,submission,score" + circle("mon", "abcd") + circle("tue", "efgh")


def test_nobody_is_missing_from_another_session(graded):
    result = graded(SESSIONS + "|tue,e,i,5", assignments="assignment,max,required_reviews|mon,10,1|tue,10,1")
    assert result.missing.select("assignment", "student", "reason").rows() == [("tue", "i", "did 0 of 1 review")]
    assert result.graders["grader"].to_list() == list("abcdefghi")
    assert any("Only part of the class seems to belong in mon" in message for message in result.messages)


@pytest.fixture
def sessions(tmp_path):
    students, assignments = "student|" + "|".join("abcdefgh"), "assignment,max,required_reviews|mon,10,1|tue,10,1"
    return write_course(tmp_path / "course", reviews=SESSIONS, students=students, assignments=assignments)


def noted(done, words):
    return "".join(done.notes.filter(pl.col("reason").str.contains(words))["who"])


def test_the_gradebook_has_no_row_for_another_session(sessions):
    assert peerage.student_grades(sessions).filter(assignment="mon")["student"].to_list() == list("abcd")


@pytest.mark.parametrize("give", [peerage.export, peerage.feedback])
def test_those_of_another_session_are_named_only_if_they_get_nothing(sessions, give):
    assert noted(give(sessions, assignments="mon"), "another session") == "efgh"
    assert noted(give(sessions), "another session") == ""


def test_a_student_of_another_session_can_be_amended_and_unamended(sessions):
    assert peerage.amend(sessions, "e", "set", 7, assignment="mon", reason="oral")["grade"].to_list() == [7]
    assert peerage.amend(sessions, "e", "remove", assignment="mon").select("student", "grade").rows() == [("e", None)]


def test_a_zero_that_was_released_before_their_session_met_is_pointed_out(sessions):
    write_course(sessions, reviews="assignment,grader,submission,score" + circle("mon", "abcd"))
    peerage.release(sessions)
    assert noted(peerage.export(sessions), "withdraw it") == ""
    write_course(sessions, reviews=SESSIONS)
    assert noted(peerage.export(sessions), "withdraw it") == "efgh"
    peerage.release(sessions, "mon", withdraw=True, students=list("efgh"))
    assert peerage.student_grades(sessions).filter(assignment="mon")["reviewing"].count() == 4


def test_sessions_raise_no_question_of_the_number_owed(graded):
    result = graded(SESSIONS)
    assert result.missing.is_empty()
    assert not asks_for_the_number(result)


def test_a_student_of_no_session_is_missing_from_each(graded):
    result = graded(SESSIONS, students="student|" + "|".join("abcdefghz"))
    assert result.missing.filter(missing="work").select("assignment", "student").rows() == [("mon", "z"), ("tue", "z")]


def test_a_week_that_few_have_begun_is_no_session(graded):
    result = graded("assignment,grader,submission,score" + circle("one", "abcdef") + circle("two", "abg"))
    assert result.missing.filter(missing="work", assignment="two")["student"].to_list() == list("cdef")


def test_where_students_take_turns_only_one_without_a_turn_lacks_work(graded):
    turns = {"one": "abc", "two": "def"}
    rows = (f"|{week},{by},{of},7" for week in turns for of in turns[week] for by in "abcdefg" if by != of)
    result = graded("assignment,grader,submission,score" + "".join(rows))
    assert result.missing.select("assignment", "student", "missing").rows() == [
        ("one", "g", "work"),
        ("two", "g", "work"),
    ]
    assert any("take turns in one, two" in message for message in result.messages)


def owing_one_each(graded, reviews, *assignments, **tables):
    """Who gets 0 for completion in each assignment, where each student owes one review."""
    required = "assignment,max,required_reviews" + "".join(f"|{name},10,1" for name in assignments)
    graders = graded("assignment,grader,submission,score" + reviews, assignments=required, **tables).graders
    return dict(graders.filter(completion=0).group_by("assignment").agg(pl.col("grader").str.join()).rows())


def test_one_visitor_does_not_join_two_small_sessions(graded):
    assert owing_one_each(graded, circle("mon", "abcdef") + circle("tue", "aghijk"), "mon", "tue") == {}


@pytest.mark.parametrize(("late", "zeros"), [("xyz", {}), ("xy", {"essay": "xy"})])
def test_the_class_owes_nothing_in_a_make_up(graded, late, zeros):
    assert owing_one_each(graded, circle("essay", "abcdef") + circle("again", late), "essay", "again") == zeros


def test_a_talk_that_is_still_to_come_excuses_no_absence(graded):
    authors = "assignment,submission,student|one,a,a|two,x,x|three,y,y|four,z,z"
    reviews = "".join(f"|one,{grader},a,7" for grader in "bcdef")
    assert owing_one_each(graded, reviews, "one", authors=authors) == {"one": "axyz"}


def test_a_turn_to_present_does_not_stand_in_for_the_whole_classs_essay(graded):
    turns = {"one": "abcde", "two": "fghij", "three": "xyz"}
    talks = (f"|{week},{by},{of},7" for week in turns for of in turns[week] for by in "abcdefghijxyz" if by != of)
    missing = graded("assignment,grader,submission,score" + circle("essay", "abcdefghij") + "".join(talks)).missing
    assert missing.filter(missing="work").select("assignment", "student").rows() == [("essay", each) for each in "xyz"]


@pytest.mark.parametrize(
    ("first_round", "so_far", "held"), [("", "ab", "cdef"), ("abcdef", "ab", "cdef"), ("", "abc", "")]
)
def test_nobody_is_given_zero_while_most_required_reviews_are_to_come(tmp_path, first_round, so_far, held):
    rounds = (circle(f"{number},essay", each) for number, each in enumerate((first_round, so_far), 1) if each)
    course = write_course(
        tmp_path / "course",
        reviews="round,assignment,grader,submission,score" + "".join(rounds),
        students="student|" + "|".join("abcdef"),
        assignments="assignment,max,required_reviews|essay,10,1",
    )
    students = peerage.release(course).students
    assert "".join(students.drop_nulls("reviewing_hold")["student"]) == held
    assert "".join(students.filter(pl.col("reviewing").is_null())["student"]) == held


def test_threads_change_nothing(monkeypatch):
    tables = peerage.simulate(students=30, assignments=3, seed=1).tables
    alone = peerage.grade(tables)
    monkeypatch.setattr(threads, "_LEAST_SHARED", 0)
    shared = peerage.grade(tables)
    assert all(table.equals(shared.files[name]) for name, table in alone.files.items())
