"""The graph that links each photo to its nearest ones, along which labels spread."""

import numpy as np
from scipy import sparse

from heritage_retrieval.arrays import Floats

_NEIGHBOURS = 10
REACH = 0.8
"""The share of a label that passes on at each step."""


def centred_cosines(vectors: Floats) -> Floats:
    """Return shape (n, n). Without what all the photos share, their differences stand out."""
    centred = vectors - vectors.mean(axis=0)
    centred /= np.linalg.norm(centred, axis=1, keepdims=True).clip(1e-6)
    return centred @ centred.T


def steps(cosines: Floats) -> sparse.csr_array:
    """Return the symmetric, normalised weights of the links, shape (n, n), times `REACH`."""
    apart, count = -cosines, min(_NEIGHBOURS, len(cosines) - 1)
    np.fill_diagonal(apart, 2 - cosines.diagonal())
    nearest = np.argpartition(apart, count, axis=1)[:, :count]
    pairs = np.arange(len(cosines)).repeat(count), nearest.ravel()
    links = sparse.csr_array(((-apart[pairs]).clip(0) ** 3, pairs), cosines.shape)
    links = links + links.T
    scale = links.sum(axis=1).clip(1e-6) ** -0.5
    return sparse.csr_array(links * (REACH * scale) * scale[:, None])


def spread(cosines: Floats, seeds: Floats) -> Floats:
    """Return how much of each column of `seeds` reaches each photo (Zhou et al., 2003)."""
    links, reached = steps(cosines), seeds
    for _ in range(30):
        reached = links @ reached + seeds
    return reached
