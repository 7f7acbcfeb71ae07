"""Time the whole of `peerage grade` against a script in which Polars reads the reviews and averages them.

    python benchmarks/million.py --shape plain term --report

Each shape is run as a course folder and as its bare reviews.csv. The two programs take turns, and each one's quickest
run counts. Memory is the peak of the command's own process. Needs Linux or macOS.
"""

import argparse
import os
import subprocess
import sys
import time
from itertools import product
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from measuring import PEERAGE
from shapes import SHAPES, write_course

AVERAGE = """
import sys
import polars as pl
pl.read_csv(sys.argv[1]).group_by("assignment", "submission").agg(pl.mean("score")).write_csv(sys.argv[2])
"""
MAXRSS_BYTES = 1 if sys.platform == "darwin" else 1024


class Run(NamedTuple):
    wall: float
    processor: float
    gigabytes: float


def run(*command):
    began = time.perf_counter()
    process = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL)
    _, status, used = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"Failed: {command}")
    return Run(time.perf_counter() - began, used.ru_utime + used.ru_stime, used.ru_maxrss * MAXRSS_BYTES / 1e9)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--size", type=int, default=1_000_000, help="the number of scores")
    parser.add_argument("--shape", nargs="+", choices=SHAPES, default=["plain", "term", "paper", "criteria"])
    parser.add_argument("--report", action="store_true", help="also run the command with its report")
    parser.add_argument("--repeats", type=int, default=3)
    chosen = parser.parse_args()

    print("shape", "input", "options", "load", "Polars s", "Peerage s", "ratio", "processor ratio", "peak GB", sep="\t")
    for shape in chosen.shape:
        with TemporaryDirectory() as folder:
            course, reviews, out = Path(folder, "course"), Path(folder, "course", "reviews.csv"), Path(folder, "out")
            with get_context("spawn").Pool(1) as apart:  # a child's peak memory starts at its parent's
                apart.apply(write_course, (course, shape, chosen.size))
            for source, option in product((course, reviews), ["--no-report", *["--report"] * chosen.report]):
                average = sys.executable, "-c", AVERAGE, reviews, Path(folder, "means.csv")
                grade = *PEERAGE, "grade", source, "--out", out, option
                polars, ours = zip(*((run(*average), run(*grade)) for _ in range(chosen.repeats)), strict=True)
                theirs, best, peak = min(polars), min(ours), max(each.gigabytes for each in ours)
                figures = theirs.wall, best.wall, best.wall / theirs.wall, best.processor / theirs.processor, peak
                print(shape, source.name, option, *(f"{x:.2f}" for x in (os.getloadavg()[0], *figures)), sep="\t")


if __name__ == "__main__":
    main()
