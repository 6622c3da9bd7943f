"""Set a head's boosts, temperature and "unknown" threshold from the collection itself."""

import numpy as np

from heritage_retrieval.arrays import Floats, Ints
from heritage_retrieval.learning.head import (
    NEAREST_WEIGHT,
    USUAL_SPREAD,
    Head,
    familiarity,
    near_copy_cosine,
)
from heritage_retrieval.learning.ridge import Ridge

_FEW = 15
"""A style with this many photos has its scores doubled; the boost fades as photos are added."""
_CALIBRATION_PHOTOS = 1024
_NEIGHBOUR_PHOTOS = 8192
_REFUSED_SHARE = 0.06


def calibrated_head(ridge: Ridge, unseen: Ints) -> Head:
    """Return the head, with its temperature and threshold set on left-out photos.

    `unseen` are the positions that the encoder was not trained on. An even sample of them is used.
    """
    sample = unseen[:: max(1, len(unseen) // _CALIBRATION_PHOTOS)]
    sample = sample[ridge.counts[ridge.columns[sample]] > 1]
    size = len(ridge.columns)
    pool = np.union1d(sample, np.arange(0, size, max(1, size // _NEIGHBOUR_PHOTOS)))
    similarity = ridge.examples.vectors_at(sample) @ ridge.examples.vectors_at(pool).T
    itself = np.arange(len(sample)), np.searchsorted(pool, sample)
    fellows = ridge.columns[sample, None] == ridge.columns[pool]
    fellows[itself] = False
    spread = float(1 - similarity[fellows].mean(dtype=float)) if fellows.any() else USUAL_SPREAD
    copies = similarity >= near_copy_cosine(spread)
    copies[itself] = True
    # A burst of near copies would make the collection look easier than new photos are.
    scores = ridge.scores_without(sample, [pool[row] for row in copies])
    similarity[copies] = 0
    nearest = similarity.max(axis=1, initial=0)
    boosts = boosts_for(ridge.counts)
    return Head(
        styles=ridge.styles,
        weights=ridge.weights.astype(np.float32),
        anchors=ridge.anchors,
        boosts=boosts,
        sharpness=_sharpness(boosts * scores, ridge.columns[sample]),
        spread=spread,
        familiar_from=_threshold(familiarity(boosts * scores, nearest), spread),
    )


def boosts_for(counts: Ints) -> Floats:
    boosts = 1 + _FEW / counts
    return boosts / boosts.min()


def _sharpness(scores: Floats, truth: Ints) -> float:
    """Minimise the log loss. A prior around the usual value carries small collections."""
    candidates = np.geomspace(1, 40, 60)
    margins = scores - scores.max(axis=1, keepdims=True)
    right = margins[np.arange(len(truth)), truth].sum()
    losses = [np.log(np.exp(c * margins).sum(axis=1)).sum() - c * right for c in candidates]
    return float(candidates[np.argmin(losses + 4 * np.log(candidates / 6) ** 2)])


def _threshold(familiarities: Floats, spread: float) -> float:
    """Refuse about `_REFUSED_SHARE` of known photos, and fewer while there is little evidence."""
    count = len(familiarities)
    if not count:
        return 0.0
    full_range = 1 + NEAREST_WEIGHT * spread
    return float(np.quantile(familiarities, _REFUSED_SHARE) - full_range * 5 / (count + 5))
