"""Work waits for the criteria that only staff mark."""

from support import by

RUBRIC = "criterion,min,max|Talk,0,10|Report,0,20"
REVIEWS = "grader,submission,criterion,score|x,A,Talk,7|x,B,Talk,7|x,C,Talk,7"


def held(result):
    return result.grades.drop_nulls("hold")["submission"].to_list()


def test_work_is_held_until_staff_mark_their_criteria_or_the_whole(graded):
    assert held(graded(REVIEWS, rubric=RUBRIC)) == ["A", "B", "C"]
    result = graded(REVIEWS, rubric=RUBRIC, staff="submission,criterion,score|A,Report,12|B,,20")
    assert held(result) == ["C"]
    assert by(result.grades.head(2), "submission", "grade") == {"A": 7 + 12, "B": 20}
    assert "no peer marks" in result.grades["hold"][2]


def test_a_criterion_that_some_reviewers_skipped_holds_nothing(graded):
    assert held(graded(REVIEWS + "|x,A,Report,14", rubric=RUBRIC)) == []


def test_a_criterion_that_does_not_count_holds_nothing(graded):
    assert held(graded(REVIEWS, rubric="criterion,min,max,weight|Talk,0,10,1|Report,0,20,0")) == []


def test_an_unused_version_of_the_rubric_holds_nothing(graded):
    assert held(graded(REVIEWS, rubric="criterion,min,max,version|Talk,0,10,1|Talk,0,10,2|Report,0,20,2")) == []


def test_reviews_that_give_only_totals_hold_nothing(graded):
    assert held(graded("grader,submission,score|x,A,21|x,B,24", rubric=RUBRIC)) == []
