"""Bayesian linear regression with course-wide and per-task coefficients, in time linear in the number of tasks."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from ...course.arrays import Floats, Ints


@dataclass(frozen=True)
class Prior:
    """The last columns of the design have a coefficient for each task, centred on 0."""

    chance: float
    mean: Floats  # of the course-wide coefficients
    root: Floats  # their covariance is `root @ root.T`
    task_deviation: Floats


@dataclass(frozen=True)
class Posterior:
    """All hypotheses, averaged by how well each predicts the observations."""

    chance: Floats  # of each hypothesis
    mean: Floats  # tasks by columns
    covariance: Floats  # tasks by columns by columns


def regress(
    design: Floats, observed: Floats, task: Ints, tasks: int, hypotheses: Iterable[tuple[Prior, Floats]]
) -> Posterior:
    """Each hypothesis is a prior and the noise variance of every observation. The rows must be sorted by task."""
    scores, means, covariances = zip(
        *(_solve(design, observed, task, tasks, *each) for each in hypotheses), strict=True
    )
    chance = softmax(scores)
    mean = np.tensordot(chance, means, 1)
    between = np.einsum("h,hti,htj->tij", chance, means - mean, means - mean, optimize=True)
    return Posterior(chance, mean, between + sum(p * part for p, part in zip(chance, covariances, strict=True)))


def _solve(
    design: Floats, observed: Floats, task: Ints, tasks: int, prior: Prior, noise: Floats
) -> tuple[float, Floats, Floats]:
    """The log evidence, mean and covariance under one prior. Each task's own coefficients are eliminated first."""
    shared, own = len(prior.mean), len(prior.task_deviation)
    scale = noise[:, None] ** -0.5
    # In these units every coefficient's prior and every observation's noise is standard normal.
    wide = np.column_stack([design[:, :shared] @ prior.root, observed - design[:, :shared] @ prior.mean]) * scale
    local = design[:, shared:] * prior.task_deviation * scale
    sums = np.zeros((tasks, own, own + wide.shape[1]))
    present, starts = np.unique(task, return_index=True)
    if len(task):
        sums[present] = np.add.reduceat(local[:, :, None] * np.hstack([local, wide])[:, None, :], starts)
    local_covariance = np.linalg.inv(np.eye(own) + sums[:, :, :own])
    absorbed = local_covariance @ sums[:, :, own:]
    gram = wide.T @ wide - np.tensordot(sums[:, :, own:], absorbed, ([0, 1], [0, 1]))
    covariance = np.linalg.inv(np.eye(len(gram) - 1) + gram[:-1, :-1])
    shift = covariance @ gram[:-1, -1]
    misfit = gram[-1, -1] - gram[:-1, -1] @ shift + np.log(noise).sum()
    complexity = -np.linalg.slogdet(covariance)[1] - np.linalg.slogdet(local_covariance)[1].sum()

    deviation = prior.task_deviation[:, None]
    loading = np.hstack([np.broadcast_to(prior.root, (tasks, *prior.root.shape)), -deviation * absorbed[:, :, :-1]])
    mean = loading @ shift + np.hstack([np.tile(prior.mean, (tasks, 1)), prior.task_deviation * absorbed[:, :, -1]])
    joint = loading @ covariance @ loading.transpose(0, 2, 1)
    joint[:, shared:, shared:] += deviation * local_covariance * deviation.T
    return np.log(prior.chance) - (misfit + complexity) / 2, mean, joint
