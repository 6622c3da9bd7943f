"""Pair every near copy in a gallery with its original, going on from the last time."""

import numpy as np

from heritage_retrieval.arrays import Ints, Mask
from heritage_retrieval.progress import Progress
from heritage_retrieval.search.copies import FIRST_NETWORK_COPY, copy_reach, neighbours
from heritage_retrieval.search.gallery import Gallery
from heritage_retrieval.search.partners import Partners
from heritage_retrieval.storage.photo_notes import NOBODY, PhotoNotes
from heritage_retrieval.workers import batches

_NOTE = np.dtype([("reach", "<f4"), ("original", "<u8"), ("cosine", "<f4")])
"""The closest earlier photo, of those whose cosines are at least `reach`."""
_SLACK = 1.1
"""Notes reach this much further than is asked, since the limit moves a little with every label."""
_SKETCH_STRETCH = 1.25
"""Sketches are seldom more than this many times as far apart as their vectors."""
_SCREENED_FROM, _BATCH = 0.1, 1024
"""With this share of an indexed gallery to ask about, it pays to rule most photos out first."""


def copy_pairs(
    gallery: Gallery, partners: Partners, progress: Progress
) -> list[tuple[float, int, int]]:
    """Return (cosine, earlier position, later position), the closest pairs first.

    A photo is paired only with its closest earlier copy, so a burst of n gives n - 1 pairs.
    """
    kept = PhotoNotes(gallery, "copies", _NOTE)
    notes, reach = kept.notes, copy_reach(gallery)
    orphaned = (notes["original"] != NOBODY) & (kept.positions(notes["original"]) < 0)
    if len(stale := np.flatnonzero(~kept.found | (notes["reach"] > reach) | orphaned)):
        # A later photo's note has to cover these too, so none may reach further than this search.
        wider = 1 - _SLACK * (1 - reach)
        notes["reach"], notes[stale] = notes["reach"].clip(wider), (wider, NOBODY, 0)
        if gallery.is_indexed and len(stale) > _SCREENED_FROM * len(notes):
            stale = stale[_may_have_copies(gallery, partners, wider)[stale]]
        _search(gallery, kept, stale, wider, progress)
        kept.found[:] = True
        kept.save()
    later = np.flatnonzero(notes["cosine"] >= reach)
    earlier, cosines = kept.positions(notes["original"][later]), notes["cosine"][later].clip(max=1)
    return sorted(zip(cosines.tolist(), earlier.tolist(), later.tolist(), strict=True))[::-1]


def _search(
    gallery: Gallery, kept: PhotoNotes, asked: Ints, reach: float, progress: Progress
) -> None:
    originals, closeness = kept.notes["original"], kept.notes["cosine"]
    for batch in batches(asked.tolist(), "Comparing photos", progress, _BATCH):
        found = neighbours(gallery, np.array(batch), gallery.everything, reach)
        for position, (copies, cosines, *_) in zip(batch, found, strict=True):
            if not len(copies):
                continue
            best = np.where(copies < position, cosines, -1).argmax()
            if copies[best] < position and cosines[best] > closeness[position]:
                originals[position], closeness[position] = kept.keys[copies[best]], cosines[best]
            later = (copies > position) & (cosines > closeness[copies])
            originals[copies[later]], closeness[copies[later]] = kept.keys[position], cosines[later]


def _may_have_copies(gallery: Gallery, partners: Partners, reach: float) -> Mask:
    least = FIRST_NETWORK_COPY if gallery.encoder.card.partner else reach
    return 1 - partners.among_all[1] < _SKETCH_STRETCH * (1 - least)
