"""ReSAN: a relation-sensitive attention network that learns from the staff's grades. See docs/resan.md."""

from typing import Annotated, Literal

import numpy as np
from msgspec import Meta

from ...course.arrays import Bools, Floats, group_mean, group_sum, ratio
from ...course.errors import PeerageError, counted, listed
from ...course.model import Course
from ..base import Context, Estimate, Method
from .cache import compilation_cached
from .graph import build_graph
from .network import examples_of, loss, new_network, predict
from .training import train

FEWEST_STAFF_GRADES = 3


class Resan(Method, frozen=True):
    """The defaults lie in the search space of the paper's Table 3."""

    heads: Annotated[int, Meta(ge=1, le=16)] = 1
    hidden: Annotated[int, Meta(ge=1, le=1024)] = 64  # per head
    layers: Annotated[int, Meta(ge=1, le=8)] = 2
    dropout: Annotated[float, Meta(ge=0, lt=1)] = 0.5
    rate: Annotated[float, Meta(gt=0, le=1)] = 0.001
    weight_decay: Annotated[float, Meta(ge=0, le=1)] = 1e-5
    epochs: Annotated[int, Meta(ge=1, le=1_000_000)] = 800
    edge_weight: bool = True  # false is the paper's ablation, in which the network sees no scores
    per: Literal["course", "assignment"] = "course"  # what one network is trained on

    def fit(self, course: Course, context: Context) -> Estimate:
        reviews = course.reviews
        labelled = np.isfinite(course.staff) & (course.review_count > 0)
        grade, attention = np.full(len(course.items), np.nan), np.zeros(len(reviews))
        with compilation_cached():
            for name, included in self._parts(course, labelled).items():
                grade[included], attention[included[reviews.item]] = self._fit_part(
                    course, included, labelled, name, context
                )
        if not np.isfinite(grade[reviews.item]).all():
            raise PeerageError(f"The training of resan diverged. Try a rate below {self.rate:g}, with --set rate=...")

        peers = course.review_count[reviews.item]
        weight = ratio(attention, group_sum(reviews.item, attention, len(grade))[reviews.item], 1 / peers)
        reputation = group_mean(reviews.reviewer, weight * peers, len(course.reviewers), empty=1.0)
        return Estimate(grade.clip(0, 1), weight=weight, reputation=reputation, iterations=self.epochs)

    def _parts(self, course: Course, labelled: Bools) -> dict[str, Bools]:
        """The items of each network, by name, if every network has enough staff grades."""
        if labelled.sum() < FEWEST_STAFF_GRADES:
            raise PeerageError(
                f"The method resan learns from staff grades and needs at least {FEWEST_STAFF_GRADES} on reviewed work, "
                f"but this course has {counted(labelled.sum(), 'such grade')}. "
                "Add staff grades, or use a method that needs none, such as --method mean."
            )
        if self.per == "course":
            return {"the course": np.ones(len(course.items), bool)}

        assignment, names = course.items.assignment, course.assignments.name
        parts = {names[int(a)]: assignment == a for a in np.unique(assignment[course.reviews.item])}
        counts = {name: labelled[included].sum() for name, included in parts.items()}
        if short := [f"{name} has {count}" for name, count in counts.items() if count < FEWEST_STAFF_GRADES]:
            raise PeerageError(
                f"With per=assignment, resan needs at least {FEWEST_STAFF_GRADES} staff grades on reviewed work in "
                f"each assignment, but {listed(short, len(short))}. Add staff grades, train on the whole course with "
                "--set per=course, or use a method that needs none, such as --method mean."
            )
        return parts

    def _fit_part(
        self, course: Course, included: Bools, labelled: Bools, name: str, context: Context
    ) -> tuple[Floats, Floats]:
        """Train one network. Returns the grades of the `included` items and the attention on their reviews."""
        graph = build_graph(course, included, self.edge_weight)
        staff = course.staff[included & labelled]
        rng = np.random.default_rng(context.seed)
        network = train(
            loss,
            new_network(rng, self.layers, self.heads, self.hidden, staff.mean()),
            examples_of(graph, np.flatnonzero(labelled[included]), staff, self.layers, self.dropout),
            rng,
            epochs=self.epochs,
            rate=self.rate,
            weight_decay=self.weight_decay,
            report=lambda done: context.progress(f"Training on {name}", done, self.epochs),
        )
        grade, attention = predict(network, graph, int(included.sum()))
        return grade, attention[: course.review_count[included].sum()]
