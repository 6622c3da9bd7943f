"""Use a collection's own photos as queries, each against a collection that lacks it."""

from typing import NamedTuple

import numpy as np

from heritage_retrieval.arrays import Ints
from heritage_retrieval.names import counted
from heritage_retrieval.search.copies import copies_of
from heritage_retrieval.search.gallery import Gallery

_FEW_SITES = 3


class Trial(NamedTuple):
    position: int
    left_out: Ints
    """The positions that the collection is judged without, in increasing order."""


class Trials(NamedTuple):
    """The ways in which queries can be judged. Each leaves the query's style a photo."""

    known_sites: list[Trial]
    """Without the photo and its near copies, if it has no site or its site keeps a photo."""
    new_sites: list[Trial]
    """Without the photo, its near copies and its whole site, for the photos that have a site."""
    tabled: list[Trial]
    """One trial a photo, for the tables: `new_sites`, and `known_sites` for photos without a site.

    If no site can be left out, these are all of `known_sites`.
    """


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


def describe(gallery: Gallery, queries: Ints, tried: Trials) -> str:
    """Say how the tables are measured."""
    held_out = gallery.trained.any()
    which = "photos kept out of the network's training" if held_out else "photos"
    unseen = int((~gallery.trained[gallery.labelled]).sum())
    sample = f" (a sample of {len(queries):,} of {unseen:,})" if len(queries) < unseen else ""
    site = ", its site" if tried.new_sites else ""
    unsited = len(tried.tabled) - len(tried.new_sites) if tried.new_sites else 0
    mixed = f" The tables include {counted(unsited, 'photo')} without a site." if unsited else ""
    return (
        f"Leave-one-out on the collection's {which}{sample}: each is judged as if it{site} and its "
        "near copies had never been added, and is not scored if that leaves its style empty."
        f"{mixed}"
    )


def trials(gallery: Gallery, queries: Ints) -> Trials:
    """Work out what to leave out for each of the labelled positions `queries`."""
    sites, columns = gallery.catalogue.sites.codes, gallery.columns
    members = _site_members(sites, queries)

    def keeps_style(trial: Trial) -> bool:
        column = columns[trial.position]
        return bool((columns[trial.left_out] == column).sum() < gallery.everything.counts[column])

    known, new, tabled = list[Trial](), list[Trial](), list[Trial]()
    for query, copies in zip(queries.tolist(), copies_of(gallery, queries), strict=True):
        alone = Trial(query, np.union1d(copies, [query]))
        if not keeps_style(alone):
            continue
        if not sites[query]:
            known.append(alone)
            tabled.append(alone)
            continue
        site = members[sites[query]]
        # Photos without copies share their site's array, which `in_ridge` then converts once.
        with_site = Trial(query, np.union1d(copies, site) if len(copies) else site)
        if (columns[with_site.left_out] >= 0).sum() > (columns[alone.left_out] >= 0).sum():
            known.append(alone)
        if keeps_style(with_site):
            new.append(with_site)
            tabled.append(with_site)
    return Trials(known, new, tabled if new else known)


def _site_members(sites: Ints, queries: Ints) -> dict[int, Ints]:
    """Return the positions of all the photos of each query's site, by the site's code."""
    sited = np.flatnonzero(np.isin(sites, sites[queries]) & (sites > 0))
    sited = sited[np.argsort(sites[sited], kind="stable")]
    codes, starts = np.unique(sites[sited], return_index=True)
    return dict(zip(codes, np.split(sited, starts)[1:], strict=True))


def positions_of(chosen: list[Trial]) -> Ints:
    return np.array([trial.position for trial in chosen], np.int64)


def in_ridge(gallery: Gallery, chosen: list[Trial]) -> tuple[Ints, list[Ints]]:
    """Return the trials as `Ridge.scores_without` takes them."""

    def among_labelled(positions: Ints) -> Ints:
        return np.searchsorted(gallery.labelled, positions[gallery.columns[positions] >= 0])

    shared = {id(trial.left_out): trial.left_out for trial in chosen}
    groups = {key: among_labelled(left_out) for key, left_out in shared.items()}
    queries = among_labelled(positions_of(chosen))
    return queries, [groups[id(trial.left_out)] for trial in chosen]
