import numpy as np
import pytest

from peerage.methods.neural.blocks import bucket, first_block_into, neighbourhood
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
    first, second = neighbourhood(build_graph(course, EVERYTHING), np.array([3]), layers=2)
    assert np.count_nonzero(second.features.any(axis=1)) == 2  # w4's self-loop and its review by c
    assert first.copies @ first.features.any(axis=1) == 2 + 6  # and c's loop, tie, own work and three reviews


def test_identical_edges_are_merged_in_the_first_layer(course):
    block = first_block_into(build_graph(course, EVERYTHING), np.array([0]))
    real = block.receiver == 0
    merged = zip(block.features[real, -1], block.copies[real], strict=True)
    assert np.array(sorted(merged)) == pytest.approx(np.array([(0.6, 2), (0.9, 1), (1, 1), (1, 2)]))


def test_buckets_are_few_and_leave_a_spare_row():
    assert all(size < bucket(size) <= max(64, 1.5 * size) for size in range(1000))
    assert {bucket(size) for size in range(500)} == {64, 96, 128, 192, 256, 384, 512}
