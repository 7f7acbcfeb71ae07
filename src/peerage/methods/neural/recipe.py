"""How to make one of ReSAN's networks: its shape and its training."""

from collections.abc import Callable
from math import ceil
from typing import NamedTuple

import numpy as np

from ...course.arrays import Floats, Ints
from .graph import Graph
from .network import Network, examples_of, loss, new_network
from .training import train


class Recipe(NamedTuple):
    """The settings of `resan` that one network needs."""

    layers: int
    heads: int
    hidden: int
    dropout: float
    rate: float
    weight_decay: float
    epochs: int

    def untrained(self, rng: np.random.Generator, weight: float = 0, grade: float = 0) -> Network:
        return new_network(rng, self.layers, self.heads, ceil(self.hidden / self.heads), weight, grade)

    def trained(
        self,
        graph: Graph,
        items: Ints,
        values: Floats,
        seed: int | np.random.Generator,
        report: Callable[[int], None] = lambda epochs_done: None,
    ) -> Network:
        """A network taught the `values` of `items`. Holding some out as NaN, not dropping them, saves compiling."""
        rng, known = np.random.default_rng(seed), ~np.isnan(values)
        network = self.untrained(rng, graph.mean_weight[items[known]].mean(), values[known].mean())
        examples = examples_of(network, graph, items, values, self.dropout, rng)
        rates = np.linspace(self.rate, 0, self.epochs, endpoint=False)
        return train(loss, network, examples, rng, rates=rates, weight_decay=self.weight_decay, report=report)
