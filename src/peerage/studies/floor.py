"""The least error that any method can expect on one of ReSAN's simulated classes."""

import numpy as np
from scipy.special import log_ndtr, ndtr, softmax

from ..course.arrays import Floats, find
from ..course.model import Course
from ..simulation import Scenario

_GRID = np.linspace(0, 1, 401)


def posterior_mean(course: Course, scenario: Scenario, noise: Floats) -> Floats:
    """Each item's expected quality for an oracle that knows equations 9 to 11 and each person's `noise`.

    Scores and qualities at the ends of the scale are censored, and a friend's score says nothing.
    """
    reviews, ties, people = course.reviews, course.ties, len(course.people)
    author = course.authors.student[reviews.item]  # each item has exactly one
    pair = np.minimum(author, reviews.grader) * people + np.maximum(author, reviews.grader)
    honest = find(ties.student * people + ties.other, pair) < 0
    score, spread = reviews.score[honest, None], np.maximum(noise[reviews.grader[honest], None], _GRID[1])
    z = (score - _GRID - scenario.leniency) / spread
    log_posterior = np.tile(np.log(_prior(scenario)), (len(course.items), 1))
    np.add.at(
        log_posterior,
        reviews.item[honest],
        np.select([score == 0, score == 1], [log_ndtr(z), log_ndtr(-z)], -(z**2) / 2),
    )
    return softmax(log_posterior, axis=1) @ _GRID


def _prior(scenario: Scenario) -> Floats:
    """The mixture's mass nearest to each point of the grid."""
    edges = np.concatenate([[-np.inf], (_GRID[1:] + _GRID[:-1]) / 2, [np.inf]])
    weak = ndtr((edges - scenario.weak_mean) / scenario.weak_spread)
    strong = ndtr((edges - scenario.strong_mean) / scenario.strong_spread)
    return np.diff(scenario.weak_share * weak + (1 - scenario.weak_share) * strong).clip(min=1e-300)
