"""Situations that real courses produce. Every expected number is worked out by hand."""

import pytest
from support import by

from peerage import PeerageError

PLAIN = "grader,submission,score|"
CRITERIA = "grader,submission,criterion,score|"
TWO_RUBRICS = CRITERIA + "r1,A,c1,4|r1,A,c2,4|r2,A,c1,3|r2,A,c3,3|r2,A,c4,3"


def grades(result):
    return by(result.grades, "submission", "grade")


def notes(result):
    return "\n".join(f"{file}:{row} {reason}" for file, row, reason in result.notes.iter_rows())


def test_a_blank_is_a_review_not_done(graded):
    result = graded(PLAIN + "r1,A,80|r2,A,90|r3,A,")
    assert result.grades.select("grade", "reviews").rows() == [(85, 2)]
    assert by(result.graders, "grader", "completion") == {"r1": 100, "r2": 100, "r3": 0}
    assert "reviews.csv:4 no score" in notes(result)


@pytest.mark.parametrize("rubric", [{}, {"rubric": "criterion,min,max|a,0,5|b,0,5|c,0,5|d,0,5"}])
@pytest.mark.parametrize("skipped", ["|r2,A,c,|r2,A,d,", ""])
def test_a_partial_review_does_not_lower_the_total(graded, rubric, skipped):
    result = graded(CRITERIA + "r1,A,a,5|r1,A,b,5|r1,A,c,5|r1,A,d,5|r2,A,a,5|r2,A,b,5" + skipped, **rubric)
    assert grades(result) == {"A": 20}
    assert "reviews.csv:6 partial review" in notes(result)


def test_the_total_is_the_weighted_sum_of_the_criteria_means(graded):
    rubric = "criterion,min,max,weight|a,0,5,2|b,1,3,1"
    result = graded(CRITERIA + "r1,A,a,4|r1,A,b,1|r2,A,a,2|r2,A,b,|r1,B,a,4|r1,B,b,", rubric=rubric)
    assert grades(result) == {"A": 2 * 3 + 1, "B": pytest.approx(1 + 0.8 * 12)}  # nobody marked B's b


def test_allocated_reviews_that_were_never_begun_count_against_completion_only(graded):
    result = graded(PLAIN + "r1,A,8|r2,A,10", allocation="grader,submission|r1,A|r2,A|r3,A")
    assert grades(result) == {"A": 9}
    assert by(result.graders, "grader", "completion")["r3"] == 0


def test_scores_off_the_scale_are_each_named(graded):
    with pytest.raises(PeerageError, match=r"reviews.csv, rows 2 \(50\), 4 \(-2\).*0 to 5"):
        graded(PLAIN + "r1,A,50|r2,A,3|r3,A,-2", scale=(0, 5))


def test_a_score_that_was_not_allocated_is_noted_and_can_be_excluded(graded):
    allocation = "grader,submission|r1,A"
    result = graded(PLAIN + "r1,A,8|r2,A,2", allocation=allocation)
    assert grades(result) == {"A": 5}
    assert "reviews.csv:3 this grader is not allocated" in notes(result)
    result = graded("grader,submission,score,excluded|r1,A,8,no|r2,A,200,moved", allocation=allocation, scale=(0, 10))
    assert grades(result) == {"A": 8}
    assert "reviews.csv:3 excluded: moved" in notes(result)


def test_excluding_one_criterion_row_sets_the_whole_review_aside(graded):
    result = graded("grader,submission,criterion,score,excluded|r1,A,a,1,|r1,A,b,2,|r2,A,a,5,copied|r2,A,b,5,")
    assert grades(result) == {"A": 3}
    assert result.notes["row"].to_list() == [4, 5]


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ("r1,A,85,2026-01-01|r1,A,,2026-01-02", 85),
        ("r1,A,70,2026-01-02 09:00|r1,A,60,2026-01-02 08:00", 70),
        ("r1,A,70,2026-01-02T09:00:00+02:00|r1,A,60,2026-01-02T08:00:00Z", 60),
        ("r1,A,70,|r1,A,60,", 65),
        ("r1,A,80,|r1,A,80,|r1,A,80,", 80),
    ],
)
def test_a_repeated_review_counts_once(graded, rows, expected):
    result = graded("grader,submission,score,time|" + rows)
    assert result.grades.select("grade", "reviews").rows() == [(expected, 1)]
    assert "duplicate" in notes(result)


def test_declared_rubric_versions_are_averaged_as_percentages(graded):
    rubric = "version,criterion,min,max|old,c1,0,5|old,c2,0,5|new,c1,0,5|new,c3,0,5|new,c4,0,5"
    assert grades(graded(TWO_RUBRICS, rubric=rubric)) == {"A": 70}
    assert grades(graded(TWO_RUBRICS, rubric=rubric, scale=(0, 20))) == {"A": 14}


@pytest.mark.parametrize("rubric", [{}, {"rubric": "criterion,min,max|c1,0,5|c2,0,5|c3,0,5|c4,0,5"}])
def test_an_undeclared_change_of_rubric_names_both_sets(graded, rubric):
    with pytest.raises(PeerageError, match=r"c1, c2,.*c1, c3, c4"):
        graded(TWO_RUBRICS, **rubric)


def test_versions_with_the_same_criteria_must_be_named(graded):
    rubric = "version,criterion,min,max|old,c,0,5|new,c,0,10"
    with pytest.raises(PeerageError, match="`version` column"):
        graded(CRITERIA + "r1,A,c,4|r2,A,c,4", rubric=rubric)
    assert grades(graded("grader,submission,criterion,version,score|r1,A,c,old,4|r2,A,c,new,4", rubric=rubric)) == {
        "A": 60
    }


@pytest.mark.parametrize(("first", "second"), [("1", "2"), ("round 2", "round 10"), ("initial", "final")])
def test_the_latest_round_decides_and_a_fall_back_is_stated(graded, first, second):
    result = graded(f"grader,submission,round,score|r1,A,{first},70|r1,B,{first},80|r1,A,{second},90|r1,B,{second},")
    assert result.grades.select("submission", "grade", "round").rows() == [("A", 90, second), ("B", 80, first)]
    assert f"B has no score in a later round, so its grade falls back to round {first}" in notes(result)
    assert result.graders.height == 1


def test_rounds_in_no_clear_order_are_refused(graded):
    with pytest.raises(PeerageError, match="which round"):
        graded("grader,submission,round,score|r1,A,spring,70|r1,A,autumn,90")


def test_each_round_may_have_its_own_rubric(graded):
    reviews = "grader,submission,round,criterion,score|r1,A,1,x,2|r1,B,1,x,4|r1,A,2,y,15"
    assert grades(graded(reviews, rubric="round,criterion,min,max|1,x,0,5|2,y,0,20")) == {"A": 15, "B": 16}


def test_a_staff_grade_for_a_draft_does_not_decide_the_final_round(graded):
    reviews = "grader,submission,round,score|r1,A,1,70|r1,A,2,90|r1,B,1,50|r1,B,2,60"
    result = graded(reviews, staff="submission,round,score|A,1,40|B,,65")
    assert grades(result) == {"A": 90, "B": 65}
    assert "staff.csv:2 a later round decides" in notes(result)


def test_a_self_rating_is_shown_apart_unless_asked_for(graded):
    course = {"reviews": PLAIN + "a,T,100|r1,T,70|r2,T,74", "authors": "submission,student|T,a|T,b"}
    assert graded(**course).grades.select("grade", "self_rating").rows() == [(72, 100)]
    assert grades(graded(**course, count_self=True)) == {"T": pytest.approx(244 / 3)}


def test_without_authors_a_submission_named_like_a_student_is_theirs(graded):
    assert grades(graded(PLAIN + "a,a,10|b,a,6|a,b,7")) == {"a": 6, "b": 7}


def test_the_review_of_a_student_who_left_counts(graded):
    assert grades(graded(PLAIN + "d,A,60|r1,A,80", students="student,left|d,yes|r1,")) == {"A": 70}


def test_disagreement_comes_first_among_the_checks(graded):
    result = graded(PLAIN + "r1,B,62|r2,B,63|r1,C,30|r2,C,95|r1,D,|r1,E,50|r2,E,90", staff="submission,score|E,70")
    assert result.checks["submission"].to_list() == ["D", "C", "B"]
    assert "30 to 95" in result.checks["reason"][1]


def test_unanimous_scores_are_called_uninformative(graded):
    result = graded(PLAIN + "r1,A,100|r2,A,100|r1,B,100|r2,B,100")
    assert grades(result) == {"A": 100, "B": 100}
    assert any("cannot tell the work apart" in message for message in result.messages)


def test_a_team_review_exported_once_per_member_is_one_review(graded):
    result = graded(PLAIN + "r1,a,80|r1,b,80|r1,c,80", authors="submission,student|T,a|T,b|T,c")
    assert result.grades.select("submission", "grade", "reviews").rows() == [("T", 80, 1)]


def test_numbered_students_are_not_mistaken_for_numbered_submissions(graded):
    result = graded(PLAIN + "3,1,50|3,2,90", authors="submission,student|1,2|2,1")
    assert grades(result) == {"1": 50, "2": 90}


def test_comments_alone_give_no_grade(graded):
    result = graded("grader,submission,score,comment|r1,A,,Nice|r1,B,7,")
    assert result.grades.select("grade", "estimate", "source").row(0) == (None, None, "none")
    assert "no counted score" in result.checks["reason"][0]


def test_staff_criteria_replace_only_their_part(graded):
    reviews = CRITERIA + "r1,A,a,5|r1,A,b,5|r1,A,c,4|r2,A,a,4|r2,A,b,5|r2,A,c,3|r1,B,a,1|r1,B,b,1|r1,B,c,1"
    staff = "submission,criterion,score|A,a,2|A,b,3|B,a,5|B,b,4|B,c,3"
    result = graded(reviews, staff=staff, rubric="criterion,min,max|a,1,5|b,1,5|c,1,5")
    assert result.grades.select("grade", "source").rows() == [(2 + 3 + 3.5, "mixed"), (12, "staff")]


def test_grades_are_on_the_staffs_scale(graded):
    result = graded(PLAIN + "r1,A,4|r2,A,5", assignments="assignment,min,max,staff_min,staff_max|talk,1,5,0,100")
    assert result.grades.select("assignment", "grade", "peer_mean").rows() == [("talk", 87.5, 87.5)]


def test_two_undeclared_scales_are_refused(graded):
    with pytest.raises(PeerageError, match="two scales"):
        graded(PLAIN + "a,A,4|b,A,5|c,A,3|a,B,2|b,B,3|c,B,3", staff="submission,score|A,88")


def test_the_observed_range_is_stated(graded):
    assert "observed range is used for assignment (3 to 9)" in graded(PLAIN + "a,A,3|a,B,9").messages[0]


def test_ids_are_text_and_belong_to_their_assignment(graded):
    result = graded("assignment,grader,submission,score|hw10,g,7,1|hw2,g,7,2|hw2,g,007,3")
    assert result.grades.select("assignment", "submission", "grade").rows() == [
        ("hw2", "007", 3),
        ("hw2", "7", 2),
        ("hw10", "7", 1),
    ]


def test_a_staff_grade_needs_an_assignment_only_where_the_id_is_ambiguous(graded):
    reviews = "assignment,grader,submission,score|1,g,A,1|2,g,A,2|2,g,B,3"
    assert graded(reviews, staff="submission,score|B,2.5").grades["grade"].to_list() == [1, 2, 2.5]
    with pytest.raises(PeerageError, match=r"staff.csv, row 2 \(A\).*`assignment`"):
        graded(reviews, staff="submission,score|A,2")


def test_conflicting_staff_grades_are_refused(graded):
    with pytest.raises(PeerageError, match=r"staff.csv, rows 2 \(5\), 3 \(6\)"):
        graded(PLAIN + "g,A,4", staff="submission,score|A,5|A,6")


def test_a_staff_grade_for_unknown_work_is_kept_and_reported_with_the_nearest_ids(graded):
    result = graded(PLAIN + "g,essay-12,4|g,poem,5", staff="submission,score|Essay12,5")
    assert grades(result)["Essay12"] == 5
    assert "nearest ids: essay-12)" in notes(result)


def test_a_released_grade_stands_until_staff_change_it(graded):
    released = "assignment,submission,grade|hw,A,6|hw,B,6|hw,C,4"
    result = graded(PLAIN + "g,A,9|g,B,9|g,C,4", released=released, staff="submission,score|B,8")
    assert result.grades.select("grade", "source", "estimate").rows() == [
        (6, "released", 9),
        (8, "staff", 9),
        (4, "released", 4),
    ]
    assert result.notes["reason"][0].startswith("entered after this work was released")
    assert result.notes["reason"][1:].to_list() == [
        "hw, A: the released grade 6.0 stands; the data now give 9.0",
        "hw, B: the released grade 6.0 is replaced by the staff's 8.0",
    ]
