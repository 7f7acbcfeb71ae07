"""Bayesian linear regression with course-wide and per-task coefficients, in time linear in the number of tasks."""

from collections.abc import Iterable, Mapping, Sequence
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
    priors, noise = zip(*hypotheses, strict=True)
    log_evidence, means, covariances = _solve(design, observed, task, tasks, priors, np.array(noise))
    chance = softmax(np.log([prior.chance for prior in priors]) + log_evidence)
    mean = np.tensordot(chance, means, 1)
    between = np.einsum("h,hti,htj->tij", chance, means - mean, means - mean)
    within = np.tensordot(chance, covariances, 1)
    return Posterior(chance, dict(zip(priors[0].course, mean.T, strict=True)), between + within)


def _solve(
    design: Design, observed: Floats, task: Ints, tasks: int, priors: Sequence[Prior], noise: Floats
) -> tuple[Floats, Floats, Floats]:
    """The log evidence, mean and covariance under each prior. Each task's own coefficients are eliminated first.

    The axes are h for the hypothesis, t for the task, i and j for shared coefficients, and o for a task's own.
    """
    names = list(priors[0].course)
    prior_mean, deviation = np.array([list(prior.course.values()) for prior in priors], float).transpose(2, 0, 1)
    is_own = np.array([[name == own for own in priors[0].task] for name in names], float)
    own_root = is_own * np.array([list(prior.task.values()) for prior in priors], float)[:, None, :]

    # Each task's weighted sums of products of the columns, with the observations as the last of them.
    columns = np.column_stack([*(design[name] for name in names), observed])
    products = np.empty((len(priors), tasks, len(names) + 1, len(names) + 1))
    for each, (start, stop) in enumerate(pairwise(np.searchsorted(task, np.arange(tasks + 1)))):
        products[:, each] = columns[start:stop].T / noise[:, None, start:stop] @ columns[start:stop]
    gram, missing = products[:, :, :-1, :-1], np.column_stack([-prior_mean, np.ones(len(priors))])
    with_miss = np.einsum("htij,hj->hti", products, missing)
    miss_squared, with_miss = np.einsum("hti,hi->h", with_miss, missing), with_miss[:, :, :-1]

    # In these units every coefficient's prior is standard normal.
    root, with_own = own_root[:, None], own_root.mT[:, None] @ gram
    own_covariance = np.linalg.inv(np.eye(is_own.shape[1]) + with_own @ root)
    cross, own_pull = with_own * deviation[:, None, None, :], with_miss @ own_root
    absorbed, own_shift = own_covariance @ cross, np.matvec(own_covariance, own_pull)
    shared = deviation[:, :, None] * gram.sum(axis=1) * deviation[:, None, :]
    covariance = np.linalg.inv(np.eye(len(names)) + shared - (cross.mT @ absorbed).sum(axis=1))
    pull = deviation * with_miss.sum(axis=1) - np.einsum("htoi,hto->hi", cross, own_shift)
    shift = np.matvec(covariance, pull)
    misfit = miss_squared - (own_pull * own_shift).sum(axis=(1, 2)) - np.vecdot(pull, shift) + np.log(noise).sum(axis=1)
    complexity = -np.linalg.slogdet(covariance).logabsdet - np.linalg.slogdet(own_covariance).logabsdet.sum(axis=1)

    loading = (deviation[:, :, None] * np.eye(len(names)))[:, None] - root @ absorbed
    mean = prior_mean[:, None] + np.matvec(loading, shift[:, None]) + own_shift @ own_root.mT
    joint = loading @ covariance[:, None] @ loading.mT + root @ own_covariance @ root.mT
    return -(misfit + complexity) / 2, mean, joint
