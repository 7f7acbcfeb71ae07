"""Reviewer grades: small courses worked by hand, then strategies in simulation."""

import polars as pl
import pytest
from reviewing import CHOSEN, HONEST, STRATEGIES, assessed
from simulated import EVERYTHING, course_of
from support import by, matrix, write_course

import peerage
from peerage.advice.reviewers.reference import Judged
from peerage.simulation import Scenario, generate

PERCENT = "assignment,min,max|a,0,100"


@pytest.fixture
def graders(tmp_path):
    def grade(reviews, assignments=PERCENT, count_self=False, **tables):
        folder = write_course(tmp_path, reviews=reviews, assignments=assignments, **tables)
        return peerage.grade(folder, method="mean", count_self=count_self).graders

    return grade


def grades(table):
    return by(table, "grader", "review_grade")


def test_two_reviewers_who_disagree_are_too_little_evidence(graders):
    assert grades(graders(matrix("10 95"))) == {"a": None, "b": None}


def test_accuracy_and_completion_are_apart(graders):
    table = graders("grader,submission,score|a,w1,80|a,w2,|a,w3,|a,w4,|b,w1,79|c,w1,81|d,w1,")
    assert table.filter(grader="a").select("review_grade", "completion").row(0) == (100, 25)
    assert table.filter(grader="d").select("review_grade", "completion").row(0) == (None, 0)


def test_the_one_who_agrees_with_staff_is_the_accurate_one(graders):
    found = grades(graders(matrix("100 100 60"), staff="submission,score|w1,60"))
    assert found["c"] == 100
    assert found["a"] == found["b"] < 5


def test_index_of_agreement_by_hand(graders):
    # Staff give 40 and 80: the average is 60, and the leeway (20 / 2)² + 2² = 104 for each review.
    found = grades(graders(matrix("40 50 60 80|80 80 60 40"), staff="submission,score|w1,40|w2,80"))
    expected = {"a": 1, "b": 1 - 100 / (900 + 1600 + 208), "c": 1 - 800 / (800 + 208), "d": 1 - 3200 / (3200 + 208)}
    assert found == pytest.approx({grader: 100 * index for grader, index in expected.items()}, abs=0.01)


def test_unanimous_reviews_prove_nothing(graders):
    table = graders(matrix("|".join(["100 100 100"] * 12)))
    assert table["review_grade"].count() == table["flags"].count() == 0


def test_self_ratings_judge_nobody_even_when_they_count(graders):
    table = graders(matrix("100 50 50"), authors="submission,student|w1,a", count_self=True)
    assert table["review_grade"].count() == 0


def test_a_course_without_scores(graders):
    table = graders("grader,submission,score|a,w1,|b,w1,", staff="submission,score|w1,60")
    assert table.select("review_grade", "completion", "flags").rows() == [(None, 0, None)] * 2


def test_staff_on_another_scale_give_the_order_but_not_the_level(graders):
    found = grades(
        graders(
            matrix("1 1 1 5|2 2 2 5|3 3 3 5|4 4 4 5|5 5 5 5|1 1 1 5|3 3 3 5|5 5 5 5"),
            assignments="assignment,min,max,staff_min,staff_max|a,1,5,0,100",
            staff="submission,score|w1,80|w2,85|w3,90|w4,95|w5,100|w6,80|w7,90|w8,100",
        )
    )
    assert found["a"] > 80 > 50 > found["d"]


def test_own_score_is_no_part_of_the_reference():
    simulated = generate(Scenario(students=100, staff=0))
    reviews = simulated.tables["reviews"]
    low, high = (
        Judged.of(course_of(simulated, reviews=reviews.with_columns(reviews["score"].clone().scatter(0, score))))
        for score in (0.0, 1.0)
    )
    assert (low.score[0], high.score[0]) == (0, 1)
    assert low.standard[0] == pytest.approx(high.standard[0], abs=0.002)
    assert high.standard[1] - low.standard[1] > 0.1


def test_row_order_and_method_change_nothing(tmp_path):
    tables = generate(EVERYTHING).tables
    shuffled = {kind: rows.sample(fraction=1, shuffle=True, seed=0) for kind, rows in tables.items()}
    shuffled["assignments"] = tables["assignments"]
    first = peerage.grade(write_course(tmp_path / "first", **tables), method="mean")
    second = peerage.grade(write_course(tmp_path / "second", **shuffled), method="lauw")
    columns = ["assignment", "grader", "review_grade", "flags", "completion"]
    assert first.graders.select(columns).equals(second.graders.select(columns))


@pytest.mark.parametrize(
    "scenario", [Scenario(), HONEST, HONEST.with_fields(staff=0)], ids=["paper", "demo", "no staff"]
)
def test_honest_reviewing_beats_every_strategy_that_skips_the_reading(scenario):
    simulated = generate(scenario.with_fields(students=2000 // scenario.assignments))
    mean = {name: assessed(simulated, STRATEGIES[name]).filter("chosen")["review_grade"].mean() for name in STRATEGIES}
    assert mean["honest"] > 8 + max(mean[name] for name in ("class average", "staff average", "full marks", "random"))


@pytest.mark.parametrize("fields", [{"leniency": 0.25}, {"flat_graders": 0.3, "random_graders": 0.2}])
def test_the_careful_dissenter_comes_first_even_on_work_that_staff_did_not_see(fields):
    simulated = generate(HONEST.with_fields(students=300, **fields))
    seen = simulated.tables["reviews"].filter(CHOSEN).select("assignment", "submission")
    simulated.tables["staff"] = simulated.tables["staff"].join(seen, on=seen.columns, how="anti")
    table = assessed(simulated, STRATEGIES["careful"])
    dissenters, careless = table.filter("chosen"), table.filter(~pl.col("chosen"), pl.col("kind") != "honest")
    conformists = assessed(simulated).filter("chosen")  # the same students on the same work, marking as the class does
    assert dissenters["review_grade"].mean() > conformists["review_grade"].mean() + 10
    assert careless.is_empty() or dissenters["review_grade"].mean() > careless["review_grade"].mean() + 20
    assert dissenters["flags"].count() == 0


def test_a_ring_does_not_gain_by_agreeing_with_itself():
    table = assessed(generate(HONEST.with_fields(students=200, colluders=0.2, ring_access=1)))
    mean = by(table.group_by("kind").agg(pl.col("review_grade").mean()), "kind", "review_grade")
    assert mean["colluder"] < mean["honest"] - 10
