"""Processor seconds to import, rename, remove, amend and allocate, beside Polars reading the same file.

    python benchmarks/importing.py --size 50 20000 --story long 'wide*'

A story is what an instructor does to one course, step by step. Its size counts the reviews, or the class's students.
Each step runs through the library and then, on a copy of the course, as a whole command, whose peak memory is shown.
"""

import argparse
import os
import subprocess
from contextlib import chdir
from datetime import datetime
from fnmatch import fnmatch
from functools import partial
from pathlib import Path
from shutil import copytree, rmtree
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
import sources
from measuring import PEERAGE, cost

import peerage

REVIEWS_EACH, TEAM, TALKS, WEEKS, SECTION = 4, 5, 10, 20, 30
CRITERIA = "Clarity", "Evidence", "Style"
SYLLABLES = [first + second for first in "bdfgklmnprstvz" for second in "aeiou"]
COURSE = Path("course")
FUNCTIONS = {"import": "import_course", "rename": "rename_assignment", "remove": "remove_assignment"}


def names(count):
    """No two are the same."""
    chosen = np.random.default_rng(0).choice(len(SYLLABLES) ** 4, count, replace=False)
    parts = np.unravel_index(chosen, [len(SYLLABLES)] * 4)
    a, b, c, d = (pl.Series(SYLLABLES).gather(part) for part in parts)
    return (a + b + "n " + c + d + "son").str.to_titlecase()


def addresses(people):
    return people.str.to_lowercase().str.replace(" ", ".") + "@example.edu"


def form(raters, columns, week=0):
    """With the two columns that Google Forms puts first."""
    sent = pl.duration(weeks=week, milliseconds=pl.int_range(len(raters)) * (10**8 // len(raters)))
    times = pl.select((pl.lit(datetime(2026, 1, 13)) + sent).dt.strftime("%m/%d/%Y %H:%M:%S")).to_series()
    return pl.DataFrame({"Timestamp": times, "Email Address": addresses(raters), **columns})


def marks(count, seed):
    return np.random.default_rng(seed).integers(1, 6, count)


def long_form(size, week=0, sentences=1):
    people = names(size // REVIEWS_EACH)
    raters = np.random.default_rng(week).permutation(np.arange(len(people) * REVIEWS_EACH))
    authors = (raters // REVIEWS_EACH + 1 + (raters % REVIEWS_EACH + week) % (len(people) - 1)) % len(people)
    answers = {name: marks(len(raters), (week, at)) for at, name in enumerate(CRITERIA)}
    comments = pl.Series(raters).cast(pl.String) + f" {sources.COMMENT}" * sentences
    columns = {"Author": addresses(people).gather(authors), **answers, "Comments": comments}
    return form(people.gather(raters // REVIEWS_EACH), columns, week)


def wide_form(size, week=0):
    people = names(size // TALKS)
    headers = [f"Team {talk + 1} [{name}]" for talk in range(TALKS) for name in CRITERIA]
    return form(people, {each: marks(len(people), (week, at)) for at, each in enumerate(headers)}, week)


def teammates_form(size, week=0):
    people, columns = names(size // TEAM**2 * TEAM), {}
    at = np.arange(len(people))
    for mate in range(1, TEAM):
        columns[f"Teammate {mate}"] = people.gather(at - at % TEAM + (at + mate) % TEAM)
        columns[f"Contribution {mate}"] = marks(len(people), (week, mate))
    return form(people, columns, week)


def ranking_form(size, week=0):
    people, posters = names(size // TALKS), np.array([f"Poster {chr(65 + at)}" for at in range(TALKS)])
    orders = np.random.default_rng(week).permuted(np.tile(posters, (len(people), 1)), axis=1)
    return form(people, {"Rank the posters from best to worst": [";".join(order) for order in orders]}, week)


def choices(size, week=0):
    reviews = long_form(size, week)
    return reviews.select(judge="Email Address", winner="Author", loser=pl.col("Author").reverse()).filter(
        pl.col("winner") != pl.col("loser")
    )


def saved(rows, name):
    (rows.write_excel if name.endswith(".xlsx") else rows.write_csv)(name)
    return Path(name)


def of_form(make, ending, size):
    rows = make(size)
    yield "first import", "import", [saved(rows.head(-max(rows.height // 50, 1)), f"week1.{ending}")], {}
    yield "with late responses", "import", [saved(rows, f"week1.{ending}")], {}
    yield "next week's", "import", [saved(make(size, 1), f"week2.{ending}")], {"assignment": "week2"}


def class_list(size):
    people = names(size)
    at = pl.int_range(size, eager=True)
    rows = pl.DataFrame({"Student ID": at + 10**7, "Name": people, "Email": addresses(people)})
    rows = rows.with_columns(Section=pl.format("L{}", at // SECTION), Team=pl.format("T{}", at // TEAM))
    yield "first import", "import", [file := saved(rows, "class.csv")], {}
    yield "again", "import", [file], {}
    for option in (None, "teams", "within_sections", "pairs"):
        options = {"assignment": option or "essay"} | ({option: True} if option else {})
        yield f"allocate {option or ''}", "allocate", [], options
    yield "then a form", "import", [saved(long_form(size * REVIEWS_EACH), "essay.csv")], {}


def term(size):
    each = max(size // WEEKS, REVIEWS_EACH * TEAM)
    weeks = (long_form(each, week).with_columns(assignment=pl.lit(f"week{week}")) for week in range(WEEKS))
    rows = pl.concat(weeks).select(
        "assignment",
        grader="Email Address",
        submission="Author",
        score="Clarity",
        time="Timestamp",
        comment="Comments",
    )
    yield "first import", "import", [saved(rows, "term.csv")], {}
    yield "one more week", "import", [file := saved(long_form(each, WEEKS), "extra.csv")], {}
    yield "that week again", "import", [file], {}
    yield "rename", "rename", ["week3", "third"], {}
    yield "remove", "remove", ["week4"], {}
    yield "amend", "amend", [rows["submission"][0], "deduct", "1"], {"assignment": "week5", "reason": "late"}
    yield "allocate", "allocate", [], {"assignment": "next"}


def of_export(writer, size):
    (folder := Path("export")).mkdir()
    writer(long_form(size).select(grader="Email Address", submission="Author"), folder)
    yield "first import", "import", [*folder.iterdir()], {}
    yield "again", "import", [*folder.iterdir()], {}


FORMS = {"long": long_form, "wide": wide_form, "essays": partial(long_form, sentences=30)}
STORIES = {
    **{f"{name}.{end}": partial(of_form, make, end) for name, make in FORMS.items() for end in ("csv", "xlsx")},
    "teammates": partial(of_form, teammates_form, "csv"),
    "rankings": partial(of_form, ranking_form, "csv"),
    "choices": partial(of_form, choices, "csv"),
    "class": class_list,
    "term": term,
    **{writer.__name__: partial(of_export, writer) for writer in sources.EXPORTS},
}


def call(job, arguments, options):
    arguments = [*arguments, COURSE] if job == "import" else [COURSE, *arguments]
    getattr(peerage, FUNCTIONS.get(job, job))(*arguments, **options, **({"out": COURSE} if job == "allocate" else {}))


def as_command(job, arguments, options):
    """Its processor seconds and peak gigabytes, on a copy of the course."""
    copy = copytree(COURSE, "copy") if COURSE.exists() else "copy"
    words = [job, *arguments, "--out", copy] if job == "import" else [job, copy, *arguments]
    for name, value in options.items():
        words += [f"--{name.replace('_', '-')}", *[value] * (value is not True)]
    child = subprocess.Popen([*PEERAGE, *words], stdout=subprocess.DEVNULL)
    _, child.returncode, used = os.wait4(child.pid, 0)
    if child.returncode:
        raise RuntimeError(f"peerage {job} failed")
    rmtree(copy)
    return used.ru_utime + used.ru_stime, used.ru_maxrss / 1e6


def by_polars(arguments):
    """Reading the step's own file, if Polars can, and the course's tables."""
    readers = {".csv": partial(pl.read_csv, infer_schema=False, truncate_ragged_lines=True), ".xlsx": pl.read_excel}
    paths = [path for path in (*arguments, *COURSE.glob("*.csv")) if isinstance(path, Path)]
    return cost(lambda: [readers.get(path.suffix, Path.read_bytes)(path) for path in paths], 3).processor


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--size", nargs="+", type=int, default=[50, 20_000, 200_000])
    parser.add_argument("--story", nargs="+", default=["*"], help=f"from {', '.join(STORIES)}; * stands for anything")
    parser.add_argument("--library-only", action="store_true")
    chosen = parser.parse_args()
    print("story", "size", "step", "polars s", "library s", "command s", "peak GB", sep="\t")
    for name in (name for name in STORIES if any(fnmatch(name, each) for each in chosen.story)):
        for size in chosen.size:
            with TemporaryDirectory() as scratch, chdir(scratch):
                for step, *job in STORIES[name](size):
                    polars, command = by_polars(job[1]), () if chosen.library_only else as_command(*job)
                    figures = polars, cost(partial(call, *job)).processor, *command
                    print(name, size, step, *(f"{each:.3f}" for each in figures), sep="\t", flush=True)


if __name__ == "__main__":
    main()
