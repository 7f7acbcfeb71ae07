"""The true quality of the work."""

import numpy as np
from numpy.random import Generator

from ..course.arrays import Floats
from .scenario import Scenario


def blend(kept: Floats, fresh: Floats, renewed: float) -> Floats:
    """Mix two standard normal arrays into a third, which owes the part `renewed` of its variance to `fresh`."""
    return np.sqrt(1 - renewed) * kept + np.sqrt(renewed) * fresh


def draw_ability(count: int, rng: Generator) -> Floats:
    """Two standard normal rows: one picks an author's component of the mixture, the other their place in it."""
    return rng.standard_normal((2, count))


def draw_quality(scenario: Scenario, ability: Floats, rng: Generator) -> Floats:
    """One assignment's quality from 0 to 1, by round, submission and criterion. The last round follows the mixture."""
    count = ability.shape[1]
    component, place = blend(ability, draw_ability(count, rng), 1 - scenario.persistence)
    weak = np.argsort(np.argsort(component)) < round(scenario.weak_share * count)
    final = rng.normal(0, scenario.difficulty_spread) + np.where(
        weak, scenario.weak_mean + scenario.weak_spread * place, scenario.strong_mean + scenario.strong_spread * place
    )
    rounds_left = np.arange(scenario.rounds)[::-1, None]
    overall = final - rounds_left * scenario.improvement * rng.uniform(0, 2, count)
    uneven = rng.normal(0, scenario.criterion_spread, (count, scenario.criteria))
    uneven -= uneven.mean(axis=1, keepdims=True)
    return ((overall[:, :, None] + uneven) / scenario.ceiling).clip(0, 1)
