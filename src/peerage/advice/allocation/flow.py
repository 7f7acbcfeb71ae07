"""Mend what trading could not, by maximum flow, or prove that no allocation exists."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import breadth_first_order, maximum_flow

from ...course.arrays import Ints
from ...course.errors import PeerageError, counted, listed
from ...course.remedies import Option
from .plan import Plan
from .pool import Pairs

REMEDY = f"Change {Option('reviews')}, or remove some ties from `relations`."


def mend(plan: Plan) -> None:
    """Reroute barred and doubled reviews along short chains of reassignments.

    Listing every allowed pair would be quadratic, so pairs are added only where they cross the current minimum cut.
    """
    sound = ~plan.pool.barred.has(plan.grader, plan.work)
    kept = Pairs(np.unique(Pairs.key(plan.grader[sound], plan.work[sound])))
    if len(kept.keys) == len(plan.work):
        return
    offered = kept
    while True:
        used, stuck, wanting = _route(plan, kept, offered)
        if len(used.keys) == len(plan.work):
            break
        # More pairs than are barred or on offer: if none of them is new, then none at all is.
        total, enough = len(stuck) * len(wanting), len(plan.pool.barred.keys) + len(offered.keys) + 1
        row, column = np.divmod(np.sort(plan.rng.choice(total, min(total, enough), replace=False)), len(wanting))
        grader, work = stuck[row], wanting[column]
        new = ~plan.pool.barred.has(grader, work) & ~offered.has(grader, work)
        if not new.any():
            raise PeerageError(_bottleneck(plan, stuck, wanting))
        kept, offered = used, Pairs(np.sort(np.append(offered.keys, Pairs.key(grader[new], work[new]))))
    work = np.empty_like(plan.work)
    work[plan.grader.argsort(kind="stable")] = used.ends[1]
    plan.update(work)
    plan.improve()


def _route(plan: Plan, kept: Pairs, offered: Pairs) -> tuple[Pairs, Ints, Ints]:
    """Extend `kept` as far as `offered` allows. Also return the cut: graders before it and submissions beyond it."""
    graders = plan.phantom + 1
    source, sink = graders + plan.size, graders + plan.size + 1
    grader, work = offered.ends
    held, node = kept.has(grader, work), graders + work
    to_write = np.bincount(plan.grader, minlength=graders) - np.bincount(grader[held], minlength=graders)
    to_get = plan.tiers - np.bincount(work[held], minlength=plan.size)
    tail = np.concatenate([np.where(held, node, grader), np.full(graders, source), np.arange(graders, source)])
    head = np.concatenate([np.where(held, grader, node), np.arange(graders), np.full(plan.size, sink)])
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


def _bottleneck(plan: Plan, stuck: Ints, wanting: Ints) -> str:
    if plan.phantom in stuck:
        names, each = plan.pool.submissions.gather(wanting), counted(plan.tiers - 1, "review")
        cause = f"too few students may review {listed(names, len(names))} for each to get {each}"
    else:
        names, each = plan.pool.graders.gather(stuck), counted(plan.reviews, "review")
        cause = f"{listed(names, len(names))} may review too few submissions to write {each} each"
    return f"Teams and ties allow no even load: {cause}. {REMEDY}"
