"""Use a collection's own photos as queries, each against a collection that lacks it."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from heritage_retrieval.arrays import Floats, Ints
from heritage_retrieval.learning.ridge import Ridge
from heritage_retrieval.search.gallery import Gallery, Sighting

_BLOCK_CELLS = 1 << 24


class Trial(NamedTuple):
    position: int
    sighting: Sighting
    left_out: Ints
    """The photo, its near copies and the other photos of its site."""


def choose_queries(gallery: Gallery, limit: int) -> Ints:
    """Return labelled photos that the encoder never trained on, capping large styles alike."""
    unseen = gallery.labelled[~gallery.trained[gallery.labelled]]
    columns = gallery.columns[unseen]
    order = np.argsort(columns, kind="stable")
    place_in_style = np.empty(len(unseen), np.int64)
    place_in_style[order] = np.arange(len(unseen)) - np.searchsorted(columns[order], columns[order])
    return unseen[np.sort(np.argsort(place_in_style, kind="stable")[:limit])]


def describe(gallery: Gallery, queries: Ints) -> str:
    """Say in one sentence how `trials` measures."""
    held_out = gallery.trained.any()
    which = "photos kept out of the network's training" if held_out else "photos"
    unseen = int((~gallery.trained[gallery.labelled]).sum())
    sample = f" (a sample of {len(queries):,} of {unseen:,})" if len(queries) < unseen else ""
    site = ", its site" if gallery.catalogue.sites.codes.any() else ""
    return (
        f"Leave-one-out on the collection's {which}{sample}: each is judged as if it{site} and its "
        "near copies had never been added, and is not scored if that leaves its style empty."
    )


def trials(gallery: Gallery, ridge: Ridge, queries: Ints) -> Iterator[Trial]:
    """Yield a trial for each query whose style keeps a photo once the query is left out."""
    sites, members = gallery.catalogue.sites.codes.tolist(), defaultdict(list)
    for position, site in enumerate(sites):
        members[site].append(position)
    # One site's queries share their algebra if they fall into the same block.
    queries = np.array(sorted(queries.tolist(), key=lambda query: sites[query]), np.int64)
    step = max(1, _BLOCK_CELLS // len(gallery.photos))
    for start in range(0, len(queries), step):
        block = queries[start : start + step].tolist()
        rows = gallery.similarities(gallery.table[gallery.photos[block]])
        cases: list[tuple[int, Floats, Ints]] = []
        for query, row in zip(block, rows, strict=True):
            same_site = members[sites[query]] if sites[query] else [query]
            left_out = np.union1d(np.flatnonzero(row >= gallery.near_copy), same_site)
            column = gallery.columns[query]
            if (gallery.columns[left_out] == column).sum() < ridge.counts[column]:
                row[left_out] = -1
                cases.append((query, row, left_out))
        scores = ridge.scores_without(
            _in_ridge(gallery, np.array([query for query, _, _ in cases], np.int64)),
            [_in_ridge(gallery, left_out) for _, _, left_out in cases],
        )
        for (query, row, left_out), score in zip(cases, scores, strict=True):
            yield Trial(query, gallery.judge(row, score), left_out)


def _in_ridge(gallery: Gallery, positions: Ints) -> Ints:
    return np.searchsorted(gallery.labelled, positions[gallery.columns[positions] >= 0])
