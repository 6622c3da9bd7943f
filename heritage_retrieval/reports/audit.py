"""Find what a curator should look at again."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from heritage_retrieval.arrays import Floats, Ints, Mask
from heritage_retrieval.indexing.workers import batches
from heritage_retrieval.learning.stored_heads import solve_snapshot
from heritage_retrieval.progress import Progress
from heritage_retrieval.search.gallery import Gallery

_GROUP_PHOTOS = 5
_GROUP_UNKNOWN = 0.3
"""The share of a group that must be unknown. About 0.05 of a known style's photos are."""
_GROUP_CANDIDATES = 5000


@dataclass(frozen=True)
class Photo:
    path: str
    style: str | None
    sha256: str


@dataclass(frozen=True)
class Suggestion:
    photo: Photo
    suggested: str
    probability: float


@dataclass(frozen=True)
class NearCopy:
    photo: Photo
    other: Photo
    similarity: float


@dataclass(frozen=True)
class Audit:
    labels: list[Suggestion]
    """Photos that the rest of the collection takes for another style, most doubtful first."""
    unlabelled: list[Suggestion]
    """Photos without a style that look like a known one, most certain first."""
    near_copies: list[NearCopy]
    groups: list[list[Photo]]
    """Similar unlabelled or unknown photos, the largest group and its most typical photo first."""

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


def audit(gallery: Gallery, progress: Progress) -> Audit:
    photos = [
        Photo(entry.path, gallery.styles.get(entry.style), entry.sha256)
        for entry in gallery.entries(np.arange(len(gallery.photos)))
    ]
    nearest, pairs = _neighbours(gallery, progress)
    near_copies = [NearCopy(photos[a], photos[b], cosine) for cosine, a, b in pairs]
    unlabelled, known = gallery.columns < 0, np.zeros(len(photos), bool)
    doubts, suggestions = [], []
    if gallery.styles:
        scores = _scores_without_own_label(gallery)
        known = gallery.head.recognises(scores, nearest)
        odds = gallery.head.calibrate(scores)

        def suggest(positions: Ints) -> list[Suggestion]:
            return [
                Suggestion(photos[p], gallery.names[odds[p].argmax()], float(odds[p].max()))
                for p in positions
            ]

        doubts = suggest(
            gallery.labelled[doubtful(odds[~unlabelled], gallery.columns[~unlabelled])]
        )
        certain_first = np.argsort(-odds.max(axis=1), kind="stable")
        suggestions = suggest(certain_first[(unlabelled & known)[certain_first]])
    groups = _groups(gallery, np.flatnonzero(unlabelled | ~known)[:_GROUP_CANDIDATES], known)
    return Audit(doubts, suggestions, near_copies, [[photos[p] for p in g] for g in groups])


def doubtful(probabilities: Floats, columns: Ints) -> Ints:
    """Return the photos whose label is not their likeliest style, the least likely label first.

    The only photo of a style has nothing to support it, and is never listed.
    """
    own = probabilities[np.arange(len(columns)), columns] / probabilities.max(axis=1)
    order = np.argsort(own, kind="stable")
    return order[((own < 1) & (np.bincount(columns)[columns] > 1))[order]]


def _scores_without_own_label(gallery: Gallery) -> Floats:
    scores = np.empty((len(gallery.photos), len(gallery.styles)))
    everything = np.arange(len(gallery.labelled))
    ridge = solve_snapshot(gallery, keep_sums=False)
    scores[gallery.labelled] = ridge.scores_without(everything, list(everything[:, None]))
    unlabelled = np.flatnonzero(gallery.columns < 0)
    for block in np.array_split(unlabelled, len(unlabelled) // 1024 + 1):
        scores[block] = gallery.head.scores(gallery.table[gallery.photos[block]])
    return scores


def _neighbours(
    gallery: Gallery, progress: Progress
) -> tuple[Floats, list[tuple[float, int, int]]]:
    """Return each photo's cosine to its nearest labelled one, and the pairs of near copies.

    A photo is paired only with its closest earlier copy, so a burst of n gives n - 1 pairs.
    """
    nearest, pairs = np.zeros(len(gallery.photos)), []
    for batch in batches(range(len(gallery.photos)), "Comparing photos", progress):
        rows = gallery.similarities(gallery.table[gallery.photos[batch]])
        for position, row in zip(batch, rows, strict=True):
            row[position] = -1
            nearest[position] = row[gallery.labelled].max(initial=0)
            closest = int(row[: position + 1].argmax())
            if row[closest] >= gallery.near_copy:
                pairs.append((min(1.0, float(row[closest])), closest, position))
    return nearest, sorted(pairs, reverse=True)


def _groups(gallery: Gallery, candidates: Ints, known: Mask) -> list[Ints]:
    """Cluster until a group is as spread out as a style is."""
    if len(candidates) < _GROUP_PHOTOS:
        return []
    vectors = gallery.table[gallery.photos[candidates]]
    distances = squareform((1 - vectors @ vectors.T).clip(0), checks=False)
    clusters = fcluster(linkage(distances, "average"), gallery.spread, "distance")
    groups = []
    for cluster in np.flatnonzero(np.bincount(clusters) >= _GROUP_PHOTOS):
        inside = clusters == cluster
        if (~known[candidates[inside]]).mean() >= _GROUP_UNKNOWN:
            typicality = vectors[inside] @ vectors[inside].mean(axis=0)
            groups.append(candidates[inside][np.argsort(-typicality, kind="stable")])
    return sorted(groups, key=len, reverse=True)
