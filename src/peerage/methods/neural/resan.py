"""ReSAN: a relation-sensitive attention network that learns from the staff's grades. See docs/resan.md."""

from typing import Annotated, ClassVar

import numpy as np
from msgspec import Meta

from ...course.model import Course
from ..base import Context
from .graph import build_graph
from .network import examples_of, loss, new_network, predict
from .supervised import Fit, Part, Supervised
from .training import Rate, train


class Resan(Supervised, frozen=True):
    """The defaults lie in the search space of the paper's Table 3."""

    name: ClassVar[str] = "resan"

    heads: Annotated[int, Meta(ge=1, le=16)] = 1
    hidden: Annotated[int, Meta(ge=1, le=1024)] = 64  # per head
    layers: Annotated[int, Meta(ge=1, le=8)] = 2
    dropout: Annotated[float, Meta(ge=0, lt=1)] = 0.5
    rate: Rate = 0.001
    weight_decay: Annotated[float, Meta(ge=0, le=1)] = 1e-5
    edge_weight: bool = True  # false is the paper's ablation, in which the network sees no scores

    def fit_part(self, course: Course, part: Part, context: Context) -> Fit:
        graph = build_graph(course, part.included, self.edge_weight)
        rng = np.random.default_rng(context.seed)
        network = train(
            loss,
            new_network(rng, self.layers, self.heads, self.hidden, part.staff.mean()),
            examples_of(graph, part.labelled, part.staff, self.layers, self.dropout),
            rng,
            epochs=self.epochs,
            rate=self.rate,
            weight_decay=self.weight_decay,
            report=lambda done: context.progress(f"Training on {part.name}", done, self.epochs),
        )
        grade, attention = predict(network, graph, part.size)
        return Fit(grade, attention[: course.review_count[part.included].sum()])
