"""Time `resan` on the paper's class, beside the same network on PyTorch Geometric. Needs the `benchmark` extra."""

import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import resan_twin
from measuring import command, cost

import peerage
from peerage.methods import Context, create
from peerage.store import LoadedCourse

REPEATS = 3


def grade(scratch, cache):
    """The seconds that the command takes, with `cache` as its home for compiled code."""
    arguments = ["grade", scratch / "course", "--method", "resan", "--no-report", "--out", scratch / "out"]
    return cost(partial(command, *arguments, XDG_CACHE_HOME=str(scratch / cache), HOME=str(scratch / cache))).wall


def main(scratch):
    truth = peerage.simulate(scratch / "course", students=500, reviews=3, staff=0.1).truth
    course, method = (
        LoadedCourse.open(scratch / "course").course,
        create("resan", resan_twin.SHAPE | resan_twin.TRAINING),
    )
    if method != create("resan"):
        raise SystemExit("The twin's settings are not resan's defaults, which the command runs with.")

    fits = [lambda: method.fit(course, Context()).grade, lambda: resan_twin.fit(course)]
    true, hidden = truth.sort("submission")["grade"].to_numpy(), np.isnan(course.staff)
    errors = [np.sqrt(np.mean((fit() - true)[hidden] ** 2)) for fit in fits]  # which also warms both up
    warm = [cost(fit, REPEATS).wall for fit in fits]
    cold = min(grade(scratch, f"cache{run}") for run in range(REPEATS))
    cached = min(grade(scratch, "cache0") for _ in range(REPEATS))
    twin = [sys.executable, resan_twin.__file__]
    theirs = cost(partial(command, scratch / "course", scratch / "twin.csv", program=twin), REPEATS).wall

    print(f"{f'best of {REPEATS}':28} {'resan':>8} {'twin':>8} {'faster':>7}")
    rows = {"warm fit": warm, "command, first run": (cold, theirs), "command, later runs": (cached, theirs)}
    for name, (ours, peer) in rows.items():
        print(f"{name:28} {ours:7.2f}s {peer:7.2f}s {peer / ours:6.1f}x")
    print(f"{'RMSE on hidden work':28} {errors[0]:8.4f} {errors[1]:8.4f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
