"""Put labelled comments through a course, to see which of them students would not get."""

from pathlib import Path

import polars as pl

from peerage.gradebook.anonymity import comments_for_students
from peerage.store import LoadedCourse

FIXTURES = Path(__file__).parent / "report" / "fixtures"


def screened(file, class_list):
    """The file's comments, each with whether it is `withheld`. With no class list, all ids are opaque."""
    rows = pl.read_ndjson(file).with_row_index("at").with_columns(work=pl.format("w{}", "at"))
    person = pl.format("p{}", pl.col("writer").rank("dense"))
    rows = rows.with_columns(grader=person, student=pl.format("a{}", pl.col("author").rank("dense")))
    tables = {
        "reviews": rows.select("grader", submission="work", score=pl.col("at") % 10, comment="text"),
        "authors": rows.select("student", submission="work"),
    }
    if class_list:
        writers = rows.select(student="grader", name="writer", username="writer_id").unique("student", keep="first")
        tables["students"] = pl.concat([writers, rows.select("student", name="author").unique()], how="diagonal")
    course = LoadedCourse.open(tables).course
    shown = comments_for_students(course)
    shown = shown.select("withheld", sent="text", work=course.items.name.gather(shown["item"]))
    return rows.join(shown, on="work", how="left", maintain_order="left").with_columns(
        pl.col("withheld").fill_null(False)
    )


def rates(rows):
    """The share that is withheld of the identifying comments, and of the others."""
    return tuple(rows.filter(identifying=label)["withheld"].mean() for label in (True, False))
