"""Mend what trading could not, by maximum flow, or prove that no allocation exists."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import breadth_first_order, maximum_flow

from ...course.arrays import Ints, packed
from ...course.errors import PeerageError, counted, listed
from ...course.remedies import Option
from .draft import DraftAllocation
from .pool import Pairs

REMEDY = f"Change {Option('reviews')}, or remove some ties from `relations`."


def mend(draft: DraftAllocation) -> None:
    """Reroute barred and doubled reviews along short chains of reassignments.

    Listing every allowed pair would be quadratic, so pairs are added only where they cross the current minimum cut.
    """
    sound = ~draft.pool.barred.has(draft.grader, draft.work)
    kept = Pairs(np.unique(packed(draft.grader[sound], draft.work[sound])))
    if len(kept.keys) == len(draft.work):
        return
    offered = kept
    while True:
        used, stuck, wanting = _route(draft, kept, offered)
        if len(used.keys) == len(draft.work):
            break
        # More pairs than are barred or on offer: if none of them is new, then none at all is.
        total, enough = len(stuck) * len(wanting), len(draft.pool.barred.keys) + len(offered.keys) + 1
        row, column = np.divmod(np.sort(draft.rng.choice(total, min(total, enough), replace=False)), len(wanting))
        grader, work = stuck[row], wanting[column]
        new = ~draft.pool.barred.has(grader, work) & ~offered.has(grader, work)
        if not new.any():
            raise PeerageError(_bottleneck(draft, stuck, wanting))
        kept, offered = used, Pairs(np.sort(np.append(offered.keys, packed(grader[new], work[new]))))
    work = np.empty_like(draft.work)
    work[draft.grader.argsort(kind="stable")] = used.ends[1]
    draft.update(work)
    draft.improve()


def _route(draft: DraftAllocation, kept: Pairs, offered: Pairs) -> tuple[Pairs, Ints, Ints]:
    """Extend `kept` as far as `offered` allows. Also return the cut: graders before it and submissions beyond it."""
    graders = draft.phantom + 1
    source, sink = graders + draft.size, graders + draft.size + 1
    grader, work = offered.ends
    held, node = kept.has(grader, work), graders + work
    to_write = np.bincount(draft.grader, minlength=graders) - np.bincount(grader[held], minlength=graders)
    to_get = draft.tiers - np.bincount(work[held], minlength=draft.size)
    tail = np.concatenate([np.where(held, node, grader), np.full(graders, source), np.arange(graders, source)])
    head = np.concatenate([np.where(held, grader, node), np.arange(graders), np.full(draft.size, sink)])
    capacity = np.concatenate([np.ones_like(work), to_write, to_get]).astype(np.int32)
    network = sparse.csr_array((capacity, (tail.astype(np.int32), head.astype(np.int32))), (sink + 1, sink + 1))
    flow = maximum_flow(network, source, sink).flow
    reached = np.zeros(sink + 1, bool)
    reached[breadth_first_order((network - flow) > 0, source, return_predecessors=False)] = True
    changed = Pairs.of(*flow[:graders, graders:source].nonzero()).has(grader, work)
    return (
        Pairs(offered.keys[held ^ changed]),
        np.flatnonzero(reached[:graders]),
        np.flatnonzero(~reached[graders:source]),
    )


def _bottleneck(draft: DraftAllocation, stuck: Ints, wanting: Ints) -> str:
    if draft.phantom in stuck:
        names, each = draft.pool.submissions.gather(wanting), counted(draft.tiers - 1, "review")
        cause = f"too few students may review {listed(names, len(names))} for each to get {each}"
    else:
        names, each = draft.pool.graders.gather(stuck), counted(draft.reviews, "review")
        cause = f"{listed(names, len(names))} may review too few submissions to write {each} each"
    return f"Teams and ties allow no even load: {cause}. {REMEDY}"
