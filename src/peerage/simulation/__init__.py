"""Synthetic courses whose true grades and grader traits are known."""

from .book import TRUTH, Simulated
from .generator import generate
from .scenario import DEMO, Scenario
from .teams import TEAMS

__all__ = ["DEMO", "TEAMS", "TRUTH", "Scenario", "Simulated", "generate", "usual_scenario"]


def usual_scenario(kind: object) -> Scenario:
    """Where a simulation of this kind starts from."""
    return TEAMS if kind == TEAMS.kind else Scenario()
