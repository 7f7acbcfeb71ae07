"""Rounding for people: halves go up, as they do in a gradebook."""

import math
from typing import TypeVar

import polars as pl

Column = TypeVar("Column", pl.Series, pl.Expr)


def half_up(points: Column) -> Column:
    """To two decimals."""
    return (nearest_whole(points * 100) / 100).round(2)


def nearest_whole(steps: Column) -> Column:
    """A half goes up also where binary fractions fall a hair short of it."""
    return (steps.round(6) + 0.5).floor()


def rounded_to_add_up(points: Column) -> Column:
    """Round each step so that the rounded steps still add up to the rounded total."""
    totals = half_up(points.cum_sum())
    return (totals - totals.shift(fill_value=0)).round(2) + 0.0


def fixed(value: float | None, decimals: int = 2) -> str:
    """A number for a column."""
    if value is None:
        return "\N{EN DASH}"
    rounded = math.floor(round(value * 10**decimals, 6) + 0.5) / 10**decimals
    return f"{rounded:,.{decimals}f}".replace("-", "\N{MINUS SIGN}")
