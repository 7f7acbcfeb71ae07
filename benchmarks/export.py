"""What exporting costs over grading, for 2,000 students and 10 assignments, in processor seconds.

python benchmarks/export.py
"""

import shutil
import tempfile
import time
from pathlib import Path

import polars as pl

import peerage
from peerage.simulation import DEMO

RUNS = 7


def seconds(job):
    began = time.process_time()
    job()
    return time.process_time() - began


def one_run(original, scratch):
    course = shutil.copytree(original, tempfile.mkdtemp(dir=scratch), dirs_exist_ok=True)
    jobs = {
        "grade": lambda: peerage.grade(course, out=scratch / "results", report=False),
        "first export": lambda: peerage.export(course, scratch / "upload.csv"),
        "grade, once released": lambda: peerage.grade(course, out=scratch / "results", report=False),
        "export again": lambda: peerage.export(course, scratch / "upload.csv"),
    }
    return {name: seconds(job) for name, job in jobs.items()}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as place:
        original = Path(place, "course")
        students = peerage.simulate(original, scenario=DEMO, students=2000, assignments=10).tables["authors"]
        students.select("student", name="Name " + pl.col("student")).unique().write_csv(original / "students.csv")
        runs = pl.DataFrame([one_run(original, Path(place)) for _ in range(RUNS)])
    for name, median in runs.median().row(0, named=True).items():
        print(f"{name}: {median:.2f}")
    first, again = (runs[:, at + 1] / runs[:, at] for at in (0, 2))
    print(f"export over grade: {first.median():.2f} times, and {again.median():.2f} once released")
