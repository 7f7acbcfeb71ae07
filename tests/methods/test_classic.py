"""PeerRank, RankwithTA, PG1 and Vancouver against runs of the published code or of separate implementations."""

import numpy as np
import polars as pl
import pytest
from support import by, matrix

import peerage
from peerage.methods import Context, create
from peerage.simulation import Scenario, generate
from peerage.store import LoadedCourse

TEN = pl.DataFrame({"assignment": ["hw"], "min": 0, "max": 10})
TABLE_II = {"reviews": matrix("10 9 10 8 | 7 6 8 7 | 7 - 2 4 | 6 7 3 3"), "assignments": TEN}
OWNED = {
    "reviews": matrix("- 9 8 7 | 6 - 5 7 | 4 2 - 3 | 9 6 8 -"),
    "authors": pl.DataFrame({"submission": ["w1", "w2", "w3", "w4"], "student": list("abcd")}),
    "assignments": TEN,
}
STAFF = {"staff": pl.DataFrame({"submission": ["w3"], "score": 5})}
PUBLISHED = {"iterations": 20, "tolerance": 1e-15}


@pytest.mark.parametrize(
    ("method", "course", "settings", "grades"),
    [
        ("peerrank", OWNED, {}, [7.913, 6.249, 3.076, 7.734]),
        ("peerrank", OWNED, {"beta": 0.1, "iterations": 1}, [8.112, 6.303, 3.665, 7.843]),
        ("peerrank", OWNED, {"beta": 0.1}, [8.317, 6.887, 6.145, 8.110]),
        ("peerrank", OWNED, {"alpha": 0.8, "beta": 0.1}, [8.086, 6.459, 3.781, 7.899]),
        ("rankwithta", OWNED | STAFF, {"iterations": 4}, [8.060, 6.351, 3.789, 7.872]),
        ("vancouver", TABLE_II, {"epsilon": 1e-6, **PUBLISHED}, [8.0001, 7, 4, 3.0001]),
        (
            "vancouver",
            TABLE_II,
            {"epsilon": 1e-6, "leave_one_out": True, **PUBLISHED},
            [9.4313, 6.7112, 6.6133, 6.2963],
        ),
        ("vancouver", TABLE_II, {"epsilon": 1e-3, **PUBLISHED}, [8.1489, 7.0289, 3.9628, 3.1277]),
        ("vancouver", TABLE_II, {"epsilon": 1e-3, "debias": True, **PUBLISHED}, [8.9418, 7.7113, 4.8502, 4.0018]),
    ],
)
def test_known_answers(method, course, settings, grades):
    estimate = peerage.grade(course, method, settings=settings).grades["estimate"]
    assert estimate.to_list() == pytest.approx(grades, abs=1e-3)


def test_pg1_has_the_known_posterior():
    priors = {"quality_mean": 0.6, "quality_spread": 0.2, "bias_spread": 0.1, "shape": 2, "noise": 0.02**0.5}
    estimate = create("pg1", priors | {"sweeps": 6000}).fit(LoadedCourse.open(TABLE_II).course, Context())
    assert 10 * estimate.grade == pytest.approx([8.77, 6.68, 4.99, 4.88], abs=0.05)
    assert 10 * (estimate.high - estimate.low) / 3.29 == pytest.approx([0.71, 0.78, 0.87, 0.80], abs=0.03)


def test_pg1_beats_the_mean_and_its_intervals_cover():
    simulated = generate(Scenario(noise=0.1, leniency_spread=0.1, noise_spread=0.3, peer_max=100))
    result = peerage.grade(simulated.tables, "pg1")
    rows = result.grades.with_columns(truth=simulated.truth["grade"]).filter(source="peers")
    assert 0.85 < rows.select(pl.col("truth").is_between("low", "high").mean()).item() < 0.95
    assert (rows["grade"] - rows["truth"]).std() < 0.9 * (rows["peer_mean"] - rows["truth"]).std()
    assert result.converged and not peerage.grade(simulated.tables, "pg1", settings={"sweeps": 10}).converged


def test_teammates_share_a_weight_and_a_grader_without_work_is_typical(graded):
    reviews, authors = "grader,submission,score|a,B,2|b,B,2|c,A,8|a,C,1|c,C,6|x,C,3", "submission,student|A,a|A,b|B,c"
    result = graded(reviews, "peerrank", authors=authors, scale=(0, 10))
    # C = (8 * 1 + 2 * 6 + 3t) / (10 + t), where t = (8 + 2 + C) / 3, so C² + 37C - 90 = 0.
    assert by(result.grades, "submission", "grade")["C"] == pytest.approx(max(np.roots([1, 37, -90])), abs=1e-3)
    reputation = by(result.graders, "grader", "reputation")
    assert reputation["a"] == reputation["b"] == pytest.approx(4 * reputation["c"], abs=1e-4)


@pytest.mark.parametrize("method", ["peerrank", "rankwithta", "pg1", "vancouver"])
def test_initial_reputations_are_heeded(method):
    doubt = pl.DataFrame({"grader": ["a"], "reputation": 0.0})
    settings = {} if method == "pg1" else {"iterations": 1}
    plain, doubting = (peerage.grade(OWNED | STAFF, method, settings=settings, initial=i) for i in (None, doubt))
    assert doubting.grades["estimate"][3] != plain.grades["estimate"][3]


@pytest.mark.parametrize(
    ("method", "course", "settings", "cause"),
    [
        ("peerrank", TABLE_II, {}, "authors table"),
        ("rankwithta", TABLE_II | STAFF, {}, "authors table"),
        ("rankwithta", OWNED, {}, "needs staff grades"),
        ("peerrank", OWNED, {"alpha": 0.8, "beta": 0.3}, "add up to at most 1"),
    ],
)
def test_what_is_lacking_is_named(method, course, settings, cause):
    with pytest.raises(peerage.PeerageError, match=cause):
        peerage.grade(course, method, settings=settings)
