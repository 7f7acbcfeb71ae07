"""Time exports and releases, and measure the default reviewing grade on simulated classes."""

import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from reviewing import HONEST, STRATEGIES, assessed

import peerage
from peerage.simulation import generate


def write_class(folder, size):
    """A course in which everyone does three reviews, and its Canvas download in another order."""
    random, number = np.random.default_rng(0), np.arange(size)
    people = pl.DataFrame({"student": number}).select(
        pl.format("s{}", "student").alias("student"),
        name=pl.format("Family{}, Given", "student"),
        email=pl.format("s{}@example.org", "student"),
        canvas_id=pl.col("student") + 1000,
    )
    ids, author = people["student"], np.concatenate([(number + step) % size for step in (1, 2, 3)])
    score = (random.normal(7, 1.5, size)[author] + random.normal(0, 1, 3 * size)).clip(0, 10).round()
    (course := folder / "course").mkdir()
    pl.DataFrame({"grader": pl.concat([ids] * 3), "submission": ids[author], "score": score}).write_csv(
        course / "reviews.csv"
    )
    people.write_csv(course / "students.csv")
    (course / "assignments.csv").write_text("assignment,max\nEssay,10\n")
    columns = {"Student": "name", "ID": "canvas_id", "SIS Login ID": "email", "Section": pl.lit("A"), "Essay (1)": None}
    header, rows = people.reverse().select(**columns).write_csv().split("\n", 1)
    (folder / "download.csv").write_text(f"{header}\nPoints Possible,,,,20\n{rows}")
    return course


def timings(size):
    with TemporaryDirectory() as name:
        folder = Path(name)
        course, download, out = write_class(folder, size), folder / "download.csv", folder / "out.csv"
        command = [sys.executable, "-m", "peerage", "export", course, "--template", download, "--out", out]
        jobs = {
            "grade alone": lambda: peerage.grade(course, "mean"),
            "first export, Canvas download": lambda: peerage.export(course, out, template=download, method="mean"),
            "the same again": lambda: peerage.export(course, out, template=download, method="mean"),
            "plain CSV": lambda: peerage.export(course, out, method="mean"),
            "plain xlsx": lambda: peerage.export(course, folder / "out.xlsx", method="mean"),
            "release --update": lambda: peerage.release(course, update=True, method="mean"),
            "command, Canvas download, auto": lambda: subprocess.run(command, check=True, capture_output=True),
        }
        for job, run in jobs.items():
            began, used = time.perf_counter(), sum(os.times()[:4])
            run()
            wall, processor = time.perf_counter() - began, sum(os.times()[:4]) - used
            print(f"{size:>7,} students, {job}: {wall:.2f} s, {processor:.2f} s of processor time")


def credits():
    classes = [generate(HONEST, seed) for seed in range(100, 125)]
    for strategy, score in STRATEGIES.items():
        graders = pl.concat(assessed(simulated, score) for simulated in classes).filter("chosen")
        credit = graders.with_columns(completion=100.0).select(peerage.ReviewCredit().grade).to_series()
        print(f"{strategy}: mean reviewing grade {credit.mean():.0f}, {(credit == 100).mean():.0%} get 100")


if __name__ == "__main__":
    credits()
    for students in (100, 300_000):
        timings(students)
