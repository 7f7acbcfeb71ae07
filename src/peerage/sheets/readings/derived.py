"""Find from their values the columns that are worked out from others: a total, a weighted mean, a rescaled mark."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from ..layouts import Plan
from ..vocabulary import senses
from .profiles import Profile

MOST_CRITERIA = 64  # that are compared with each other
_SPARE_ROWS = 4  # different rows beyond those that any formula would fit
_ROUNDING = 0.05  # the most that rounding may change a column, as a share of its spread
_SLIPS = 0.1  # the share of rows that may have been added up wrongly, or changed by hand
_NO_WEIGHT = 0.01  # a term that explains less of the spread is not in the formula
_RESCALED = 1.5  # a column that follows one other is its copy only if it is stretched or shrunk this much
_NEGLIGIBLE = 1e-10
_TOLERANCE = 0.051  # of a total or a mean that was rounded


def derived_from(columns: list[Profile], penalties: list[Profile]) -> dict[Profile, list[Profile]]:
    """Each such column, and the columns that count towards it. Rows with one of the `penalties` need not fit."""
    given: list[Profile] = []
    found: dict[Profile, list[Profile]] = {}
    for column in [each for each in columns if any(each.numbers)] if len(columns) <= MOST_CRITERIA else ():
        weights = _formula(column, [each for each in given if _is_filled_with(each, column)], penalties)
        added, taken = ([each for each, weight in weights.items() if sign * weight > 0] for sign in (1, -1))
        if len(added) == 1 and taken:  # the total came first, and this is the last of its parts
            found[added[0]] = [*taken, column]
            given = [*(each for each in given if each is not added[0]), column]
        elif len(added) > 1 or (added and not 1 / _RESCALED < weights[added[0]] < _RESCALED):
            found |= dict.fromkeys([column, *taken], added)  # what is taken off is no criterion either
        elif not weights:  # a criterion that is always answered like another is still one, but explains nothing more
            given.append(column)
    return found


def totals_by_work(plan: Plan, profiles: Mapping[str, Profile]) -> dict[str, bool]:
    """The headers of a criterion such as `Ann [Total]` and `Bob [Total]`, which is worked out from the others.

    Each says whether it is the plain total or mean.
    """
    headers: dict[str, list[str]] = {}
    for part in plan.parts:
        headers.setdefault(part.text.get("criterion", ""), []).extend(part.columns["score"])
    if len({*map(len, headers.values())}) > 1:
        return {}
    stacked = []
    for name, run in headers.items():
        cells = [cell for header in run for cell in profiles[header].cells]
        stacked.append(Profile(name, cells, Counter(filter(None, cells)), senses(name), frozenset()))
    derived = derived_from(stacked, [])
    totals = [each for each in stacked if each in derived or (each.means("summary") and len(stacked) > 1)]
    return {header: is_total(each, stacked) for each in totals for header in headers[each.header]}


def _is_filled_with(column: Profile, other: Profile) -> bool:
    return 2 * column.values.total() >= other.values.total()


def _formula(column: Profile, given: list[Profile], penalties: list[Profile]) -> dict[Profile, float]:
    """The weights with which the `given` columns add up to it in nearly every row, if there are any."""
    rows = _different_rows([column, *given], penalties)
    if not given or len(rows) <= len(given) + _SPARE_ROWS or not (spread := rows[:, 0].std()):
        return {}
    weights, misses = _fit(rows)
    if slips := int(_SLIPS * (len(rows) - len(given) - _SPARE_ROWS)):
        weights, misses = _fit(rows[np.argsort(abs(misses))[:-slips]])
    if misses.std() > _ROUNDING * spread:
        return {}
    terms = zip(given, weights, rows[:, 1:].std(axis=0), strict=True)
    return {each: weight for each, weight, size in terms if abs(weight) * size > _NO_WEIGHT * spread}


def _different_rows(columns: list[Profile], penalties: Sequence[Profile] = ()) -> np.ndarray:
    """Those that have a number in each of the columns, and no penalty."""
    rows = np.column_stack([each.array for each in columns])
    for penalty in penalties:
        rows[np.nan_to_num(penalty.array) != 0] = np.nan
    rows = rows[np.isfinite(rows).all(axis=1)]
    rows = rows[np.lexsort(rows.T[::-1])]
    return rows[np.diff(rows, axis=0, prepend=np.nan).any(axis=1)]


def _fit(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The least-squares weights for the first column, and by how much they miss each row.

    It solves the normal equations, since on whole columns BLAS starts threads that cost far more than the sums.
    """
    rows = rows - rows.mean(axis=0)
    sizes = np.maximum(rows.std(axis=0), _NEGLIGIBLE)
    products = np.einsum("ij,ik->jk", rows / sizes, rows / sizes)
    weights = np.linalg.lstsq(products[1:, 1:], products[1:, 0], rcond=_NEGLIGIBLE)[0] * sizes[0] / sizes[1:]
    return weights, np.einsum("ij,j->i", rows[:, 1:], weights) - rows[:, 0]


def is_total(column: Profile, columns: list[Profile]) -> bool:
    """Whether it is the plain sum or mean of all the others in every row, which a few rows are enough to show."""
    others = [each for each in columns if each is not column]
    if not 1 < len(others) < MOST_CRITERIA:
        return False
    rows = _different_rows([column, *others])
    own, parts = rows[:, 0], rows[:, 1:]
    is_varied = (len(rows) > 2 + len(others) or column.means("score")) and (parts != parts[:, :1]).any()
    return bool(is_varied) and any(np.allclose(own, each, 0, _TOLERANCE) for each in (parts.sum(1), parts.mean(1)))
