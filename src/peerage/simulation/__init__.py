"""Synthetic courses whose true grades and grader traits are known."""

from .book import Simulated
from .generator import generate
from .scenario import DEMO, Scenario

__all__ = ["DEMO", "Scenario", "Simulated", "generate"]
