"""Answer as Peerlogic's reputation service does, without the faults of its parser.

The protocol and the arithmetic are those of `peerlogic/reputation_web_service`.
"""

from collections import Counter
from collections.abc import Iterable, Mapping

import msgspec
import numpy as np

from ...course.arrays import Floats, group_mean
from ...course.errors import PeerageError
from ...methods import History
from ...methods.classic.hamer import Hamer
from ...methods.classic.lauw import Lauw
from ...methods.classic.panels import Panel
from ...methods.classic.reputation import ReputationSystem
from ...platforms.expertiza.request import Numbers, Request, parse_request
from .schema import Reputations
from .worker import Posted

_TOP = 100  # scores are percentages
_LARGEST = 1e6
_NO_QUIZ = 20  # the quiz score of a reviewer who took none
_ITERATIONS = 10_000
_LENIENCY = "_leniency"


class _RepairedHamer(Hamer, frozen=True):
    """The service divides a reviewer's error by their number of reviews, which its parser always left at 1."""

    def _errors(self, panel: Panel, grade: Floats) -> Floats:
        return super()._errors(panel, grade) / panel.load


_HAMER, _LAUW = _RepairedHamer(variant="peerlogic", iterations=_ITERATIONS), Lauw(iterations=_ITERATIONS)


def answer(posted: Posted) -> bytes:
    request = parse_request(posted.body)
    _refuse_huge(msgspec.structs.asdict(request) | request.scores | {"scores": {}})
    return msgspec.json.encode(_quiz_grades(request) if request.quiz_scores else _reputations(request))


def _refuse_huge(numbers: Mapping[str, object], place: str = "") -> None:
    for key, value in numbers.items():
        if isinstance(value, dict):
            _refuse_huge(value, f"{place}{key[:60]}.")
        elif isinstance(value, float) and abs(value) > _LARGEST:
            raise PeerageError(f"`{place}{key[:60]}` is over the limit of {_LARGEST:,.0f}. Scores are percentages.")


def _reputations(request: Request) -> Reputations:
    """A reviewer with no score keeps their initial value, and one who met no expert grade has null for those."""
    initials = request.initial_hamer_reputation, request.initial_lauw_reputation, request.initial_lauw_leniency
    reviewers = sorted(set().union(*request.scores.values(), *initials))
    ids, panel = _ids(reviewers), _panel(request, reviewers)
    weight, reputation, leniency = (_in_order(given, reviewers) for given in initials)
    unknown = np.full(len(reviewers), np.nan)
    weight, hamer_converged = _settled(_HAMER, panel, History(weight, unknown, unknown))
    leniency, lauw_converged = _settled(_LAUW, panel, History(reputation, leniency, unknown))
    reply = Reputations(_rounded(ids, weight), _lauw_reply(ids, leniency))
    if not hamer_converged:
        reply.not_converged.append("Hamer")
    if not lauw_converged:
        reply.not_converged.append("Lauw")
    if request.expert_grades:
        expert = _in_order(request.expert_grades, request.scores) / _TOP
        checked = panel.only(~np.isnan(expert[panel.items])[panel.item])
        weight, leniency = unknown.copy(), unknown.copy()
        if len(checked.reviews):
            weight[checked.reviewers] = _HAMER.supervised(checked, expert[checked.items])
            leniency[checked.reviewers] = _LAUW.supervised(checked, expert[checked.items].clip(max=1))
        reply.HamerExpert, reply.LauwExpert = _rounded(ids, weight), _lauw_reply(ids, leniency)
    return reply


def _quiz_grades(request: Request) -> Numbers:
    """Each submission's mean, weighted by its reviewers' quiz scores on it; the plain mean if those are all 0."""
    rows = [
        (at, score, request.quiz_scores.get(submission, {}).get(reviewer, _NO_QUIZ))
        for at, (submission, scores) in enumerate(request.scores.items())
        for reviewer, score in scores.items()
        if score is not None
    ]
    item, score, quiz = np.array(rows).reshape(-1, 3).T
    item, size = item.astype(np.intp), len(request.scores)
    grades = group_mean(item, score, size, quiz, group_mean(item, score, size))
    return _rounded([name.removeprefix("submission") for name in request.scores], grades, 4)


def _panel(request: Request, reviewers: list[str]) -> Panel:
    """The scores that were given. Its items and reviewers point into `request.scores` and `reviewers`."""
    number = {name: at for at, name in enumerate(reviewers)}
    rows = [
        (at, number[name], score) for at, each in enumerate(request.scores.values()) for name, score in each.items()
    ]
    item, reviewer, score = zip(*rows, strict=True)
    fraction = np.array(score, float) / _TOP
    if np.isnan(fraction).all():
        raise PeerageError("Every score in the `submissionN` fields is null. Give at least one number.")
    items, everyone, reviews = (np.arange(len(each)) for each in (request.scores, reviewers, rows))
    asked = Panel(0, items, everyone, reviews, np.array(item), np.array(reviewer), fraction, 0, _TOP)
    return asked.only(~np.isnan(fraction))


def _settled(system: ReputationSystem, panel: Panel, history: History) -> tuple[Floats, bool]:
    state = np.nan_to_num(system.initial(history), nan=system.neutral())
    step, shortcut = system.update(panel)
    end = system.settle(step, state[panel.reviewers], lambda done: None, shortcut)
    state[panel.reviewers] = end.state
    return state, end.converged


def _ids(reviewers: list[str]) -> list[str]:
    ids = [name.removeprefix("stu") for name in reviewers]
    keys = Counter([*ids, *(each + _LENIENCY for each in ids)])
    for name, key in zip(reviewers, ids, strict=True):
        if keys[key] > 1:
            raise PeerageError(f"`{name[:60]}` would share its key in the reply with another reviewer. Use stuN ids.")
    return ids


def _in_order(numbers: Numbers, names: Iterable[str]) -> Floats:
    return np.array([numbers.get(name) for name in names], float)


def _lauw_reply(ids: list[str], leniency: Floats) -> Numbers:
    return _rounded(ids, _LAUW.reputation(leniency)) | _rounded([each + _LENIENCY for each in ids], leniency)


def _rounded(ids: list[str], values: Floats, places: int = 3) -> Numbers:
    """NaN is written as null. Adding 0 turns -0 into 0."""
    return dict(zip(ids, (values.round(places) + 0).tolist(), strict=True))
