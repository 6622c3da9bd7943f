"""Score photos against the recorded sites, by their vectors."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from heritage_retrieval.arrays import Floats, Ints
from heritage_retrieval.classifier.head import PENALTY
from heritage_retrieval.encoders.strangers import stranger_vector
from heritage_retrieval.search.gallery import Gallery
from heritage_retrieval.search.ranking import rank_by_look
from heritage_retrieval.survey import occasions
from heritage_retrieval.survey.geometry import Links
from heritage_retrieval.survey.sites import members_of

SHARPNESS, _LEAST_SHARPNESS = 20.0, 2.0
"""The first suits monuments that are easy to tell apart."""
_REHEARSAL_LOSS = 1.5
"""Sites are harder to tell apart while a photo of each is left out."""
_GAMMA = 3.0
"""With this kernel the threshold hardly depends on the number of sites."""
_CANDIDATES, _SITES, _PHOTOS_A_SITE = 1000, 16, 8
_USUAL_THRESHOLD = 0.45
_MISTAKEN_SHARE = 0.04
_PRIOR_SITES = 3
"""The threshold trusts the collection half once it has this many sites besides the one left out."""
_TWIN_PAIRS = 4
"""Two close sites are one monument if any of so many pairs of their photos has matching points."""
_LEAST_REHEARSED, _REHEARSED, _REHEARSED_SITES, _BLOCK = 10, 300, 60, 64
_HELD_NUMBERS = 1 << 26
"""The recorded photos' vectors are kept in memory up to this size, which is 270 MB."""


class Scores(NamedTuple):
    """One photo against the sites nearest to it. Every other site scores 0."""

    sites: Ints
    scores: Floats
    """Near 1 for the photo's own site."""
    closest: Ints
    """The positions of those sites' closest photos, the closest first."""
    cosines: Floats


def distance_to_strangers(gallery: Gallery) -> float:
    """Return the cosine distance between unrelated pictures, which is the unit of distance here."""
    sample = gallery.vectors(gallery.everything.positions[:_REHEARSED])
    return max(1e-3, 1 - float(sample.mean(axis=0) @ stranger_vector(gallery.encoder)))


class SiteScorer:
    """Kernel ridge regression on each photo's own neighbourhood, so any number of sites will do."""

    def __init__(self, gallery: Gallery, without: Sequence[int] = ()) -> None:
        self.gallery, catalogue = gallery, gallery.catalogue
        self.codes, self.names = catalogue.monuments
        is_unnamed = self.codes >= len(catalogue.sites.texts)
        has_site = (catalogue.sites.codes > 0) | is_unnamed
        self.recorded = np.flatnonzero(has_site & ~np.isin(self.codes, without))
        """The photos with a site, but for those that the model has added to a named one."""

    @cached_property
    def _gamma(self) -> float:
        return _GAMMA / distance_to_strangers(self.gallery)

    @cached_property
    def _held(self) -> Floats | None:
        is_small = len(self.recorded) * self.gallery.encoder.card.dimension <= _HELD_NUMBERS
        return self.gallery.vectors(self.recorded) if is_small else None

    @cached_property
    def _placed(self) -> tuple[KDTree, Ints]:
        """The places of the recorded photos that have one, and their sites followed by 0."""
        places = occasions.places_of(self.gallery.entries(self.recorded))
        usable = ~np.isnan(places[:, 0])
        return KDTree(places[usable]), np.append(self.codes[self.recorded[usable]], 0)

    def sites_at(self, places: Floats) -> Ints:
        """Return, for each place, the site of a recorded photo that was taken there, or 0."""
        found, placed = np.zeros(len(places), np.int64), ~np.isnan(places[:, 0])
        if placed.any():
            tree, sites = self._placed
            _, nearest = tree.query(places[placed], distance_upper_bound=occasions.NEAR_METRES)
            found[placed] = sites[nearest]
        return found

    def scores(
        self, vectors: Floats, without: Ints | None = None, below: float = np.inf
    ) -> Iterator[Scores]:
        """`without` has a site to leave out for each vector. Only cosines `below` that count."""
        sites, held = self.codes[self.recorded], self._held
        for start in range(0, len(vectors), _BLOCK):
            block = vectors[start : start + _BLOCK]
            rows = self.gallery.cosines(block, self.recorded) if held is None else block @ held.T
            for number, cosines in enumerate(rows, start):
                is_other = sites != (0 if without is None else without[number])
                among = np.flatnonzero(is_other & (cosines < below))
                near = among[rank_by_look(cosines[among], _CANDIDATES)]
                near = near[_a_few_of_each(sites[near])]
                yield self._solved(near, cosines[near])

    def _solved(self, near: Ints, cosines: Floats) -> Scores:
        """`near` are indexes into `recorded`."""
        closest = self.recorded[near]
        vectors = self.gallery.vectors(closest) if self._held is None else self._held[near]
        sites = self.codes[closest]
        gram = np.exp(self._gamma * (vectors @ vectors.T - 1)) + PENALTY * np.eye(len(closest))
        weights = np.linalg.solve(gram, np.exp(self._gamma * (cosines - 1)))
        distinct, columns = np.unique(sites, return_inverse=True)
        return Scores(distinct, np.bincount(columns, weights).astype(float), closest, cosines)

    @cached_property
    def threshold(self) -> float:
        """The score that a new monument seldom reaches, found by leaving each site out in turn.

        A monument that is recorded under two names would find itself, and so does not count.
        """
        if not (best := self._as_strangers):
            return _USUAL_THRESHOLD
        seen = np.quantile(np.concatenate(best), 1 - _MISTAKEN_SHARE)
        trust = (len(best) - 1) / (len(best) - 1 + _PRIOR_SITES)
        return float(trust * seen + (1 - trust) * _USUAL_THRESHOLD)

    @cached_property
    def sharpness(self) -> float:
        """The log odds that a unit of score is worth. It is low among look-alike monuments.

        It compares what photos score for their own site with what strangers score, as two normal
        distributions.
        """
        if not self._as_strangers:
            return SHARPNESS
        asked = np.concatenate(self._samples)
        scored = self.scores(self.gallery.vectors(asked), below=self.gallery.near_copy)
        pairs = zip(scored, self.codes[asked], strict=True)
        own = np.concatenate([one.scores[one.sites == site] for one, site in pairs])
        if len(own) < _LEAST_REHEARSED:
            return SHARPNESS
        other = np.concatenate(self._as_strangers)
        slope = (own.mean() - other.mean()) / max(1e-6, (own.var() + other.var()) / 2)
        return float(np.clip(_REHEARSAL_LOSS * slope, _LEAST_SHARPNESS, SHARPNESS))

    @cached_property
    def _samples(self) -> list[Ints]:
        """A few photos of each of some sites. The order of hashes makes them a fair sample."""
        sites = members_of(self.codes[self.recorded])
        sites = sites[:: -(-len(sites) // _REHEARSED_SITES)]
        return [self.recorded[site[: _REHEARSED // len(sites)]] for site in sites]

    @cached_property
    def _as_strangers(self) -> list[Floats]:
        """The best scores that each sample's photos get from the other sites."""
        if len(self._samples) < 2:
            return []
        asked, links, best = np.concatenate(self._samples), Links(self.gallery), []
        scored = self.scores(self.gallery.vectors(asked), self.codes[asked])
        for sample in self._samples:
            others, table = by_site(list(islice(scored, len(sample))))
            pooled = np.sort(table, axis=0)[len(table) // 2 :].mean(axis=0)  # The better half
            is_close = pooled.max() >= _USUAL_THRESHOLD
            if not (is_close and links.between(self._pairs(sample, others[pooled.argmax()])).any()):
                best.append(table.max(axis=1))
        links.save()
        return best

    def _pairs(self, photos: Ints, site: int) -> list[tuple[int, int]]:
        """Return the closest pairs of one of these photos and one of that site's."""
        others = self.recorded[self.codes[self.recorded] == site]
        cosines = self.gallery.cosines(self.gallery.vectors(photos), others)
        rows, columns = np.divmod(rank_by_look(cosines.ravel(), _TWIN_PAIRS), len(others))
        return list(zip(photos[rows].tolist(), others[columns].tolist(), strict=True))


def by_site(scored: Sequence[Scores]) -> tuple[Ints, Floats]:
    """Return the sites near any of the photos, and their scores, shape (n_photos, n_sites)."""
    sites = np.unique(np.concatenate([one.sites for one in scored]))
    table = np.zeros((len(scored), len(sites)))
    for row, one in zip(table, scored, strict=True):
        row[np.searchsorted(sites, one.sites)] = one.scores
    return sites, table


def _a_few_of_each(sites: Ints) -> list[int]:
    """Return the indexes of the first photos of the first sites."""
    counts, kept = dict[int, int](), []
    for index, site in enumerate(sites.tolist()):
        if site in counts or len(counts) < _SITES:
            counts[site] = counts.get(site, 0) + 1
            if counts[site] <= _PHOTOS_A_SITE:
                kept.append(index)
    return kept
