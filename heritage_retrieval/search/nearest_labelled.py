"""How close each photo of a gallery is to another that has a style, going on from the last time."""

import numpy as np

from heritage_retrieval.arrays import Floats, Ints
from heritage_retrieval.progress import Progress
from heritage_retrieval.search.copies import FEW, neighbours
from heritage_retrieval.search.gallery import Gallery
from heritage_retrieval.search.partners import Partners
from heritage_retrieval.storage.photo_notes import NOBODY, PhotoNotes
from heritage_retrieval.workers import batches, in_spans

_NOTE = np.dtype([("labelled", "?"), ("thorough", "?"), ("nearest", "<u8"), ("cosine", "<f4")])
_ROUGH_FROM, _BATCH = 0.1, 1024
"""With this share of a large gallery to ask about, a rough search comes first."""
_STAGE = "Comparing photos"


class NearestLabelled:
    """A rough cosine may be too low, which seldom matters. `look_closer` mends those that do."""

    def __init__(self, gallery: Gallery, partners: Partners, progress: Progress) -> None:
        self._gallery, self._progress = gallery, progress
        self._kept = kept = PhotoNotes(gallery, "nearest", _NOTE)
        self._notes, labelled = kept.notes, gallery.columns >= 0
        newcomers = np.flatnonzero(labelled & ~self._notes["labelled"])
        holds = np.append(labelled, False)[kept.positions(self._notes["nearest"])]
        stale = np.flatnonzero(~holds)
        self._is_changed = bool(len(stale)) or (labelled != self._notes["labelled"]).any()
        self._notes[stale], self._notes["labelled"] = (False, False, NOBODY, 0), labelled
        kept.found[:] = True
        if len(newcomers) > FEW:
            self._notes["thorough"], stale = False, np.arange(len(holds))
        elif len(newcomers):  # They could only raise a rough cosine, which may be too low anyway.
            self._scan(np.flatnonzero(self._notes["thorough"]), newcomers)
        is_much = len(gallery.labelled) > FEW and len(stale) > _ROUGH_FROM * len(holds)
        if is_much and gallery.is_indexed:
            self._search_roughly(self._in_stored_order(stale), partners)
        else:
            self.look_closer(stale)

    @property
    def cosines(self) -> Floats:
        """By position, and 0 for a photo that has no such neighbour."""
        return self._notes["cosine"]

    def look_closer(self, positions: Ints) -> Ints:
        """Search thoroughly for these photos, and return those whose cosines were rough."""
        rough = positions[~self._notes["thorough"][positions]]
        if len(labelled := self._gallery.labelled) > FEW:
            self._search(rough)
        elif len(labelled):
            self._scan(rough, labelled)
        self._notes["thorough"][rough] = True
        self._is_changed |= bool(len(rough))
        return rough

    def save(self) -> None:
        if self._is_changed:
            self._kept.save()

    def _search(self, positions: Ints) -> None:
        gallery = self._gallery
        for batch in batches(positions.tolist(), _STAGE, self._progress, _BATCH):
            found = list(neighbours(gallery, block := np.array(batch), gallery.styled, np.inf))
            partners, cosines = zip(*((near.closest, near.nearest) for near in found), strict=True)
            self._note(block, np.array(partners), np.array(cosines))

    def _scan(self, positions: Ints, few: Ints) -> None:
        positions, theirs = self._in_stored_order(positions), self._gallery.vectors(few)

        def compare(span: slice) -> None:
            cosines = self._gallery.vectors(block := positions[span]) @ theirs.T
            cosines[np.intersect1d(block, few, return_indices=True)[1:]] = -1
            self._note(block, few[cosines.argmax(axis=1)], cosines.max(axis=1))

        in_spans(compare, len(positions), _BATCH, _STAGE, self._progress)

    def _search_roughly(self, positions: Ints, partners: Partners) -> None:
        found, vectors = partners.labelled(positions), self._gallery.vectors
        ones, others = positions[found >= 0], found[found >= 0]

        def compare(span: slice) -> None:
            cosines = np.einsum("ij,ij->i", vectors(ones[span]), vectors(others[span]))
            self._note(ones[span], others[span], cosines)

        in_spans(compare, len(ones), _BATCH, _STAGE, self._progress)

    def _in_stored_order(self, positions: Ints) -> Ints:
        return positions[np.argsort(self._gallery.photos[positions])]

    def _note(self, positions: Ints, partners: Ints, cosines: Floats) -> None:
        closer = cosines > self.cosines[positions]
        self._notes["nearest"][positions[closer]] = self._kept.keys[partners[closer]]
        self._notes["cosine"][positions[closer]] = cosines[closer]
