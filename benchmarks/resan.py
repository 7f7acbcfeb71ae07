"""Time `resan` beside the same network on PyTorch Geometric. Needs the `benchmark` extra."""

import sys
import tempfile
from functools import partial
from pathlib import Path
from unittest.mock import patch

import jax
import numpy as np
import resan_twin
from measuring import command, cost

import peerage
from peerage.methods import Context, create
from peerage.store import LoadedCourse

REPEATS = 3
PAPER = {"students": 500, "reviews": 3, "staff": 0.1}
WARM = {  # the class, and the number of heads
    "the paper's class": (PAPER, 1),
    "two heads": (PAPER, 2),
    "5 assignments": ({"students": 200, "assignments": 5, "staff": 0.2}, 1),
    "friendships": ({"students": 300, "friendship": 0.05, "staff": 0.1}, 1),
}
EVERYONE = {"students": 1000, "reviews": 999, "staff": 0.1}
MARKS = {"whole marks": {"peer_max": 10, "whole_marks": True}, "continuous": {}}


def simulated(folder, fields):
    """A course, written to `folder`, and its true grades."""
    truth = peerage.simulate(folder, **fields).truth
    course = LoadedCourse.open(folder).course
    return course, truth.sort("assignment", "submission")["grade"].to_numpy()


def plain_fit(course, **shape):
    return (
        create("resan", resan_twin.SHAPE | resan_twin.TRAINING | {"plain": True} | shape).fit(course, Context()).grade
    )


def twin_fit(course, **shape):
    with patch.dict(resan_twin.SHAPE, shape):
        return resan_twin.fit(course)


def show(name, ours, peer, note=""):
    print(f"{name:34} {ours:7.2f}s {peer:7.2f}s {peer / ours:6.1f}x  {note}", flush=True)


def grade(scratch, cache):
    """The seconds that the command takes, with `cache` as its home for compiled code."""
    arguments = ["grade", scratch / "course", "--method", "resan", "--no-report", "--out", scratch / "out"]
    return cost(partial(command, *arguments, XDG_CACHE_HOME=str(scratch / cache), HOME=str(scratch / cache))).wall


def main(scratch):
    print(f"{f'best of {REPEATS}':34} {'resan':>8} {'twin':>8} {'faster':>7}  RMSE on hidden work")
    for name, (fields, heads) in WARM.items():
        course, true = simulated(scratch / name, fields)
        hidden = resan_twin.SHAPE["hidden"] // heads  # the twin's is per head
        fits = [partial(plain_fit, course, heads=heads), partial(twin_fit, course, heads=heads, hidden=hidden)]
        errors = [np.sqrt(np.mean((fit() - true)[np.isnan(course.staff)] ** 2)) for fit in fits]  # and warms them up
        show(f"warm plain fit, {name}", *(cost(fit, REPEATS).wall for fit in fits), "{:.4f} {:.4f}".format(*errors))

    simulated(scratch / "course", PAPER)
    twin = [sys.executable, resan_twin.__file__]
    theirs = cost(partial(command, scratch / "course", scratch / "twin.csv", program=twin), REPEATS).wall
    show("command, first run", min(grade(scratch, f"cache{run}") for run in range(REPEATS)), theirs)
    show("command, later runs", min(grade(scratch, "cache0") for _ in range(REPEATS)), theirs)

    jax.config.update("jax_enable_compilation_cache", False)
    for name, marks in MARKS.items():
        course, _ = simulated(scratch / name, EVERYONE | marks)
        seconds = cost(partial(plain_fit, course)).processor
        print(
            f"plain fit, 1,000 students all rate each other, {name}: {seconds:.1f}s of processor time, with compiling"
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
