"""Courses as the network's input: ReSAN's graph with a node for each grader in each task, packed into padded arrays.

Ownership edges run from work to author only, so an author's other marks and own reviewing never reach their work.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ....course.arrays import find
from ....course.model import Course
from ..blocks import Block, bucket
from ..graph import EdgeKind, Graph
from .features import REVIEW, describe

EDGE = REVIEW + len(EdgeKind) + 2  # a review's features, the relation, the direction in time, and a weight of 1
_LARGE = 200_000  # beyond this, padding to a standard size costs more than compiling afresh
IS_REVIEW = slice(REVIEW + 1 + EdgeKind.GRADER, REVIEW + 2 + EdgeKind.GRADED_WORK)


class Sizes(NamedTuple):
    items: int
    reviewers: int
    tasks: int
    courses: int
    item_edges: int
    reviewer_edges: int


class Edges(NamedTuple):
    """The edges into one kind of node, in order of their receivers. Senders number the items, then the reviewers."""

    sender: np.ndarray
    receiver: np.ndarray
    features: np.ndarray
    source: np.ndarray  # each one's place among all the edges, where the reviews come first


class Inputs(NamedTuple):
    """One course, unpadded."""

    item: np.ndarray
    reviewer: np.ndarray
    task: np.ndarray
    item_task: np.ndarray
    reviewer_task: np.ndarray
    level: np.ndarray  # per item, its task's
    reviewed: np.ndarray
    staff: np.ndarray  # NaN where unknown
    unit: float
    to_items: Edges
    to_reviewers: Edges

    @property
    def sizes(self) -> Sizes:
        edges = len(self.to_items.sender), len(self.to_reviewers.sender)
        return Sizes(len(self.item), len(self.reviewer), len(self.task), 1, *edges)


class Batch(NamedTuple):
    """Several courses side by side. The last node of each kind is spare, and all padding belongs to it."""

    item: np.ndarray
    reviewer: np.ndarray
    task: np.ndarray
    item_task: np.ndarray
    reviewer_task: np.ndarray
    task_course: np.ndarray
    level: np.ndarray
    reviewed: np.ndarray
    staff: np.ndarray  # 0 where unknown
    graded: np.ndarray
    unit: np.ndarray  # per course
    to_items: Block
    to_reviewers: Block


def inputs_of(course: Course) -> Inputs:
    features, reviews, reviewers, authors = describe(course), course.reviews, course.reviewers, course.authors
    items, nodes = np.arange(len(course.items)), len(course.items) + np.arange(len(reviewers))
    author = find((reviewers.task << 32) + reviewers.grader, (course.items.task[authors.item] << 32) + authors.student)
    follows = reviewers.previous >= 0
    earlier, later = nodes[reviewers.previous[follows]], nodes[follows]
    kinds = [
        (nodes[reviews.reviewer], reviews.item, EdgeKind.GRADER, 0),
        (reviews.item, nodes[reviews.reviewer], EdgeKind.GRADED_WORK, 0),
        (authors.item[author >= 0], nodes[author[author >= 0]], EdgeKind.OWN_WORK, 0),
        (earlier, later, EdgeKind.SELF, 1),
        (later, earlier, EdgeKind.SELF, -1),
        (items, items, EdgeKind.SELF, 0),
    ]
    lengths = [len(kind[0]) for kind in kinds]
    sender, receiver = (np.concatenate([kind[end] for kind in kinds]) for end in (0, 1))
    relation, direction = (np.repeat([kind[part] for kind in kinds], lengths) for part in (2, 3))
    graph = Graph(len(items) + len(nodes), sender, receiver, relation, np.ones(len(sender)))

    def edges_into(receivers: np.ndarray) -> Edges:
        edges = graph.edges_into(receivers)
        values, is_review = np.zeros((len(edges), EDGE), np.float32), edges < 2 * len(reviews)
        values[is_review, :REVIEW] = features.review[edges[is_review] % len(reviews)]
        values[:, REVIEW], values[:, REVIEW + 1 :] = direction[edges], graph.features(edges)
        return Edges(sender[edges], receiver[edges] - receivers[0], values, edges)

    return Inputs(
        *(features.item, features.reviewer, features.task, course.items.task, reviewers.task),
        *(features.level[course.items.task], course.review_count > 0, course.staff, features.unit),
        *(edges_into(items), edges_into(nodes)),
    )


def pack(courses: Sequence[Inputs], sizes: Sizes | None = None) -> Batch:
    """Pad to `sizes`, which must exceed the courses' own, or else to the next standard sizes."""
    ends = np.cumsum([np.zeros(len(Sizes._fields), int), *(course.sizes for course in courses)], axis=0)
    starts = [Sizes(*row) for row in ends]
    sizes = sizes or Sizes(*(bucket(int(n)) if n < _LARGE else int(n) + 1 for n in ends[-1]))._replace(
        courses=len(courses) + 1
    )

    def joined(parts: Sequence[np.ndarray], size: int, fill: float = 0) -> np.ndarray:
        result = np.full((size, *parts[0].shape[1:]), fill, np.int32 if parts[0].dtype.kind == "i" else np.float32)
        np.concatenate(parts, out=result[: sum(map(len, parts))], casting="unsafe")
        return result

    placed = list(zip(courses, starts, strict=False))

    def block(side: str, nodes: str, first_row: int, size: int) -> Block:
        parts = [(getattr(course, side), len(course.item), start) for course, start in placed]
        senders = [
            edges.sender + np.where(edges.sender < items, start.items, sizes.items + start.reviewers - items)
            for edges, items, start in parts
        ]
        receivers = [edges.receiver + getattr(start, nodes) for edges, _, start in parts]
        return Block(
            own_row=first_row + np.arange(getattr(sizes, nodes), dtype=np.int32),
            sender=joined(senders, size)[:, None],
            receiver=joined(receivers, size, getattr(sizes, nodes) - 1),
            features=joined([edges.features for edges, _, _ in parts], size)[:, None],
            log_copies=np.zeros((size, 1), np.float32),
        )

    return Batch(
        item=joined([course.item for course in courses], sizes.items),
        reviewer=joined([course.reviewer for course in courses], sizes.reviewers),
        task=joined([course.task for course in courses], sizes.tasks),
        item_task=joined([course.item_task + start.tasks for course, start in placed], sizes.items, sizes.tasks - 1),
        reviewer_task=joined([c.reviewer_task + start.tasks for c, start in placed], sizes.reviewers, sizes.tasks - 1),
        task_course=joined(
            [np.full(len(c.task), start.courses) for c, start in placed], sizes.tasks, sizes.courses - 1
        ),
        level=joined([course.level for course in courses], sizes.items),
        reviewed=joined([course.reviewed for course in courses], sizes.items),
        staff=joined([np.nan_to_num(course.staff) for course in courses], sizes.items),
        graded=joined([course.reviewed & ~np.isnan(course.staff) for course in courses], sizes.items),
        unit=joined([np.array([course.unit for course in courses])], sizes.courses, 1),
        to_items=block("to_items", "items", 0, sizes.item_edges),
        to_reviewers=block("to_reviewers", "reviewers", sizes.items, sizes.reviewer_edges),
    )
