"""Group photos that seem to show one monument, by their times, positions and pictures."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple, get_args

import numpy as np
from scipy.cluster.hierarchy import DisjointSet, fcluster, linkage
from scipy.spatial.distance import cdist, squareform

from heritage_retrieval.arrays import Floats, Ints
from heritage_retrieval.progress import Progress
from heritage_retrieval.search.gallery import Gallery
from heritage_retrieval.search.ranking import rank_by_look
from heritage_retrieval.survey import occasions
from heritage_retrieval.survey.geometry import Links
from heritage_retrieval.survey.occasions import Pairs
from heritage_retrieval.survey.site_scores import distance_to_strangers
from heritage_retrieval.survey.sites import members_of

Clue = Literal["time", "position", "pictures"]
CLUES: tuple[Clue, ...] = get_args(Clue)
_ALIKE, _RELATED = 0.3, 0.5
"""Mean distances, where strangers have 1, up to which groups join: unasked, or if points match."""
_NEIGHBOURS = 4
_AT_ONCE, _MOST_CHECKS, _CHECKED_AT_ONCE = 4000, 3000, 32


class Group(NamedTuple):
    positions: Ints
    """In the order of their paths."""
    places: Floats
    """As `occasions.places_of` gives them."""
    basis: set[str]
    by_looks: bool


def groups_of(
    gallery: Gallery, among: Ints, clues: Sequence[str], links: Links | None, progress: Progress
) -> list[Group]:
    """Put each of these positions in a group, if only by itself.

    Without `links`, no points are matched, which is most of the work.
    """
    entries = sorted(gallery.entries(among), key=lambda entry: (entry.path, entry.sha256))
    among = gallery.positions[[entry.photo for entry in entries]]
    places = occasions.places_of(entries)
    if "position" not in clues:
        places[:] = np.nan
    pairs = {
        "time": occasions.linked_by_time(entries, places) if "time" in clues else [],
        "position": occasions.linked_by_position(places),
    }
    del entries  # They take more memory than all that follows.
    by_occasion = _connected(len(among), pairs["time"] + pairs["position"])
    if "pictures" in clues:
        found = _linked_by_pictures(gallery, among, by_occasion, places, links, progress)
        pairs["pictures"] = [(a, b) for a, b in found if by_occasion[a] != by_occasion[b]]
    numbers = _connected(len(among), [pair for linked in pairs.values() for pair in linked])
    linking = {clue: {numbers[one] for one, _ in linked} for clue, linked in pairs.items()}
    is_vouched = (np.bincount(by_occasion)[by_occasion] > 1) | ~np.isnan(places[:, 0])
    return [
        Group(
            among[members],
            places[members],
            basis={clue for clue, linked in linking.items() if numbers[members[0]] in linked},
            by_looks=not is_vouched[members].all(),
        )
        for members in members_of(numbers)
    ]


def _connected(count: int, pairs: Pairs) -> Ints:
    """Number the groups that the pairs connect, from 1."""
    sets = DisjointSet(range(count))
    for pair in pairs:
        sets.merge(*pair)
    return np.array([sets[index] + 1 for index in range(count)])


def _linked_by_pictures(
    gallery: Gallery,
    among: Ints,
    by_occasion: Ints,
    places: Floats,
    links: Links | None,
    progress: Progress,
) -> Iterator[tuple[int, int]]:
    """Photos are compared a few thousand at a time."""
    unit = distance_to_strangers(gallery)
    parts = np.array_split(np.arange(len(among)), -(-len(among) // _AT_ONCE))
    for part in (part for part in parts if len(part) > 1):
        distances = _distances(gallery.vectors(among[part]), unit, places[part], by_occasion[part])
        tree = linkage(squareform(distances, checks=False), "average")
        clusters = fcluster(tree, _ALIKE, "distance")
        if links:
            candidates = _close_pairs(distances, clusters)[: _MOST_CHECKS // len(parts)]
            for start in range(0, len(candidates), _CHECKED_AT_ONCE):
                done = int(part[0]) + len(part) * start // len(candidates)
                progress("Matching views", done, len(among))
                batch = candidates[start : start + _CHECKED_AT_ONCE]
                asked = list(_joinable(batch, distances, clusters))
                do_match = links.between([(among[part[a]], among[part[b]]) for a, b in asked])
                matching = [pair for pair, does in zip(asked, do_match, strict=True) if does]
                for one, other in _joinable(matching, distances, clusters):
                    clusters[clusters == clusters[other]] = clusters[one]
        for members in members_of(clusters):
            yield from ((part[members[0]], other) for other in part[members])


def _distances(vectors: Floats, unit: float, places: Floats, by_occasion: Ints) -> Floats:
    distances = ((1 - vectors @ vectors.T) / unit).clip(0)
    if not np.isnan(places).all():
        distances[cdist(places, places) > occasions.FAR_METRES] = len(vectors) ** 2
    distances[by_occasion[:, None] == by_occasion] = 0
    return distances


def _close_pairs(distances: Floats, clusters: Ints) -> Pairs:
    """Pair each photo with the closest ones in other clusters. The closest pairs come first."""
    apart = np.where(clusters[:, None] == clusters, np.inf, distances)
    closest = (rank_by_look(-row, _NEIGHBOURS).tolist() for row in apart)
    pairs = {(min(one, n), max(one, n)) for one, near in enumerate(closest) for n in near}
    return sorted((pair for pair in pairs if apart[pair] <= _RELATED), key=lambda p: (apart[p], p))


def _joinable(pairs: Pairs, distances: Floats, clusters: Ints) -> Iterator[tuple[int, int]]:
    """Yield the pairs whose clusters, as they are at that moment, differ but are related."""
    for one, other in pairs:
        between = np.ix_(clusters == clusters[one], clusters == clusters[other])
        if clusters[one] != clusters[other] and distances[between].mean() <= _RELATED:
            yield one, other
