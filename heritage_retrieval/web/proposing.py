"""Keep proposed sites across changes, since proposing can take minutes."""

import threading
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from heritage_retrieval.arrays import Ints
from heritage_retrieval.progress import Progress
from heritage_retrieval.results.sites import Proposal
from heritage_retrieval.search.gallery import Gallery
from heritage_retrieval.survey.proposals import first_proposals, propose_sites, without_site
from heritage_retrieval.survey.sites import site_names


class _Offer(NamedTuple):
    proposal: Proposal
    photos: Ints


class _Run(NamedTuple):
    """What `propose_sites` gave, for which photos, and which groups it left out."""

    offers: dict[str, _Offer]
    photos: Ints
    dismissed: set[str]


class _Now:
    """What one revision says of an offer."""

    def __init__(self, gallery: Gallery) -> None:
        self.photos = gallery.photos[without_site(gallery)]
        self.dismissed = set(gallery.store.marks(gallery.revision.id, "dismissed"))
        self._sites = {None, *site_names(gallery).values()}
        self._is_loose = np.zeros(len(gallery.positions), bool)
        self._is_loose[self.photos] = True

    def is_open(self, key: str, offer: _Offer) -> bool:
        is_whole = bool(self._is_loose.take(offer.photos, mode="clip").all())
        return is_whole and key not in self.dismissed and offer.proposal.joins in self._sites

    def is_settled(self, key: str, offer: _Offer) -> bool:
        return key in self.dismissed or not self._is_loose.take(offer.photos, mode="clip").any()

    def apart(self, offers: dict[str, _Offer]) -> dict[str, Proposal]:
        """Leave out each of these open offers that shares a photo with an earlier one."""
        is_free, kept = self._is_loose.copy(), {}
        for key, (proposal, photos) in offers.items():
            if is_free[photos].all():
                kept[key], is_free[photos] = proposal, False
        return kept


class Proposer:
    """Only `work_out` takes long. A proposal that was once offered stays good while it is open."""

    def __init__(self) -> None:
        self._working = threading.Lock()
        self._run = _Run({}, np.empty(0, np.int64), set())
        self._offered: dict[str, _Offer] = {}

    def work_out(self, gallery: Gallery, progress: Progress) -> None:
        with self._working:
            if not self._open(now := _Now(gallery))[1]:
                offers = _offers(gallery, propose_sites(gallery, progress))
                for key, one in list(self._offered.items()):
                    if now.is_settled(key, one):
                        del self._offered[key]
                self._offered |= offers
                self._run = _Run(offers, now.photos, now.dismissed)

    def listed(self, gallery: Gallery, first: Sequence[str]) -> tuple[dict[str, Proposal], bool]:
        """Return open proposals by key, which share no photo, and whether they are all there are.

        Those with the keys `first` come first, even if others have been worked out in their place.
        """
        found, is_complete = self._open(now := _Now(gallery))
        if not (found or is_complete):
            found = _offers(gallery, first_proposals(gallery))
            self._offered |= found
        return now.apart(self._with_keys(first, now) | found), is_complete

    def chosen(self, gallery: Gallery, keys: Sequence[str]) -> list[Proposal] | None:
        """Return the proposals with these keys, or None unless all are open and share no photo."""
        now = _Now(gallery)
        found = now.apart(self._with_keys(keys, now))
        return list(found.values()) if found.keys() == set(keys) else None

    def _with_keys(self, keys: Sequence[str], now: _Now) -> dict[str, _Offer]:
        return {
            key: one for key in keys if (one := self._offered.get(key)) and now.is_open(key, one)
        }

    def _open(self, now: _Now) -> tuple[dict[str, _Offer], bool]:
        run = self._run
        left = {key: one for key, one in run.offers.items() if not now.is_settled(key, one)}
        found = {key: one for key, one in left.items() if now.is_open(key, one)}
        has_nothing_new = np.isin(now.photos, run.photos).all() and run.dismissed <= now.dismissed
        return found, bool(has_nothing_new) and len(found) == len(left)


def _offers(gallery: Gallery, proposals: Iterable[Proposal]) -> dict[str, _Offer]:
    offers, find = {}, gallery.store.pictures.find
    for one in proposals:
        photos = find(gallery.revision.id, [photo.sha256 for photo in one.photos]).values()
        offers[one.key] = _Offer(one, np.array(list(photos)))
    return offers
