"""Tell where the photos of a query's own style come in its answer, searching only if need be.

Only labelled photos are ranked, since nobody knows whether another is right or wrong.
"""

from collections.abc import Iterator, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from heritage_retrieval.arrays import Floats, Ints
from heritage_retrieval.search.gallery import Gallery, Sighting
from heritage_retrieval.search.probes import counts_without
from heritage_retrieval.search.ranking import FIRST_PAGE, Rank, turns

_QUERIES_AT_ONCE, _PHOTOS_AT_ONCE = 1024, 4096
_SCANNED_UP_TO = 150_000
"""Among more labelled photos, it is quicker to ask the index first."""


class Judged(NamedTuple):
    """What the collection makes of a query, without the positions `left_out`."""

    vector: Floats
    left_out: Ints
    probabilities: Floats
    known: bool
    nearest: float
    """The cosine to the nearest labelled photo."""


def judged_without(
    gallery: Gallery, positions: Ints, left_out: Sequence[Ints], scores: Floats
) -> Iterator[Judged]:
    """Judge the collection's own photos, given the scores of a head that lacks those left out."""
    vectors, head = gallery.vectors(positions), gallery.head
    nearest, unsure = np.full(len(vectors), -1, np.float32), np.arange(len(vectors))
    if len(gallery.labelled) > _SCANNED_UP_TO and gallery.index:
        nearest[:] = [probe.nearest(gallery.styled) for probe in gallery.probes(vectors, left_out)]
        unsure = np.flatnonzero(~head.recognises(scores, nearest))
    if len(unsure):
        theirs = [left_out[one] for one in unsure.tolist()]
        nearest[unsure] = _nearest(gallery, vectors[unsure], theirs)
    odds = np.zeros((len(vectors), len(gallery.candidates)))
    odds[:, : len(gallery.styles)] = head.calibrate(scores)
    known = head.recognises(scores, nearest).tolist()
    return map(Judged, vectors, left_out, odds, known, nearest.tolist())


def _nearest(gallery: Gallery, vectors: Floats, left_out: Sequence[Ints]) -> Floats:
    """Return each vector's best cosine to a labelled photo that is not left out for it, or -1."""
    as_stored = gallery.labelled[np.argsort(gallery.photos[gallery.labelled])]
    nearest = np.full(len(vectors), -1, np.float32)
    for start in range(0, len(gallery.labelled), _PHOTOS_AT_ONCE):
        among = as_stored[start : start + _PHOTOS_AT_ONCE]
        photos, places = gallery.vectors(among), np.full(len(gallery.photos), len(among))
        places[among] = np.arange(len(among))
        cosines = np.empty((_QUERIES_AT_ONCE, len(among) + 1), np.float32)  # One is for no photo.
        for first in range(0, len(vectors), _QUERIES_AT_ONCE):
            block = slice(first, first + _QUERIES_AT_ONCE)
            rows = cosines[: len(vectors[block])]
            np.matmul(vectors[block], photos.T, out=rows[:, :-1])
            for row, out in zip(rows, left_out[block], strict=True):
                row[places[out]] = -1
            nearest[block] = np.maximum(nearest[block], rows[:, :-1].max(axis=1))
    return nearest


def ranks_of(
    gallery: Gallery, queries: Sequence[Judged], truth: Sequence[int], rank: Rank
) -> Iterator[Ints]:
    """Yield, for each query, the ranks from 1 of all the photos in the column `truth`."""
    by_look = rank == "look" and bool(gallery.styles)
    searched = [by_look or one.nearest >= gallery.near_copy for one in queries]
    sightings = _sightings(gallery, list(compress(queries, searched)), rank)
    for query, true, is_searched in zip(queries, truth, searched, strict=True):
        counts = counts_without(gallery, gallery.styled, query.left_out)
        if is_searched:
            leading = gallery.columns[_leading(gallery, next(sightings), rank)]
        else:  # The styles then take their places whichever photos are closest.
            leading = np.fromiter(turns(query.probabilities, counts, FIRST_PAGE), np.int64)
        ranks = np.flatnonzero(leading == true) + 1
        if true < len(gallery.styles):  # Past its first places, one whole style follows another.
            rest = counts - np.bincount(leading, minlength=len(counts))
            bands = np.argsort(-query.probabilities, kind="stable")
            first = len(leading) + rest[bands[: (bands == true).argmax()]].sum() + 1
            ranks = np.concatenate([ranks, np.arange(first, first + rest[true])])
        yield ranks


def first_matches(gallery: Gallery, queries: Sequence[Judged], rank: Rank) -> Ints:
    sightings = _sightings(gallery, queries, rank)
    return np.array([gallery.order(one, rank, 1, gallery.styled)[0] for one in sightings], np.int64)


def _sightings(gallery: Gallery, queries: Sequence[Judged], rank: Rank) -> Iterator[Sighting]:
    vectors, left_out = np.array([one.vector for one in queries]), [q.left_out for q in queries]
    probes = gallery.probes(vectors, left_out, scan=rank == "look")
    return (Sighting(next(probes), one.probabilities, one.known) for one in queries)


def _leading(gallery: Gallery, sighting: Sighting, rank: Rank) -> Ints:
    """Return the first positions: all by look, and by style the first page and every near copy."""
    labelled, cosines = gallery.styled, sighting.similarity
    k = len(labelled) if rank == "look" else 2 * FIRST_PAGE
    order = gallery.order(sighting, rank, k, labelled)
    while rank == "style" and len(order) == k and cosines[order[-1:]][0] >= gallery.near_copy:
        order = gallery.order(sighting, rank, k := 4 * k, labelled)
    return order
