import jax
import numpy as np
import pytest
from support import write_course

from peerage.course.build import build_course
from peerage.methods.neural.network import new_network
from peerage.store import LoadedCourse


@pytest.fixture(scope="session")
def course(tmp_path_factory):
    """Every kind of edge: a team, a self-rating, a score of 0, equal scores, a friendship and a conflict."""
    folder = write_course(
        tmp_path_factory.mktemp("course"),
        reviews="grader,submission,score|a,w1,9|c,w1,6|d,w1,6|a,w2,0|b,w2,4|a,w3,7|b,w3,10|c,w3,2|c,w4,6",
        authors="submission,student|w1,a|w1,b|w2,c|w3,d",
        relations="student,other,weight|a,c,2|b,d,-1|a,d,2",
        staff="submission,score|w1,8|w2,3|w4,5",
    )
    return build_course(LoadedCourse.open(folder).tables, scale=(0, 10), count_self=True)


@pytest.fixture(scope="session", params=[(1, 1), (2, 2), (3, 1)], ids="layers, heads = {}".format)
def network(request):
    """Noise is added to every parameter, so that no bias is 0 and attention is far from even."""
    rng = np.random.default_rng(0)
    untrained = new_network(rng, *request.param, hidden=3, weight=0.7, grade=0.5)
    return jax.tree.map(lambda values: np.float32(np.asarray(values) + rng.normal(0, 0.5, values.shape)), untrained)
