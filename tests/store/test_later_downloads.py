"""Later downloads of forms that the reader has to recognise, or to ask about."""

import zipfile
from contextlib import suppress

import polars as pl
import pytest
from support import by, write_course

import peerage
from peerage import PeerageError
from peerage.course.reading import UnclearColumns
from peerage.course.tables import Table
from peerage.store.merging.responses import corrections, responses

FORM = "Timestamp,Email Address,Presenter,Content,Delivery,Comments for the presenter"
PEOPLE = ("ann", "bob", "cyd", "dee")


def talks(day=13, speakers=("Oli", "Una"), people=PEOPLE):
    return [
        f"2026-03-{day} 10:{at}{turn}:30,{who}@x.edu,{name},{1 + (at + day) % 5},{1 + (turn + 2 * at) % 5},Clear to me"
        for at, who in enumerate(people)
        for turn, name in enumerate(speakers)
    ]


def teammates(when=""):
    pairs = [(a, b) for a in PEOPLE for b in PEOPLE if a != b]
    return [f"{a},{b},{1 + at % 5},{when}" for at, (a, b) in enumerate(pairs)]


@pytest.fixture
def course(tmp_path):
    return tmp_path / "course"


@pytest.fixture
def bring(tmp_path, course):
    def bring(name, rows, header=FORM, **options):
        write_course(tmp_path, **{name: "|".join([header, *rows])})
        return peerage.import_course(tmp_path / f"{name}.csv", course, **options)

    return bring


def table(course, name="reviews"):
    return pl.read_csv(course / f"{name}.csv")


def actions(done):
    return done.assignments.select("assignment", "action", "reviews").rows()


def test_a_pasted_answer_by_positions_is_remembered_also_for_a_zip(bring, course, tmp_path):
    header, rows = "Zork,Blorb,Aa,Bb,Summe", ["ann,Oli,1,2,9", "bob,Oli,3,4,9", "ann,Una,5,5,1", "bob,Una,4,4,2"]
    bring("a", rows, header, layout="criteria", columns={"grader": "#1", "submission": "#2", "score": "#3-4"})
    with zipfile.ZipFile(download := tmp_path / "a.csv (1).zip", "w") as archive:
        archive.writestr("a.csv", "\n".join([header, *rows, "cyd,Una,1,2,3"]))
    assert actions(peerage.import_course(download, course)) == [("a", "refreshed", 5)]
    assert by(peerage.grade(course, "mean").grades, "submission", "grade") == {"Oli": 5, "Una": 7}


def test_one_late_row_is_read_as_its_form_was(bring):
    header = "Responseid,RaterEmail,SpeakerPick,Q1_1,Q1_2"
    said = ["Weak 1", "Fair 3", "Solid 4", "Superb 5"]
    rows = [
        f"{101 + at},{PEOPLE[at % 4]}@x.edu,{['Oli', 'Una'][at // 4]},{said[at % 3]},{said[at // 2]}" for at in range(8)
    ]
    bring("talks", rows, header)
    late = bring("late", ["109,eve@x.edu,Oli,Weak 1,Solid 4"], header, assignment="talks")
    assert actions(late) == [("talks", "extended", 1)] and late.readings[0].columns["score"] == ("Q1_1", "Q1_2")


def test_a_question_that_nobody_had_answered_is_not_left_out(bring, course):
    header, rows = f"{FORM},Slides", [f"{row}," for row in talks()]
    bring("talks", rows, header)
    bring("final", [f"{row},{1 + at % 3}" for at, row in enumerate(talks(20))], header)
    assert "Slides" in table(course).filter(assignment="final")["criterion"]


def test_comments_that_are_now_for_staff_reach_no_student(bring, course):
    bring("talks", talks(), columns={"comment": "#6"})
    bring("final", talks(20), FORM.replace("the presenter", "the instructor only"))
    final = table(course).filter(assignment="final")
    assert final["comment"].count() == 0 < final["private"].count()


def test_a_changed_private_comment_is_noted(bring):
    header = FORM.replace("the presenter", "the instructor only")
    bring("talks", talks(), header)
    notes = bring("talks", [talks()[0].replace("Clear to me", "Copied"), *talks()[1:]], header).notes
    assert notes.select("row", "reason").rows() == [
        (2, "ann@x.edu's review of Oli: the private comment was Clear to me and is now Copied")
    ]


def test_a_form_that_was_not_emptied_counts_no_response_in_two_weeks(bring, course):
    bring("talks", talks())
    both = [*talks(), *talks(20, ("Pia", "Raj"))]
    assert actions(bring("talks", both, assignment="week 2")) == [("week 2", "added", 8)]
    both += talks(21, ["Pia"], ["eve"])
    with pytest.raises(PeerageError, match="has the responses of talks and week 2"):
        bring("talks", both)
    assert actions(bring("talks", both, assignment="week 2")) == [("week 2", "refreshed", 9)]
    assert actions(bring("talks", both[:16], assignment="talks")) == [("talks", "refreshed", 8)]


@pytest.mark.parametrize(
    ("file", "first", "second"),
    [
        ("again", teammates("2026-03-13"), teammates("2026-03-20")),
        ("sprint 2", teammates(), teammates()),
        ("retrospective", teammates(), ["ann,bob,4,", *teammates()[1:]]),
    ],
)
def test_teammates_who_rate_alike_next_week_do_not_overwrite_this_one(bring, file, first, second):
    bring("sprint 1", first, "grader,submission,score,time")
    with pytest.raises(PeerageError, match="looks like a copy of sprint 1"):
        bring(file, second, "grader,submission,score,time")


def test_criterion_scales_outlast_a_reworded_question_and_carry_to_next_week(bring, course):
    bring("talks", talks(), criterion_scales={"Content": (1, 5), "*": (0, 5)})
    header = FORM.replace("Content", "Content and ideas")
    assert actions(bring("talks (1)", talks(people=[*PEOPLE, "eve"]), header)) == [("talks", "refreshed", 10)]
    bring("final", talks(20), header)
    assert table(course, "rubric").select("assignment", "criterion", "min", "max").rows() == [
        ("talks", "Content", 1, 5),
        ("talks", "Delivery", 0, 5),
        ("final", "Content and ideas", 1, 5),
        ("final", "Delivery", 0, 5),
    ]
    changed = bring("final", talks(20), header, criterion_scales={"*": (0, 10)})
    assert any("was 0 to 5, and is now 0 to 10" in message for message in changed.messages)


def test_a_folder_with_a_file_from_each_grader_is_remembered(tmp_path, course):
    (forms := tmp_path / "forms").mkdir()
    write_course(forms, ann="Zork,Aa|Oli,3|Una,4", bob="Zork,Aa|Oli,5|Una,1")
    peerage.import_course(forms, course, layout="file-rater", columns={"submission": "Zork", "score": "Aa"})
    write_course(forms, cyd="Zork,Aa|Oli,2|Una,2")
    assert actions(peerage.import_course(forms, course)) == [("forms", "refreshed", 6)]


def test_the_columns_of_staff_grades_and_class_lists_are_remembered(bring, course, tmp_path):
    staff = write_course(tmp_path, marks="Zork,Aa|Oli,7") / "marks.csv"
    bring("talks", talks(), staff=staff, columns={"staff.submission": "Zork", "staff.score": "#2"})
    write_course(tmp_path, marks="Zork,Aa|Una,6")
    bring("final", talks(20), staff=staff)
    assert table(course, "staff").select("assignment", "submission", "score").rows() == [
        ("talks", "Oli", 7),
        ("final", "Una", 6),
    ]
    bring("class", ["ann@x.edu,Ann A"], "Blorb,Bb", columns={"students.student": "Blorb", "students.name": "Bb"})
    bring("class (1)", ["ann@x.edu,Ann A", "bob@x.edu,Bob B"], "Blorb,Bb")
    assert table(course, "students")["name"].to_list() == ["Ann A", "Bob B"]


def test_an_error_in_the_merged_course_names_the_work(bring, course):
    bring("talks", talks())
    write_course(course, staff="assignment,submission,score|talks,Una,10")
    with pytest.raises(PeerageError, match=r"In staff\.csv, the work Una in talks \(10\): ") as error:
        bring("talks", talks(), staff_scale=(0, 5))
    assert "row" not in str(error.value)


def test_names_that_are_typed_in_another_case_are_the_courses_own(bring, course):
    header = FORM.replace("Email Address", "Your name")
    bring("talks", [row.replace("@x.edu", " Lee") for row in talks()], header)
    bring("final", [row.replace("@x.edu", " LEE") for row in talks(20)], header)
    bring("late", ["2026-03-21 09:00:01,eve,OLI,1,2,"], header, assignment="final", add=True)
    assert set(table(course)["grader"]) == {"eve", *(f"{name} Lee" for name in PEOPLE)}
    assert set(table(course)["submission"]) == {"Oli", "Una"}


def test_what_was_only_recognised_does_not_become_a_choice(bring, course):
    for _ in range(2):
        bring("talks", talks())
    bring("final", [f"{row},{1 + at % 3}" for at, row in enumerate(talks(20))], f"{FORM},Slides")
    assert "Slides" in table(course)["criterion"]


def test_a_total_that_next_weeks_matrix_adds_is_nobodys_work(bring, course):
    bring("one", ["ann,,3,4", "bob,5,,2", "cyd,1,4,"], "Reviewer,ann,bob,cyd")
    with suppress(UnclearColumns):  # asking is right too
        bring("two", ["ann,,1,2,3", "bob,2,,5,7", "cyd,4,5,,9"], "Reviewer,ann,bob,cyd,Total")
    assert set(table(course)["submission"]) == {"ann", "bob", "cyd"}


def test_a_form_with_two_header_rows_is_asked_about_a_new_column_of_numbers(bring):
    header, names = "Reviewer,Author,Talk,|,,Idea,Delivery", {"grader": "#1", "submission": "#2", "score": "#3-4"}
    rows = ["ann,Oli,1,2", "bob,Oli,3,4", "ann,Una,5,5", "bob,Una,4,4"]
    bring("one", rows, header, layout="criteria", columns=names)
    with pytest.raises(UnclearColumns, match=r"columns that one\.csv did not: Talk \[Slides\]"):
        bring("one", [f"{row},2" for row in rows], header.replace("|", ",|") + ",Slides")


def test_a_corrected_name_is_sought_only_where_most_of_its_scores_recur():
    def sent(**scores):
        rows = [(f"g{at}", name, score) for name, each in scores.items() for at, score in enumerate(each)]
        return responses(Table.of("reviews", pl.DataFrame(rows, ["grader", "submission", "score"], orient="row")).rows)

    moves = corrections(sent(Bleu=[1, 2, 3], Reds=[6, 7, 8]), sent(Blue=[1, 2, 4], Rods=[6, 9, 9]), "submission")
    assert sorted(moves.select("grader", "submission", "now").rows()) == [
        ("g0", "Bleu", "Blue"),
        ("g1", "Bleu", "Blue"),
    ]
