"""What exporting costs over grading, for 2,000 students and 10 assignments, in processor seconds."""

import shutil
import tempfile
from functools import partial
from pathlib import Path

import polars as pl
from measuring import command, cost

import peerage
from peerage.simulation import DEMO

RUNS = 7


def in_python(course, scratch):
    grade = partial(peerage.grade, course, out=scratch / "results", report=False)
    return grade, partial(peerage.export, course, scratch / "upload.csv")


def as_commands(course, scratch):
    grade = partial(command, "grade", course, "--out", scratch / "results", "--no-report")
    return grade, partial(command, "export", course, "--out", scratch / "upload.csv")


def one_run(way, original, scratch):
    grade, export = way(shutil.copytree(original, tempfile.mkdtemp(dir=scratch), dirs_exist_ok=True), scratch)
    jobs = {"grade": grade, "first export": export, "grade, once released": grade, "export again": export}
    return {name: cost(job).processor for name, job in jobs.items()}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as place:
        original = Path(place, "course")
        students = peerage.simulate(original, scenario=DEMO, students=2000, assignments=10).tables["authors"]
        students.select("student", name="Name " + pl.col("student")).unique().write_csv(original / "students.csv")
        for name, way in {"In Python": in_python, "As commands": as_commands}.items():
            runs = pl.DataFrame([one_run(way, original, Path(place)) for _ in range(RUNS)])
            medians = "; ".join(f"{job} {median:.2f}" for job, median in runs.median().row(0, named=True).items())
            first, again = ((runs[:, at + 1] / runs[:, at]).median() for at in (0, 2))
            print(f"{name}: {medians}. Export over grade: {first:.2f} times, and {again:.2f} once released")
