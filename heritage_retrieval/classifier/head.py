"""The closed-form head that names styles: kernel ridge regression on unit vectors.

Up to `EXACT_LIMIT` photos the kernel is exact. Past it, a fixed set of random features stands in
for the kernel, so that the head's size no longer depends on the number of photos.
"""

import hashlib
import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np

from heritage_retrieval.arrays import Floats, Ints, Mask

EXACT_LIMIT = 8192
"""The exact kernel is about two points more accurate. At this size it takes 270 MB and seconds."""
PENALTY = 0.1
RANDOM_FEATURES = 3328
_USUAL_LIKENESS = 0.6
"""Of two photos of one architectural style. See `on_scale`."""
NEAREST_WEIGHT = 3
_HIGH_SCORE = 0.6
_GAMMA = 2.0
_RANDOM_GAMMA = 1.0
"""A smoother kernel than the exact one, because random features approximate it better."""


def kernel(vectors: Floats, anchors: Floats) -> Floats:
    """Return exp(gamma * (cosine - 1)), shape (n_vectors, n_anchors)."""
    values = vectors @ anchors.T
    values -= 1
    values *= _GAMMA
    return np.exp(values, out=values)


def lift(vectors: Floats, angles: Callable[[Floats], Floats] | None = None) -> Floats:
    """Return features whose dot products approximate the kernel.

    The constant and linear terms of its series are kept exactly. Random cosines supply the even
    terms from the second on, which leaves them far less to get wrong than plain Fourier features.
    `angles` stands in for the product with the `directions`.
    """
    mean, root = math.exp(-_RANDOM_GAMMA / 2), _RANDOM_GAMMA**0.5
    length = vectors.shape[1]
    features = np.empty((len(vectors), 1 + length + RANDOM_FEATURES), np.result_type(vectors, "f4"))
    features[:, 0], features[:, 1 : 1 + length] = mean, mean * root * vectors
    waves = features[:, 1 + length :]
    if angles:
        np.cos(angles(root * vectors), out=waves)
    else:
        np.cos(np.matmul(root * vectors, directions(length), out=waves), out=waves)
    waves -= mean
    waves /= RANDOM_FEATURES**0.5
    return features


def directions(dimension: int) -> Floats:
    return _directions(dimension, RANDOM_FEATURES)


@cache
def _directions(dimension: int, count: int) -> Floats:
    # Stored heads depend on these signs; unlike NumPy's generators, SHAKE will never change.
    stream = hashlib.shake_128(b"heritage-retrieval").digest(dimension * count // 8)
    bits = np.unpackbits(np.frombuffer(stream, np.uint8)).view(np.int8)
    return (2 * bits - 1).astype(np.float32).reshape(dimension, count)


@dataclass(frozen=True, eq=False)
class Head:
    """A fitted head. Its columns are `styles`, in increasing order."""

    styles: Ints
    weights: Floats
    anchors: Floats | None
    """The photos' vectors for the exact kernel, or None for random features."""
    boosts: Floats
    """A factor per style that makes up for having few photos."""
    sharpness: float
    """The inverse temperature that turns scores into calibrated probabilities."""
    emphasis: float
    """How much sharper they are for a high score. See `emphasised`."""
    spread: float
    """The mean cosine distance between two photos of one style."""
    familiar_from: float
    """The `familiarity` below which a photo is of no known style."""
    related_from: float
    """The cosine to the nearest labelled photo below which a photo is of another subject."""

    def scores(self, vectors: Floats) -> Floats:
        """Return raw regression scores, near 1 for a photo's style and near 0 for the others."""
        features = lift(vectors) if self.anchors is None else kernel(vectors, self.anchors)
        return features @ self.weights

    def probabilities(self, vectors: Floats) -> Floats:
        """Return shape (n_vectors, n_styles); each row sums to 1."""
        return self.calibrate(self.scores(vectors))

    def calibrate(self, scores: Floats) -> Floats:
        """Turn raw scores, shape (n_vectors, n_styles), into probabilities."""
        logits = self.sharpness * self.boosts * emphasised(scores.astype(np.float64), self.emphasis)
        return softmax(logits)

    def recognises(self, scores: Floats, nearest: Floats) -> Mask:
        """Tell which photos are of a known style, given the cosine to their nearest example.

        `scores` has shape (n_vectors, n_styles), and `nearest` and the result (n_vectors,).
        """
        familiar = familiarity(self.boosts * scores, nearest) >= self.familiar_from
        return familiar & (nearest >= self.related_from)


def softmax(logits: Floats) -> Floats:
    """Return rows that sum to 1. SciPy's would add its import to every query."""
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)


def emphasised(scores: Floats, emphasis: float) -> Floats:
    """Scale up each row by how far its best score passes what a new monument usually reaches.

    The temperature suits new monuments, and alone would be too modest about known ones.
    """
    excess = scores.max(axis=1, keepdims=True).clip(_HIGH_SCORE, 1) - _HIGH_SCORE
    return scores * (1 + emphasis * excess)


def familiarity(scores: Floats, nearest: Floats) -> Floats:
    """The best score exposes a related, unregistered style; the cosine, an unrelated subject.

    The scores are boosted, or a style of a few photos would seldom be recognised.
    """
    return scores.max(axis=1) + NEAREST_WEIGHT * nearest


def on_scale(likeness: float, unrelated: float) -> float:
    """Return the cosine for a likeness, which runs from 0 for unrelated pictures to 1 for copies.

    `unrelated` is the encoder's cosine between unrelated pictures. Networks differ widely in
    their cosines, but little in likeness.
    """
    return unrelated + likeness * (1 - unrelated)


def usual_spread(unrelated: float) -> float:
    """Return the spread that stands in until a collection has two photos of one style."""
    return 1 - on_scale(_USUAL_LIKENESS, unrelated)


def near_copy_cosine(spread: float) -> float:
    """Return the cosine from which two photos count as versions of one picture.

    It follows the spread, because some encoders pack a whole style into a few hundredths.
    """
    return 1 - min(spread, usual_spread(0)) / 10
