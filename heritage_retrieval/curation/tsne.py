"""Exact t-SNE (van der Maaten and Hinton, 2008) for a few thousand points.

scikit-learn's would add 55 MB to the install for this one use.
"""

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import entr, softmax

from heritage_retrieval.arrays import Floats

_STAGES = ((150, 12.0, 0.5), (300, 1.0, 0.8))
"""Steps, attraction and momentum. Exaggerated attraction first lets clusters form and pass."""


def tsne(points: Floats, perplexity: float) -> Floats:
    """Map principal components, (n, 2 or more), to (n, 2), starting from the first two.

    `perplexity`, below n - 1, is about how many neighbours each point keeps close.
    """
    wanted = _affinities(points, perplexity)
    places = (1e-4 * points[:, :2] / points[:, 0].std()).astype(np.float32)
    rate = max(len(points) / 12, 200)
    for steps, attraction, momentum in _STAGES:
        pull, move, gains = attraction * wanted, np.zeros_like(places), np.ones_like(places)
        for _ in range(steps):
            slope = _gradient(places, pull)
            gains = np.where(move * slope < 0, gains + 0.2, gains * 0.8).clip(0.01)
            move = momentum * move - rate * gains * slope
            places += move
    return places


def _affinities(points: Floats, perplexity: float) -> Floats:
    """Return symmetric neighbour probabilities, (n, n), that sum to 1."""
    squared = cdist(points, points, "sqeuclidean")
    np.fill_diagonal(squared, np.inf)
    # Bisect the logarithm of each point's precision until its entropy is right.
    low, high = np.full((len(points), 1), -10.0), np.full((len(points), 1), 30.0)
    for _ in range(14):
        middle = (low + high) / 2
        shares = softmax(-squared * np.exp(middle), axis=1)
        too_wide = entr(shares).sum(axis=1, keepdims=True) > np.log(perplexity)
        low, high = np.where(too_wide, middle, low), np.where(too_wide, high, middle)
    joint = (shares + shares.T) / (2 * len(points))
    return np.asarray(joint.clip(1e-12), np.float32)  # Tinier numbers are slow to multiply.


def _gradient(places: Floats, pull: Floats) -> Floats:
    """Return a quarter of the gradient of the divergence, shape (n, 2)."""
    squares, ones = np.square(places).sum(axis=1), np.ones(len(places), np.float32)
    # One product gives 1 + |a - b|² for every pair.
    left = np.column_stack([squares + 1, ones, -2 * places])
    right = np.column_stack([ones, squares, places])
    closeness = np.reciprocal(left @ right.T)
    np.fill_diagonal(closeness, 0)
    forces = closeness / -closeness.sum()
    forces += pull
    forces *= closeness
    return np.asarray((forces @ ones)[:, None] * places - forces @ places)
