"""Find what a curator should look at again."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from scipy.cluster.hierarchy import DisjointSet, fcluster, linkage
from scipy.spatial.distance import squareform

from heritage_retrieval.arrays import Floats, Ints, Mask
from heritage_retrieval.classifier.fitting import solve_snapshot
from heritage_retrieval.classifier.ridge import Ridge, SummedRidge
from heritage_retrieval.classifier.tree import surest_branch
from heritage_retrieval.curation.margins import beyond_doubt
from heritage_retrieval.progress import Progress
from heritage_retrieval.results.answers import Basis, Photo
from heritage_retrieval.results.frames import frame
from heritage_retrieval.results.sites import brief_json, key_of_group
from heritage_retrieval.search.copies import neighbours
from heritage_retrieval.search.copy_pairs import copy_pairs
from heritage_retrieval.search.gallery import Gallery
from heritage_retrieval.search.nearest_labelled import NearestLabelled
from heritage_retrieval.search.partners import Partners
from heritage_retrieval.search.turned import turned_copies
from heritage_retrieval.workers import batches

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
    """For a photo without a style, an unsure one gives way to its parent."""
    probability: float
    rests_on: Basis | None = None


@dataclass(frozen=True)
class NearCopy:
    photo: Photo
    other: Photo
    similarity: float
    difference: str | None = None
    """Such as "turned" or "mirrored, in a mount", if that is why the vectors are far apart."""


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
            "groups": [[brief_json(photo) for photo in group] for group in self.groups],
            "group_keys": [key_of_group(group) for group in self.groups],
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


def _finding_json(finding: Suggestion | NearCopy) -> dict[str, Any]:
    return {
        name: brief_json(value) if isinstance(value, Photo) else value
        for name, value in vars(finding).items()
        if value is not None
    }


class _Verdicts(NamedTuple):
    """What the rest of the collection makes of each photo, by position."""

    known: Mask
    named: Ints
    probability: Floats
    support: Floats
    nearest: Floats
    """The cosine to the nearest other photo that has a style."""

    def record(self, positions: Ints, odds: Floats, known: Mask) -> None:
        self.known[positions] = known
        self.named[positions], self.probability[positions] = odds.argmax(axis=1), odds.max(axis=1)


def audit(gallery: Gallery, progress: Progress) -> Audit:
    """Judge every photo by the rest of the collection. Nothing is changed."""
    partners = Partners(gallery, progress)
    pairs = copy_pairs(gallery, partners, progress)
    search = NearestLabelled(gallery, partners, progress)
    del partners  # They take much memory.
    known, named, probability, support, nearest = _verdicts(gallery, search, progress)
    unlabelled = gallery.columns < 0
    doubts = gallery.labelled[doubtful(support[~unlabelled], gallery.columns[~unlabelled])]
    candidates, apart = _candidates(gallery, known), _stand_apart(gallery, known, nearest)
    groups, suggested = _groups(gallery, candidates, apart[candidates]), unlabelled & known
    if groups:  # A photo that is more like a possible new style is not offered an old one.
        asked, grouped = candidates[apart[candidates]], gallery.vectors(np.concatenate(groups))
        asked = asked[named[asked] < len(gallery.styles)]  # Words have no nearest photo.
        suggested[asked] &= (gallery.vectors(asked) @ grouped.T).max(axis=1) < nearest[asked]
    styles = np.array([*gallery.candidates, 0])
    likely = np.flatnonzero(suggested & (styles[named] != gallery.shown_labels))
    likely = likely[np.argsort(-probability[likely], kind="stable")]

    def photos(positions: Ints | list[int]) -> list[Photo]:
        return gallery.photos_at(np.array(positions, np.int64))

    def suggest(positions: Ints) -> list[Suggestion]:
        names = (gallery.candidates[style] for style in styles[named[positions]].tolist())
        bases, odds = map(gallery.rests_on, named[positions]), probability[positions].tolist()
        return list(map(Suggestion, photos(positions), names, odds, bases))

    earlier, later = photos([pair[1] for pair in pairs]), photos([pair[2] for pair in pairs])
    near_copies = list(map(NearCopy, earlier, later, (pair[0] for pair in pairs)))
    near_copies += _turned(gallery, pairs, progress)
    offered = _with_parents(gallery, likely, nearest, suggest(likely))
    return Audit(suggest(doubts), offered, near_copies, list(map(photos, groups)))


def _with_parents(
    gallery: Gallery, positions: Ints, nearest: Floats, offered: list[Suggestion]
) -> list[Suggestion]:
    names = list(gallery.candidates.values())
    if not (offered and any(">" in name for name in names)):
        return offered
    blocks = np.array_split(positions, -(-len(positions) // _BLOCK))
    rows = (row for block in blocks for row in _judged(gallery, block, nearest[block])[0])
    branches = (surest_branch(names, row) for row in rows)
    changed = (
        replace(one, suggested=branch, probability=probability)
        for one, (branch, probability) in zip(offered, branches, strict=True)
        if branch != one.photo.style
    )
    return sorted(changed, key=lambda one: -one.probability)


def _turned(
    gallery: Gallery, pairs: list[tuple[float, int, int]], progress: Progress
) -> Iterator[NearCopy]:
    """Yield the turned and mounted copies that no chain of `pairs` leads to already."""
    found = turned_copies(gallery, progress)
    linked = DisjointSet(position for pair in found for position in pair[:2])
    for _, earlier, later in pairs:
        linked.add(earlier)
        linked.add(later)
        linked.merge(earlier, later)
    for original, copy, difference in found:
        if linked.merge(original, copy):
            both = np.array([original, copy])
            (photo, other), (one, two) = gallery.photos_at(both), gallery.vectors(both)
            yield NearCopy(photo, other, min(1.0, float(one @ two)), difference)


def audited_groups(gallery: Gallery, progress: Progress) -> list[list[Photo]]:
    """Return the `groups` of the audit, without its search for copies."""
    search = NearestLabelled(gallery, Partners(gallery, progress), progress)
    known, *_, nearest = _verdicts(gallery, search, progress)
    candidates = _candidates(gallery, known)
    groups = _groups(gallery, candidates, _stand_apart(gallery, known, nearest)[candidates])
    return list(map(gallery.photos_at, groups))


def unlabelled_groups(
    gallery: Gallery, progress: Progress, most: int = _GROUP_CANDIDATES
) -> list[list[Photo]]:
    """Return such groups among `most` photos without any style, quickly at any size."""
    candidates = np.flatnonzero(gallery.shown_labels == 0)[:most]
    if len(candidates) < _GROUP_PHOTOS:
        return []
    progress("Finding groups", 0, 0)
    nearest, known = _nearest_labelled(gallery, candidates), np.zeros(len(candidates), bool)
    if gallery.candidates:
        _, known = _judged(gallery, candidates, nearest)
    groups = _groups(gallery, candidates, _stand_apart(gallery, known, nearest))
    return list(map(gallery.photos_at, groups))


def _nearest_labelled(gallery: Gallery, positions: Ints) -> Floats:
    if not len(gallery.labelled):
        return np.zeros(len(positions))
    found = neighbours(gallery, positions, gallery.styled, np.inf)
    return np.array([near.nearest for near in found])


def _candidates(gallery: Gallery, known: Mask) -> Ints:
    return np.flatnonzero((gallery.columns < 0) | ~known)[:_GROUP_CANDIDATES]


def _stand_apart(gallery: Gallery, known: Mask, nearest: Floats) -> Mask:
    return ~known | (1 - nearest > _APART * gallery.spread)


def label_support(probabilities: Floats, columns: Ints) -> Floats:
    """Return the probability of each photo's own label, as a share of the likeliest style's."""
    return probabilities[np.arange(len(columns)), columns] / probabilities.max(axis=1)


def doubtful(support: Floats, columns: Ints) -> Ints:
    """Return the photos whose label is not their likeliest style, the least likely label first.

    The only photo of a style has nothing to support it, and is never listed.
    """
    listed = np.flatnonzero((support < 1) & (np.bincount(columns)[columns] > 1))
    return listed[np.argsort(support[listed], kind="stable")]


def _verdicts(gallery: Gallery, search: NearestLabelled, progress: Progress) -> _Verdicts:
    """A label that is beyond doubt is only marked as known."""
    size = len(gallery.photos)
    found = _Verdicts(
        np.zeros(size, bool), np.zeros(size, int), np.zeros(size), np.ones(size), search.cosines
    )
    ridge = solve_snapshot(gallery) if gallery.styles else None
    if isinstance(ridge, SummedRidge) and ridge.is_vast:
        found.known[:] = beyond_doubt(gallery, ridge, found.nearest, progress)
    _judge(gallery, ridge, np.flatnonzero(~found.known), found, progress)
    unsure = np.flatnonzero(_stand_apart(gallery, found.known, found.nearest))
    _judge(gallery, ridge, search.look_closer(unsure), found, progress)
    search.save()
    return found


def _judge(
    gallery: Gallery, ridge: Ridge | None, positions: Ints, found: _Verdicts, progress: Progress
) -> None:
    nearest = found.nearest
    for block in map(np.array, batches(positions.tolist(), "Judging photos", progress, _BLOCK)):
        labelled, others = block[gallery.columns[block] >= 0], block[gallery.columns[block] < 0]
        if ridge and len(labelled):
            own = np.searchsorted(gallery.labelled, labelled)
            scores = ridge.scores_without_each(own)
            odds = gallery.head.calibrate(scores)
            found.record(labelled, odds, gallery.head.recognises(scores, nearest[labelled]))
            found.support[labelled] = label_support(odds, gallery.columns[labelled])
        if gallery.candidates and len(others):
            found.record(others, *_judged(gallery, others, nearest[others]))


def _judged(gallery: Gallery, unlabelled: Ints, nearest: Floats) -> tuple[Floats, Mask]:
    """Give the probabilities and verdicts of `Gallery.sight`, without a search for each photo."""
    vectors, head = gallery.vectors(unlabelled), gallery.head if gallery.styles else None
    scores = head.scores(vectors) if head else vectors[:, :0]
    known = head.recognises(scores, nearest) if head else np.zeros(len(vectors), bool)
    if not gallery.hints:
        return gallery.head.calibrate(scores), known
    odds, described = gallery.hints.judge(head, vectors, scores)
    return odds, described | (known & (odds.argmax(axis=1) < len(gallery.styles)))


def _groups(gallery: Gallery, candidates: Ints, apart: Mask) -> list[Ints]:
    """Cluster until a group is as spread out as a style is. `apart` is by candidate."""
    if len(candidates) < _GROUP_PHOTOS:
        return []
    vectors = gallery.vectors(candidates)
    distances = squareform((1 - vectors @ vectors.T).clip(0), checks=False)
    clusters = fcluster(linkage(distances, "average"), gallery.spread, "distance")
    groups = []
    for cluster in np.flatnonzero(np.bincount(clusters) >= _GROUP_PHOTOS):
        inside = clusters == cluster
        if apart[inside].mean() >= _GROUP_APART:
            typicality = vectors[inside] @ vectors[inside].mean(axis=0)
            groups.append(candidates[inside][np.argsort(-typicality, kind="stable")])
    return sorted(groups, key=len, reverse=True)
