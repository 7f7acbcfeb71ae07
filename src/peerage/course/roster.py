"""Which student of the class list an id, an address, an alias or a name means."""

import re
from collections.abc import Callable
from enum import IntEnum

import polars as pl

from .model import Course
from .spelling import PAIR, any_order, loosely, pair_behind, pair_in, roundings, unpadded

ALIAS_SEPARATOR = ";"
_ID_HEADER = r"mail|login|user ?name|matri[ck]|(id|number|nummer|\bno|\bnr)\.?$"
_NOT_OF_A_STUDENT = r"team|group|section|course|class|phone|mobile|room|seat|tutor|advis|partner|parent"
_MATCHES = pl.Schema({"given": pl.String, "student": pl.String, "column": pl.String, "how": pl.Int64})


class How(IntEnum):
    """The ways in which a text can mean a student, surest first."""

    ID = 0
    CASE = 1
    NAME = 2
    NAME_REORDERED = 3
    ZEROS = 4
    DATE = 5
    ROUNDED = 6


def student_ids(course: Course, given: pl.Series) -> pl.Series:
    """The course's id for each spelling of a student. Null where it means nobody, or may mean several."""
    if given.dtype == pl.String and given.is_in(course.people.implode()).all():
        return given
    unlisted = course.people.to_frame("student")
    if course.roster.height:
        unlisted = unlisted.join(course.roster, on="student", how="anti")
    texts = given.cast(pl.String).str.strip_chars()
    found = candidates(pl.concat([unlisted, course.roster], how="diagonal"), texts).filter(pl.col("given").is_unique())
    return texts.replace_strict(found["given"], found["student"], default=None, return_dtype=pl.String)


def lists_the_class(listed: int, people: int) -> bool:
    """Whether a `students` table is the class list, and not just details of a few."""
    return 2 * listed > people


def is_id_header(header: str) -> bool:
    """Whether a column of a class list that has this header tells its students apart."""
    return bool(
        re.search(_ID_HEADER, header, re.IGNORECASE) and not re.search(_NOT_OF_A_STUDENT, header, re.IGNORECASE)
    )


def id_columns(roster: pl.DataFrame) -> list[str]:
    return ["student", *(name for name, dtype in roster.schema.items() if dtype == pl.String and is_id_header(name))]


def as_id(text: pl.Expr) -> pl.Expr:
    """Addresses are in lower case wherever they are ids."""
    return pl.when(text.str.contains("@", literal=True)).then(text.str.to_lowercase()).otherwise(text)


def ids_in(roster: pl.DataFrame) -> pl.DataFrame:
    """Each `key` that a `student` has, and its `column`. An alias ranks with the student's own id."""
    keys = [roster.select("student", column=pl.lit(name), key=pl.col(name)) for name in id_columns(roster)]
    if "aliases" in roster.columns:
        aliases = roster.select("student", column=pl.lit("student"), key=pl.col("aliases").str.split(ALIAS_SEPARATOR))
        keys.append(aliases.drop_nulls().explode("key").with_columns(pl.col("key").str.strip_chars()))
    return pl.concat(keys).filter(pl.col("key") != "").with_columns(key=as_id(pl.col("key")))


def candidates(roster: pl.DataFrame, given: pl.Series) -> pl.DataFrame:
    """A row for each `student` that a `given` text may mean, with the `column` that it fits and `how`.

    Only the surest way counts. Among columns that share a key, it is the one that most of the texts fit.
    """
    if not given.count():
        return _MATCHES.to_frame()
    ids, texts = ids_in(roster), given.drop_nulls().unique().to_frame("given")
    name = pl.col("name") if "name" in roster.columns else pl.lit(None, pl.String)
    names = roster.select("student", column=pl.lit("name"), key=name).drop_nulls()

    def alike(keys: pl.DataFrame, ours: pl.Expr, theirs: pl.Expr) -> Callable[[pl.DataFrame], pl.DataFrame]:
        def match(rest: pl.DataFrame) -> pl.DataFrame:
            known = keys.with_columns(key=ours).drop_nulls("key")
            return (rest if known.height else rest.clear()).with_columns(key=theirs).join(known, on="key")

        return match

    ways = {
        How.ID: alike(ids, pl.col("key"), as_id(pl.col("given"))),
        How.CASE: alike(ids, loosely("key"), loosely("given")),
        How.NAME: alike(names, loosely("key"), loosely("given")),
        How.NAME_REORDERED: alike(names, any_order("key"), any_order("given")),
        How.ZEROS: alike(ids, unpadded(pl.col("key")), pl.col("given")),
        How.DATE: alike(ids.filter(pl.col("key").str.contains(PAIR)), pair_in("key"), pair_behind("given")),
        How.ROUNDED: lambda rest: roundings(rest["given"], ids["key"]).join(ids, on="key"),
    }
    found = [_MATCHES.to_frame()]
    for how, way in ways.items():
        if texts.height:
            found.append(way(texts).select("given", "student", "column", how=pl.lit(how.value, pl.Int64)))
            texts = texts.join(found[-1], on="given", how="anti")
    merit = 2 * pl.col("given").n_unique().over("column") + (pl.col("column") == "student")
    best = pl.concat(found).with_columns(merit=merit).filter(pl.col("merit") == pl.col("merit").max().over("given"))
    return best.drop("merit").sort(_MATCHES.names()).unique(["given", "student"], keep="first", maintain_order=True)
