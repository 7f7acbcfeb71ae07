"""Decide who reviews whom."""

import numpy as np
import polars as pl

from ...course.errors import PeerageError, counted, listed
from ...course.remedies import Option
from .draft import DraftAllocation
from .flow import REMEDY, mend
from .pool import Pool

_SMALL, _STARTS = 100, 8  # in a small class, no single trade may join two parts that a fresh start would


def allocate_reviews(pool: Pool, reviews: int, seed: int, messages: list[str]) -> pl.DataFrame:
    """Give each grader `reviews` submissions, so that the submissions' loads differ by one at most."""
    _refuse_shortages(pool, reviews)
    rng = np.random.default_rng(seed)
    for _ in range(_STARTS if len(pool.graders) <= _SMALL else 1):
        draft = DraftAllocation(pool, reviews, rng)
        draft.improve()
        mend(draft)
        if (parts := draft.connect()) == 1:
            break
    else:
        messages.append(
            f"The class falls into {parts:,} groups that no review links, so their standards cannot be compared. "
            f"Raise {Option('reviews')} or remove some ties."
        )
    slots = np.argsort(draft.grader * draft.size + draft.work)[: draft.real]
    grader, work = draft.grader[slots], draft.work[slots]
    if np.ptp(pool.reliability) > 0:
        messages.append("Reliable graders are spread over the submissions.")
    if repeated := int(pool.met.has(grader, work).sum()):
        messages.append(f"Between students who have met before: {counted(repeated, 'review')}.")
    if mutual := int(draft.mutual(slots, work).sum()):
        messages.append(f"Between students who review each other: {counted(mutual, 'review')}.")
    return pl.DataFrame({"grader": pool.graders.gather(grader), "submission": pool.submissions.gather(work)})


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
