"""Search many texts for many expressions, few of which any text has."""

import re
from collections.abc import Iterator, Sequence

import polars as pl

_AT_ONCE = 3  # expressions in one pass over the texts: in many languages, more outgrow the engine's tables
_ROUGH_EDGE = r"(?-u:\b{start-half}|\b{end-half})"  # any place but between two of ASCII's letters and digits


def candidates(texts: pl.Series, expressions: Sequence[str]) -> Iterator[tuple[Sequence[str], pl.Series]]:
    """A few expressions at a time, with the positions of the texts that may match one of them, if any may."""
    if not texts.count():  # an expression costs more to compile than to run on a class's comments
        return
    for first in range(0, len(expressions), _AT_ONCE):
        together = expressions[first : first + _AT_ONCE]
        if len(likely := texts.str.contains(roughly("|".join(f"(?:{each})" for each in together))).arg_true()):
            yield together, likely


def roughly(expression: str) -> str:
    """One that matches whatever it does, and a little more. Words' true edges are slow to find outside ASCII."""
    return re.sub(r"(?<!\(\?-u:)\\b", lambda _: _ROUGH_EDGE, expression)
