"""What the report and the students' feedback cost, in processor seconds of whole commands."""

import argparse
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
from measuring import command, cost

import peerage
from peerage.simulation import DEMO

RUNS = 7
LABELLED = Path(__file__).parents[1] / "tests/report/fixtures/comments.jsonl"
WORDS = 20  # in each comment
CRITERIA = 4


def report(scratch, courses):
    """`grade` with the report, less the same without it."""
    if not courses:
        peerage.demo(scratch / "demo")
    for course in courses or [scratch / "demo/course"]:
        grade = partial(command, "grade", course, "--out", scratch / "results")
        pairs = [(cost(grade), cost(partial(grade, "--no-report"))) for _ in range(RUNS)]
        wall, processor = (median(whole[at] - bare[at] for whole, bare in pairs) for at in (0, 1))
        print(f"{course}: the report takes {processor:.2f} s, and {wall:.2f} s by the clock")


def feedback(scratch, assignments):
    """For 1,000 students, before and after their grades are released."""
    tables = peerage.simulate(scenario=DEMO, students=1000, assignments=assignments).tables
    cases = {"plain": tables, "comments": with_comments(tables), "criteria": with_criteria(tables)}
    for name, case in cases.items():
        (course := scratch / name).mkdir()
        for table, rows in case.items():
            rows.write_csv(course / f"{table}.csv")
        write = partial(command, "feedback", course, "--out", scratch / "pages")
        print(f"{name}: {cost(write).processor:.1f} s, and {cost(write).processor:.1f} s once released")


def with_comments(tables):
    """A different one on every review, from two runs of words in the labelled comments that identify nobody."""
    words = " ".join(pl.read_ndjson(LABELLED).filter(identifying=False)["text"]).split()
    runs = pl.Series([" ".join(words[at : at + WORDS // 2]) for at in range(len(words))])
    first, second = np.random.default_rng(0).integers(len(runs), size=(2, tables["reviews"].height))
    return tables | {"reviews": tables["reviews"].with_columns(comment=runs[first] + " " + runs[second] + ".")}


def with_criteria(tables):
    """Each score becomes several marks near it."""
    reviews, rng, score = tables["reviews"], np.random.default_rng(0), pl.col("score")
    slips = (pl.Series(rng.integers(-1, 2, reviews.height)) for _ in range(CRITERIA))
    marks = (
        reviews.with_columns((score + slip).clip(score.min(), score.max()), criterion=pl.lit(f"Criterion {at}"))
        for at, slip in enumerate(slips, 1)
    )
    return tables | {
        "reviews": pl.concat(marks),
        "assignments": tables["assignments"].with_columns(pl.col("max") * CRITERIA),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="?", choices=["report", "feedback"], help="By default, both.")
    parser.add_argument("--courses", nargs="+", type=Path, help="For the report; by default the demo.")
    parser.add_argument("--assignments", type=int, default=200, help="For the feedback.")
    given = parser.parse_args()
    with TemporaryDirectory() as place:
        if given.only != "feedback":
            report(Path(place), given.courses)
        if given.only != "report":
            feedback(Path(place), given.assignments)
