"""Synthetic courses whose true grades and grader traits are known."""

from .generator import Simulated, generate
from .scenario import DEMO, Scenario

__all__ = ["DEMO", "Scenario", "Simulated", "generate"]
