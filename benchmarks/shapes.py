"""Simulated courses of a given shape and size. The size counts scores, so a review on 30 criteria is 30."""

from math import ceil, isqrt

import polars as pl
from msgspec.structs import asdict

import peerage
from peerage.simulation import DEMO, Scenario

MOST_STAFF_GRADES = 1000

SHAPES = {
    "plain": lambda size: {"students": size // 4},
    "paper": lambda size: asdict(Scenario(students=ceil(size / 3))),  # noisy graders, on whom iteration is slow
    "term": lambda size: {"students": size // 40, "assignments": 10},
    "everyone": lambda size: {"students": isqrt(size) + 1, "reviews": isqrt(size)},
    "one-grader": lambda size: {"students": size // 4, "reviews": 3},  # and one more, who reviews all the work
    "assignments": lambda size: {"students": size // 800, "assignments": 200},
    "criteria": lambda size: {"students": size // 120, "criteria": 30, "peer_max": 5},
    "friends": lambda size: {"students": 5 * isqrt(size), "assignments": ceil(isqrt(size) / 20), "friendship": 0.5},
}


def write_course(folder, shape, size):
    """Write the demo's kind of class, with a tenth of the work graded by staff. Return the number of scores."""
    fields = {"assignments": 1} | SHAPES[shape](size)
    students, assignments = max(fields["students"], 5), fields["assignments"]
    graded = ceil(min(max(students * assignments / 10, 4), MOST_STAFF_GRADES) / assignments)
    tables = dict(peerage.simulate(scenario=DEMO, **fields | {"students": students, "staff": graded / students}).tables)
    if shape == "one-grader":
        means = (
            tables["reviews"].group_by("assignment", "submission", maintain_order=True).agg(pl.mean("score").round())
        )
        tables["reviews"] = pl.concat(
            [tables["reviews"], means.with_columns(grader=pl.lit("ta"))], how="diagonal_relaxed"
        )
    tables["students"] = (
        tables["authors"]
        .select(pl.col("student").unique(maintain_order=True))
        .with_columns(name=pl.format("Family {}, Given", "student"), email=pl.format("{}@example.org", "student"))
    )
    folder.mkdir(parents=True)
    for kind, table in tables.items():
        table.write_csv(folder / f"{kind}.csv")
    return tables["reviews"].height
