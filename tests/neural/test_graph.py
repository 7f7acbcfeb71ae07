import numpy as np
import pytest

from peerage.methods.neural.blocks import EMPTY, Edges, blocks_of, bucket, edges_into
from peerage.methods.neural.first_layer import first_block_into
from peerage.methods.neural.graph import EdgeKind, build_graph

EVERYTHING = np.ones(4, bool)


def dense(graph):
    matrix = np.zeros((graph.size, graph.size))
    np.add.at(matrix, (graph.receiver, graph.sender), graph.weight)
    return matrix


def test_the_edges_add_up_to_equation_3(course):
    social = np.array([[0, 0, 1, 1], [0, 0, 0, -0.5], [1, 0, 0, 0], [1, -0.5, 0, 0]])
    ownership = np.array([[1, 0, 0, 0], [1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 0]])
    assessment = np.array([[0.9, 0, 0.7, 0], [0, 0.4, 1, 0], [0.6, 0, 0.2, 0.6], [0.6, 0, 0, 0]])
    both = ownership + assessment
    expected = np.block([[np.zeros((4, 4)), both.T], [both, social]]) + np.eye(8)
    assert dense(build_graph(course, EVERYTHING)) == pytest.approx(expected)


def test_a_score_of_zero_is_an_edge(course):
    graph = build_graph(course, EVERYTHING)
    edges = graph.edges_into(np.array([1]))
    assert list(graph.weight[edges][graph.relation[edges] == EdgeKind.GRADER]) == [0, 0.4]


def test_the_ablation_keeps_the_edges_and_none_of_their_weights(course):
    graph = build_graph(course, EVERYTHING, weighted=False)
    assert list(graph.weight) == [1] * (2 * (9 + 4 + 3) + 8)


def test_a_part_of_the_course_is_the_same_graph_without_the_other_items(course):
    included = np.array([False, True, False, True])
    nodes = np.append(included, [True] * 4)
    assert dense(build_graph(course, included)) == pytest.approx(
        dense(build_graph(course, EVERYTHING))[nodes][:, nodes]
    )


def test_training_touches_only_the_neighbourhood(course):
    graph = build_graph(course, EVERYTHING)
    second, inputs = edges_into(graph, np.array([3]))
    assert len(second.sender) == 2  # w4's self-loop and its review by c
    _, first = first_block_into(graph, inputs, exact=True)
    assert np.exp(first.log_copies).sum() == pytest.approx(2 + 6)  # and c's loop, tie, own work and three reviews


def test_identical_edges_are_merged_in_the_first_layer(course):
    _, block = first_block_into(build_graph(course, EVERYTHING), np.array([0]), exact=True)
    filled = block.log_copies > EMPTY
    merged = zip(block.features[filled, -1], np.exp(block.log_copies[filled]), strict=True)
    assert np.array(sorted(merged)) == pytest.approx(np.array([(0.6, 2), (0.9, 1), (1, 1), (1, 2)]))


@pytest.mark.parametrize("degree", [[5] * 700, [1001] * 30, [3000] * 2 + [4] * 900, [1, 2, 7, 300] * 50])
def test_blocks_hold_every_edge_once_and_little_padding(degree):
    receiver = np.repeat(np.arange(len(degree)), degree)
    sender = np.arange(len(receiver))
    blocks, output = blocks_of(Edges(np.arange(len(degree)), np.array(degree), sender, receiver[:, None]), slots=1500)
    filled = blocks.log_copies > EMPTY
    into = np.broadcast_to(np.take_along_axis(output, blocks.receiver, 1)[..., None], filled.shape)
    assert sorted(zip(blocks.sender[filled], into[filled], strict=True)) == list(zip(sender, receiver, strict=True))
    assert len(output) > 1
    assert filled.mean() > 0.45


def test_buckets_are_few_and_leave_a_spare_row():
    assert all(size < bucket(size) <= max(64, 1.5 * size) for size in range(1000))
    assert {bucket(size) for size in range(500)} == {64, 96, 128, 192, 256, 384, 512}
