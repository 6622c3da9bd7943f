"""Lay a collection out in two dimensions, with similar photos close together."""

from dataclasses import dataclass

import numpy as np

from heritage_retrieval.arrays import Floats
from heritage_retrieval.curation.tsne import tsne
from heritage_retrieval.search.gallery import Gallery

_POINTS = 1500
_FEW = 8
_COMPONENTS = 50


@dataclass(frozen=True)
class Point:
    sha256: str
    style: str | None
    x: float
    y: float
    """Both run from 0 to 1."""


def lay_out(gallery: Gallery) -> list[Point]:
    """Place every photo, or the first `_POINTS` by content hash, which is a fair sample."""
    positions = np.arange(min(len(gallery.photos), _POINTS))
    places = _places(gallery.vectors(positions))
    low, span = places.min(axis=0), np.ptp(places, axis=0)
    scaled = np.where(span > 1e-6, (places - low) / span.clip(1e-6), 0.5).astype(float).round(4)
    return [
        Point(entry.sha256, gallery.styles.get(entry.style), x, y)
        for entry, (x, y) in zip(gallery.entries(positions), scaled.tolist(), strict=True)
    ]


def _places(vectors: Floats) -> Floats:
    left, weights, _ = np.linalg.svd(vectors - vectors.mean(axis=0), full_matrices=False)
    principal = np.pad(left * weights, ((0, 0), (0, 1)))[:, :_COMPONENTS]
    if len(vectors) < _FEW or weights[0] < 1e-4:
        return principal[:, :2]
    return tsne(principal, perplexity=min(30, (len(vectors) - 1) / 3))
