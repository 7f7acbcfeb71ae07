"""An allocation in the making, improved by trades that leave everyone's load as it is."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from ...course.arrays import Bools, Ints
from .pool import Pairs, Pool

BROKEN, MUTUAL, MET = 1 << 32, 2, 1  # the cost of a barred or doubled review, and of the two that are best avoided
_PROPOSALS = 512  # the fewest trades that a round considers
_WORK = 3_000_000  # slots times rounds
_FEWEST_ROUNDS, _MOST_TO_IMPROVE, _MOST_TO_CONNECT = 12, 150, 60
_WITHIN_TIERS = 6  # rounds that try to connect the class without mixing its tiers


class DraftAllocation:
    """One slot for each review: its `grader` is fixed, and slots trade their `work`.

    The slots run from the most reliable grader to the least, in tiers that each hold every submission once. The last
    tier is filled up by a phantom grader, whose submissions are those that get one review fewer than the rest.
    """

    def __init__(self, pool: Pool, reviews: int, rng: np.random.Generator) -> None:
        self.pool, self.reviews, self.rng = pool, reviews, rng
        self.phantom, self.size = len(pool.graders), len(pool.submissions)
        self.real = self.phantom * reviews
        self.tiers = -(-self.real // self.size)
        ranked = np.lexsort((rng.random(self.phantom), -pool.reliability))
        self.work = np.concatenate([rng.permutation(self.size) for _ in range(self.tiers)])
        self.grader = np.append(ranked.repeat(reviews), np.full(len(self.work) - self.real, self.phantom))
        self._own = np.append(pool.own, -1)[self.grader]
        self._reach = self.size if np.ptp(pool.reliability) > 0 else len(self.work)  # trades keep within tiers
        self.update(self.work)

    def update(self, work: Ints) -> None:
        self.work, self._given, self._by_team = work, Pairs.of(self.grader, work), Pairs.of(self._own, work)

    def mutual(self, slots: Ints, work: Ints) -> Bools:
        """Whether an author of the work reviews the slot's grader."""
        return self._by_team.has(work, self._own[slots])

    def cost(self, slots: Ints, work: Ints | None = None) -> Ints:
        """What each slot costs as it stands, or would cost with other `work`."""
        grader, work = self.grader[slots], self.work[slots] if work is None else work
        broken = self.pool.barred.has(grader, work) | (self._given.count(grader, work) > (work == self.work[slots]))
        return BROKEN * broken + MUTUAL * self.mutual(slots, work) + MET * self.pool.met.has(grader, work)

    def improve(self) -> None:
        """Trade costly slots at random, many at a time, and keep the cheapest draft seen."""
        suspects, best, lowest = np.arange(len(self.work)), self.work, np.inf
        for _ in range(np.clip(_WORK // len(self.work), _FEWEST_ROUNDS, _MOST_TO_IMPROVE)):
            cost = self.cost(suspects)
            if cost.sum() < lowest:
                best, lowest = self.work, cost.sum()
            if lowest == 0:
                return
            costly = suspects[cost > 0]
            trades, change = self._propose(costly, self._reach)
            suspects = np.union1d(costly, self._trade(trades[:, change <= 0]))
        self.update(best)

    def connect(self) -> int:
        """Join separate parts of the class by the cheapest trades between them. Return how many parts remain."""
        parts, part = self._parts()
        for attempt in range(np.clip(_WORK // len(self.work), _FEWEST_ROUNDS, _MOST_TO_CONNECT)):
            if parts == 1:
                break
            outside = np.flatnonzero(part != np.bincount(part).argmax())
            trades, change = self._propose(outside, self._reach if attempt < _WITHIN_TIERS else len(self.work))
            useful = (change < BROKEN // 2) & (part[trades[0]] != part[trades[1]])
            trades = trades[:, useful][:, change[useful].argsort(kind="stable")]
            before = self.work
            traded = self._trade(trades[:, np.unique(part[trades[0]], return_index=True)[1]])
            after = self._parts()
            if after[0] <= parts and (self.cost(traded) < BROKEN).all():
                parts, part = after
            else:
                self.update(before)
        return parts

    def _parts(self) -> tuple[int, Ints]:
        """The number of parts, and each slot's. One review each cannot link graders, so then authorship counts too."""
        grader, work = self.grader[: self.real], self.work[: self.real]
        if self.reviews == 1:
            authors = np.flatnonzero(self.pool.own >= 0)
            grader, work = np.append(grader, authors), np.append(work, self.pool.own[authors])
        links = sparse.coo_array((np.ones(len(work)), (work, self.size + grader)), (self.size + self.phantom,) * 2)
        parts, part = connected_components(links, directed=False)
        return parts, part[self.work]

    def _propose(self, slots: Ints, reach: int) -> tuple[Ints, Ints]:
        """Pairs of one of the slots and another in its run of `reach` slots, and how trading would change the cost."""
        first = self.rng.choice(slots, np.clip(4 * len(slots), _PROPOSALS, max(_PROPOSALS, len(self.work) // 4)))
        second = first - first % reach + self.rng.integers(reach, size=len(first))
        trades = np.stack([first, second])[:, self.work[first] != self.work[second]]
        return trades, (self.cost(trades, self.work[trades[::-1]]) - self.cost(trades)).sum(axis=0)

    def _trade(self, trades: Ints) -> Ints:
        """Make each trade that is the first to name both of its slots, and return the slots that changed."""
        slots = trades.T.ravel()
        first = np.zeros(len(slots), bool)
        first[np.unique(slots, return_index=True)[1]] = True
        trades = trades[:, first.reshape(-1, 2).all(axis=1)]
        work = self.work.copy()
        work[trades] = work[trades[::-1]]
        self.update(work)
        return trades.ravel()
