"""What `peerage compare` costs with its defaults, and how often its 95% intervals hold.

python benchmarks/compare.py [--students 200] [--assignments 5]
python benchmarks/compare.py --coverage 200
"""

import argparse
import tempfile
from functools import partial
from itertools import product
from pathlib import Path

import polars as pl
from measuring import command, cost

import peerage

METHODS = ["median", "rankwithta"]  # beside the two baselines
COURSES_IN_A_SUMMARY = 5
# Each kind of class, and whether it is scored on its truth.
KINDS = {
    "100 students, all marked": ({"students": 100, "staff": 1}, False),
    "30 students, all marked": ({"students": 30, "staff": 1}, False),
    "4 assignments, 10 marks in each": ({"students": 60, "assignments": 4, "staff": 1 / 6}, False),
    "100 students, 10 marked, on the truth": ({"students": 100, "staff": 0.1}, True),
    "100 students, 50 marked, on the truth": ({"students": 100, "staff": 0.5}, True),
}


def speed(students, assignments):
    """The whole command and its workers, first with no compiled code kept (on Linux), then with it."""
    with tempfile.TemporaryDirectory() as place:
        peerage.simulate(course := Path(place, "course"), students=students, assignments=assignments)
        for option, run in product(("--no-truth", "--truth"), ("first run", "again")):
            took = cost(partial(command, "compare", course, option, XDG_CACHE_HOME=str(Path(place, option))))
            print(f"{option}, {run}: {took.processor:.1f} s of processor time, {took.wall:.1f} s in all")


def held(pairs, measure, centre):
    """The least, mean and greatest share, over pairs of methods, of intervals that hold the pair's `centre`."""
    holds = centre.is_between(pl.col(f"{measure}_low"), pl.col(f"{measure}_high")).mean()
    shares = pairs.group_by("method", "other").agg(holds=holds)["holds"]
    return f"{shares.mean():.2f} ({shares.min():.2f} to {shares.max():.2f})"


def coverage(classes):
    """An interval holds if it contains the mean over all the classes of its kind."""
    for name, (fields, truth) in KINDS.items():
        courses = [peerage.simulate(seed=seed, leniency=0.08, **fields) for seed in range(classes)]
        found = [
            peerage.compare(courses[at : at + COURSES_IN_A_SUMMARY], METHODS, truth=truth)
            for at in range(0, classes, COURSES_IN_A_SUMMARY)
        ]
        within = held(pl.concat(each.pairs for each in found), "difference", pl.col("difference").mean())
        across = held(pl.concat(each.ratios for each in found), "ratio", pl.col("ratio").log().mean().exp())
        print(f"{name}: {within} in a course, {across} across {COURSES_IN_A_SUMMARY}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--students", type=int, default=200)
    parser.add_argument("--assignments", type=int, default=5)
    parser.add_argument("--coverage", type=int, metavar="CLASSES", help="Simulate this many classes of each kind.")
    given = parser.parse_args()
    if given.coverage:
        coverage(given.coverage)
    else:
        speed(given.students, given.assignments)
