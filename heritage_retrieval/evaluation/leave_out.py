"""Use a collection's own photos as queries, each against a collection that lacks it."""

from typing import NamedTuple

import numpy as np

from heritage_retrieval.arrays import Ints
from heritage_retrieval.search.copies import copies_of
from heritage_retrieval.search.gallery import Gallery

_FEW_SITES = 3


class Trial(NamedTuple):
    position: int
    left_out: Ints
    """The photo, its near copies and the other photos of its site."""


def choose_queries(gallery: Gallery, limit: int, reach: int, among: Ints | None = None) -> Ints:
    """Return labelled photos that the encoder never trained on, capping large styles alike.

    Leaving a site out costs time for each of its photos. The queries therefore come from sites
    with about `reach` photos in all. Each style has a site among them, and three if that at
    most triples the cost.
    """
    among = gallery.labelled if among is None else among
    unseen = among[~gallery.trained[among]]
    columns, sites = gallery.columns[unseen], gallery.catalogue.sites.codes[unseen]
    if len(unseen) > reach and sites.any():
        # A unit is a photo without a site, or one style's photos of a site.
        keys = np.where(
            sites > 0, sites.astype(np.int64) * len(gallery.styles) + columns, -1 - unseen
        )
        early = np.flatnonzero(_places(columns) < reach // len(gallery.styles) + limit)
        leaders = np.sort(early[np.unique(keys[early], return_index=True)[1]])
        places = _places(columns[leaders])
        order = np.argsort(places, kind="stable")
        sizes = np.where(sites[leaders] > 0, np.bincount(sites)[sites[leaders]], 1)[order]
        spent = sizes.cumsum() - sizes
        few = (places[order] < _FEW_SITES) & (spent < _FEW_SITES * reach)
        taken = order[(spent < reach) | few | (places[order] == 0)]
        unseen = unseen[np.isin(keys, keys[leaders[taken]])]
    places = _places(gallery.columns[unseen])
    return unseen[np.sort(np.argsort(places, kind="stable")[:limit])]


def _places(columns: Ints) -> Ints:
    """Number the photos of each style from 0."""
    order = np.argsort(columns.astype(np.min_scalar_type(columns.max(initial=0))), kind="stable")
    counts, places = np.bincount(columns), np.empty(len(columns), np.int64)
    places[order] = np.arange(len(columns)) - np.repeat(counts.cumsum() - counts, counts)
    return places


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


def trials(gallery: Gallery, queries: Ints) -> list[Trial]:
    """Return a trial for each query whose style keeps a photo once the query is left out."""
    sites, counts, found = gallery.catalogue.sites.codes, gallery.everything.counts, []
    sited = np.flatnonzero(np.isin(sites, sites[queries]) & (sites > 0))
    sited = sited[np.argsort(sites[sited], kind="stable")]
    codes, starts = np.unique(sites[sited], return_index=True)
    members = dict(zip(codes, np.split(sited, starts)[1:], strict=True))
    for query, copies in zip(queries, copies_of(gallery, queries), strict=True):
        left_out = members.get(sites[query], np.array([query]))
        if len(copies):
            left_out = np.union1d(copies, left_out)
        if (gallery.columns[left_out] == gallery.columns[query]).sum() < counts[
            gallery.columns[query]
        ]:
            found.append(Trial(int(query), left_out))
    return found


def in_ridge(gallery: Gallery, chosen: list[Trial]) -> tuple[Ints, list[Ints]]:
    """Return the trials as `Ridge.scores_without` takes them."""

    def among_labelled(positions: Ints) -> Ints:
        return np.searchsorted(gallery.labelled, positions[gallery.columns[positions] >= 0])

    shared = {id(trial.left_out): trial.left_out for trial in chosen}
    groups = {key: among_labelled(left_out) for key, left_out in shared.items()}
    queries = among_labelled(np.array([trial.position for trial in chosen], np.int64))
    return queries, [groups[id(trial.left_out)] for trial in chosen]
