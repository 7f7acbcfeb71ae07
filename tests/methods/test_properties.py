"""What every method keeps to on seeded courses of odd shapes."""

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import peerage
from peerage.methods import METHODS

KEY = ["assignment", "submission"]
# Whether each of n students (a row) reviews each one's work (a column).
SHAPES = {
    "everyone": lambda rng, n: np.ones((n, n), bool),
    "one grader": lambda rng, n: np.arange(n)[:, None] + np.zeros(n) == 0,
    "one submission": lambda rng, n: np.zeros((n, 1)) + np.arange(n) == 1,
    "chain": lambda rng, n: np.eye(n, k=1, dtype=bool),
    "pairs": lambda rng, n: np.arange(n)[:, None] ^ 1 == np.arange(n),
    "sparse": lambda rng, n: np.eye(n, k=1, dtype=bool) | (rng.random((n, n)) < 0.2),
}
# Each review's score as a fraction of the scale, from its grader's number and the work's quality.
HABITS = {
    "honest": lambda rng, grader, quality: np.clip(quality + rng.normal(0, 0.1, len(grader)), 0, 1),
    "all top": lambda rng, grader, quality: np.ones(len(grader)),
    "all bottom": lambda rng, grader, quality: np.zeros(len(grader)),
    "extremes": lambda rng, grader, quality: grader % 2.0,
    "contrary": lambda rng, grader, quality: 1 - quality,
}
SCALES = [(0, 1), (1, 5), (0, 100), (-3, 3), (0, 1e6)]
QUICK = {"pg1": {"sweeps": 20}, "resan": {"epochs": 20}, "gcn-soan": {"epochs": 20}}
NEURAL = [name for name, place in METHODS.items() if ".neural." in place]


def odd_course(seed, scale=None, shape=None, size=None):
    """Six seeds in a row cover every shape, and five every habit."""
    rng = np.random.default_rng(seed)
    low, high = scale or SCALES[seed // 2 % len(SCALES)]
    students, assignments = size or (rng.choice([2, 3, 7, 20]), rng.integers(1, 4))
    reviewing, habit = SHAPES[shape or list(SHAPES)[seed % len(SHAPES)]], list(HABITS.values())[seed % len(HABITS)]
    reviews, staff, names = [], [], np.array([f"s{each}" for each in range(students)])
    for assignment in (f"hw{each}" for each in range(assignments)):
        (grader, work), quality = np.nonzero(reviewing(rng, students)), rng.random(students)
        rows = {"grader": names[grader], "submission": names[work], "score": habit(rng, grader, quality[work])}
        reviews.append(pl.DataFrame(rows).with_columns(assignment=pl.lit(assignment)))
        checked = np.unique(work)[: 3 if size else rng.choice([0, 1, 2, students])]
        rows = {"submission": names[checked], "score": quality[checked].round(rng.choice([0, 2]))}
        staff.append(pl.DataFrame(rows).with_columns(assignment=pl.lit(assignment)))
    in_points = low + pl.col("score") * (high - low)
    course = {"reviews": pl.concat(reviews).with_columns(score=in_points)}
    course["staff"] = pl.concat(staff).with_columns(score=in_points, reason=pl.lit("check"))
    course["relations"] = pl.DataFrame({"student": ["s0"], "other": ["s1"], "weight": [rng.choice([-1, 1])]})
    return course, (low, high)


def check(method, course, scale, **settings):
    try:
        result = peerage.grade(course, method, scale=scale, settings=settings)
    except peerage.PeerageError as error:  # some methods need staff grades, or graders whose own work has a grade
        others = course["reviews"].filter(pl.col("grader") != pl.col("submission"))
        assert ("staff grades" in str(error) and course["staff"].is_empty()) or (
            "authors table" in str(error) and set(others["grader"]).isdisjoint(others["submission"])
        )
        return
    graded = result.grades.filter(pl.col("source") != "none")
    assert graded.height >= course["reviews"].filter(pl.col("grader") != pl.col("submission")).n_unique(KEY)
    assert graded["grade"].is_between(*scale).fill_null(False).all()
    assert graded.select(pl.col("estimate", "low", "high").is_between(*scale).all()).row(0) == (True,) * 3
    assert graded.filter((pl.col("low") > pl.col("grade")) | (pl.col("high") < pl.col("grade"))).is_empty()
    assert all(result.graders.select(pl.col(pl.Float64).is_finite().all()).row(0))
    kept = course["staff"].join(graded, on=KEY, how="left")
    assert kept["grade"].to_list() == kept["score"].to_list()
    shuffled = {kind: rows.sample(fraction=1, shuffle=True, seed=1) for kind, rows in course.items()}
    again = peerage.grade(shuffled, method, scale=scale, settings=settings)
    for name in ("grades", "graders", "checks"):
        assert_frame_equal(getattr(result, name), getattr(again, name), check_exact=True)


@pytest.mark.parametrize("method", [name for name in METHODS if name not in NEURAL])
def test_grades_are_on_the_scale_keep_the_staffs_and_ignore_row_order(method):
    for seed in range(len(SHAPES)):
        check(method, *odd_course(seed), **QUICK.get(method, {}))


@pytest.mark.parametrize("method", NEURAL)
def test_so_are_a_networks(method):
    """One size, so that each is compiled once."""
    for seed in range(2):
        check(method, *odd_course(seed, shape="chain", size=(7, 1)), **QUICK.get(method, {}))


@pytest.mark.parametrize("seed", range(3))
def test_auto_gives_the_same_result_on_a_rescaled_mark_scheme(seed):
    fractions = []
    for low, high in ((0, 100), (-20, 30)):
        course, scale = odd_course(seed, (low, high))
        grades = peerage.grade(course, scale=scale).grades
        fractions.append(grades.select((pl.col("grade", "low", "high") - low) / (high - low)))
    assert_frame_equal(*fractions, abs_tol=1e-4)
