"""Measure how many identifying comments are withheld, and how many others: `anonymity.py [FILE] [--errors]`.

Each line of the file is a JSON object with `text`, `identifying`, `writer`, `writer_id` and `author`.
With `--speed` it times 200,000 distinct comments instead.
"""

import sys
import time
from pathlib import Path

import polars as pl

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from labelled_comments import FIXTURES, screened

from peerage.gradebook.anonymity import comments_for_students
from peerage.store import LoadedCourse


def accuracy(file, errors):
    for class_list in (False, True):
        rows = screened(file, class_list)
        print("With a class list:" if class_list else "With no class list:")
        for label, kind in ((True, "identifying"), (False, "other")):
            held = rows.filter(identifying=label)["withheld"]
            print(f"  {held.sum()} of {len(held)} {kind} comments withheld ({held.mean():.1%})")
        for row in rows.filter(pl.col("withheld") != pl.col("identifying"), errors).iter_rows(named=True):
            print(f"    {'missed' if row['identifying'] else 'withheld'}: {row['text']!r}")


def speed(file, size=200_000, students=5000):
    given, at = pl.read_ndjson(file), pl.int_range(size, eager=True)
    first, second = (given["text"].sample(size, with_replacement=True, seed=seed) for seed in (0, 1))
    ids = {"grader": at % students, "submission": (at % students + 1 + at // students) % students}
    reviews = pl.DataFrame({**ids, "score": at % 10, "comment": first + " " + at.cast(pl.String) + ". " + second})
    names = given["writer"].sample(students, with_replacement=True, seed=0)
    course = LoadedCourse.open(
        {"reviews": reviews, "students": pl.DataFrame({"student": at[:students], "name": names})}
    )
    course, start = course.course, time.process_time()
    comments_for_students(course)
    print(f"{size:,} distinct comments: {time.process_time() - start:.1f} s of processor time")


if __name__ == "__main__":
    path = next((each for each in sys.argv[1:] if not each.startswith("--")), FIXTURES / "comments.jsonl")
    speed(path) if "--speed" in sys.argv else accuracy(path, "--errors" in sys.argv)
