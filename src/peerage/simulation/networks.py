"""Who is tied to whom, and who reviews whom."""

from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from numpy.random import Generator

from ..course.arrays import Floats, Ints, find
from .scenario import Scenario

Number = TypeVar("Number", int, Ints)


@dataclass(frozen=True)
class Ties:
    """An Erdős-Rényi graph. The pair `low < high` is numbered `high (high - 1) / 2 + low`."""

    pair: Ints  # sorted
    weight: Floats  # 1 between friends, -1 between rivals

    @classmethod
    def draw(cls, scenario: Scenario, rng: Generator) -> "Ties":
        pairs, chance = _triangle(scenario.students), scenario.friendship + scenario.rivalry
        pair = np.sort(rng.choice(pairs, rng.binomial(pairs, chance), replace=False, shuffle=False))
        return cls(pair, np.where(rng.uniform(0, chance, len(pair)) < scenario.friendship, 1.0, -1.0))

    @property
    def ends(self) -> tuple[Ints, Ints]:
        high = ((1 + np.sqrt(1 + 8 * self.pair)) // 2).astype(np.intp)
        return self.pair - _triangle(high), high

    def between(self, one: Ints, other: Ints) -> Floats:
        """The weight of the tie within each pair of different students, or 0."""
        pair = _triangle(np.maximum(one, other)) + np.minimum(one, other)
        return np.append(self.weight, 0)[find(self.pair, pair)]


def allocate(scenario: Scenario, ring: Ints, rng: Generator) -> tuple[Ints, Ints]:
    """The grader and the reviewed team of every review of one assignment, sorted by team."""
    teams, size, students = scenario.teams, scenario.team_size, np.arange(scenario.students)
    pairs = [_ring_reviews(scenario, ring, rng)]
    for rank in range(size):
        graders = students[rank::size]
        reviewed = _others(teams, min(scenario.reviews, teams - 1), rng)[:, : len(graders)]
        pairs.append((reviewed * scenario.students + graders).ravel())
    if scenario.self_ratings:
        pairs.append(scenario.team_of * scenario.students + students)
    ordered = np.sort(np.concatenate(pairs))
    team, grader = np.divmod(ordered[np.diff(ordered, prepend=-1) > 0], scenario.students)
    return grader, team


def _others(size: int, count: int, rng: Generator) -> Ints:
    """`count` random permutations of `size` things, none of which fixes a thing or agrees with another anywhere.

    The things sit on a circle in random order. Each permutation shuffles them within short arcs, then turns the
    circle so far that the distances it can move a thing are its own alone. So no draw is ever rejected.
    """
    band = (size - 1) // count
    arc = (band + 1) // 2
    shuffled = np.argsort(np.arange(size) // arc + rng.random((count, size)), axis=1)
    turn = arc + band * np.arange(count)[:, None]
    seated = rng.permutation(size)
    return seated[(shuffled + turn) % size][:, np.argsort(seated)]


def _ring_reviews(scenario: Scenario, ring: Ints, rng: Generator) -> Ints:
    """The extra reviews that ring members arrange among themselves, as `team * students + grader`."""
    members = np.argsort(ring, kind="stable")[np.count_nonzero(ring < 0) :].reshape(-1, scenario.ring_size)
    grader, team = np.broadcast_arrays(members[:, :, None], members[:, None, :] // scenario.team_size)
    arranged = (rng.random(grader.shape) < scenario.ring_access) & (grader // scenario.team_size != team)
    return (team * scenario.students + grader)[arranged]


def _triangle(count: Number) -> Number:
    return count * (count - 1) // 2
