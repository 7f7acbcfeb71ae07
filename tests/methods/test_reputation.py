"""Known answers: Hu et al.'s Tables II and III, and independent runs of the same formulas."""

import polars as pl
import pytest
from support import by, matrix

import peerage

TABLE_II = matrix("10 9 10 8 | 7 6 8 7 | 7 - 2 4 | 6 7 3 3")
EXPERTIZA = matrix("10 10 9 5 | 3 2 4 5 | 7 4 5 5 | 6 4 5 5")
DOUBT_C = pl.DataFrame({"grader": ["c", "c"], "reputation": [9.0, 0.2]})  # the last row counts


def column(table, name):
    return table[name].to_list()


@pytest.mark.parametrize(
    ("initial", "table_iii"), [(None, [0.50, 0.77, 2.00, 2.59]), (DOUBT_C, [2.66, 2.67, 0.42, 0.79])]
)
def test_peerlogic_variant_reproduces_table_iii(initial, table_iii):
    result = peerage.grade(TABLE_II, "hamer", settings={"variant": "peerlogic"}, initial=initial)
    assert column(result.graders, "reputation") == pytest.approx(table_iii, abs=0.005)
    assert result.converged


@pytest.mark.parametrize(
    ("reviews", "variant", "initial", "weights", "grades"),
    [
        (TABLE_II, "mean", None, [0.5574, 0.6191, 2.1438, 2.6800], [9.0035, 7.2541, 3.5140, 3.6914]),
        (TABLE_II, "mean", DOUBT_C, [2.6508, 2.4681, 0.4302, 0.8070], [9.3578, 6.6794, 5.8240, 5.8043]),
        (TABLE_II, "sqrt", None, [0.8531, 0.8972, 0.9920, 1.6500], [9.0444, 7.0216, 4.1646, 4.3997]),
        (TABLE_II, "sqrt", DOUBT_C, [0.8531, 0.8972, 0.9920, 1.6500], [9.0444, 7.0216, 4.1646, 4.3997]),
        (EXPERTIZA, "sqrt", None, [1.1330, 1.1091, 3.6022, 0.6482], [8.9460, 3.5837, 5.1782, 5.0037]),
        (EXPERTIZA, "peerlogic", None, [1.692, 1.564, 3.094, 0.371], [9.2636, 3.3381, 5.2707, 5.0190]),
        (matrix("4 5 6 | 6 7 8"), "peerlogic", None, [0.670, 3.820, 0.670], [5, 7]),
    ],
)
def test_hamer(reviews, variant, initial, weights, grades):
    result = peerage.grade(reviews, "hamer", settings={"variant": variant}, initial=initial)
    assert column(result.graders, "reputation") == pytest.approx(weights, abs=6e-4)
    assert column(result.grades, "grade") == pytest.approx(grades, abs=2e-4)


def test_a_perfect_match_with_the_consensus_has_a_bounded_weight():
    result = peerage.grade(matrix("4 5 6 | 6 7 8"), "hamer")
    assert column(result.graders, "reputation") == pytest.approx([2 / 3, 4, 2 / 3])


@pytest.mark.parametrize(
    ("reviews", "leniency", "grades"),
    [
        (TABLE_II, [0.1169, -0.0201, -0.3937, -0.2710], [9.2377, 6.8832, 4.6477, 5.0539]),
        (EXPERTIZA, [0.0514, -0.3594, -0.0193, -0.1735], [8.4946, 3.5868, 5.3700, 5.0907]),
    ],
)
def test_lauw(reviews, leniency, grades):
    result = peerage.grade(reviews, "lauw")
    assert column(result.graders, "bias") == pytest.approx(leniency, abs=1e-4)
    assert column(result.graders, "reputation") == pytest.approx([1 - abs(value) for value in leniency], abs=1e-4)
    assert column(result.grades, "grade") == pytest.approx(grades, abs=1e-4)


@pytest.mark.parametrize("method", ["hamer", "lauw"])
def test_an_earlier_graders_table_resumes_at_its_fixed_point(method):
    first = peerage.grade(TABLE_II, method)
    again = peerage.grade(TABLE_II, method, initial=first.graders)
    assert again.iterations <= 2 < first.iterations


def test_running_out_of_iterations_is_reported():
    result = peerage.grade(TABLE_II, "hamer", settings={"iterations": 2})
    assert not result.converged
    assert "did not converge in 2 iterations" in result.messages[-1]


def test_assignments_are_weighed_apart():
    both = pl.concat([TABLE_II.with_columns(assignment=pl.lit("1")), EXPERTIZA.with_columns(assignment=pl.lit("2"))])
    apart = [grade for table in (TABLE_II, EXPERTIZA) for grade in peerage.grade(table, "hamer").grades["grade"]]
    assert column(peerage.grade(both, "hamer").grades, "grade") == apart


def test_work_whose_reviewers_are_all_distrusted_is_graded_and_checked_first(graded):
    result = graded("grader,submission,score|z,A,0|a,A,9|b,B,1|c,B,9|b,C,", "lauw")
    assert by(result.graders, "grader", "reputation")["z"] == 0
    assert by(result.grades, "submission", "grade")["A"] == 9
    assert result.checks["submission"][0] == "C"


def test_median():
    result = peerage.grade(matrix("1 9 2 - | 10 1 4 6 | - - 7 -"), "median")
    assert column(result.grades, "grade") == [2, 5, 7]
    assert column(result.weights, "weight") == [0, 0, 1, 0, 0, 0.5, 0.5, 1]
