"""Small courses for tests."""

from pathlib import Path

import polars as pl
import pytest

from peerage.cli import main

COURSES = Path(__file__).parents[2] / "shared" / "courses"
needs_real_courses = pytest.mark.skipif(not COURSES.is_dir(), reason="the development courses are not here")


def write_course(folder, **tables):
    """Write each table, given as a data frame or as CSV text whose rows end in a newline or `|`."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, table in tables.items():
        if isinstance(table, pl.DataFrame):
            table.write_csv(folder / f"{name}.csv")
        else:
            lines = [line.strip() for line in table.strip().replace("|", "\n").split("\n")]
            (folder / f"{name}.csv").write_text("\n".join(lines) + "\n", encoding="utf-8")
    return folder


def matrix(text):
    """Reviews from a grid with a row per submission (w1, w2, ...) and a column per grader (a, b, ...); - is missing."""
    rows = [
        (chr(ord("a") + column), f"w{row}", float(score))
        for row, line in enumerate(text.split("|"), 1)
        for column, score in enumerate(line.split())
        if score != "-"
    ]
    return pl.DataFrame(rows, ["grader", "submission", "score"], orient="row")


def ring(scores):
    """Reviews in which the three students after s0, s1, ... each give that student's work its score."""
    rows = [(f"s{(at + step) % len(scores)}", f"s{at}", score) for at, score in enumerate(scores) for step in (1, 2, 3)]
    return pl.DataFrame(rows, ["grader", "submission", "score"], orient="row")


def by(table, key, column):
    return dict(table.select(key, column).iter_rows())


def run(*arguments):
    """Run the command line in this process and return its exit status."""
    with pytest.raises(SystemExit) as exit:
        main([str(argument) for argument in arguments])
    return exit.value.code
