"""Make a saved network, from courses or from simulation."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path

from .. import methods
from ..course.errors import PeerageError
from ..course.kinds import SCORES
from ..course.parts import only_tasks, reviewed_tasks
from ..methods.base import Context, Progress, Trainable, silent
from ..store import LoadedCourse, Source
from ..store.config import checked_seed

SHIPPED_STEPS = 24_000


def train(
    *sources: "Source | Mapping[str, Source]",
    out: str | PathLike[str],
    method: str | methods.Method = "resan-pretrained",
    settings: Mapping[str, object] | None = None,
    seed: int = 0,
    progress: Progress = silent,
) -> None:
    """Learn from the staff grades of earlier courses, and save a model for the method's `model` setting.

    `resan` is trained afresh on one course, and `resan-pretrained` is fine-tuned on any number.
    """
    learner, context, path = methods.create(method, settings), Context(checked_seed(seed), None, progress), _model(out)
    if not isinstance(learner, Trainable):
        name = methods.name_of(learner)
        raise PeerageError(f"The method {name} has no model to save. Choose resan or resan-pretrained.")
    courses = (LoadedCourse.open(source).course for source in sources)
    learner.train([only_tasks(course, reviewed_tasks(course, SCORES)) for course in courses], context, path)


def pretrain(
    out: str | PathLike[str], *, steps: int = SHIPPED_STEPS, seed: int = 0, progress: Progress = silent
) -> None:
    """Train `resan-pretrained` from nothing on simulated courses. The defaults rebuild the shipped weights.

    An interrupted run leaves a checkpoint beside `out`, and the same call goes on from there.
    """
    methods.create("resan-pretrained")  # which says so if JAX is missing
    from ..methods.neural.pretrained import pretraining

    if steps < 1:
        raise PeerageError(f"The number of steps must be 1 or more, not {steps}.")
    pretraining.pretrain(_model(out), steps, checked_seed(seed), progress)


def _model(out: str | PathLike[str]) -> Path:
    """Insist on the suffix, so that a model can never replace a course's table."""
    if Path(out).suffix != ".npz":
        raise PeerageError(f"A model's file name ends in .npz, such as model.npz, not {out}.")
    return Path(out)
