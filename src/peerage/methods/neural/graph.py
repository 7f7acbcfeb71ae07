"""The social-ownership-assessment graph: ReSAN's equation 3, as a list of edges."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ...course.arrays import Bools, Floats, Ints, group_mean, runs, stable_order
from ...course.model import Course


class EdgeKind(IntEnum):
    """What an edge's sender is to its receiver."""

    SELF = 0
    TIE = 1
    AUTHOR = 2
    OWN_WORK = 3
    GRADER = 4
    GRADED_WORK = 5


EDGE_FEATURES = len(EdgeKind) + 1


@dataclass(frozen=True, eq=False)
class Graph:
    """Weighted, directed edges between the nodes 0 to `size - 1`. A weight of 0 is still an edge."""

    size: int
    sender: Ints
    receiver: Ints
    relation: Ints
    weight: Floats

    @cached_property
    def degree(self) -> Ints:
        """The number of edges into each node."""
        return np.bincount(self.receiver, minlength=self.size)

    @cached_property
    def mean_weight(self) -> Floats:
        """The mean weight of the edges into each node, and 0 for a node with none."""
        return group_mean(self.receiver, self.weight, self.size, empty=0.0)

    @cached_property
    def _by_receiver(self) -> tuple[Ints, Ints]:
        """The edges in order of their receivers, and where each node's edges start in that order."""
        return stable_order(self.receiver), np.cumsum(self.degree) - self.degree

    def keeping(self, relations: list[EdgeKind]) -> "Graph":
        """The same nodes, with only the edges of those relations."""
        kept = np.isin(self.relation, relations)
        return Graph(self.size, self.sender[kept], self.receiver[kept], self.relation[kept], self.weight[kept])

    def edges_into(self, nodes: Ints) -> Ints:
        """The edges that `nodes` receive, node by node, in time that does not depend on the rest of the graph."""
        order, start = self._by_receiver
        return order[runs(start[nodes], self.degree[nodes])]

    def features(self, edges: Ints) -> NDArray[np.float32]:
        return features_of(self.relation[edges], self.weight[edges])


def features_of(relation: Ints, weight: Floats) -> NDArray[np.float32]:
    """What attention sees of each edge: its relation, one-hot, and last its weight."""
    features = np.eye(EDGE_FEATURES, dtype=np.float32)[relation]
    features[:, -1] = weight
    return features


def build_graph(course: Course, included: Bools, weighted: bool = True) -> Graph:
    """M = [[S, O + A], [(O + A)ᵀ, 0]] + I, over the `included` items.

    The nodes are those items, in order, and then `course.people`. The edges begin with grader → item for each of
    their reviews, in order. A self-rating and its authorship are two parallel edges, whose weights add up to M's entry.
    """
    reviews, authors, ties = course.reviews, course.authors, course.ties
    item_node = np.cumsum(included) - 1
    first_person = int(included.sum())
    nodes = np.arange(first_person + len(course.people))

    reviewed, authored = included[reviews.item], included[authors.item]
    grader, graded = first_person + reviews.grader[reviewed], item_node[reviews.item[reviewed]]
    author, work = first_person + authors.student[authored], item_node[authors.item[authored]]
    student, other = first_person + ties.student, first_person + ties.other
    score = reviews.score[reviewed]
    strength = ties.weight / np.abs(ties.weight).max(initial=1)  # no tie outweighs a full score

    edges: list[tuple[Ints, Ints, EdgeKind, Floats | float]] = [
        (grader, graded, EdgeKind.GRADER, score),
        (graded, grader, EdgeKind.GRADED_WORK, score),
        (author, work, EdgeKind.AUTHOR, 1.0),
        (work, author, EdgeKind.OWN_WORK, 1.0),
        (student, other, EdgeKind.TIE, strength),
        (other, student, EdgeKind.TIE, strength),
        (nodes, nodes, EdgeKind.SELF, 1.0),
    ]
    sender, receiver, relation, weight = map(
        np.concatenate, zip(*(np.broadcast_arrays(*e) for e in edges), strict=True)
    )
    return Graph(len(nodes), sender, receiver, relation, weight if weighted else np.ones_like(weight))
