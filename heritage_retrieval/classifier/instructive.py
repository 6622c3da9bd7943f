"""Choose the photos whose labels would teach the head most.

The head's regression is the mean of a Gaussian process, whose variance at a photo says how little
the labels tell about it. Each choice is the one that lowers the variance most over the whole pool
(transductive experimental design: Yu, Bi and Tresp, 2006). That favours typical photos of
unexplored groups over oddities, and never two that are much alike.
"""

import numpy as np
from scipy import linalg

from heritage_retrieval.arrays import Floats, Ints
from heritage_retrieval.classifier.head import PENALTY, kernel

_DOUBT_POWER = 2


def most_instructive(pool: Floats, labelled: Floats, scores: Floats, count: int) -> Ints:
    """Return up to `count` rows of `pool`, the most useful first.

    `pool` and `labelled` hold unit vectors. `scores` are the head's for the pool, with shape
    (n_pool, n_styles). Either of the last two may be empty.
    """
    covariance, weights = _covariance(pool, labelled), _doubts(scores)
    chosen: list[int] = []
    for _ in range(min(count, len(pool))):
        variances = covariance.diagonal() + PENALTY
        gains = weights @ np.square(covariance) / variances
        gains[chosen] = -1
        chosen.append(best := int(gains.argmax()))
        covariance -= np.outer(covariance[best], covariance[best] / variances[best])
    return np.array(chosen, np.int64)


def _covariance(pool: Floats, labelled: Floats) -> Floats:
    prior = kernel(pool, pool)
    if not len(labelled):
        return prior
    noisy = kernel(labelled, labelled) + PENALTY * np.eye(len(labelled), dtype=labelled.dtype)
    root = linalg.cholesky(noisy, lower=True)
    explained = linalg.solve_triangular(root, kernel(labelled, pool), lower=True)
    return prior - explained.T @ explained


def _doubts(scores: Floats) -> Floats:
    """Weigh photos from 1 down to 0 as the lead of their best style over the next grows."""
    if scores.shape[1] < 2:
        return np.ones(len(scores), np.float32)
    second, best = np.sort(scores, axis=1)[:, -2:].T
    ranks = (best - second).argsort(kind="stable").argsort()
    return (1 - ranks / len(ranks)).astype(np.float32) ** _DOUBT_POWER
