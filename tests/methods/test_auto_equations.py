"""Single equations of `auto`, against hand calculations and independent solutions."""

import numpy as np
import pytest
from scipy.stats import logistic, multivariate_normal

from peerage.methods.auto.curves import KNOTS, evaluate, increasing, smooth, within_checks
from peerage.methods.auto.intervals import mark_chance, predictive
from peerage.methods.auto.noise import robust_weights
from peerage.methods.auto.regression import Normal, Prior, regress


def test_the_regression_matches_a_dense_gaussian_process():
    rng = np.random.default_rng(0)
    columns, observed, task = rng.normal(size=(12, 3)), rng.normal(size=12), np.repeat([0, 1, 3], 4)
    design = dict(zip("abc", columns.T, strict=True))
    hypotheses = [
        (
            Prior(chance, {name: Normal(rng.normal(), rng.random()) for name in "abc"}, {"c": 0.5, "a": chance}),
            1 + rng.random(12),
        )
        for chance in (0.3, 0.7)
    ]
    posterior = regress(design, observed, task, 4, hypotheses)

    dense = np.hstack([columns * (task == t)[:, None] for t in range(4)])  # three coefficients for each task
    evidence, means, squares = [], [], []
    for prior, noise in hypotheses:
        mean, deviation = np.array(list(prior.course.values())).T
        own = np.diag([prior.task.get(name, 0) ** 2 for name in "abc"])
        mean, covariance = np.tile(mean, 4), np.kron(np.ones((4, 4)), np.diag(deviation**2)) + np.kron(np.eye(4), own)
        total = dense @ covariance @ dense.T + np.diag(noise)
        gain = covariance @ dense.T @ np.linalg.inv(total)
        evidence.append(prior.chance * multivariate_normal(dense @ mean, total).pdf(observed))
        means.append(mean + gain @ (observed - dense @ mean))
        squares.append(covariance - gain @ dense @ covariance + np.outer(means[-1], means[-1]))
    chance = np.array(evidence) / sum(evidence)
    mean = chance @ means
    covariance = np.tensordot(chance, squares, 1) - np.outer(mean, mean)
    assert posterior.chance == pytest.approx(chance)
    assert np.column_stack([posterior.mean[name] for name in "abc"]).ravel() == pytest.approx(mean)
    assert posterior.variance(design, task) == pytest.approx(np.diag(dense @ covariance @ dense.T))


def test_the_smoother_finds_each_tasks_line():
    score, task = np.tile(np.linspace(0.2, 0.9, 200), 2), np.repeat([0, 1], 200)
    curves = smooth(task, score, np.where(task == 0, 0.3 - 0.5 * score, 0.1), 2)
    assert evaluate(curves, np.array([0, 0, 1]), np.array([0.33, 0.8, 0.5])) == pytest.approx(
        [0.135, -0.1, 0.1], abs=1e-3
    )


def test_a_falling_curve_is_made_to_rise_through_its_anchor():
    falling, steep = increasing(np.array([1 - KNOTS, 2 * KNOTS - 0.5]), np.array([0.3, 0.5]))
    assert falling == pytest.approx(0.7 + 0.02 * (KNOTS - 0.3))
    assert steep == pytest.approx(2 * KNOTS - 0.5)


def test_a_curve_keeps_within_the_checks_moves_and_a_raise_fades_towards_zero():
    curves = np.array([KNOTS + 0.3, KNOTS - 0.3, KNOTS + 0.02])
    high, low, near = within_checks(curves, peers=np.array([0.8, 0.6]), staff=np.array([0.9, 0.55])) - KNOTS
    assert high == pytest.approx(np.interp(KNOTS, [0, 0.4], [0, 0.1]))
    assert low == pytest.approx(-0.05)
    assert near[2:] == pytest.approx(0.02)


def test_robust_weights_fall_only_beyond_three_deviations():
    assert robust_weights(np.array([0, -3, 6, -9])) == pytest.approx([1, 1, 1 / 16, 1 / 81])


@pytest.mark.parametrize("steps", [1, 3, 10, 1000])
@pytest.mark.parametrize("grade", [0.1, 0.6, 0.93])
def test_the_predicted_mark_has_the_grade_as_its_mean(steps, grade):
    location, scale = predictive(np.array([grade]), np.array([0.2**2]), np.array([steps]))
    marks, opinion = np.linspace(0, 1, steps + 1), logistic(location, scale)
    chance = np.diff(opinion.cdf((np.arange(steps) + 0.5) / steps), prepend=0, append=1)
    assert opinion.std() == pytest.approx(0.2)
    assert chance @ marks == pytest.approx(grade, abs=0.03 / steps)
    assert mark_chance(marks, location, scale, np.array([steps])) == pytest.approx(chance)
