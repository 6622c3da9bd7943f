"""Retrieval that returns every gallery photo whose cosine to the query reaches a threshold."""

from typing import NamedTuple

import numpy as np

from heritage_retrieval.arrays import Floats, Ints
from heritage_retrieval.search.ranking import similarity_rows

_STEPS = 10_000
"""Thresholds lie this many to the unit, from -1 to 1."""


class Labelled(NamedTuple):
    vectors: Floats
    classes: Ints


def above_threshold(tuning: Labelled, queries: Labelled, gallery: Labelled) -> dict[str, float]:
    """Score the queries at the threshold with the best F1 on `tuning`; of equals, the middle one.

    Pairs of a query and a gallery photo are pooled. Precision is the share of returned pairs that
    are of one class, and 0 if none is returned. Recall is the share of all such pairs returned.
    """
    f1 = _curves(tuning, gallery)["f1"]
    best = np.flatnonzero(f1 == f1.max())
    chosen = int(best[len(best) // 2])
    scores = {name: float(curve[chosen]) for name, curve in _curves(queries, gallery).items()}
    return {"cosine": (chosen - _STEPS) / _STEPS, **scores}


def _curves(queries: Labelled, gallery: Labelled) -> dict[str, Floats]:
    size = 2 * _STEPS + 1
    counts = np.zeros((2, size), np.int64)
    rows = similarity_rows(queries.vectors, gallery.vectors)
    for row, own in zip(rows, queries.classes, strict=True):
        bins = ((row + 1) * _STEPS).astype(np.intp).clip(0, size - 1)
        counts[0] += np.bincount(bins, minlength=size)
        counts[1] += np.bincount(bins[gallery.classes == own], minlength=size)
    returned, hits = counts[:, ::-1].cumsum(axis=1)[:, ::-1]
    return {
        "precision": hits / np.maximum(returned, 1),
        "recall": hits / hits[0],
        "f1": 2 * hits / (returned + hits[0]),
    }
