"""Build the shipped weights from simulated courses, resumably."""

from pathlib import Path

import numpy as np

from ....course.errors import PeerageError
from ....simulation.stream import draw_course
from ...base import Progress
from ..store import load, save
from .batch import Batch, Inputs, Sizes, inputs_of, pack
from .learning import SIZES, optimiser, show_some, step
from .network import METHOD, Network

_RATE, _WARM_UP = 0.003, 100
_STEPS_PER_CHECKPOINT = 500


def pretrain(out: Path, steps: int, seed: int, progress: Progress) -> None:
    """A step's courses depend only on the seed and its number, so a resumed run ends where a whole one would."""
    checkpoint, details = out.with_name(f"{out.name}.partial"), {"steps": steps, "seed": seed}
    network = Network.new(np.random.default_rng(seed))
    state, first = optimiser(0).init(network), 0
    if checkpoint.exists():
        (network, state), found = load(checkpoint, "checkpoint", lambda _: (network, state))
        first = found.pop("done")
        if found != details:
            raise PeerageError(f"{checkpoint} is from a run with {found}. Repeat those options, or delete the file.")
    for number in range(first, steps):
        rng = np.random.default_rng([seed, number])
        batch = simulated_batch(rng)
        rate = _RATE * min((number + 1) / _WARM_UP, 1 - number / steps)
        network, state, value = step(network, state, batch, show_some(batch, rng), rate)
        value.block_until_ready()
        progress("Pretraining", number + 1, steps)
        if (number + 1) % _STEPS_PER_CHECKPOINT == 0:
            save(checkpoint, "checkpoint", (network, state), details | {"done": number + 1})
    save(out, METHOD, network, details)
    checkpoint.unlink(missing_ok=True)


def simulated_batch(rng: np.random.Generator) -> Batch:
    """As many fresh courses as fit in `SIZES`."""
    room = np.array(SIZES) - 1
    courses: list[Inputs] = []
    misses = 0
    while not courses or misses < 2:
        left = Sizes(*room)
        reviews, reviewers = (
            min(left.item_edges * 3 // 4, left.reviewer_edges * 3 // 5),
            min(left.items, left.reviewers),
        )
        if reviews < 150 or reviewers < 50 or not left.courses:
            break
        course = inputs_of(draw_course(rng, reviews, reviewers))
        if (room >= course.sizes).all():
            courses.append(course)
            room -= course.sizes
        else:
            misses += 1
    return pack(courses, SIZES)
