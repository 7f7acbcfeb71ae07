"""ReSAN, trained once on simulated courses."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Annotated

import jax
import numpy as np
from msgspec import Meta

from ....course.arrays import group_mean
from ....course.errors import PeerageError
from ....course.model import Course
from ...base import Context, Estimate, Method, Uncertainty
from ...verification import how_verified
from ..cache import compilation_cached
from ..store import load, save
from ..supervised import weigh_reviews
from .batch import inputs_of, pack
from .network import METHOD, Network, predict

WEIGHTS = Path(__file__).with_name("weights.npz")
_FEWEST_TO_TUNE = 30  # staff grades
_TUNING_RATE = 1e-3
_WORTH_OPTIMISING = 50_000  # reviews: with fewer, optimising the one forward pass takes longer than it saves


class Pretrained(Method, frozen=True):
    """Calibrates to a course in one forward pass, with or without staff grades."""

    model: str | None = None  # a file from `peerage train` or `peerage pretrain`, in place of the shipped weights
    steps: Annotated[int, Meta(ge=1, le=100_000)] = 100  # of fine-tuning, in `peerage train`

    def fit(self, course: Course, context: Context) -> Estimate:
        if not len(course.reviews):
            return Estimate(course.peer_mean)
        inputs, items = inputs_of(course), len(course.items)
        is_review, batch = np.flatnonzero(inputs.to_items.source < len(course.reviews)), pack([inputs])
        del inputs  # a large course's edges are most of the memory
        batch = jax.device_put(batch)
        with compilation_cached():
            compiled = _predict if len(course.reviews) > _WORTH_OPTIMISING else _predict_unoptimised
            prediction = jax.device_get(compiled(self._network(), batch, batch.graded))
        grade, low, high, variance, shared = (values[:items].astype(float) for values in prediction[:-1])
        weight, reputation = weigh_reviews(course, prediction.attention[is_review])
        level = group_mean(course.items.task, shared, len(course.tasks), empty=0)
        return Estimate(
            grade,
            np.minimum(low, grade),
            np.maximum(high, grade),
            weight=weight,
            reputation=reputation,
            uncertainty=Uncertainty(variance - shared, level),
            messages=how_verified(course),
        )

    def train(self, courses: Sequence[Course], context: Context, out: Path) -> None:
        """Fine-tune on earlier courses: each step shows some of one course's staff grades and predicts the rest."""
        from .learning import SIZES, optimiser, show_some, step

        inputs = [inputs_of(course) for course in courses if len(course.reviews)]
        # Courses of a usual size share one compiled step.
        batches = [pack([each], SIZES if np.less(each.sizes, SIZES).all() else None) for each in inputs]
        graded = np.array([batch.graded.sum() for batch in batches], float)
        if graded.sum() < _FEWEST_TO_TUNE:
            raise PeerageError(
                f"Fine-tuning needs at least {_FEWEST_TO_TUNE} staff grades on reviewed work, and there are "
                f"{graded.sum():.0f}. Add earlier courses, or use {METHOD} as it is."
            )
        rng, network = np.random.default_rng(context.seed), self._network()
        with compilation_cached():
            state = optimiser(0).init(network)
            for number in range(self.steps):
                batch = batches[rng.choice(len(batches), p=graded / graded.sum())]
                rate = _TUNING_RATE * (1 - number / self.steps)
                network, state, _ = step(network, state, batch, show_some(batch, rng), rate)
                context.progress("Fine-tuning", number + 1, self.steps)
        save(out, METHOD, network, {"steps": self.steps, "seed": context.seed})

    def _network(self) -> Network:
        return _shipped() if self.model is None else _load(Path(self.model))


def _load(path: Path) -> Network:
    return jax.device_put(load(path, METHOD, lambda _: Network.new(np.random.default_rng(0)))[0])


@cache
def _shipped() -> Network:
    return _load(WEIGHTS)


_predict = jax.jit(predict)
_predict_unoptimised = jax.jit(predict, compiler_options={"xla_backend_optimization_level": 0})
