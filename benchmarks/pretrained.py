"""Time a warm prediction of `resan-pretrained`, and see whether averaging it with `auto` gains anything.

python benchmarks/pretrained.py [FOLDER OF COURSES]
"""

import sys
import timeit
from pathlib import Path

import numpy as np
import polars as pl

import peerage
from peerage.methods import Context, create
from peerage.store import read_course

SPLITS = 16
FEWEST_STAFF_GRADES = 40
PAIR = ("auto", "resan-pretrained")


class Average(peerage.Method, frozen=True):
    def fit(self, course, context):
        return peerage.Estimate(np.mean([create(name).fit(course, context).grade.clip(0, 1) for name in PAIR], axis=0))


def warm():
    course, method = read_course(peerage.simulate().tables), create("resan-pretrained")
    seconds = timeit.repeat(lambda: method.fit(course, Context()), number=1, repeat=21)[1:]
    print(f"warm prediction for 500 students: {1000 * np.median(seconds):.1f} ms")


def log_errors(course):
    """For each split, the log RMSE of auto, of the network and of their average."""
    scores = peerage.compare(course, [*PAIR, Average()], splits=SPLITS).scores
    errors = scores.pivot("method", index="split", values="rmse", aggregate_function="mean")
    return errors.select(pl.col(*PAIR, "Average").log()).to_numpy()


def averaged(folder):
    courses = [path.parent for path in sorted(folder.glob("*/staff.csv"))]
    courses = [course for course in courses if np.isfinite(read_course(course).staff).sum() >= FEWEST_STAFF_GRADES]
    logs = np.mean([log_errors(course) for course in courses], axis=0)
    print(f"auto's own spread between splits: {logs[:, 0].std(ddof=1):.1%}")
    for name, change in zip(("network", "average"), (logs[:, 1:] - logs[:, :1]).T, strict=True):
        print(f"{name} against auto: {change.mean():+.2%}, spread between splits {change.std(ddof=1):.2%}")


if __name__ == "__main__":
    warm()
    if sys.argv[1:]:
        averaged(Path(sys.argv[1]))
