"""Time the whole `peerage grade` command beside Polars reading the reviews, averaging them and writing the means.

python benchmarks/grading.py [METHOD] [REVIEWS ...]
"""

import os
import subprocess
import sys
import tempfile
import time

POLARS = """
import sys, polars as pl
reviews = pl.read_csv(sys.argv[1] + "/reviews.csv")
reviews.group_by("assignment", "submission").agg(pl.col("score").mean()).write_csv(sys.argv[1] + "/means.csv")
"""


def measure(*arguments, repeats=3):
    """The best wall time of a Python process, and its peak memory in MB."""
    runs = []
    for _ in range(repeats):
        began = time.perf_counter()
        process = subprocess.Popen([sys.executable, *arguments], stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise SystemExit(f"failed: {arguments}")
        runs.append((time.perf_counter() - began, usage.ru_maxrss / 1024))
    return min(runs)


def main(method="auto", *sizes):
    print(f"{'reviews':>10} {'Polars s':>9} {method + ' s':>9} {'ratio':>6} {'MB':>6}")
    for reviews in map(int, sizes or (1_000, 100_000, 1_000_000)):
        with tempfile.TemporaryDirectory() as folder:
            scenario = [f"--set=students={reviews // 3}", f"--set=staff={min(0.1, 3000 / reviews)}"]
            measure("-m", "peerage", "simulate", "--out", folder, *scenario, repeats=1)
            polars, _ = measure("-c", POLARS, folder)
            options = ["--method", method, "--no-report", "--out", f"{folder}/out"]
            ours, memory = measure("-m", "peerage", "grade", folder, *options)
        print(f"{reviews:10,} {polars:9.2f} {ours:9.2f} {ours / polars:6.1f} {memory:6.0f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
