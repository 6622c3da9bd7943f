"""Choose the photos whose labels would teach the head most.

The styles are taken for a Gaussian process, whose variance at a photo says how little the
labels tell about it. Each choice is the one that lowers the variance most over the whole pool
(transductive experimental design: Yu, Bi and Tresp, 2006). That favours typical photos of
unexplored groups over oddities, and never two that are much alike.
"""

import numpy as np
from scipy import linalg, sparse

from heritage_retrieval.arrays import Floats, Ints
from heritage_retrieval.classifier import graph

POOL, LABELLED = 1500, 700
"""Samples of these sizes stand for the unlabelled and the labelled photos."""
_NOISE = 0.3
_DOUBT_POWER, _DOUBTED_FROM = 2, 8
"""The head's doubts count in full from this many labels a style. Before, it knows too little."""


def most_instructive(pool: Floats, labelled: Floats, scores: Floats, count: int) -> Ints:
    """Return up to `count` rows of `pool`, the most useful first.

    `pool` and `labelled` hold unit vectors. `scores` are the head's for the pool, with shape
    (n_pool, n_styles). Either of the last two may be empty.
    """
    covariance, weights = _covariance(pool, labelled), _doubts(scores, len(labelled))
    chosen: list[int] = []
    for _ in range(min(count, len(pool))):
        variances = covariance.diagonal() + _NOISE
        gains = weights @ np.square(covariance) / variances
        gains[chosen] = -1
        chosen.append(best := int(gains.argmax()))
        covariance -= np.outer(covariance[best], covariance[best] / variances[best])
    return np.array(chosen, np.int64)


def _covariance(pool: Floats, labelled: Floats) -> Floats:
    """Two photos tell of each other if they are alike, or if a label spreads between them."""
    cosines = graph.centred_cosines(np.vstack([pool, labelled]))
    prior = _shared_reach(cosines)
    prior /= prior.diagonal().mean()
    cosines -= 1
    cosines *= 2
    prior += np.exp(cosines, out=cosines)
    size = len(pool)
    if not len(labelled):
        return prior
    noisy = prior[size:, size:] + _NOISE * np.eye(len(labelled), dtype=np.float32)
    root = linalg.cholesky(noisy, lower=True)
    explained = linalg.solve_triangular(root, prior[size:, :size], lower=True)
    return prior[:size, :size] - explained.T @ explained


def _shared_reach(cosines: Floats) -> Floats:
    """Return R Rᵀ, where R = (I - steps)⁻¹ says how far a label reaches.

    That is the inverse of a sparse, positive definite square, and so a third of the work.
    """
    kept = sparse.eye_array(len(cosines), dtype=np.float32) - graph.steps(cosines)
    root = linalg.cholesky((kept @ kept).toarray("F"), overwrite_a=True, check_finite=False)
    upper, _ = linalg.get_lapack_funcs("potri", [root])(root, overwrite_c=True)
    shared = upper.T + upper
    np.fill_diagonal(shared, upper.diagonal())
    return shared


def _doubts(scores: Floats, labels: int) -> Floats:
    """Weigh photos from 1 down to 0 as the lead of their best style over the next grows."""
    if scores.shape[1] < 2:
        return np.ones(len(scores), np.float32)
    second, best = np.sort(scores, axis=1)[:, -2:].T
    ranks = (best - second).argsort(kind="stable").argsort()
    maturity = min(1, labels / scores.shape[1] / _DOUBTED_FROM)
    return (1 - ranks / len(ranks)).astype(np.float32) ** (_DOUBT_POWER * maturity**2)
