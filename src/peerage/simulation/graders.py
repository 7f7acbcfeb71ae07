"""The students as graders: their traits, and the scores they give."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from ..course.arrays import Floats, Ints
from .networks import Ties
from .scenario import Scenario
from .work import blend

KINDS = ("honest", "flat", "zeros", "random", "colluder")
HONEST, FLAT, ZEROS, RANDOM, COLLUDER = range(len(KINDS))


@dataclass(frozen=True)
class Habits:
    """How each student grades one assignment when they do it honestly, by student and criterion."""

    leniency: Floats
    noise: Floats


@dataclass(frozen=True)
class Graders:
    """What lasts from one assignment to the next."""

    scenario: Scenario
    kind: Ints
    ring: Ints  # -1 outside the rings
    flat_mark: Floats
    ties: Ties
    traits: Floats  # standard normal, by trait (leniency, noise) and student
    specialities: Floats  # the same for each assignment category and criterion category

    @classmethod
    def draw(cls, scenario: Scenario, rng: Generator) -> "Graders":
        students = scenario.students
        in_rings = round(scenario.colluders * students / scenario.ring_size) * scenario.ring_size
        in_rings = min(in_rings, students - students % scenario.ring_size)
        shares = np.array([scenario.flat_graders, scenario.zero_graders, scenario.random_graders])
        place = rng.permutation(students)
        ends = np.cumsum([in_rings, *np.round(shares * students)])
        return cls(
            scenario,
            kind=np.array([COLLUDER, FLAT, ZEROS, RANDOM, HONEST])[np.searchsorted(ends, place, side="right")],
            ring=np.where(place < in_rings, place // scenario.ring_size, -1),
            flat_mark=rng.uniform(0.7, 1.3, students).clip(max=1),  # half of them give full marks
            ties=Ties.draw(scenario, rng),
            traits=rng.standard_normal((2, students)),
            specialities=rng.standard_normal((scenario.categories, 2, students, scenario.criterion_categories)),
        )

    def drifted(self, rng: Generator) -> "Graders":
        """The same people one assignment later."""
        return replace(self, traits=blend(self.traits, rng.standard_normal(self.traits.shape), self.scenario.drift))

    def habits(self, category: int, own_quality: Floats, rng: Generator) -> Habits:
        """The paper's bias-reliability model (eq. 11), with a leniency and a noise of each grader's own."""
        scenario = self.scenario
        speciality = self.specialities[category][..., np.arange(scenario.criteria) % scenario.criterion_categories]
        lenient, noisy = blend(self.traits[..., None], speciality, scenario.specialisation)
        common = rng.normal(scenario.leniency, scenario.assignment_leniency_spread)
        noise = scenario.noise * (1 - scenario.skill_effect * own_quality[:, None])
        return Habits(common + scenario.leniency_spread * lenient, noise * np.exp(scenario.noise_spread * noisy))

    def favour(self, grader: Ints, team: Ints) -> Floats:
        """What each grader adds for being an author's friend, accomplice or rival, or the author."""
        scenario = self.scenario
        allied, opposed = np.zeros((2, len(grader)), bool)
        for rank in range(scenario.team_size):
            author = np.minimum(team * scenario.team_size + rank, scenario.students - 1)
            tie = self.ties.between(grader, author)
            allied |= (tie > 0) | ((self.ring[grader] >= 0) & (self.ring[grader] == self.ring[author]))
            opposed |= tie < 0
        own = grader // scenario.team_size == team
        return np.select([own, allied, opposed], [scenario.self_inflation, np.inf, -scenario.rival_penalty])

    def scores(
        self, habits: Habits, quality: Floats, grader: Ints, work: Ints, favour: Floats, rng: Generator
    ) -> Floats:
        """Each review's scores from 0 to 1, by criterion; NaN for a review not done."""
        scenario = self.scenario
        seen = quality**scenario.curve
        seen = seen + (scenario.contrast - 1) * (seen - seen.mean())
        seen += rng.normal(0, scenario.shared_error, (len(quality), 1))
        return self.opinions(habits, seen[work], grader, favour, rng)

    def opinions(self, habits: Habits, seen: Floats, grader: Ints, favour: Floats, rng: Generator) -> Floats:
        """The same, from what each review's grader is shown."""
        scenario, count = self.scenario, len(grader)
        # In a rubric, half of the noise's variance is an overall impression that colours every criterion.
        error = blend(rng.standard_normal((count, 1)), rng.standard_normal((count, scenario.criteria)), 0.5)
        honest = seen + habits.leniency[grader] + habits.noise[grader] * error + favour[:, None]
        kind = self.kind[grader, None]
        score = np.select(
            [rng.random((count, 1)) < scenario.missing, kind == FLAT, kind == RANDOM],
            [np.nan, self.flat_mark[grader, None], rng.random(honest.shape)],
            np.where((kind == ZEROS) & (rng.random((count, 1)) < 0.5), 0, honest),
        )
        return score.clip(0, 1)
