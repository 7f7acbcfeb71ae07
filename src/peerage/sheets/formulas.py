"""Keep text from running as a spreadsheet formula, by an apostrophe that is taken off again on reading."""

from typing import TypeVar

import polars as pl

FORMULA = r"^('*[=+\-@\t\r])"
_Text = TypeVar("_Text", pl.Series, pl.Expr)


def guarded(text: _Text) -> _Text:
    return text.str.replace(FORMULA, "'$1")


def unguarded(text: _Text) -> _Text:
    return text.str.replace(FORMULA.replace("^", "^'"), "$1")
