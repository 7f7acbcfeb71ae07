"""Bayesian linear regression with course-wide and per-task coefficients, in time linear in the number of tasks."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from ...course.arrays import Floats, Ints

Design = Mapping[str, Floats]  # columns by name; the rows are sorted by task


class Normal(NamedTuple):
    mean: float
    deviation: float


@dataclass(frozen=True)
class Prior:
    """Independent normal coefficients. All the priors of one regression name the same columns in the same order."""

    chance: float
    course: Mapping[str, Normal]
    task: Mapping[str, float]  # for the columns whose coefficient differs by task, the deviation of that difference


@dataclass(frozen=True)
class Posterior:
    """All hypotheses, averaged by how well each predicts the observations."""

    chance: Floats  # of each hypothesis
    mean: dict[str, Floats]  # each column's coefficient in each task
    covariance: Floats  # tasks by columns by columns, in the order of `mean`

    def variance(self, design: Design, task: Ints) -> Floats:
        """Of each row's prediction."""
        variance = np.empty(len(task))
        for each, (start, stop) in enumerate(pairwise(np.searchsorted(task, np.arange(len(self.covariance) + 1)))):
            block = np.array([design[name][start:stop] for name in self.mean])
            variance[start:stop] = np.einsum("ij,ij->j", self.covariance[each] @ block, block)
        return variance


def regress(
    design: Design, observed: Floats, task: Ints, tasks: int, hypotheses: Iterable[tuple[Prior, Floats]]
) -> Posterior:
    """Equation 17. Each hypothesis is a prior and the noise variance of every observation."""
    scores, means, covariances = [], [], []
    for prior, noise in hypotheses:
        log_evidence, mean, covariance = _solve(design, observed, task, tasks, prior, noise)
        scores.append(np.log(prior.chance) + log_evidence)
        means.append(mean)
        covariances.append(covariance)
    chance = softmax(scores)
    mean = np.tensordot(chance, means, 1)
    between = np.einsum("h,hti,htj->tij", chance, means - mean, means - mean)
    within = sum(share * covariance for share, covariance in zip(chance, covariances, strict=True))
    return Posterior(chance, dict(zip(prior.course, mean.T, strict=True)), between + within)


def _solve(
    design: Design, observed: Floats, task: Ints, tasks: int, prior: Prior, noise: Floats
) -> tuple[float, Floats, Floats]:
    """The log evidence, mean and covariance under one prior. Each task's own coefficients are eliminated first."""
    prior_mean, deviation = np.array(list(prior.course.values()), float).T
    own_root = np.array([[each * (name == own) for own, each in prior.task.items()] for name in prior.course], float)
    # In these units every coefficient's prior and every observation's noise is standard normal.
    columns = np.column_stack([design[name] for name in prior.course]) / np.sqrt(noise)[:, None]
    shared, own, residual = columns * deviation, columns @ own_root, observed / np.sqrt(noise) - columns @ prior_mean

    def by_task(right: Floats) -> Floats:
        sums, (present, starts) = np.zeros((tasks, own.shape[1], right.shape[1])), np.unique(task, return_index=True)
        if len(task):
            sums[present] = np.add.reduceat(own[:, :, None] * right[:, None, :], starts)
        return sums

    own_covariance = np.linalg.inv(np.eye(own.shape[1]) + by_task(own))
    cross, own_pull = by_task(shared), by_task(residual[:, None])
    absorbed, own_shift = own_covariance @ cross, (own_covariance @ own_pull).squeeze(2)
    covariance = np.linalg.inv(np.eye(len(deviation)) + shared.T @ shared - np.einsum("toi,toj->ij", cross, absorbed))
    pull = shared.T @ residual - np.einsum("toi,to->i", cross, own_shift)
    shift = covariance @ pull
    misfit = residual @ residual - np.vdot(own_pull, own_shift) - pull @ shift + np.log(noise).sum()
    complexity = -np.linalg.slogdet(covariance).logabsdet - np.linalg.slogdet(own_covariance).logabsdet.sum()

    loading = np.diag(deviation) - own_root @ absorbed
    mean = prior_mean + loading @ shift + own_shift @ own_root.T
    joint = loading @ covariance @ loading.transpose(0, 2, 1) + own_root @ own_covariance @ own_root.T
    return -(misfit + complexity) / 2, mean, joint
