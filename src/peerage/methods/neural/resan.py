"""ReSAN: a relation-sensitive attention network that learns from the staff's grades. See docs/methods.md."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from math import ceil
from pathlib import Path
from typing import Annotated, ClassVar

import numpy as np
from msgspec import Meta, convert, structs

from ...course.arrays import Bools, Floats, Ints
from ...course.errors import PeerageError, counted
from ...course.model import Course
from ..base import Context
from ..verification import how_verified
from .cache import compilation_cached
from .calibrated_mean import CalibratedMean
from .departure import cross_validated, fold_count
from .graph import Graph, build_graph
from .network import Network, examples_of, loss, new_network, predict
from .store import load, save
from .supervised import Fit, Part, Supervised, shares_of
from .training import Rate, train

PLAIN_RATE, FOLD_RATE = 0.001, 0.01  # the network of each fold has only a share of the epochs


class Resan(Supervised, frozen=True):
    """The network's defaults lie in the search space of the paper's Table 3."""

    name: ClassVar[str] = "resan"

    plain: bool = False  # true is the paper's training: one network on all the checks, followed in full
    heads: Annotated[int, Meta(ge=1, le=16)] = 1
    hidden: Annotated[int, Meta(ge=1, le=1024)] = 64  # shared out among the heads
    layers: Annotated[int, Meta(ge=1, le=8)] = 2
    dropout: Annotated[float, Meta(ge=0, lt=1)] = 0.5
    rate: Rate | None = None  # by default `FOLD_RATE`, or `PLAIN_RATE` in plain training
    weight_decay: Annotated[float, Meta(ge=0, le=1)] = 1e-5
    edge_weight: bool = True  # false is the paper's ablation, in which the network sees no scores
    search: Annotated[int, Meta(ge=0, le=10_000)] = 0  # trials of other settings from Table 3
    model: str | None = None  # a file from `peerage train`, to apply in place of training

    def fit_part(self, course: Course, part: Part, context: Context) -> Fit:
        if self.model:
            network, details = load(Path(self.model), self.name, lambda saved: convert(saved, Resan)._untrained())
            graph = build_graph(course, part.included, details["edge_weight"])
            messages: tuple[str, ...] = (f"The network is the saved {self.model}; it did not learn from this course.",)
        elif self.plain:
            graph = build_graph(course, part.included, self.edge_weight)
            _, network, messages = self._learned_plainly(graph, part, context)
        else:
            return self._cross_validated(course, part, context)
        grade, attention = predict(network, graph, part.size)
        return Fit(grade, attention[: course.review_count[part.included].sum()], messages)

    def train(self, courses: Sequence[Course], context: Context, out: Path) -> None:
        if len(courses) != 1 or self.per != "course" or self.model:
            raise PeerageError(
                "A saved resan is trained afresh on the whole of one course. "
                "To learn from several, or to go on from a saved model, use resan-pretrained."
            )
        (part,) = self._parts(courses[0])
        with compilation_cached():
            graph = build_graph(courses[0], part.included, self.edge_weight)
            method, network, _ = self._learned_plainly(graph, part, context)
        shape = {name: getattr(method, name) for name in ("layers", "heads", "hidden", "edge_weight")}
        save(out, self.name, network, shape)

    def _parts(self, course: Course) -> list[Part]:
        if self.model:  # which needs no staff grades
            return [Part("the course", np.ones(len(course.items), bool), np.zeros(0, np.intp), np.zeros(0))]
        return super()._parts(course)

    def _cross_validated(self, course: Course, part: Part, context: Context) -> Fit:
        """A network for each fold, followed as far as the held-out checks bear them out."""
        graph = build_graph(course, part.included, self.edge_weight)
        calibrated, folds = CalibratedMean.of(course, part.included), fold_count(len(part.staff))
        unexplained = part.staff - calibrated.given(part.labelled, part.staff)[part.labelled]
        method = structs.replace(self, epochs=ceil(self.epochs / folds), rate=self.rate or FOLD_RATE)
        method, messages = method._searched(graph, replace(part, staff=unexplained), context)
        item = course.reviews.item[part.included[course.reviews.item]]
        rng = np.random.default_rng(context.seed)
        shares: list[Floats] = []  # of each network's attention

        def report(done: int) -> None:
            context.progress(f"Training on {part.name}", len(shares) * method.epochs + done, folds * method.epochs)

        def learn(items: Ints, values: Floats) -> Floats:
            taught = np.full(part.size, np.nan)  # held-out checks keep their places, so the folds compile only once
            taught[items] = values
            network = method._trained(graph, part.labelled, taught[part.labelled], rng, report)
            learned, attention = predict(network, graph, part.size)
            shares.append(shares_of(attention[: len(item)], item))
            return learned

        found = cross_validated(calibrated, part.labelled, part.staff, learn, rng)
        heard = (1 - found.share) / course.review_count[item] + found.share * np.mean(shares, axis=0)
        message = (
            f"For {part.name}, cross-validation on {len(part.staff)} checks gave the networks {found.share:.0%} "
            "of each grade, and the calibrated mean the rest. "
            f"Held-out checks had an RMSE of {found.error:.1%} of the scale."
        )
        return Fit(found.grade, heard, (*messages, message, *how_verified(course)), (found.low, found.high))

    def _learned_plainly(self, graph: Graph, part: Part, context: Context) -> tuple["Resan", Network, tuple[str, ...]]:
        """The settings used, the network, and what to say about a search."""
        method, messages = structs.replace(self, rate=self.rate or PLAIN_RATE)._searched(graph, part, context)

        def report(done: int) -> None:
            context.progress(f"Training on {part.name}", done, self.epochs)

        return method, method._trained(graph, part.labelled, part.staff, context.seed, report), messages

    def _untrained(self, rng: np.random.Generator | None = None, weight: float = 0, grade: float = 0) -> Network:
        per_head = ceil(self.hidden / self.heads)
        return new_network(rng or np.random.default_rng(0), self.layers, self.heads, per_head, weight, grade)

    def _trained(
        self, graph: Graph, items: Ints, staff: Floats, seed: int | np.random.Generator, report: Callable[[int], None]
    ) -> Network:
        rng = np.random.default_rng(seed)
        known = ~np.isnan(staff)
        network = self._untrained(rng, graph.mean_weight[items[known]].mean(), staff[known].mean())
        examples = examples_of(network, graph, items, staff, self.dropout, rng)
        rates = np.linspace(self.rate or PLAIN_RATE, 0, self.epochs, endpoint=False)
        return train(loss, network, examples, rng, rates=rates, weight_decay=self.weight_decay, report=report)

    def _searched(self, graph: Graph, part: Part, context: Context) -> tuple["Resan", tuple[str, ...]]:
        """This method with the settings that did best in any `search`, and a message that names them."""
        if not self.search:
            return self, ()
        from .search import FOLDS, TABLE_3, Settings, best_settings  # Optuna is slow to import

        def held_out(settings: Settings, hidden: Bools) -> Floats:
            method = structs.replace(self, **settings)
            network = method._trained(graph, part.labelled[~hidden], part.staff[~hidden], context.seed, lambda _: None)
            return predict(network, graph, part.size)[0][part.labelled[hidden]].clip(0, 1)

        settings, error = best_settings(
            held_out,
            part.staff,
            first={name: getattr(self, name) for name in TABLE_3},
            trials=self.search,
            seed=context.seed,
            report=lambda done: context.progress(f"Searching settings for {part.name}", done, self.search),
        )
        chosen = ", ".join(f"{name}={value:g}" for name, value in settings.items())
        message = (
            f"For {part.name}, the best of {counted(self.search, 'trial')} was {chosen}. In {FOLDS}-fold "
            f"cross-validation on {len(part.staff)} staff grades, its RMSE was {error:.1%} of the scale."
        )
        return structs.replace(self, **settings), (message,)
