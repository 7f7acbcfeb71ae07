"""Make each student's letter from what they may be told."""

import gc
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import numpy as np
import polars as pl

from ..gradebook.disclosure import Disclosure
from .letter import Comment, Entry, Letter, Mark
from .reasons import Row, facts, how_reached, remarks_on, steps_to

_Part = TypeVar("_Part")


def write_letters(told: Disclosure) -> list[Letter]:
    """One for each student."""
    own = defaultdict(list)
    for student, entry in zip(told.rows["student"].to_list(), entries_of(told), strict=True):
        own[student].append(entry)
    people = told.rows.select("student").unique().join(told.course.roster, on="student", how="left")
    people = people.select("student", "name", "email").sort("student")
    return [Letter(student, name, email, own[student]) for student, name, email in people.iter_rows()]


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Python would search a class's entries for cycles again and again as they grow, and they have none."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


@_collector_paused()
def entries_of(told: Disclosure) -> list[Entry]:
    """One for each of its rows."""
    rows, steps = told.rows, steps_to(told.rows)
    words = _once_each(facts(rows, told.marks), lambda row: (how_reached(row), remarks_on(row)))
    marks = _once_each(told.marks.select(Mark._fields), lambda row: Mark(**row))
    steps_taken = list(zip(_shared(steps["what"]), steps["points"].to_list(), strict=True))
    parts: dict[str, list[Any]] = {
        "how": [how for how, _ in words],
        "remarks": [remarks for _, remarks in words],
        "steps": _runs(steps_taken, steps["row"], pl.int_range(rows.height, eager=True)),
        "marks": _runs(marks, told.marks["work"], rows["marks_of"]),
        "from_staff": _runs(_comments(told.from_staff), told.from_staff["work"], rows["comments_on"]),
        "comments": _runs(_comments(told.from_peers), told.from_peers["work"], rows["comments_on"]),
        "assignment": _shared(rows["assignment"]),
        "on_reviewing": _shared(rows["reviewing_why"]),
        "of_teammates": (rows["source"] == "factor").to_list(),
    }
    parts |= {name: rows[name].to_list() for name in Entry._fields if name not in parts}
    return list(map(Entry._make, zip(*(parts[name] for name in Entry._fields), strict=True)))


def _comments(comments: pl.DataFrame) -> list[Comment]:
    topic = pl.concat_str(pl.format("Round: {}", "round"), "criterion", separator=" · ", ignore_nulls=True)
    topics, texts = comments.select(topic, pl.col("text").str.replace_all(r"\r\n?", "\n"))
    return list(map(Comment, _shared(topics), texts.to_list()))


def _once_each(table: pl.DataFrame, make: Callable[[Row], _Part]) -> list[_Part]:
    """What is made of each row. A class has few different ones, and those that are alike share it."""
    distinct = table.unique()
    made = list(map(make, distinct.iter_rows(named=True)))
    which = table.join(distinct.with_row_index(), table.columns, nulls_equal=True, maintain_order="left")["index"]
    return [made[at] for at in which.to_list()]


def _shared(texts: pl.Series) -> list[str]:
    """As a list that holds each different text only once."""
    return _once_each(texts.to_frame("text"), lambda row: row["text"])


def _runs(parts: list[_Part], owners: pl.Series, wanted: pl.Series) -> list[list[_Part]]:
    """The parts that belong to each `wanted` number, and none for a null. Their `owners` are in order."""
    known, sought = owners.cast(pl.Int64).to_numpy(), wanted.fill_null(-1).to_numpy()
    starts, ends = np.searchsorted(known, sought, "left"), np.searchsorted(known, sought, "right")
    return [parts[start:end] for start, end in zip(starts.tolist(), ends.tolist(), strict=True)]
