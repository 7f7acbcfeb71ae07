"""Decide who reviews whom."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from ...course.errors import PeerageError, counted, listed
from ...course.remedies import Option
from .draft import DraftAllocation
from .flow import REMEDY, mend
from .pool import Pool

WHOLE_CLASS = ""  # in place of a section's name
_SMALL, _STARTS = 100, 8  # in a small class, no single trade may join two parts that a fresh start would


def allocate_reviews(pools: Mapping[str, Pool], reviews: int, seed: int, messages: list[str]) -> pl.DataFrame:
    """Give each grader `reviews` submissions of their pool, so that its submissions' loads differ by one at most.

    The pools are sections by name, or the whole class under `WHOLE_CLASS`.
    """
    rng, tables, repeated, mutual = np.random.default_rng(seed), [], 0, 0
    for section, pool in pools.items():
        try:
            draft, parts = _deal(pool, reviews, rng)
        except PeerageError as error:
            if section == WHOLE_CLASS:
                raise
            raise PeerageError(
                f"Section {section} cannot review itself. {error.message.marked} Otherwise join it to another "
                f"section, or leave out {Option('within_sections')}."
            ) from None
        if parts > 1:
            messages.append(
                f"{'The class' if section == WHOLE_CLASS else f'Section {section}'} falls into {parts:,} groups that "
                f"no review links, so their standards cannot be compared. Raise {Option('reviews')} or remove some "
                "ties."
            )
        slots = np.argsort(draft.grader * draft.size + draft.work)[: draft.real]
        grader, work = draft.grader[slots], draft.work[slots]
        repeated += int(pool.met.has(grader, work).sum())
        mutual += int(draft.mutual(slots, work).sum())
        tables.append(pl.DataFrame({"grader": pool.graders[grader], "submission": pool.submissions[work]}))
    if len(pools) > 1:
        messages.append("No review links the sections, so check some work in each to compare their standards.")
    if any(np.ptp(pool.reliability) > 0 for pool in pools.values()):
        messages.append("Reliable graders are spread over the submissions.")
    if repeated:
        messages.append(f"Between students who have met before: {counted(repeated, 'review')}.")
    if mutual:
        messages.append(f"Between students who review each other: {counted(mutual, 'review')}.")
    return pl.concat(tables)


def _deal(pool: Pool, reviews: int, rng: np.random.Generator) -> tuple[DraftAllocation, int]:
    """An allocation, and the number of parts that it leaves unconnected."""
    _refuse_shortages(pool, reviews)
    for _ in range(_STARTS if len(pool.graders) <= _SMALL else 1):
        draft = DraftAllocation(pool, reviews, rng)
        draft.improve()
        mend(draft)
        if (parts := draft.connect()) == 1:
            break
    return draft, parts


def _refuse_shortages(pool: Pool, reviews: int) -> None:
    """Name the causes of failure that counting alone reveals."""
    graders, size = len(pool.graders), len(pool.submissions)
    if size < 2:
        raise PeerageError(
            f"There {'is only one submission' if size else 'are no submissions'} by students who have not left, and "
            "peer review needs two. List them in `authors` or `students`."
        )
    if reviews >= size:
        raise PeerageError(
            f"With {size:,} submissions, an author can review {size - 1:,} at most, not {reviews:,}. Lower "
            f"{Option('reviews')}."
        )
    fewest = graders * reviews // size
    if fewest == 0:
        raise PeerageError(
            f"{counted(graders * reviews, 'review')} cannot cover {size:,} submissions. Raise {Option('reviews')}."
        )
    grader, work = pool.barred.ends
    if len(names := pool.graders.filter(size - np.bincount(grader, minlength=graders) < reviews)):
        raise PeerageError(
            f"Teams and ties leave {listed(names, len(names))} with fewer than {counted(reviews, 'submission')} "
            f"to review. {REMEDY}"
        )
    if len(names := pool.submissions.filter(graders - np.bincount(work, minlength=size) < fewest)):
        raise PeerageError(
            f"An even load is {counted(fewest, 'review')} for each submission, but teams and ties leave fewer students "
            f"who may review {listed(names, len(names))}. {REMEDY}"
        )
