"""The network and its training against the same on PyTorch Geometric."""

import os
from importlib import import_module
from pathlib import Path

import jax
import numpy as np
import pytest

from peerage.methods.neural.graph import build_graph
from peerage.methods.neural.network import examples_of, loss, predict
from peerage.methods.neural.training import train

required = import_module if os.environ.get("PEERAGE_REQUIRE_TWIN") else pytest.importorskip
required("torch_geometric")
torch = required("torch")
pytestmark = pytest.mark.parametrize("network", [(2, 2)], indirect=True)

LABELLED = np.array([0, 1, 3])


def paired(network, twin):
    """Each of our arrays in PyTorch's layout, beside the twin's parameter."""
    for ours, theirs in zip(network.layers, twin.layers, strict=True):
        yield ours.sender.T, theirs.lin_l.weight
        yield ours.receiver.T, theirs.lin_r.weight
        yield ours.edge.T, theirs.lin_edge.weight
        yield ours.attention[None], theirs.att
        yield ours.bias, theirs.bias
    yield network.head.T, twin.head.weight
    yield np.reshape(network.intercept, 1), twin.head.bias


@pytest.fixture
def peer(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
    return import_module("resan_twin")


@pytest.fixture
def twin(peer, network):
    twin = peer.Twin(len(network.layers), *network.layers[0].attention.shape)
    for ours, theirs in paired(network, twin):
        theirs.data = torch.tensor(ours)
    return twin


@pytest.fixture
def graph(course):
    return build_graph(course, np.ones(4, bool))


@pytest.fixture
def examples(course, graph, network):
    return examples_of(network, graph, LABELLED, course.staff[LABELLED], 0, np.random.default_rng(0))


def test_forward_values_and_gradients(course, graph, examples, network, peer, twin):
    expected = twin(*peer.graph_of(course))[:4]
    assert predict(network, graph, 4)[0] == pytest.approx(expected.detach().numpy(), abs=1e-5)

    (expected[LABELLED] - torch.tensor(course.staff[LABELLED])).square().mean().sqrt().backward()
    gradient = jax.device_get(jax.jit(jax.grad(loss))(network, examples, 0))
    for ours, theirs in paired(gradient, twin):
        assert ours == pytest.approx(theirs.grad.numpy(), abs=1e-5)


def test_training_ends_at_the_same_grades(course, graph, examples, network, peer, twin):
    rates, rng = 0.004 * (1 - np.arange(60) / 60), np.random.default_rng(0)
    trained = train(loss, network, examples, rng, rates=rates, weight_decay=0.01, report=lambda done: None)
    expected = peer.train(twin, course, epochs=60, rate=0.004, weight_decay=0.01)
    assert predict(trained, graph, 4)[0] == pytest.approx(expected, abs=1e-4)
