"""How a style's recall grows with the number of its photos."""

from dataclasses import dataclass

import numpy as np

from heritage_retrieval.learning.calibration import boosts_for
from heritage_retrieval.learning.ridge import Ridge
from heritage_retrieval.search.gallery import Gallery
from heritage_retrieval.sources.splits import site_groups

_MOST_PHOTOS = 1000
"""A larger style gets no curve: it would take longer than learning it did."""
_WORTH_MORE = 0.02


@dataclass(frozen=True)
class CurvePoint:
    photos: int
    recall: float


def learning_curve(gallery: Gallery, ridge: Ridge, column: int) -> list[CurvePoint]:
    """Keep each quarter of the style in turn, then each half, and score the rest of it.

    A site stays in one part. A trained network has seen every part, so it gets no curve.
    """
    own = np.flatnonzero(ridge.columns == column)
    if gallery.trained.any() or len(own) > _MOST_PHOTOS:
        return []
    sites = site_groups(entry.metadata for entry in gallery.entries(gallery.labelled[own]))
    if sites.max() < 3:
        return []
    vectors = ridge.examples.vectors_at(own)
    copies = vectors @ vectors.T >= gallery.near_copy
    curve = []
    for parts in (4, 2):
        hits: list[bool] = []
        for kept in (sites % parts == part for part in range(parts)):
            queries = own[~kept & ~copies[:, kept].any(axis=1)]
            counts = ridge.counts.copy()
            counts[column] = kept.sum()
            scores = ridge.scores_without(queries, [own[~kept]] * len(queries))
            hits.extend((boosts_for(counts) * scores).argmax(axis=1) == column)
        if hits:
            curve.append(CurvePoint(round(len(own) / parts), float(np.mean(hits))))
    return curve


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
