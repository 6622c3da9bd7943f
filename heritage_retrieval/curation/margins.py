"""Tell which labels of a large collection are beyond doubt, going on from the last time.

Each label moves every score, but by no more than √pull times the length of the weights' change, as
the ridge's own matrix measures it (Cauchy-Schwarz). So a photo's note holds bounds, which widen
with each change. It is scored again only when they no longer settle it. Only the neighbours of the
changed photos move by nearly that much, so the others' bounds widen by a measured share of it.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from heritage_retrieval.arrays import Floats, Ints, Mask
from heritage_retrieval.classifier.head import lift
from heritage_retrieval.classifier.ridge import LARGE_GROUP, SummedRidge
from heritage_retrieval.progress import Progress
from heritage_retrieval.search.gallery import Gallery
from heritage_retrieval.storage.photo_notes import PhotoNotes
from heritage_retrieval.workers import in_spans

_NOTE = np.dtype([("style", "<i4"), ("own", "<f4"), ("rival", "<f4"), ("pull", "<f4")])
"""The least that a photo scores for its style, the most for another once boosted, and its pull."""
_STRONG_PULL, _BLOCK = 0.5, 256
_NEIGHBOURS, _FRINGE, _REACH = 64, 16, 16
"""For each changed photo, of about `_REACH` times √n that the index looks at."""
_SAMPLE, _SAFETY, _LEAST_SHARE = 512, 2, 0.15


def beyond_doubt(gallery: Gallery, ridge: SummedRidge, nearest: Floats, progress: Progress) -> Mask:
    """Return the positions that, if left out, are still known and given their own style."""
    kept, labelled = PhotoNotes(gallery, "margins", _NOTE), gallery.columns >= 0
    now = {"styles": ridge.styles, "weights": ridge.weights, "boosts": gallery.head.boosts}
    now["learned"] = ridge.examples.rows
    is_same = all(np.array_equal(kept.shared.get(name, ()), part) for name, part in now.items())
    if not is_same:
        kept.found &= labelled & (kept.notes["style"] == gallery.labels)
        _widen(gallery, ridge, kept)
    sure = kept.found & _settled(gallery, kept.notes, nearest)
    if not is_same:
        order = gallery.stored_order
        _score(gallery, ridge, kept.notes, order[(labelled & ~sure)[order]], progress)
        kept.found, kept.shared = labelled, now
        kept.save()
        sure = labelled & _settled(gallery, kept.notes, nearest)
    return sure


def _settled(gallery: Gallery, notes: NDArray, nearest: Floats) -> Mask:
    head, rest = gallery.head, 1 - notes["pull"].clip(max=_STRONG_PULL)
    own = head.boosts[gallery.columns] * (1 - (1 - notes["own"]).clip(0) / rest)
    known = replace(head, boosts=np.ones(1)).recognises(own[:, None], nearest)
    return known & (own > notes["rival"] / rest) & (notes["pull"] < _STRONG_PULL)


def _widen(gallery: Gallery, ridge: SummedRidge, kept: PhotoNotes) -> None:
    """Make bounds that held for the saved weights hold for the ridge's."""
    if not kept.found.any():
        return
    then, notes, boosts = kept.shared, kept.notes, gallery.head.boosts
    gone = then["learned"][~np.isin(then["learned"], ridge.examples.rows)]
    if len(gone) > LARGE_GROUP:
        kept.found[:] = False
        return
    if len(gone):
        notes["pull"] *= 1 + ridge.joint_pull(gallery.file[gone])
    _, old, new = np.intersect1d(then["styles"], ridge.styles, return_indices=True)
    change = ridge.weights.copy()
    change[:, new] -= then["weights"][:, old]
    lengths, reach = ridge.lengths(change), np.sqrt(notes["pull"])
    changed = np.append(gone, gallery.photos[(gallery.columns >= 0) & ~kept.found])
    reach *= _shares(gallery, changed, change / lengths.clip(1e-9), reach * kept.found)
    notes["own"] -= reach * lengths[gallery.columns]
    notes["rival"] *= (boosts[new] / then["boosts"][old]).max()
    notes["rival"] += reach * _largest_other(boosts * lengths)[gallery.columns]


def _shares(gallery: Gallery, changed: Ints, unit_change: Floats, reach: Floats) -> Floats:
    """Return how much of its `reach` each photo's scores may have moved by.

    Past the neighbours of the photos `changed`, it is twice the most among those that come next.
    """
    shares = np.ones_like(reach)
    if not (0 < len(changed) <= LARGE_GROUP and gallery.index):
        return shares
    count, among = _NEIGHBOURS + _FRINGE, gallery.styled
    found = gallery.index.candidates(
        gallery.file[changed], count, among, _REACH * len(among) ** 0.5
    )
    near, fringe = found[:, :_NEIGHBOURS], found[:, _NEIGHBOURS:]
    # The first photos by content hash are a fair sample.
    sample = np.append(np.setdiff1d(fringe, -1)[:_SAMPLE], gallery.labelled[:_SAMPLE])
    sample = np.setdiff1d(sample[reach[sample] > 0], near)
    if len(sample) > _FRINGE:
        moves = np.abs(lift(gallery.vectors(sample)) @ unit_change).max(axis=1) / reach[sample]
        shares[:] = np.clip(_SAFETY * moves.max(), _LEAST_SHARE, 1)
        shares[near[near >= 0]] = 1
    return shares


def _largest_other(values: Floats) -> Floats:
    largest = np.full_like(values, values.max())
    largest[values.argmax()] = np.delete(values, values.argmax()).max(initial=0)
    return largest


def _score(
    gallery: Gallery, ridge: SummedRidge, notes: NDArray, positions: Ints, progress: Progress
) -> None:
    from heritage_retrieval.classifier.screening import Screen  # ONNX is slow to import.

    screen, boosts = Screen(ridge), gallery.head.boosts
    examples = (np.cumsum(gallery.columns >= 0) - 1)[positions]

    def fill(span: slice) -> None:
        block, (scores, pulls) = positions[span], screen(examples[span])
        own = np.arange(len(block)), gallery.columns[block]
        notes["style"][block], notes["pull"][block] = gallery.labels[block], pulls
        notes["own"][block], scores[own] = scores[own] - screen.error, -np.inf
        notes["rival"][block] = (boosts * (scores + screen.error)).max(axis=1, initial=0)

    in_spans(fill, len(positions), _BLOCK, "Checking labels", progress)
