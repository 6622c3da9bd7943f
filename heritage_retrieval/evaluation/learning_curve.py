"""How a style's recall grows with the number of its photos."""

import numpy as np

from heritage_retrieval.arrays import Floats, Ints
from heritage_retrieval.classifier.calibration import boosts_for
from heritage_retrieval.classifier.ridge import Ridge
from heritage_retrieval.metrics.sites import separated
from heritage_retrieval.results.receipts import CurvePoint
from heritage_retrieval.search.gallery import Gallery

_MOST_PHOTOS = 1000
"""A larger style gets no curve: it would take longer than learning it did."""
_PARTS = (4, 2)
_WORTH_MORE = 0.02


def learning_curve(gallery: Gallery, ridge: Ridge, column: int) -> list[CurvePoint]:
    """Keep each quarter of the style in turn, then each half, and score the rest of it.

    A site stays in one part. A trained network has seen every part, so it gets no curve.
    """
    own = np.flatnonzero(ridge.columns == column)
    if gallery.trained.any() or len(own) > _MOST_PHOTOS:
        return []
    sites = np.unique(
        separated(gallery.catalogue.sites.codes[gallery.labelled[own]]), return_inverse=True
    )[1]
    if sites.max() < 3:
        return []
    vectors = ridge.examples.vectors_at(own)
    copies = vectors @ vectors.T >= gallery.near_copy
    queries, left_out, boosts, cuts = list[int](), list[Ints](), list[Floats](), list[int]()
    for parts in _PARTS:
        for kept in (sites % parts == part for part in range(parts)):
            asked, counts = own[~kept & ~copies[:, kept].any(axis=1)], ridge.counts.copy()
            counts[column] = kept.sum()
            queries.extend(asked)
            left_out += [own[~kept]] * len(asked)
            boosts += [boosts_for(counts)] * len(asked)
            cuts += [parts] * len(asked)
    if not queries:
        return []
    # One call, because the groups share their photos.
    hits = (ridge.scores_without(np.array(queries), left_out) * boosts).argmax(axis=1) == column
    return [
        CurvePoint(round(len(own) / parts), float(hits[np.equal(cuts, parts)].mean()))
        for parts in _PARTS
        if parts in cuts
    ]


def more_photos_help(curve: list[CurvePoint]) -> bool | None:
    """Tell whether recall is still rising.

    While one photo outweighs the gain looked for, a flat curve is mostly chance, so any miss counts
    as a need for more.
    """
    if len(curve) < 2:
        return None
    before, last = curve[-2:]
    too_few = last.photos * _WORTH_MORE < 1
    return last.recall - before.recall > _WORTH_MORE or (too_few and last.recall < 1)
