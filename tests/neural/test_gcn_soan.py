import jax
import numpy as np
import pytest
from scipy.optimize import curve_fit
from scipy.special import expit, logit

import peerage
from peerage.methods import Context
from peerage.methods.neural.gcn_soan import Convolution, GcnSoan, field_of, grades
from peerage.methods.neural.graph import EdgeKind, build_graph
from peerage.store import LoadedCourse


def test_three_layers_with_social_edges_against_dense_matrices(course):
    weights, degree = np.zeros((8, 8)), np.array([5, 3, 4, 1, 2, 1, 1, 2])  # w1 to w4, then a to d
    weights[:4, 4:] = [[1.9, 1, 0.6, 0.6], [0, 0.4, 1, 0], [0.7, 1, 0.2, 1], [0, 0, 0.6, 0]]
    weights[4:, 4:] = [[0, 0, 1, 1], [0, 0, 0, -0.5], [1, 0, 0, 0], [1, -0.5, 0, 0]]
    rng = np.random.default_rng(0)
    network = [
        Convolution(rng.normal(0, 0.5, shape), rng.normal(0, 0.5, shape[1])) for shape in [(10, 4), (4, 4), (4, 1)]
    ]
    values = np.ones((8, 10))
    for layer in network:
        total = weights / degree[:, None] @ values @ layer.matrix + layer.bias
        values = np.where(total > 0, total, np.expm1(total))

    graph = build_graph(course, np.ones(4, bool)).keeping([EdgeKind.GRADER, EdgeKind.AUTHOR, EdgeKind.TIE])
    assert jax.device_get(grades(network, field_of(graph, np.arange(4), 3)))[:4] == pytest.approx(
        expit(total[:4, 0]), abs=1e-6
    )


def test_the_default_network_is_the_best_sigmoid_of_the_mean_score(tmp_path):
    peerage.simulate(tmp_path, students=200, staff=0.2, leniency=0.1)
    course = LoadedCourse.open(tmp_path).course
    grade, mean, shown = GcnSoan().fit(course, Context()).grade, course.peer_mean, np.isfinite(course.staff)
    assert logit(grade) == pytest.approx(np.polyval(np.polyfit(mean, logit(grade), 1), mean), abs=1e-4)
    (slope, offset), _ = curve_fit(lambda x, a, c: expit(a * x + c), mean[shown], course.staff[shown])
    assert grade == pytest.approx(expit(slope * mean + offset), abs=0.003)


def test_a_course_with_ties_gets_social_edges_and_a_third_layer(course):
    default, social, plain = (
        GcnSoan(epochs=5, **settings).fit(course, Context()).grade
        for settings in ({}, {"social": True, "layers": 3}, {"social": False, "layers": 3})
    )
    assert np.array_equal(default, social)
    assert not np.allclose(default, plain)


def test_too_few_staff_grades_name_the_method(course):
    with pytest.raises(peerage.PeerageError, match=r"gcn-soan learns from staff grades .* has 1 "):
        GcnSoan().fit(course.showing_staff(np.arange(4) < 1), Context())
