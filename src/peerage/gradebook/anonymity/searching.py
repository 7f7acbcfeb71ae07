"""Search many texts for many expressions, few of which any text has."""

import re
from collections.abc import Iterator, Mapping, Sequence

import polars as pl

_ROUGH_EDGE = r"(?-u:\b{start-half}|\b{end-half})"  # any place but between two of ASCII's letters and digits


def candidates(texts: pl.Series, expressions: Sequence[str], at_once: int) -> Iterator[tuple[Sequence[str], pl.Series]]:
    """A few expressions at a time, with the positions of the texts that may match one of them, if any may.

    Too many `at_once` outgrow the engine's tables, and then take ten times as long.
    """
    if not texts.str.len_bytes().sum():  # an expression costs more to compile than to run on a class's comments
        return
    for first in range(0, len(expressions), at_once):
        together = expressions[first : first + at_once]
        if len(likely := texts.str.contains(roughly(*together)).arg_true()):
            yield together, likely


def narrowed(texts: pl.Series, *expressions: str) -> pl.Series:
    """Empty for a text that can match none of them."""
    return only(texts, texts.str.contains(roughly(*expressions)))


def only(texts: pl.Series, kept: pl.Series) -> pl.Series:
    """The others are empty, and then cost nothing more. Polars would still search the text behind a null."""
    return texts.set(~kept, "")


def rewritten(texts: pl.Series, replacements: Mapping[str, str]) -> pl.Series:
    """With the matches of each expression replaced in turn."""
    likely = texts.str.contains(roughly(*replacements))
    if not likely.any():
        return texts
    changed = only(texts, likely)
    for old, new in replacements.items():
        changed = changed.str.replace_all(old, new)
    return changed.zip_with(likely, texts)


def roughly(*expressions: str) -> str:
    """One that matches whatever they do, and a little more. Words' true edges are slow to find outside ASCII."""
    return re.sub(r"(?<!\(\?-u:)\\b", lambda _: _ROUGH_EDGE, "|".join(f"(?:{each})" for each in expressions))
