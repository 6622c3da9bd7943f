"""Find what a curator should look at again."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from heritage_retrieval.arrays import Floats, Ints, Mask
from heritage_retrieval.classifier.fitting import solve_snapshot
from heritage_retrieval.progress import Progress
from heritage_retrieval.results.answers import Photo
from heritage_retrieval.results.frames import frame
from heritage_retrieval.search.copies import neighbours
from heritage_retrieval.search.gallery import Gallery

if TYPE_CHECKING:
    from pandas import DataFrame

_GROUP_PHOTOS = 5
_GROUP_APART = 0.3
"""The share of a group that must stand apart. Under a tenth of a known style's photos do."""
_APART = 2
"""A photo stands apart if it is unknown, or this many spreads from every labelled photo."""
_GROUP_CANDIDATES = 5000
_BLOCK = 1024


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
        return {
            "labels": [_finding_json(one) for one in self.labels],
            "unlabelled": [_finding_json(one) for one in self.unlabelled],
            "near_copies": [_finding_json(one) for one in self.near_copies],
            "groups": [[_photo_json(photo) for photo in group] for group in self.groups],
        }

    def to_frame(self) -> "DataFrame":
        """Return a row for each finding, and for each photo of a group. `kind` names its list."""
        listed, rows = self.to_json(), []
        for kind in ("labels", "unlabelled", "near_copies"):
            rows += [{"kind": kind, **finding.pop("photo"), **finding} for finding in listed[kind]]
        for number, group in enumerate(listed["groups"], 1):
            rows += [{"kind": "groups", **photo, "group": number} for photo in group]
        others = ("other.path", "other.style", "other.sha256", "similarity", "group")
        return frame(rows, ("kind", "path", "style", "sha256", "suggested", "probability", *others))


def _photo_json(photo: Photo) -> dict[str, Any]:
    return {"path": photo.path, "style": photo.style, "sha256": photo.sha256}


def _finding_json(finding: Suggestion | NearCopy) -> dict[str, Any]:
    return {
        name: _photo_json(value) if isinstance(value, Photo) else value
        for name, value in vars(finding).items()
    }


class _Verdicts(NamedTuple):
    """What the rest of the collection makes of each photo, by position."""

    known: Mask
    named: Ints
    probability: Floats
    support: Floats


def audit(gallery: Gallery, progress: Progress) -> Audit:
    """Judge every photo by the rest of the collection. Nothing is changed."""
    nearest, pairs = _neighbours(gallery, progress)
    known, named, probability, support = _verdicts(gallery, nearest, progress)
    unlabelled = gallery.columns < 0
    doubts = gallery.labelled[doubtful(support[~unlabelled], gallery.columns[~unlabelled])]
    apart = ~known | (1 - nearest > _APART * gallery.spread)
    candidates = np.flatnonzero(unlabelled | ~known)[:_GROUP_CANDIDATES]
    groups, suggested = _groups(gallery, candidates, apart), unlabelled & known
    if groups:  # A photo that is more like a possible new style is not offered an old one.
        asked, grouped = candidates[apart[candidates]], gallery.vectors(np.concatenate(groups))
        suggested[asked] &= (gallery.vectors(asked) @ grouped.T).max(axis=1) < nearest[asked]
    likely = np.flatnonzero(suggested)
    likely = likely[np.argsort(-probability[likely], kind="stable")]

    def photos(positions: Ints | list[int]) -> list[Photo]:
        return gallery.photos_at(np.array(positions, np.int64))

    def suggest(positions: Ints) -> list[Suggestion]:
        names = (gallery.names[column] for column in named[positions])
        return list(map(Suggestion, photos(positions), names, probability[positions].tolist()))

    earlier, later = photos([pair[1] for pair in pairs]), photos([pair[2] for pair in pairs])
    near_copies = list(map(NearCopy, earlier, later, (pair[0] for pair in pairs)))
    return Audit(suggest(doubts), suggest(likely), near_copies, list(map(photos, groups)))


def label_support(probabilities: Floats, columns: Ints) -> Floats:
    """Return the probability of each photo's own label, as a share of the likeliest style's."""
    return probabilities[np.arange(len(columns)), columns] / probabilities.max(axis=1)


def doubtful(support: Floats, columns: Ints) -> Ints:
    """Return the photos whose label is not their likeliest style, the least likely label first.

    The only photo of a style has nothing to support it, and is never listed.
    """
    listed = np.flatnonzero((support < 1) & (np.bincount(columns)[columns] > 1))
    return listed[np.argsort(support[listed], kind="stable")]


def _verdicts(gallery: Gallery, nearest: Floats, progress: Progress) -> _Verdicts:
    size = len(gallery.photos)
    found = _Verdicts(np.zeros(size, bool), np.zeros(size, int), np.zeros(size), np.ones(size))
    if not gallery.styles:
        return found
    ridge, head = solve_snapshot(gallery), gallery.head
    for block in _blocks(gallery, "Checking labels", progress):
        labelled, scores = gallery.columns[block] >= 0, np.empty((len(block), len(gallery.styles)))
        own = np.searchsorted(gallery.labelled, block[labelled])
        scores[labelled] = ridge.scores_without(own, list(own[:, None]))
        scores[~labelled] = head.scores(gallery.vectors(block[~labelled]))
        odds = head.calibrate(scores)
        found.known[block] = head.recognises(scores, nearest[block])
        found.named[block], found.probability[block] = odds.argmax(axis=1), odds.max(axis=1)
        found.support[block] = label_support(odds, gallery.columns[block])
    return found


def _neighbours(
    gallery: Gallery, progress: Progress
) -> tuple[Floats, list[tuple[float, int, int]]]:
    """Return each photo's cosine to its nearest labelled one, and the pairs of near copies.

    A photo is paired only with its closest earlier copy, so a burst of n gives n - 1 pairs.
    """
    nearest, pairs = np.zeros(len(gallery.photos)), []
    for block in _blocks(gallery, "Comparing photos", progress):
        found = list(neighbours(gallery, block, gallery.everything))
        for position, (copies, cosines, _) in zip(block.tolist(), found, strict=True):
            if len(copies) and copies[0] < position:
                closest = cosines[copies < position].argmax()
                pairs.append((min(1.0, float(cosines[closest])), int(copies[closest]), position))
        if gallery.styles and gallery.styled is not gallery.everything:
            found = list(neighbours(gallery, block, gallery.styled))
        nearest[block] = [near.nearest for near in found]
    return nearest, sorted(pairs, reverse=True)


def _blocks(gallery: Gallery, stage: str, progress: Progress) -> Iterator[Ints]:
    size = len(gallery.photos)
    for start in range(0, size, _BLOCK):
        progress(stage, start, size)
        yield np.arange(start, min(size, start + _BLOCK))
    progress(stage, size, size)


def _groups(gallery: Gallery, candidates: Ints, apart: Mask) -> list[Ints]:
    """Cluster until a group is as spread out as a style is."""
    if len(candidates) < _GROUP_PHOTOS:
        return []
    vectors = gallery.vectors(candidates)
    distances = squareform((1 - vectors @ vectors.T).clip(0), checks=False)
    clusters = fcluster(linkage(distances, "average"), gallery.spread, "distance")
    groups = []
    for cluster in np.flatnonzero(np.bincount(clusters) >= _GROUP_PHOTOS):
        inside = clusters == cluster
        if apart[candidates[inside]].mean() >= _GROUP_APART:
            typicality = vectors[inside] @ vectors[inside].mean(axis=0)
            groups.append(candidates[inside][np.argsort(-typicality, kind="stable")])
    return sorted(groups, key=len, reverse=True)
