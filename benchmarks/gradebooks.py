"""Measure the default reviewing grade on simulated classes."""

import sys
from pathlib import Path

import polars as pl

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from reviewing import HONEST, STRATEGIES, assessed

import peerage
from peerage.simulation import generate


def credits():
    classes = [generate(HONEST, seed) for seed in range(100, 125)]
    for strategy, score in STRATEGIES.items():
        graders = pl.concat(assessed(simulated, score) for simulated in classes).filter("chosen")
        credit = graders.with_columns(completion=100.0).select(peerage.ReviewCredit().grade).to_series()
        print(f"{strategy}: mean reviewing grade {credit.mean():.0f}, {(credit == 100).mean():.0%} get 100")


if __name__ == "__main__":
    credits()
