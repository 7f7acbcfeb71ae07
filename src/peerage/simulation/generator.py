"""Run a scenario's assignments in order."""

import numpy as np
from numpy.random import Generator

from ..course.arrays import Floats
from ..course.errors import PeerageError
from ..course.kinds import CONTRIBUTION
from .book import Book, Simulated, numbered
from .graders import Graders
from .networks import allocate
from .orders import as_orders
from .scenario import Scenario
from .teams import generate_teams
from .work import draw_ability, draw_quality


def generate(scenario: Scenario, seed: int = 0) -> Simulated:
    """Draw one course. The cost is linear in the number of reviews and ties."""
    if seed < 0:
        raise PeerageError(f"The seed must be 0 or more, not {seed}.")
    scenario, rng = scenario.with_fields(), np.random.default_rng(seed)  # the constructor does not check bounds
    if scenario.kind == CONTRIBUTION:
        return generate_teams(scenario, rng)
    graders, ability = Graders.draw(scenario, rng), draw_ability(scenario.teams, rng)
    book = Book(scenario)
    book.add_ties(graders)
    if scenario.calibration:
        _calibrate(book, graders, ability, rng)
    for index, name in enumerate(numbered("a", scenario.assignments)):
        _assign(book, name, index % scenario.categories, graders, ability, rng)
        graders = graders.drifted(rng)
    return as_orders(book.close(), scenario.kind, rng) if scenario.ordered else book.close()


def _assign(book: Book, name: str, category: int, graders: Graders, ability: Floats, rng: Generator) -> None:
    """One assignment. The same students review a submission in every round, and staff grade the last."""
    scenario = graders.scenario
    quality = draw_quality(scenario, ability, rng)
    habits = graders.habits(category, _own_quality(scenario, quality), rng)
    grader, team = allocate(scenario, graders.ring, rng)
    favour = graders.favour(grader, team)
    book.add_assignment(name, category, graders, habits, calibration=False)
    book.add_authors(name)
    for number, draft in enumerate(quality, start=1):
        book.add_reviews(
            name, number, grader, book.work.gather(team), graders.scores(habits, draft, grader, team, favour, rng)
        )
    checked = np.sort(rng.permutation(scenario.teams)[: round(scenario.staff * scenario.teams)])
    book.add_grades(name, scenario.rounds, book.work, quality[-1], checked)


def _calibrate(book: Book, graders: Graders, ability: Floats, rng: Generator) -> None:
    """Everyone reviews the same staff-graded samples, which belong to nobody."""
    scenario, name = graders.scenario, "calibration"
    samples = numbered("sample", scenario.calibration)
    quality = draw_quality(scenario, draw_ability(len(samples), rng), rng)[-1]
    habits = graders.habits(0, _own_quality(scenario, draw_quality(scenario, ability, rng)), rng)
    sample, grader = np.divmod(np.arange(len(samples) * scenario.students), scenario.students)
    scores = graders.scores(habits, quality, grader, sample, np.zeros(len(grader)), rng)
    book.add_assignment(name, 0, graders, habits, calibration=True)
    book.add_reviews(name, 1, grader, samples.gather(sample), scores)
    book.add_grades(name, 1, samples, quality, np.arange(len(samples)))


def _own_quality(scenario: Scenario, quality: Floats) -> Floats:
    return quality[-1].mean(axis=1)[scenario.team_of]
