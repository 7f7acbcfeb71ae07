"""Peerlogic's protocol. Expected values are the published service's with its parser repaired, or calculated apart."""

import json
import re

import pytest
from support import matrix

from peerage import PeerageError
from peerage.web.service.peerlogic import answer
from peerage.web.service.worker import Posted


def scores(text):
    request = {}
    for grader, submission, score in matrix(text).iter_rows():
        request.setdefault(f"submission{submission[1:]}", {})[f"stu{ord(grader) - ord('a') + 1}"] = score
    return request


TABLE_II = scores("10 9 10 8 | 7 6 8 7 | 7 - 2 4 | 6 7 3 3")
EXPERT = {"expert_grades": {"submission1": 9, "submission2": 7, "submission3": 5, "submission4": 4}}
INITIAL = {"initial_hamer_reputation": {"stu3": 0.2}}


def ask(request):
    return json.loads(answer(Posted(json.dumps(request).encode(), "application/json", False)))


def leniencies(lauw):
    return [value for key, value in lauw.items() if key.endswith("_leniency")]


@pytest.mark.parametrize(
    ("request_", "weights"),
    [
        (scores("10 10 9 5 | 3 2 4 5 | 7 4 5 5 | 6 4 5 5"), [1.692, 1.564, 3.094, 0.371]),
        (scores("4 5 6 | 6 7 8"), [0.670, 3.820, 0.670]),
        (TABLE_II, [0.557, 0.619, 2.144, 2.680]),
        (TABLE_II | INITIAL, [2.651, 2.468, 0.430, 0.807]),
        (scores("0 0 | 100 100"), [1, 1]),
    ],
)
def test_hamer(request_, weights):
    assert ask(request_)["Hamer"] == {str(at): weight for at, weight in enumerate(weights, 1)}


def test_lauw():
    reply = ask(TABLE_II | {"initial_lauw_leniency": {"stu1": 1.9, "stu2": -0.5}})
    assert list(reply) == ["Hamer", "Lauw"]
    assert leniencies(reply["Lauw"]) == [0.117, -0.020, -0.394, -0.271]
    assert [reply["Lauw"][key] for key in "1234"] == [0.883, 0.980, 0.606, 0.729]


def test_expert_grades():
    reply = ask(EXPERT | TABLE_II)
    assert list(reply["HamerExpert"].values()) == pytest.approx([1.037, 0.700, 0.778, 2.323], abs=1e-9)
    assert leniencies(reply["LauwExpert"]) == [0.180, 0.087, -0.277, -0.177]
    assert reply["Hamer"] == ask(TABLE_II)["Hamer"]


def test_expert_grades_for_some_submissions():
    reply = ask(TABLE_II | {"expert_grades": {"submission3": 5, "submission99": 80}})
    assert leniencies(reply["LauwExpert"]) == [0.286, None, -1, -0.25]  # (7 - 5) / 7, no review, clipped, (4 - 5) / 4


def test_quiz_scores():
    quiz = {"submission1": {"stu1": 100, "stu2": 80}, "submission2": {"stu3": 60}, "submission3": {"stu1": 0}}
    more = {"submission5": {"stu1": 4, "stu2": 7}, "submission6": {"stu1": 3}, "submission7": {}}
    reply = ask(TABLE_II | more | {"quiz_scores": quiz | {"submission4": {"stu4": 100}, "submission6": {"stu1": 0}}})
    assert reply == {"1": 9.4545, "2": 7.3333, "3": 3.0, "4": 3.875, "5": 5.5, "6": 3, "7": None}


def test_the_order_of_keys_does_not_matter():
    request = INITIAL | EXPERT | TABLE_II
    assert ask({key: dict(reversed(value.items())) for key, value in reversed(request.items())}) == ask(request)


def test_no_reviewer_is_dropped():
    reply = ask(TABLE_II | {"submission5": {"stu5": None}, "initial_hamer_reputation": {"stu1": 1, "stu6": 0.4}})
    assert reply["Hamer"] == ask(TABLE_II)["Hamer"] | {"5": 1, "6": 0.4}


@pytest.mark.parametrize(
    ("request_", "named"),
    [
        ({"submission1": {"stu1": None}}, "Every score"),
        ({"submission1": {"stu1": 1e300}}, "`submission1.stu1`"),
        (TABLE_II | {"quiz_scores": {"submission1": {"stu2": 1e300}}}, "`quiz_scores.submission1.stu2`"),
        ({"submission1": {"stu1": 1, "1": 2}}, "share its key"),
        ({"keys": "a", "data": "b"}, "`data` is not a field"),
    ],
)
def test_a_malformed_request_names_the_field(request_, named):
    with pytest.raises(PeerageError, match=re.escape(named)):
        ask(request_)
