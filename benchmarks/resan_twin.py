"""ReSAN on PyTorch Geometric, written in the usual way: the peer that `resan` is checked and timed against.

    python benchmarks/resan_twin.py COURSE OUT.csv

It shares the course reader with Peerage and nothing else. It never imports JAX.
"""

import sys
from pathlib import Path

import numpy as np
import polars as pl
import torch
from torch.nn import functional
from torch_geometric.nn import GATv2Conv
from torch_geometric.utils import scatter

from peerage.store import LoadedCourse

SELF, TIE, AUTHOR, OWN_WORK, GRADER, GRADED_WORK = RELATIONS = range(6)
SHAPE = {"layers": 2, "heads": 1, "hidden": 64, "dropout": 0.5}
TRAINING = {"epochs": 800, "rate": 0.001, "weight_decay": 1e-5}


class WeightedGATv2(GATv2Conv):
    """GATv2 with each message multiplied by its edge's weight, which is the last edge feature."""

    def __init__(self, inputs, hidden, heads):
        width = hidden * heads
        super().__init__(inputs, hidden, heads, add_self_loops=False, edge_dim=len(RELATIONS) + 1, bias=False)
        self.bias = torch.nn.Parameter(torch.zeros(width))  # on the output alone, not on the projections

    def edge_updater(self, edge_index, x, edge_attr):
        scale = (self.in_channels + self.edge_dim) ** -0.5  # of the attention score, which is linear in it
        attention = super().edge_updater(edge_index, x=(x[0] * scale, x[1] * scale), edge_attr=edge_attr * scale)
        return attention * edge_attr[:, -1:]


class Twin(torch.nn.Module):
    def __init__(self, layers, heads, hidden, dropout=0.0):
        super().__init__()
        inputs = [1] + [heads * hidden] * (layers - 1)
        self.layers = torch.nn.ModuleList(WeightedGATv2(size, hidden, heads) for size in inputs)
        self.head = torch.nn.Linear(heads * hidden, 1)
        self.dropout = dropout

    def forward(self, nodes, edge_index, edge_attr):
        x = torch.ones(nodes, 1)
        for depth, layer in enumerate(self.layers):
            x = functional.dropout(x, self.dropout, self.training and depth > 0)
            x = functional.elu(layer(x, edge_index, edge_attr))
        return self.head(x)[:, 0]


def graph_of(course):
    """The number of nodes (items, then people), the edges and their features."""
    items, reviews, authors, ties = len(course.items), course.reviews, course.authors, course.ties
    nodes = np.arange(items + len(course.people))
    index, features = [], []

    def add(sender, receiver, relation, weight):
        index.append(np.stack([sender, receiver]))
        features.append(np.zeros((len(sender), len(RELATIONS) + 1), np.float32))
        features[-1][:, relation], features[-1][:, -1] = 1, weight

    strength = ties.weight / np.abs(ties.weight).max(initial=1)
    add(nodes, nodes, SELF, 1)
    add(items + ties.student, items + ties.other, TIE, strength)
    add(items + ties.other, items + ties.student, TIE, strength)
    add(items + authors.student, authors.item, AUTHOR, 1)
    add(authors.item, items + authors.student, OWN_WORK, 1)
    add(items + reviews.grader, reviews.item, GRADER, reviews.score)
    add(reviews.item, items + reviews.grader, GRADED_WORK, reviews.score)
    return len(nodes), torch.from_numpy(np.hstack(index)), torch.from_numpy(np.vstack(features))


def train(twin, course, epochs, rate, weight_decay):
    """Train on the staff's grades, and return every item's grade."""
    graph = graph_of(course)
    labelled = np.flatnonzero(np.isfinite(course.staff) & (course.review_count > 0))
    staff = torch.tensor(course.staff[labelled], dtype=torch.float32)
    optimiser = torch.optim.Adam(twin.parameters(), rate, weight_decay=weight_decay)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda epoch: 1 - epoch / epochs)
    for _ in range(epochs):
        optimiser.zero_grad()
        functional.mse_loss(twin(*graph)[labelled], staff).sqrt().backward()
        optimiser.step()
        schedule.step()
    with torch.no_grad():
        return twin.eval()(*graph)[: len(course.items)].numpy()


def fit(course):
    torch.manual_seed(0)
    twin = Twin(**SHAPE)
    _, (_, receiver), features = graph_of(course)
    mean_weight = scatter(features[:, -1], receiver, reduce="mean")[np.flatnonzero(np.isfinite(course.staff))].mean()
    with torch.no_grad():
        first = twin.layers[0]
        first.bias.copy_(-mean_weight * first.lin_l.weight.uniform_(-0.5, 0.5)[:, 0])
        twin.head.weight.zero_()
        twin.head.bias.fill_(np.nanmean(course.staff))
    return train(twin, course, **TRAINING).clip(0, 1)


if __name__ == "__main__":
    course = LoadedCourse.open(Path(sys.argv[1])).course
    pl.DataFrame({"submission": course.items.name, "grade": course.to_points(fit(course))}).write_csv(sys.argv[2])
