"""Set a head's boosts, temperature and "unknown" threshold from the collection itself."""

import numpy as np

from heritage_retrieval.arrays import Floats, Ints
from heritage_retrieval.classifier.head import (
    NEAREST_WEIGHT,
    USUAL_SPREAD,
    Head,
    familiarity,
    near_copy_cosine,
)
from heritage_retrieval.classifier.ridge import Ridge

_FEW = 15
"""A style with this many photos has its scores doubled; the boost fades as photos are added."""
_CALIBRATION_PHOTOS = 1024
_NEIGHBOUR_PHOTOS = 8192
_FEW_SITES, _LARGEST_SITE, _ASKED_OF_A_SITE = 16, 4096, 64
_REFUSED_SHARE = 0.06
_BLOCK = 400


def calibrated_head(ridge: Ridge, unseen: Ints, sites: Ints | None = None) -> Head:
    """Return the head, with its temperature and threshold set on left-out photos.

    `unseen` are the positions that the encoder was not trained on. An even sample of them is used.
    `sites` numbers each photo's site, with 0 for none.
    """
    groups = _with_their_sites(ridge, unseen, sites)
    sample = np.array(sorted(groups), np.intp)
    size = len(ridge.columns)
    pool = np.union1d(sample, np.arange(0, size, max(1, size // _NEIGHBOUR_PHOTOS)))
    vectors, own = ridge.examples.vectors_at(pool), np.searchsorted(pool, sample)
    spread = _spread(vectors, ridge.columns[pool], own)
    left_out, nearest = list[Ints](), np.empty(len(own), np.float32)
    for start in range(0, len(own), _BLOCK):
        block = own[start : start + _BLOCK]
        for number, similarity in enumerate(vectors[block] @ vectors.T, start):
            similarity[own[number]] = np.inf
            # A burst of near copies would make the collection look easier than new photos are.
            copies = np.flatnonzero(similarity >= near_copy_cosine(spread))
            left_out.append(np.union1d(pool[copies], groups[sample[number]]))
            places = np.searchsorted(pool, left_out[-1]).clip(max=len(pool) - 1)
            similarity[places[pool[places] == left_out[-1]]] = 0
            nearest[number] = similarity.max()
    scores = ridge.scores_without(sample, left_out)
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


def _with_their_sites(ridge: Ridge, unseen: Ints, sites: Ints | None) -> dict[int, Ints]:
    """Return the photos to calibrate on, each with those that are left out along with it.

    Other views of a building would make a photo look more familiar than one of a new building is.
    Leaving a site out costs time for each of its photos, so a site's photos share that cost.
    """
    drawn = unseen[:: max(1, len(unseen) // _CALIBRATION_PHOTOS)]
    drawn = drawn[ridge.counts[ridge.columns[drawn]] > 1]
    sites = np.zeros_like(ridge.columns) if sites is None else sites
    sited = np.flatnonzero(np.isin(sites, sites[drawn]) & (sites > 0))
    codes, is_unseen = sites[sited], np.zeros(len(sites), bool)
    is_unseen[unseen] = True
    groups, done, paid, spent = dict[int, Ints](), set[tuple[int, int]](), set[int](), 0
    for photo in drawn:
        column, code = ridge.columns[photo], sites[photo]
        enough = spent >= len(drawn) and (len(paid) >= _FEW_SITES or spent >= _LARGEST_SITE)
        if (column, code) in done or (enough and code not in paid):
            continue
        site = sited[codes == code]
        alike = site[ridge.columns[site] == column]
        # Without most of its style, a photo would look stranger than a new one is.
        if 0 < len(site) <= _LARGEST_SITE and 2 * len(alike) <= ridge.counts[column]:
            groups |= dict.fromkeys(alike[is_unseen[alike]][:_ASKED_OF_A_SITE], site)
            spent += 0 if code in paid else len(site)
            done.add((column, code))
            paid.add(code)
        else:
            groups[photo] = np.array([photo])
            spent += 1
    return groups


def _spread(vectors: Floats, columns: Ints, sample: Ints) -> float:
    """Return the mean cosine distance from a photo of the sample to the others of its style."""
    total, pairs = 0.0, 0
    for column in np.unique(columns[sample]):
        style, asked = vectors[columns == column], vectors[sample[columns[sample] == column]]
        total += asked.sum(axis=0, dtype=float) @ style.sum(axis=0, dtype=float)
        total -= np.square(asked).sum(dtype=float)
        pairs += len(asked) * (len(style) - 1)
    return float(1 - total / pairs) if pairs else USUAL_SPREAD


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
