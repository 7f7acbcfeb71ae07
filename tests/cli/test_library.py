"""The library as a researcher or a platform's developer meets it."""

import numpy as np
import pandas as pd
import pytest
from support import matrix

import peerage
from peerage import Estimate, PeerageError

REVIEWS = matrix("8 6 | 4 2 | 9 7")
MISTAKES = {
    "must return a peerage.Estimate": lambda mean: mean,
    "each of the 3 course.items": lambda mean: Estimate(mean[1:]),
    "each of the 6 course.reviews": lambda mean: Estimate(mean, weight=mean),
    "both `low` and `high`": lambda mean: Estimate(mean, low=mean),
    "NaN": lambda mean: Estimate(mean * np.nan),
    "fractions of the scale": lambda mean: Estimate(mean * 10),
    "Give a tuple": lambda mean: Estimate(mean, messages="Hello."),
}


class Mistaken(peerage.Method, frozen=True):
    mistake: str

    def fit(self, course, context):
        return MISTAKES[self.mistake](course.peer_mean)


@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_method_of_your_own_is_told_its_mistake(mistake):
    with pytest.raises(PeerageError, match=mistake):
        peerage.grade(REVIEWS, Mistaken(mistake), scale=(0, 10))


def test_a_comparison_lists_a_mistaken_method_and_scores_the_rest():
    course = peerage.simulate(students=20, staff=0.5).tables
    comparison = peerage.compare(course, {"mine": Mistaken("fractions of the scale")}, splits=1)
    assert "fractions of the scale" in comparison.skipped.row(0)[1]
    assert set(comparison.methods["method"]) == {"mean", "mean+offset"}


@pytest.mark.parametrize("given", [{"scale": 10}, {"scale": "09"}, {"scale": (0, 5, 10)}, {"seed": 1.5}])
def test_an_argument_of_the_wrong_kind_is_named(given):
    with pytest.raises(PeerageError, match=f"The {next(iter(given))} "):
        peerage.grade(REVIEWS, "mean", **given)


def test_a_named_pandas_index_counts_as_a_column():
    reviews = pd.DataFrame(REVIEWS.to_dicts())
    staff = pd.Series({"w2": 5}, name="score").rename_axis("submission")
    for table in reviews.set_index(["grader", "submission"]), reviews.set_index("grader", drop=False), reviews[::-1]:
        assert peerage.grade(table, "mean", staff=staff, scale=(0, 10)).grades["grade"].to_list() == [7, 5, 8]
