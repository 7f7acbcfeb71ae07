"""What each feature of `auto` buys: the figures of `accuracy.py` with that feature switched off.

    python benchmarks/ablation.py COURSES [FEATURE ...]

COURSES holds course folders. The last column is for the ReSAN paper's simulated classes. Prints a Markdown table.
"""

import argparse
import contextlib
from pathlib import Path
from unittest.mock import patch

import numpy as np
from accuracy import Exam, exams_in, measure, overall, print_table

import peerage
from peerage.methods.auto import adjustments, calibration, hypotheses, intervals, noise, raters
from peerage.methods.auto.regression import Normal

ADJUST = adjustments.adjust
PAPER_CLASSES = (
    *({"reviews": k} for k in (3, 6, 10)),
    *({"leniency": alpha} for alpha in (0.2, -0.2)),
    {"skill_effect": 0.8},
    *({"friendship": p} for p in (0.1, 0.5)),
)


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


def simulated(seed, changes):
    tables = dict(peerage.simulate(staff=1, seed=seed, **changes).tables)
    staff = tables.pop("staff")
    return Exam.of(tables, staff)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("courses", type=Path)
    parser.add_argument("features", nargs="*", default=list(SWITCHES), metavar="FEATURE", help=", ".join(SWITCHES))
    args = parser.parse_args()
    real = exams_in(args.courses).values()
    paper = [simulated(*each) for each in enumerate(PAPER_CLASSES)]

    def figures(feature):
        with SWITCHES[feature]():
            many, few, none = (overall(measure(exam, "auto", share, 8) for exam in real) for share in (0.2, 0.05, 0))
            classes = overall(measure(exam, "auto", 0.1, 1) for exam in paper)
        return many.ratio, few.ratio, none.ratio, many.interval_score, classes.ratio

    headings = "Switched off", "20%", "5%", "None", "Interval score, 20%", "Simulated"
    print_table(headings, ((feature, figures(feature)) for feature in args.features))


if __name__ == "__main__":
    main()
