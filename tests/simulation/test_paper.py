"""The generator against the ReSAN paper's equations 9-11 and the class that GCN-SOAN's authors published."""

import numpy as np
import polars as pl
import pytest
from scipy.stats import kstest, norm
from simulated import errors

from peerage.simulation import Scenario, generate


def test_default_class_has_the_papers_shape():
    simulated = generate(Scenario())
    assert set(simulated.tables) == {"reviews", "staff", "authors", "assignments"}
    assert [simulated.tables[kind].height for kind in ("reviews", "staff", "authors")] == [1500, 50, 500]
    assert simulated.tables["assignments"].row(0) == ("a1", 0, 1, 0, 1)
    staff = simulated.tables["staff"].join(simulated.truth, on="submission")
    assert staff["score"].equals(staff["grade"])


def test_true_grades_follow_the_mixture():
    grades = generate(Scenario(students=20_000, reviews=1)).truth["grade"]
    assert kstest(grades, lambda x: 0.2 * norm.cdf(x, 0.3, 0.1) + 0.8 * norm.cdf(x, 0.7, 0.1)).statistic < 0.012


def test_mean_and_median_err_as_on_the_published_class():
    scores = errors(generate(Scenario(students=10_000))).group_by("submission")
    by_item = scores.agg(mean=pl.col("error").mean(), median=pl.col("error").median())
    # GCN-SOAN's stored class of 500 gives 0.1271 and 0.1620; one such class is good to about 0.005.
    assert np.sqrt((by_item["mean"] ** 2).mean()) == pytest.approx(0.1271, abs=0.008)
    assert np.sqrt((by_item["median"] ** 2).mean()) == pytest.approx(0.1620, abs=0.008)


def test_bias_and_reliability_follow_equation_11():
    simulated = generate(
        Scenario(students=5000, leniency=-0.1, noise=0.05, skill_effect=0.8, weak_share=0, strong_mean=0.6)
    )
    own = simulated.tables["authors"].join(simulated.truth, on="submission").select(grader="student", own="grade")
    reviews = errors(simulated).join(own, on="grader")
    assert kstest((reviews["error"] + 0.1) / (0.05 * (1 - 0.8 * reviews["own"])), "norm").statistic < 0.015


@pytest.mark.parametrize("chance", [0.05, 0.5, 1])
def test_friends_are_an_erdos_renyi_graph_and_give_full_marks(chance):
    simulated = generate(Scenario(students=200, reviews=10, friendship=chance, noise=0, weak_share=1))
    ties = simulated.tables["relations"].select("student", "other").rows()
    assert (
        len(set(ties)) == len(ties) == pytest.approx(19_900 * chance, abs=4 * np.sqrt(19_900 * chance * (1 - chance)))
    )
    assert all(student < other for student, other in ties)
    friends = set(map(frozenset, ties))
    for grader, author, score, grade in errors(simulated).select("grader", "student", "score", "grade").rows():
        assert score == (1 if {grader, author} in friends else grade)


def test_a_large_class_with_ties_needs_no_square_matrix():
    ties = generate(Scenario(students=100_000, reviews=1, friendship=1e-5)).tables["relations"]
    assert ties.height == pytest.approx(50_000, rel=0.02)
    assert (ties["student"] < ties["other"]).all()
