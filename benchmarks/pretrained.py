"""Time a warm prediction of `resan-pretrained`, and see whether averaging it with `auto` gains anything.

python benchmarks/pretrained.py [FOLDER OF COURSES]
"""

import sys
import timeit
from pathlib import Path

import numpy as np

import peerage
from peerage.course.arrays import group_mean
from peerage.methods import Context, create
from peerage.store import LoadedCourse

SPLITS = 16


def warm():
    course, method = LoadedCourse.open(peerage.simulate().tables).course, create("resan-pretrained")
    seconds = timeit.repeat(lambda: method.fit(course, Context()), number=1, repeat=21)[1:]
    print(f"warm prediction for 500 students: {1000 * np.median(seconds):.1f} ms")


def log_errors(course, rng):
    """The log RMSE of auto, of the network and of their mean, on one split that shows a fifth of the staff grades."""
    task, graded = course.items.task, np.isfinite(course.staff + course.peer_mean)
    shown = np.zeros(len(task), bool)
    for rows in (np.flatnonzero(graded & (task == each)) for each in np.unique(task)):
        shown[rng.permutation(rows)[: max(1, round(len(rows) / 5))]] = True
    seen, hidden = course.showing_staff(shown), graded & ~shown
    grades = [create(name).fit(seen, Context()).grade.clip(0, 1) for name in ("auto", "resan-pretrained")]
    squares = [(grade - course.staff)[hidden] ** 2 for grade in (*grades, np.mean(grades, axis=0))]
    return np.log([np.sqrt(group_mean(task[hidden], each, task.max() + 1)).mean() for each in squares])


def averaged(folder):
    courses = [LoadedCourse.open(path.parent).course for path in sorted(folder.glob("*/staff.csv"))]
    courses, rng = [course for course in courses if np.isfinite(course.staff).sum() >= 40], np.random.default_rng(0)
    logs = np.array([np.mean([log_errors(course, rng) for course in courses], axis=0) for _ in range(SPLITS)])
    print(f"auto's own spread between splits: {logs[:, 0].std(ddof=1):.1%}")
    for name, change in zip(("network", "average"), (logs[:, 1:] - logs[:, :1]).T, strict=True):
        print(f"{name} against auto: {change.mean():+.2%}, spread between splits {change.std(ddof=1):.2%}")


if __name__ == "__main__":
    warm()
    if sys.argv[1:]:
        averaged(Path(sys.argv[1]))
