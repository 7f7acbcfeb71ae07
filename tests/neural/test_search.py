import re

import numpy as np
import pytest

import peerage
from peerage.methods import Context
from peerage.methods.neural import recipe, resan, search
from peerage.methods.neural.resan import Resan
from peerage.store import LoadedCourse

STAFF = np.linspace(0, 1, 10)


def searched(miss, seed=0, trials=25):
    """The result of a search in which `miss(settings)` is every grade's error, and all that it asked for."""
    calls = []

    def held_out(settings, hidden):
        calls.append((dict(settings), tuple(hidden)))
        return STAFF[hidden] + miss(settings)

    return search.best_settings(held_out, STAFF, {"heads": 8}, trials, seed, lambda done: None), calls


def test_the_best_trial_wins_and_one_that_diverges_does_not(capfd):
    (settings, error), calls = searched(lambda settings: {8: np.nan, 1: np.nan, 4: 0.1}.get(settings["heads"], 0.2))
    assert (settings["heads"], error) == (4, pytest.approx(0.1))
    assert len(calls) == 25 * 3
    assert capfd.readouterr() == ("", "")


def test_the_given_settings_stand_unless_they_are_beaten():
    assert searched(lambda settings: 0, trials=3)[0] == ({"heads": 8}, 0)


def test_every_trial_holds_out_each_grade_once_in_the_same_folds():
    folds = np.array([hidden for _, hidden in searched(lambda settings: 0, trials=4)[1]]).reshape(4, 3, 10)
    assert (folds.sum(axis=1) == 1).all()
    assert (folds == folds[0]).all()


def test_the_seed_decides_the_trials():
    first, again, other = (searched(lambda settings: settings["heads"], seed, 15)[1] for seed in (1, 1, 2))
    assert first == again != other


def test_resan_trains_without_the_held_out_grades_and_then_with_the_settings_that_it_names(tmp_path, monkeypatch):
    peerage.simulate(tmp_path, students=30, staff=0.5, noise=0.02)
    course = LoadedCourse.open(tmp_path).course
    monkeypatch.setattr(search, "TABLE_3", {"rate": (0.01, 0.02)})
    shown, examples_of = [], recipe.examples_of

    def recording(network, graph, items, grades, *rest):
        shown.append(tuple(items[~np.isnan(grades)]))
        return examples_of(network, graph, items, grades, *rest)

    monkeypatch.setattr(recipe, "examples_of", recording)
    estimate = Resan(plain=True, search=3, epochs=50, rate=1e-9).fit(course, Context())
    assert shown[-1] == tuple(np.flatnonzero(np.isfinite(course.staff)))
    assert [len(items) for items in shown] == [10] * 9 + [15]

    (message,) = estimate.messages
    rate = float(re.search(r"best of 3 trials was rate=(0\.0[12])\. .* 15 staff grades", message)[1])
    assert np.array_equal(estimate.grade, Resan(plain=True, epochs=50, rate=rate).fit(course, Context()).grade)


def test_the_defaults_search_scores_a_network_that_lowers_grades_as_well_as_raises_them(tmp_path, monkeypatch):
    """The networks here know the staff's grades, so every trial should be perfect."""
    peerage.simulate(tmp_path, students=30, staff=1)
    course = LoadedCourse.open(tmp_path).course
    monkeypatch.setattr(resan.CalibratedMean, "given", lambda *_: np.full(30, 0.6))
    monkeypatch.setattr(recipe.Recipe, "trained", lambda *_: None)
    monkeypatch.setattr(resan, "predict", lambda _, graph, size: (course.staff - 0.6, np.ones(len(graph.sender))))
    assert course.staff.min() < 0.5
    assert "its RMSE was 0.0%" in Resan(search=2).fit(course, Context()).messages[0]
