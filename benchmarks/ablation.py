"""What each feature of `auto` buys: the scorecards with that feature switched off.

    python benchmarks/ablation.py FOLDER [FEATURE ...]

FOLDER holds the development courses' `scorecard.py` and `courses/`. Prints a Markdown table.
"""

import argparse
import contextlib
import importlib
import io
import sys
from pathlib import Path
from unittest.mock import patch

import numpy as np

from peerage.methods.auto import adjustments, calibration, hypotheses, intervals, noise, raters
from peerage.methods.auto.regression import Normal

ADJUST = adjustments.adjust


def without_step(name):
    def adjust(*given):
        found = ADJUST(*given)
        (found.trend if name == "trend" else found.steps[name])[:] = 0
        return found

    return patch("peerage.methods.auto.adjust", adjust)


def equal_weights(miss):
    return np.ones(len(miss))


def uncentred(grade, variance, steps):
    return grade, np.sqrt(3 * variance) / np.pi


SWITCHES = {
    "nothing": contextlib.nullcontext,
    **{name: lambda name=name: without_step(name) for name in hypotheses.TRUST},
    "criteria": lambda: patch.object(calibration, "criterion_columns", lambda course: {}),
    "least weight": lambda: patch.object(raters, "_LEAST_WEIGHT", 0),
    "slope": lambda: patch.dict(hypotheses._STAFF, slope=Normal(0, 0)),
    "deductions": lambda: patch.dict(hypotheses._STAFF, deductions=Normal(0, 0)),
    "terms by task": lambda: patch.dict(hypotheses._BY_TASK, level=0, deductions=0),
    "robust weights": lambda: patch.multiple(
        calibration, robust_weights=equal_weights, first_robust_weights=equal_weights
    ),
    "mid-scale noise": lambda: patch.object(noise, "_ROOM_POWER", 0),
    "disagreement noise": lambda: patch.object(noise, "_DISAGREEMENT", 0),
    "learned scatter": lambda: patch.object(intervals, "_scatter", lambda *given: 1),
    "skew": lambda: patch.object(intervals, "predictive", uncentred),
    "staff's marks": lambda: patch.object(
        intervals, "_staff_steps", lambda course, steps: np.full(len(course.items), intervals._FINE)
    ),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("features", nargs="*", default=list(SWITCHES), metavar="FEATURE", help=", ".join(SWITCHES))
    args = parser.parse_args()
    sys.path.insert(0, str(args.folder))
    scorecard = importlib.import_module("scorecard")

    def card(name, staff):
        settings = argparse.Namespace(method="auto", staff=staff, splits=8, seed=0, courses=args.folder / "courses")
        with contextlib.redirect_stdout(io.StringIO()):
            return getattr(scorecard, name)(settings)

    print("| Switched off | 20% | 5% | None | Interval score, 20% | `paper` |\n" + "| --- " * 6 + "|")
    for feature in args.features:
        with SWITCHES[feature]():
            many, few, none, paper = card("real", 0.2), card("real", 0.05), card("real", 0), card("paper", 0.1)
        figures = many["ratio"], few["ratio"], none["ratio"], many["interval"], paper["ratio"]
        print(f"| {feature} |", *(f"{figure:.3f} |" for figure in figures), flush=True)


if __name__ == "__main__":
    main()
