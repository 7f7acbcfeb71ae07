"""Flags spare honest students and find offenders."""

import polars as pl
import pytest
from reviewing import CHOSEN, HONEST, HONEST_SHAPES, OFFENCES, SCORE, STRATEGIES, TOP, assessed, caught

from peerage.simulation import generate


@pytest.mark.parametrize("shape", HONEST_SHAPES)
def test_under_one_percent_of_honest_students_are_flagged(shape):
    scenario = HONEST_SHAPES[shape]
    if scenario.students == HONEST.students and scenario.team_size == 1:
        scenario = scenario.with_fields(students=1000)  # one large class is quicker than many small ones
    seeds = range(min(1000 // scenario.students, 12))
    flags = pl.concat(assessed(generate(scenario, seed)).unique("grader") for seed in seeds)["flags"]
    assert flags.count() <= max(1, 0.01 * len(flags))


@pytest.mark.parametrize("offence", OFFENCES)
def test_offenders_with_enough_reviews_are_caught(offence):
    students = caught(OFFENCES[offence], HONEST.with_fields(students=400, assignments=6), seed=0)
    assert students.filter("guilty")["named"].mean() >= 0.7
    assert students.filter(~pl.col("guilty"))["flags"].is_not_null().mean() < 0.01


@pytest.mark.parametrize("strategy", ["full marks", "random"])
def test_three_reviews_are_too_few_to_accuse(strategy):
    simulated = generate(HONEST.with_fields(students=200, assignments=1, reviews=3))
    assert assessed(simulated, STRATEGIES[strategy])["flags"].count() == 0


def test_favouring_declared_friends_is_found():
    students = assessed(generate(HONEST.with_fields(students=400, assignments=8, friendship=0.1))).unique("grader")
    assert students["flags"].str.contains("collusion").sum() > 20


@pytest.mark.parametrize("seed", range(3))
def test_being_favoured_accuses_nobody(seed):
    favoured = CHOSEN & (pl.col("submission") == "w10")
    simulated = generate(HONEST.with_fields(students=12, reviews=11, assignments=30, weak_share=1), seed)
    assert assessed(simulated, pl.when(favoured).then(TOP).otherwise(SCORE))["flags"].count() == 0
