"""`auto` on simulated courses, where the truth is known."""

import polars as pl
import pytest
from simulated import EVERYTHING
from support import by, matrix

import peerage
from peerage.methods.auto import messages, propagation
from peerage.simulation import DEMO

KEY = ["assignment", "submission"]


def hidden(course, result):
    return result.grades.filter(source="peers").join(course.truth.rename({"grade": "truth"}), on=KEY)


def error(rows, column="grade"):
    return ((rows[column] - rows["truth"]) ** 2).mean() ** 0.5


@pytest.mark.parametrize(
    ("fields", "at_most"),
    [
        ({}, 0.9),
        ({"leniency": 0.2}, 0.65),
        ({"contrast": 0.5, "noise": 0.05}, 0.7),
        ({"friendship": 0.3}, 0.65),
        ({"rivalry": 0.3, "noise": 0.1}, 0.6),
        ({"zero_graders": 0.2, "noise": 0.1}, 0.6),
        ({"flat_graders": 0.3, "noise": 0.08}, 0.8),
        ({"colluders": 0.4, "ring_access": 0.8, "noise": 0.1}, 0.6),
        ({"leniency_spread": 0.15, "noise": 0.05, "students": 100, "assignments": 5, "drift": 0.1}, 0.55),
        ({"leniency": 0.25, "noise": 0.1, "reviews": 6}, 0.3),
        ({"students": 120, "reviews": 119, "noise": 0.1, "leniency": 0.1}, 0.2),
    ],
    ids=str,
)
def test_it_beats_the_plain_mean_and_its_intervals_cover(fields, at_most):
    course = peerage.simulate(seed=1, **fields)
    rows = hidden(course, peerage.grade(course.tables))
    assert error(rows) < at_most * error(rows, "peer_mean")
    covered = rows.select(pl.col("truth").is_between("low", "high").mean()).item()
    assert covered > 0.83
    if fields.get("reviews", 3) < 100:
        assert covered < 0.97
    else:  # the error is finer than the grid of qualities, so the intervals err on the wide side
        assert (rows["high"] - rows["low"]).mean() < 0.1


def test_its_error_is_close_to_the_least_possible():
    """Quality has deviation 0.1 and four reviews have noise 0.1, so the Bayes error is 0.1 / sqrt(5)."""
    course = peerage.simulate(students=3000, reviews=4, noise=0.1, weak_share=0, strong_mean=0.5)
    rows = hidden(course, peerage.grade(course.tables))
    assert error(rows) == pytest.approx(0.1 / 5**0.5, rel=0.04)  # the plain mean's is 12% more
    assert rows.select(pl.col("truth").is_between("low", "high").mean()).item() == pytest.approx(0.9, abs=0.025)


@pytest.mark.parametrize("seed", [3, 51, 79, 111, 132, 138])
def test_small_classes_whose_messages_swing_converge(seed):
    shape = {"students": 4 + seed % 9, "assignments": 1 + seed % 2, "reviews": 2 + seed % 3}
    marking = {"peer_max": [1, 4, 10, 20][seed % 4], "staff": [0, 0.2][seed // 4 % 2]}
    assert peerage.grade(peerage.simulate(seed=seed, scenario=DEMO, **shape, **marking).tables).converged


def test_a_class_of_six_converges_and_a_fit_cut_short_says_so(monkeypatch):
    rows = [(f"s{(i + k + 1) % 6}", f"s{i}", 5 + (i + k + 1) % 4) for i in range(6) for k in range(3)]
    reviews = pl.DataFrame(rows, ["grader", "submission", "score"], orient="row")
    assert peerage.grade(reviews, scale=(0, 10)).converged
    monkeypatch.setattr("peerage.methods.auto.propagation._MOST_SWEEPS", 2)
    assert not peerage.grade(reviews, scale=(0, 10)).converged


def test_checks_buy_about_what_they_promise():
    course = peerage.simulate(scenario=DEMO, students=400, staff=0.05, whole_marks=False)
    before = peerage.grade(course.tables)
    chosen = course.truth.join(before.checks.head(200), on=KEY, how="semi").rename({"grade": "score"})
    after = peerage.grade(
        course.tables | {"staff": pl.concat([course.tables["staff"], chosen], how="diagonal_relaxed")}
    )
    now, left = (5 * error(r.grades.join(course.truth.rename({"grade": "truth"}), on=KEY)) for r in (before, after))
    assert (before.expected_error, before.checks["error_left"][199]) == pytest.approx((now, left), rel=0.2)
    assert left < 0.95 * now * (1 - 200 / before.checks.height) ** 0.5  # better than a random choice
    assert before.checks["error_left"].is_sorted(descending=True)


def test_an_assignment_without_staff_grades_is_checked_first():
    tables = peerage.simulate(scenario=DEMO, staff=0.3, assignment_leniency_spread=0.05).tables
    result = peerage.grade(tables | {"staff": tables["staff"].filter(pl.col("assignment") != "a2")})
    assert result.checks["assignment"][0] == "a2"
    assert "the level of a2 is inferred" in result.messages[-1]


def test_with_no_checks_the_level_is_the_peers_and_says_so():
    result = peerage.grade(peerage.simulate(staff=0, leniency=0.1, noise=0.1).tables)
    assert result.grades["grade"].mean() == pytest.approx(result.grades["peer_mean"].mean(), abs=0.005)
    assert "no checks by staff, so the class's overall level is the peers' and is unverified" in result.messages[0]


def test_only_checks_count_towards_verifying_the_level():
    tables = peerage.simulate(students=100, staff=0.1, noise=0.05).tables
    staff = tables["staff"].with_columns(reason=pl.Series(["check"] * 2 + ["penalty"] * 8))
    assert "The class's overall level rests on only 2 checks." in peerage.grade(tables | {"staff": staff}).messages


def test_a_students_reviewing_and_past_marks_are_no_evidence_about_their_work():
    tables = peerage.simulate(students=300, assignments=2, noise=0.15, skill_effect=0.9, persistence=1).tables
    own = tables["authors"].row(-1, named=True)
    reviews = tables["reviews"]
    theirs = pl.col("grader") == own["student"]
    past = (pl.col("submission") == own["submission"]) & (pl.col("assignment") != own["assignment"])
    spoiled = reviews.with_columns(score=pl.when(theirs | past).then(1 - pl.col("score")).otherwise("score"))
    before, after = (peerage.grade(tables | {"reviews": rows}) for rows in (reviews, spoiled))
    grade, reputation = (
        [table.filter(assignment=own["assignment"], **key)[column].item() for table in pair]
        for pair, key, column in (
            ((before.grades, after.grades), {"submission": own["submission"]}, "estimate"),
            ((before.graders, after.graders), {"grader": own["student"]}, "reputation"),
        )
    )
    assert reputation[1] < reputation[0] / 2
    assert grade[1] == pytest.approx(grade[0], abs=0.003)


def test_good_work_earns_weight_as_a_grader_where_the_course_shows_it():
    def link(skill_effect):
        course = peerage.simulate(skill_effect=skill_effect)
        work = course.tables["authors"].join(course.truth, on=KEY)
        rows = peerage.grade(course.tables).graders.join(work, left_on="grader", right_on="student")
        ranked = rows.sort("grade")["reputation"]
        return ranked.tail(100).mean() / ranked.head(100).mean()

    assert link(0.9) > 3  # the true ratio of precisions is about 9
    assert link(0) == pytest.approx(1, abs=0.15)


def test_calibration_work_reveals_lean_before_the_first_assignment():
    def recovered(calibration):
        course = peerage.simulate(students=300, reviews=3, noise=0.04, leniency_spread=0.1, calibration=calibration)
        rows = hidden(course, peerage.grade(course.tables))
        return error(rows) / error(rows, "peer_mean")

    assert recovered(5) < 0.9 * recovered(0)


def test_a_graders_lean_follows_them_when_it_changes():
    tables = peerage.simulate(students=60, assignments=6, reviews=6, noise=0.05, leniency_spread=0.05).tables
    grader = tables["reviews"]["grader"][0]
    shift = pl.when(pl.col("assignment") <= "a3").then(0.12).otherwise(-0.15) * (pl.col("grader") == grader)
    result = peerage.grade(tables | {"reviews": tables["reviews"].with_columns((pl.col("score") + shift).clip(0, 1))})
    bias = by(result.graders.filter(grader=grader), "assignment", "bias")
    assert bias["a2"] - bias["a5"] > 0.15


def test_history_is_believed_in_proportion_to_its_reviews():
    def grade(reviews):
        initial = pl.DataFrame({"grader": ["a"], "reputation": 1.0, "bias": 0.2, "reviews": reviews})
        return peerage.grade(matrix("8 6 - | - 5 6 | - 7 8 | - 4 3"), scale=(0, 10), initial=initial).grades["grade"][0]

    assert grade(30) < grade(2) < grade(0)


def test_work_reviewed_only_by_distrusted_graders_gets_a_wide_interval_and_an_early_check():
    tables = peerage.simulate(friendship=0.3, noise=0.1, students=200).tables
    result = peerage.grade(tables)
    first = result.checks.row(0, named=True)
    assert "none of its reviews can be trusted" in first["reason"]
    width = result.grades.filter(source="peers").with_columns(width=pl.col("high") - pl.col("low"))
    assert by(width, "submission", "width")[first["submission"]] > 2 * width["width"].median()


def test_where_peers_give_everyone_full_marks_the_staffs_spread_sets_the_intervals():
    course = peerage.simulate(students=300)
    reviews = course.tables["reviews"].with_columns(score=1)
    staff = course.tables["staff"].with_columns(reason=pl.lit("check"))
    rows = hidden(course, peerage.grade(course.tables | {"reviews": reviews, "staff": staff}))
    assert rows.select(pl.col("truth").is_between("low", "high").mean()).item() > 0.8
    assert error(rows) < 1.05 * rows["truth"].std()


def test_alike_scores_on_no_stated_scale_get_no_interval():
    reviews = matrix("8 8 - | - 8 8 | 8 - 8")
    assert peerage.grade(reviews).grades.select("grade", "low", "high").rows() == [(8, None, None)] * 3
    assert (peerage.grade(reviews, scale=(0, 10)).grades["low"] < 8).all()


def test_a_rescaled_mark_scheme_gives_the_same_result():
    tables = peerage.simulate(scenario=DEMO).tables
    marks = pl.col("^(score|min|max|staff_min|staff_max)$") * 3.7 + 11
    first, second = (peerage.grade(t).grades for t in (tables, {k: v.with_columns(marks) for k, v in tables.items()}))
    for column in ("grade", "low", "high"):
        assert (first[column] * 3.7 + 11).to_list() == pytest.approx(second[column].to_list(), abs=1e-3)


def test_a_course_with_everything_is_graded_better_than_by_the_mean():
    course = peerage.simulate(scenario=EVERYTHING, students=120)
    rows = hidden(course, peerage.grade(course.tables))
    assert error(rows) < 0.8 * error(rows, "peer_mean")


@pytest.mark.parametrize("reviews", ["a,A,7", "a,A,", "a,A,0|b,A,10", "a,A,5|a,B,5", "a,A,10|b,B,0|c,C,"])
def test_the_smallest_courses(graded, reviews):
    grades = graded("grader,submission,score|" + reviews, "auto", scale=(0, 10)).grades.filter(pl.col("reviews") > 0)
    assert grades.select(pl.col("peer_mean").is_between("low", "high").fill_null(False).all()).item()


def test_rounding_a_large_courses_messages_hardly_moves_a_grade(monkeypatch):
    tables = peerage.simulate(scenario=DEMO, students=120, assignments=2, zero_graders=0.1).tables
    monkeypatch.setattr(propagation, "_WORK", 0)  # a large course's few sweeps
    exact = peerage.grade(tables).grades["grade"]
    monkeypatch.setattr(messages, "_MOST_UNROUNDED", 0)
    monkeypatch.setattr(messages, "_MOST_GATHERED", 50)
    assert 0 < (peerage.grade(tables).grades["grade"] - exact).abs().max() < 0.01  # of 20 points
