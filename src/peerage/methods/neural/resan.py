"""ReSAN: a relation-sensitive attention network that learns from the staff's grades. See docs/methods.md."""

from collections.abc import Callable, Sequence
from functools import partial
from math import ceil
from pathlib import Path
from typing import Annotated, Any, ClassVar

import numpy as np
from msgspec import Meta, convert

from ...course.arrays import Floats
from ...course.errors import PeerageError
from ...course.model import Course
from ..base import Context
from ..verification import how_verified
from .cache import compilation_cached
from .calibrated_mean import CalibratedMean
from .departure import cross_validated, departed, fold_count
from .graph import Graph, build_graph
from .network import Network, predict
from .recipe import Recipe
from .store import load, save
from .supervised import Fit, Part, Supervised, shares_of
from .training import Rate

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
    edge_weight: bool = True  # false is the paper's ablation: a plain network that sees no scores
    search: Annotated[int, Meta(ge=0, le=10_000)] = 0  # trials of other settings from Table 3
    model: str | None = None  # a file from `peerage train`, to apply in place of training

    def fit_part(self, course: Course, part: Part, context: Context) -> Fit:
        if self.model:
            network, details = load(Path(self.model), self.name, _blank_network)
            graph = build_graph(course, part.included, details["edge_weight"])
            messages: tuple[str, ...] = (f"The network is the saved {self.model}; it did not learn from this course.",)
        elif self.plain or not self.edge_weight:  # the calibrated mean would bring the scores back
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
            recipe, network, _ = self._learned_plainly(graph, part, context)
        shape = {"layers": recipe.layers, "heads": recipe.heads, "hidden": recipe.hidden}
        save(out, self.name, network, shape | {"edge_weight": self.edge_weight})

    def _parts(self, course: Course) -> list[Part]:
        if self.model:  # which needs no staff grades
            return [Part("the course", np.ones(len(course.items), bool), np.zeros(0, np.intp), np.zeros(0))]
        return super()._parts(course)

    def _cross_validated(self, course: Course, part: Part, context: Context) -> Fit:
        """A network for each fold, followed as far as the held-out checks bear them out."""
        graph, calibrated = build_graph(course, part.included), CalibratedMean.of(course, part.included)
        item = course.reviews.item[part.included[course.reviews.item]]
        folds, rng = fold_count(len(part.staff)), np.random.default_rng(context.seed)
        shares: list[Floats] = []  # of each network's attention

        def tried(recipe: Recipe, staff: Floats) -> Floats:
            _, grade = departed(calibrated, part.labelled, staff, partial(_tried, recipe, graph, part, context))
            return grade

        recipe, messages = self._searched(self._recipe(FOLD_RATE, ceil(self.epochs / folds)), tried, part, context)

        def report(done: int) -> None:
            context.progress(f"Training on {part.name}", len(shares) * recipe.epochs + done, folds * recipe.epochs)

        def learn(left: Floats) -> Floats:
            learned, attention = predict(recipe.trained(graph, part.labelled, left, rng, report), graph, part.size)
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

    def _learned_plainly(self, graph: Graph, part: Part, context: Context) -> tuple[Recipe, Network, tuple[str, ...]]:
        """The settings used, the network, and what to say about a search."""

        def tried(recipe: Recipe, staff: Floats) -> Floats:
            return _tried(recipe, graph, part, context, staff).clip(0, 1)

        def report(done: int) -> None:
            context.progress(f"Training on {part.name}", done, self.epochs)

        recipe, messages = self._searched(self._recipe(PLAIN_RATE, self.epochs), tried, part, context)
        return recipe, recipe.trained(graph, part.labelled, part.staff, context.seed, report), messages

    def _recipe(self, usual_rate: float, epochs: int) -> Recipe:
        rate = self.rate or usual_rate
        return Recipe(self.layers, self.heads, self.hidden, self.dropout, rate, self.weight_decay, epochs)

    def _searched(
        self, recipe: Recipe, tried: Callable[[Recipe, Floats], Floats], part: Part, context: Context
    ) -> tuple[Recipe, tuple[str, ...]]:
        """The recipe that did best in any `search`, and a message that names its settings."""
        if not self.search:
            return recipe, ()
        from .search import best_recipe  # Optuna is slow to import

        return best_recipe(recipe, tried, self.search, part, context)


def _tried(recipe: Recipe, graph: Graph, part: Part, context: Context, values: Floats) -> Floats:
    """Every item's value, from a network of a search that is taught those of the checked items."""
    return predict(recipe.trained(graph, part.labelled, values, context.seed), graph, part.size)[0]


def _blank_network(details: dict[str, Any]) -> Network:
    """One of the shape that a saved model states."""
    return convert(details, Resan)._recipe(PLAIN_RATE, epochs=0).untrained(np.random.default_rng(0))
