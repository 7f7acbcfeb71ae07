import re

import jax
import numpy as np
import pytest

import peerage
from peerage.methods import Context, create
from peerage.methods.neural.resan import Resan
from peerage.store import LoadedCourse


def simulated(folder, **scenario):
    """A course with every staff grade, the same with only every fifth, and which ones are hidden."""
    peerage.simulate(folder, **{"students": 200, "staff": 1} | scenario)
    course = LoadedCourse.open(folder).course
    hidden = np.arange(len(course.items)) % 5 > 0
    return course, course.showing_staff(~hidden), hidden & np.isfinite(course.staff)  # a stray mark is no check


@pytest.fixture(scope="module")
def lenient(tmp_path_factory):
    return simulated(tmp_path_factory.mktemp("lenient"), leniency=0.2)


@pytest.fixture(scope="module")
def term(tmp_path_factory):
    return simulated(tmp_path_factory.mktemp("term"), students=15, assignments=2)[0]


def rmse(errors):
    return np.sqrt(np.mean(errors**2))


@pytest.mark.parametrize("plain", [False, True])
def test_it_learns_the_peers_leniency(lenient, plain):
    course, shown, hidden = lenient
    errors, of_mean = (
        (grade - course.staff)[hidden] for grade in (Resan(plain=plain).fit(shown, Context()).grade, course.peer_mean)
    )
    assert abs(errors.mean()) < 0.05 < 0.1 < of_mean.mean()
    assert rmse(errors) < 0.75 * min(rmse(of_mean), course.staff.std())


def test_the_default_has_intervals_and_says_how_far_it_follows_the_networks(lenient):
    course, shown, hidden = lenient
    estimate = Resan().fit(shown, Context())
    assert 0.8 < ((estimate.low <= course.staff) & (course.staff <= estimate.high))[hidden].mean() < 0.98
    assert re.search(r"cross-validation on \d+ checks gave the networks \d+%", estimate.messages[0])
    assert Resan(plain=True, epochs=1).fit(shown, Context()).low is None


def test_checks_on_samples_that_everyone_reviewed_do_not_narrow_the_other_intervals(tmp_path):
    truth = peerage.simulate(tmp_path, students=150, staff=0, calibration=12).truth.filter(assignment="a1")
    grades = peerage.grade(tmp_path, method="resan:epochs=40").grades.join(truth, on=["assignment", "submission"])
    assert 0.85 < grades["grade_right"].is_between(grades["low"], grades["high"]).mean() < 0.98


def test_three_checks_of_accurate_peers_leave_the_grades_near_their_mean(tmp_path):
    course, _, _ = simulated(tmp_path, noise=0.02)
    shown = course.showing_staff(np.arange(200) < 3)
    safe, plain = (rmse(Resan(plain=each).fit(shown, Context()).grade - course.peer_mean) for each in (False, True))
    assert safe < 0.03 < plain


@pytest.mark.parametrize("plain", [False, True])
def test_without_edge_weights_every_item_gets_one_grade(lenient, plain):
    _, shown, _ = lenient
    grade = Resan(plain=plain, edge_weight=False).fit(shown, Context()).grade
    assert grade == pytest.approx(np.nanmean(shown.staff), abs=0.02)
    assert np.ptp(grade) < 1e-5


def test_attention_turns_away_from_graders_who_enter_zeros(tmp_path):
    course, shown, _ = simulated(tmp_path, zero_graders=0.3, noise=0.05)
    estimate, reviews = Resan(plain=True).fit(shown, Context()), course.reviews
    zero = reviews.score == 0
    careless = np.bincount(reviews.reviewer, zero) >= 2
    assert np.bincount(reviews.item, estimate.weight) == pytest.approx(1)
    assert estimate.weight[zero].mean() < 0.75 * estimate.weight[~zero].mean()
    assert estimate.reputation[careless].mean() < 0.85 < 1 < estimate.reputation[~careless].mean()
    assert estimate.reputation.mean() == pytest.approx(1)


def test_the_seed_decides_the_grades(lenient):
    first, again, other = (Resan(epochs=20).fit(lenient[1], Context(seed)).grade for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.allclose(first, other)


def test_other_splits_seeds_and_rates_compile_nothing(lenient, caplog):
    course, _, _ = lenient
    Resan(epochs=1).fit(course.showing_staff(np.arange(200) < 45), Context())
    with jax.log_compiles():
        method = Resan(epochs=70, rate=0.01, dropout=0.2, weight_decay=0.0)
        method.fit(course.showing_staff(np.arange(200) >= 152), Context(seed=5))
    assert "Compiling" not in caplog.text


@pytest.mark.parametrize(("per", "isolated"), [("assignment", True), ("course", False)])
def test_only_training_per_assignment_ignores_the_other_assignments_staff_grades(term, per, isolated):
    first = term.items.assignment == 0
    grades = [
        Resan(per=per, epochs=20).fit(term.showing_staff(first | (np.arange(30) >= start)), Context()).grade[first]
        for start in (15, 16)
    ]
    assert np.array_equal(*grades) == isolated


@pytest.mark.parametrize(("plain", "steps"), [(True, (50, 100, 120)), (False, (30, 60, 90, 120))])
def test_progress_is_reported(term, plain, steps):
    reports = []
    Resan(plain=plain, epochs=120).fit(term, Context(progress=lambda *report: reports.append(report)))
    assert reports == [("Training on the course", done, 120) for done in steps]


def test_too_few_staff_grades_name_a_method_that_needs_none(term):
    with pytest.raises(peerage.PeerageError, match=r"at least 3 .* has 2 .*needs none, such as mean"):
        Resan().fit(term.showing_staff(np.arange(30) < 2), Context())


def test_an_assignment_with_too_few_staff_grades_is_named(term):
    with pytest.raises(peerage.PeerageError, match=rf"but {term.assignments.name[1]} has 1\. .*per=course"):
        Resan(per="assignment").fit(term.showing_staff(np.arange(30) < 16), Context())


@pytest.mark.parametrize("setting", ["heads=0", "dropout=1", "rate=0", "rate=nan", "layers=0", "per=week"])
def test_impossible_settings_are_refused(setting):
    name, value = setting.split("=")
    with pytest.raises(peerage.PeerageError, match=f"at `{name}`"):
        create("resan", {name: value})
