"""The network against a naive one in NumPy: a loop over nodes, in 64 bits, with no padding, merging or batches."""

import jax
import numpy as np
import pytest
from jax.flatten_util import ravel_pytree

from peerage.methods.neural import first_layer
from peerage.methods.neural import network as module
from peerage.methods.neural.dropout import Dropout
from peerage.methods.neural.graph import EdgeKind, Graph, build_graph
from peerage.methods.neural.network import examples_of, loss, new_network, predict

LABELLED = np.array([0, 1, 3])
STAFF = np.array([0.8, 0.3, 0.5])
value_and_gradient = jax.jit(jax.value_and_grad(loss))


@pytest.fixture
def graph(course):
    return build_graph(course, np.ones(4, bool))


def naive(network, graph):
    h = np.ones((graph.size, 1))
    for layer in network.layers:
        heads, hidden = layer.attention.shape
        total, attention = np.zeros((graph.size, heads * hidden)), np.zeros((len(graph.sender), heads))
        for i, head in np.ndindex(graph.size, heads):
            edges, columns = np.flatnonzero(graph.receiver == i), slice(head * hidden, (head + 1) * hidden)
            m, sent = graph.weight[edges], h[graph.sender[edges]] @ layer.sender
            z = h[i] @ layer.receiver + sent + layer.edge[graph.relation[edges]] + np.outer(m, layer.edge[-1])
            e = np.maximum(z, 0.2 * z)[:, columns] @ layer.attention[head] / np.sqrt(h.shape[1] + 7)
            attention[edges, head] = np.exp(e) / np.exp(e).sum()
            total[i, columns] = (attention[edges, head] * m) @ sent[:, columns]
        total += layer.bias
        h = np.where(total > 0, total, np.expm1(total))
    return h[:4] @ network.head[:, 0] + network.intercept, attention.mean(axis=1)


def naive_loss(network, graph):
    return np.sqrt(np.mean((naive(network, graph)[0][LABELLED] - STAFF) ** 2))


@pytest.mark.parametrize("batch_values", [module.BATCH_VALUES, 30])
def test_grades_and_attention(network, graph, batch_values, monkeypatch):
    monkeypatch.setattr(module, "BATCH_VALUES", batch_values)
    (grade, attention), (expected_grade, expected_attention) = predict(network, graph, 4), naive(network, graph)
    into_items = graph.receiver < 4
    assert grade == pytest.approx(expected_grade, abs=1e-5)
    assert attention[into_items] == pytest.approx(expected_attention[into_items], abs=1e-5)


def assert_matches_finite_differences(network, graph, examples):
    value, gradient = value_and_gradient(network, examples, 0)
    assert value == pytest.approx(naive_loss(network, graph), abs=1e-5)

    exact = jax.tree.map(lambda values: np.array(values, float), network)
    for values, slopes in zip(jax.tree.leaves(exact), jax.tree.leaves(jax.device_get(gradient)), strict=True):
        for index in np.ndindex(values.shape):
            values[index] += 1e-6
            above = naive_loss(exact, graph)
            values[index] -= 2e-6
            below = naive_loss(exact, graph)
            values[index] += 1e-6
            assert slopes[index] == pytest.approx((above - below) / 2e-6, abs=2e-5)


def test_the_loss_and_its_gradient_against_finite_differences(network, graph):
    examples = examples_of(network, graph, LABELLED, STAFF, 0, np.random.default_rng(0))
    assert_matches_finite_differences(network, graph, examples)


@pytest.fixture
def uneven():
    """Continuous weights of either sign, on nodes with from 1 to 150 edges."""
    rng = np.random.default_rng(0)
    receiver = np.repeat(np.arange(12), [150, 1, 40, 7, 90, 2, 3, 60, 5, 30, 1, 20])
    sender, relation = rng.integers(12, size=len(receiver)), rng.integers(len(EdgeKind) - 1, size=len(receiver))
    return Graph(12, sender, receiver, relation, rng.uniform(-3, 3, len(receiver)))


@pytest.mark.parametrize("network", [(2, 2)], indirect=True)
def test_uneven_degrees_and_a_last_layer_in_parts_change_nothing(network, uneven, monkeypatch):
    monkeypatch.setattr(module, "CACHED_VALUES", 1)
    examples = examples_of(network, uneven, LABELLED, STAFF, 0, np.random.default_rng(0))
    assert len(examples.last[0].sender) > 1
    assert predict(network, uneven, 4)[0] == pytest.approx(naive(network, uneven)[0], abs=1e-5)
    assert jax.jit(loss)(network, examples, 0) == pytest.approx(naive_loss(network, uneven), abs=1e-5)
    assert_matches_finite_differences(network, uneven, examples)


@pytest.mark.parametrize("network", [(2, 2)], indirect=True)
def test_very_many_weights_are_interpolated_in_training_alone(network, uneven, monkeypatch):
    def trained_and_graded():
        examples = examples_of(network, uneven, LABELLED, STAFF, 0, np.random.default_rng(0))
        return examples.inputs, ravel_pytree(value_and_gradient(network, examples, 0))[0], predict(network, uneven, 4)

    _, exact, (grade, _) = trained_and_graded()
    monkeypatch.setattr(first_layer, "MOST_WEIGHTS", 0)
    kinds, interpolated, (same_grade, _) = trained_and_graded()
    assert not np.any(kinds * first_layer.STEPS % 1)
    assert np.asarray(interpolated) == pytest.approx(np.asarray(exact), abs=1e-4)
    assert np.array_equal(grade, same_grade)


@pytest.mark.parametrize("network", [(2, 2)], indirect=True)
def test_a_grade_of_nan_is_left_out(network, graph):
    rng = np.random.default_rng(0)
    examples = examples_of(network, graph, np.arange(4), np.insert(STAFF, 2, np.nan), 0, rng)
    assert_matches_finite_differences(network, graph, examples)


def test_huge_attention_scores_do_not_overflow(network, graph):
    sharp = network._replace(layers=[layer._replace(attention=layer.attention * 1e6) for layer in network.layers])
    grade, attention = predict(sharp, graph, 4)
    assert np.isfinite(grade).all()
    assert np.bincount(graph.receiver, attention)[:4] == pytest.approx(1)


def test_a_perfect_fit_has_a_zero_gradient(graph):
    rng = np.random.default_rng(0)
    constant = new_network(rng, layers=1, heads=1, hidden=3, weight=0.7, grade=0.5)
    _, gradient = value_and_gradient(constant, examples_of(constant, graph, LABELLED, np.full(3, 0.5), 0, rng), 0)
    assert not np.any(ravel_pytree(gradient)[0])


def test_dropout_zeroes_its_share_keeps_the_mean_and_differs_between_epochs():
    ones = np.ones((512, 63), np.float32)
    dropout = Dropout.of(np.random.default_rng(0), ones.size, 0.3)
    first, second = (np.asarray(jax.jit(Dropout.apply)(dropout, ones, draw)) for draw in (2**31 - 1, 2**31 - 2))
    assert np.mean(first == 0) == pytest.approx(0.3, abs=0.01)
    assert first.mean() == pytest.approx(1, abs=0.015)
    assert np.mean(first + second == 0) == pytest.approx(0.3**2, abs=0.01)
