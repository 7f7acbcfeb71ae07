"""The words by which a comment could name the people of a course: their names, ids and addresses."""

from dataclasses import dataclass

import polars as pl

from ...course.model import Course
from . import lexicon
from .lexicon import UNSPACED, WORD, folded

_NAMING = pl.selectors.string() & pl.selectors.matches(r"(?i)^student$|name|mail|login|id$|number|aliases")
_SHORT_FORM = 3  # letters: Josh may be Joshua, but Jo need not be
_word, _parts = pl.col("word"), pl.col("parts")


@dataclass(frozen=True)
class People:
    words: pl.DataFrame  # grader, word: each part of their names and ids
    spellings: pl.DataFrame  # grader, spelling: what can mean nobody else, between spaces where the script has them
    authors: pl.DataFrame  # item, word

    @classmethod
    def of(cls, course: Course) -> "People":
        roster = course.people.to_frame("student").join(course.roster, on="student", how="left", maintain_order="left")
        labels = roster.select(_NAMING, grader=pl.int_range(pl.len())).unpivot(index="grader").drop_nulls()
        label = folded(pl.col("value")).str.replace_all(r"@[^\s;]*", "").str.split(";")
        labels = labels.select("grader", label=label).explode("label").unique()
        labels = labels.with_columns(parts=pl.col("label").str.extract_all(WORD)).filter(_parts.list.len() > 0)
        words = _words(labels)
        authors = pl.DataFrame({"item": course.authors.item, "grader": course.authors.student}).cast(pl.Int64)
        return cls(words, _spellings(labels), authors.join(words, on="grader").select("item", "word"))

    @property
    def named_items(self) -> pl.Series:
        """Those whose authors are known by name, and not by an opaque id alone."""
        return self.authors.filter(_word.is_in(lexicon.names().implode()))["item"]

    def is_writer(self, rows: pl.DataFrame) -> pl.Series:
        """Whether each row's `word` is one of its `grader`'s."""
        return _among(rows, self.words, "grader")

    def is_author(self, rows: pl.DataFrame) -> pl.Series:
        """Whether each row's `word` is one of an author's of its `item`."""
        return _among(rows, self.authors, "item")


def _words(labels: pl.DataFrame) -> pl.DataFrame:
    """A name that is written without spaces may divide after its first or second character."""
    words = labels.select("grader", word=_parts.list.concat(pl.col("label").str.extract_all(r"[\pL\pM]{3,}")))
    words = words.explode("word")
    unspaced = words.filter(_word.str.contains(f"^{UNSPACED}{{3,5}}$"))
    pieces = (_word.str.slice(1), _word.str.slice(2), _word.str.head(2), _word.str.head(1))
    words = pl.concat([words, *(unspaced.with_columns(piece) for piece in pieces)]).unique()
    words = words.filter(_word.str.contains(rf"\pL.|{UNSPACED}"))
    return words.filter(pl.len().over("word") <= max(3, labels["grader"].n_unique() / 3))  # not "student"


def _spellings(labels: pl.DataFrame) -> pl.DataFrame:
    first, second, last = _parts.list.first(), _parts.list.get(1, null_on_oob=True), _parts.list.last()
    pairs = [(first, second), (first, last), (last, first), (second, first)]
    orders = [pl.concat_str(*pair, separator=gap) for pair in pairs for gap in (" ", "")]
    orders += [_parts.list.tail(2).list.join(" "), _parts.list.join("")]
    several = labels.filter(_parts.list.len() > 1)
    found = pl.concat(
        [
            labels.select("grader", word=_parts.list.join(" ")),
            *(several.select("grader", word=order) for order in orders),
        ]
    )
    unspaced = _word.str.contains(f"^{UNSPACED}{{3,}}$")
    # Work 12, a score of 100 and a student who goes by Will or Rosa are in many comments.
    telling = _word.str.contains(r"^\d{5,}$|\pL.*\d\d|\d\d.*\pL|\pL{2} \pL{2}|^\pL{5,}$")
    telling &= ~_word.is_in(pl.concat([lexicon.words(), lexicon.names()]).implode())
    spelling = pl.when(unspaced).then(_word).otherwise(" " + _word + " ")
    return found.filter(unspaced | telling).select("grader", spelling=spelling).unique()


def _among(rows: pl.DataFrame, known: pl.DataFrame, key: str) -> pl.Series:
    pairs = rows.select(key, "word").with_row_index().join(known.select(key, full="word"), on=key)
    short = pl.col("full").str.starts_with(_word) & (_word.str.len_chars() >= _SHORT_FORM)
    fits = pairs.filter((pl.col("full") == _word) | (short & ~_word.is_in(lexicon.words().implode())))
    return pl.int_range(rows.height, dtype=pl.UInt32, eager=True).is_in(fits["index"].implode())
