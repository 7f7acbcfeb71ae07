"""Time `resan`. Needs the `benchmark` extra, and Linux or macOS.

python benchmarks/resan.py twin     the paper's class, beside the same network on PyTorch Geometric
python benchmarks/resan.py million  the whole command on 1,000,000 reviews with 1,000 staff grades
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
import timeit
from pathlib import Path

import numpy as np

import peerage
from peerage.formats import read_course
from peerage.methods import Context, create

REPEATS = 3


def command(*arguments, cache):
    """The seconds and peak gigabytes of one Python process, with `cache` as its home for compiled code."""
    start = time.perf_counter()
    environment = os.environ | {"XDG_CACHE_HOME": str(cache), "HOME": str(cache)}
    process = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL, env=environment)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{arguments} failed")
    return time.perf_counter() - start, usage.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e9 / 1024)


def grade(scratch, cache):
    arguments = ["grade", scratch / "course", "--method", "resan", "--out", scratch / "out"]
    return command("-m", "peerage", *arguments, cache=scratch / cache)


def twin(scratch):
    import resan_twin

    truth = peerage.simulate(scratch / "course", students=500, reviews=3, staff=0.1).truth
    course, method = read_course(scratch / "course"), create("resan", resan_twin.SHAPE | resan_twin.TRAINING)
    if method != create("resan"):
        raise SystemExit("The twin's settings are not resan's defaults, which the command runs with.")

    fits = [lambda: method.fit(course, Context()).grade, lambda: resan_twin.fit(course)]
    true, hidden = truth.sort("submission")["grade"].to_numpy(), np.isnan(course.staff)
    errors = [np.sqrt(np.mean((fit() - true)[hidden] ** 2)) for fit in fits]  # which also warms both up
    warm = [min(timeit.repeat(fit, number=1, repeat=REPEATS)) for fit in fits]
    cold = min(grade(scratch, f"cache{run}")[0] for run in range(REPEATS))
    cached = min(grade(scratch, "cache0")[0] for _ in range(REPEATS))
    theirs = min(
        command(resan_twin.__file__, scratch / "course", scratch / "twin.csv", cache=scratch)[0] for _ in range(REPEATS)
    )

    print(f"{f'best of {REPEATS}':28} {'resan':>8} {'twin':>8} {'faster':>7}")
    rows = {"warm fit": warm, "command, first run": (cold, theirs), "command, later runs": (cached, theirs)}
    for name, (ours, peer) in rows.items():
        print(f"{name:28} {ours:7.2f}s {peer:7.2f}s {peer / ours:6.1f}x")
    print(f"{'RMSE on hidden work':28} {errors[0]:8.4f} {errors[1]:8.4f}")


def million(scratch):
    print(f"{'students':>9} {'assignments':>12} {'reviews each':>13} {'first run':>10} {'memory':>8}")
    for students, assignments, reviews in [(333_334, 1, 3), (100_000, 1, 10), (20_000, 10, 5)]:
        with tempfile.TemporaryDirectory(dir=scratch) as folder:
            staff = 1000 / (students * assignments)
            shape = {"students": students, "assignments": assignments, "reviews": reviews}
            peerage.simulate(Path(folder, "course"), staff=staff, **shape)
            seconds, gigabytes = grade(Path(folder), "cache")
        print(f"{students:9,} {assignments:12} {reviews:13} {seconds:9.1f}s {gigabytes:5.2f} GB", flush=True)


if __name__ == "__main__":
    benchmarks = {"twin": twin, "million": million}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("benchmark", choices=benchmarks)
    benchmark = benchmarks[parser.parse_args().benchmark]
    with tempfile.TemporaryDirectory() as scratch:
        benchmark(Path(scratch))
