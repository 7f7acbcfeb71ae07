"""Search the space of ReSAN's Table 3 by cross-validation within the staff grades that the method was given."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
import optuna

from ...course.arrays import Bools, Floats, rms
from ...course.errors import counted
from ..base import Context
from ..folds import deal_folds
from .recipe import Recipe
from .supervised import Part

FOLDS = 3
TABLE_3: dict[str, tuple[float, ...]] = {
    "rate": (0.001, 0.002, 0.003, 0.004, 0.005, 0.01, 0.1),
    "weight_decay": (0.0, 1e-5),
    "hidden": (32, 64, 128, 256, 512),
    "dropout": (0.1, 0.2, 0.3, 0.4, 0.5),
    "heads": (1, 2, 3, 4, 5, 6),
}

Settings = Mapping[str, Any]
HeldOut = Callable[[Settings, Bools], Floats]  # the marked examples' grades, from a network trained on the others


def best_recipe(
    given: Recipe, tried: Callable[[Recipe, Floats], Floats], trials: int, part: Part, context: Context
) -> tuple[Recipe, tuple[str, ...]]:
    """The winner and a message about it. `tried` grades every item from the checks, with those held out as NaN."""

    def held_out(settings: Settings, hidden: Bools) -> Floats:
        return tried(given._replace(**settings), np.where(hidden, np.nan, part.staff))[part.labelled[hidden]]

    def report(done: int) -> None:
        context.progress(f"Searching settings for {part.name}", done, trials)

    first = {name: getattr(given, name) for name in TABLE_3}
    settings, error = best_settings(held_out, part.staff, first, trials, context.seed, report)
    chosen = ", ".join(f"{name}={value:g}" for name, value in settings.items())
    message = (
        f"For {part.name}, the best of {counted(trials, 'trial')} was {chosen}. In {FOLDS}-fold "
        f"cross-validation on {len(part.staff)} staff grades, its RMSE was {error:.1%} of the scale."
    )
    return given._replace(**settings), (message,)


def best_settings(
    held_out: HeldOut, staff: Floats, first: Settings, trials: int, seed: int, report: Callable[[int], None]
) -> tuple[Settings, float]:
    """The settings with the lowest RMSE on held-out `staff` grades, and that RMSE.

    The first trial is `first`, which need not lie in the table. Every trial has the same folds.
    """
    rng = np.random.default_rng(seed)
    folds = deal_folds(np.zeros(len(staff), np.intp), FOLDS, rng)

    def error(settings: Settings) -> float:
        misses = [held_out(settings, hidden) - staff[hidden] for hidden in folds]
        return float(np.nan_to_num(rms(np.concatenate(misses)), nan=np.inf))

    def objective(trial: optuna.Trial) -> float:
        report(trial.number + 1)
        return error({name: trial.suggest_categorical(name, values) for name, values in TABLE_3.items()})

    report(0)
    results = [(first, error(first))]
    with _quiet():
        study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=int(rng.integers(2**32))))
        study.optimize(objective, n_trials=trials - 1)
    report(trials)
    results += [(trial.params, trial.values[0]) for trial in study.trials]
    return min(results, key=lambda result: result[1])


@contextmanager
def _quiet() -> Iterator[None]:
    """Keep Optuna from logging each trial."""
    previous = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    try:
        yield
    finally:
        optuna.logging.set_verbosity(previous)
