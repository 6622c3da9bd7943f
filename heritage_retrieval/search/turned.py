"""Find the copies that vectors miss: scans that are turned, mirrored or in a mount."""

from contextlib import suppress
from typing import NamedTuple

import numpy as np

from heritage_retrieval.arrays import Ints, Mask
from heritage_retrieval.errors import CollectionError
from heritage_retrieval.images import scans
from heritage_retrieval.images.miniature import Miniature, is_mounted
from heritage_retrieval.progress import Progress
from heritage_retrieval.search.alike_turned import Pair, alike_when_turned
from heritage_retrieval.storage.miniatures import keep_miniatures, miniatures_file
from heritage_retrieval.storage.photo_notes import NOBODY, PhotoNotes
from heritage_retrieval.storage.previews import Preview, previews_of
from heritage_retrieval.storage.snapshot import Snapshot
from heritage_retrieval.workers import batches, in_parallel

_LINKS = 4
"""So many earlier copies are noted for a photo, which is enough to tie a set together."""
_NOTE = np.dtype(
    [
        ("compared", "?"),
        ("copies", "<u8", _LINKS),
        ("turns", "u1", _LINKS),
        ("reframed", "?", _LINKS),
    ]
)
_READ_TOGETHER = 1024


class TurnedCopy(NamedTuple):
    original: int
    """The position of the one that was added first."""
    copy: int
    difference: str
    """Such as "mirrored", or "turned, in a mount"."""


def turned_copies(snapshot: Snapshot, progress: Progress) -> list[TurnedCopy]:
    """Return the pairs, those of the earliest originals first.

    Each photo is compared with the others once.
    """
    kept = PhotoNotes(snapshot, "turned", _NOTE, of_vectors=False)
    notes, photos = kept.notes, snapshot.photos
    holders, places = np.nonzero(notes["copies"])
    gone = kept.positions(notes["copies"][holders, places]) < 0
    notes["copies"][holders[gone], places[gone]], notes["compared"][holders[gone]] = NOBODY, False
    if not notes["compared"].all():
        miniatures, found = _miniatures(snapshot, progress)
        _compare(snapshot, kept, miniatures, np.flatnonzero(found & ~notes["compared"]), progress)
        kept.found[:] = True
        kept.save()

    links = np.nonzero(notes["copies"])
    ends = zip(kept.positions(notes["copies"][links]).tolist(), links[0].tolist(), strict=True)
    copies = []
    for pair, turn, reframed in zip(
        ends, notes["turns"][links], notes["reframed"][links], strict=True
    ):
        original, copy = sorted(pair, key=photos.__getitem__)
        copies.append(TurnedCopy(original, copy, scans.difference(scans.TURNS[turn], reframed)))
    return sorted(copies, key=lambda pair: (photos[pair.original], photos[pair.copy]))


def _compare(
    snapshot: Snapshot, kept: PhotoNotes, miniatures: Miniature, asked: Ints, progress: Progress
) -> None:
    """A pair with a damaged preview is compared after the repair."""
    notes, mounted, unread = kept.notes, is_mounted(miniatures), list[int]()
    candidates = alike_when_turned(miniatures, asked, progress)
    for batch in batches(candidates, "Comparing turned copies", progress):
        verdicts = _confirmed(snapshot, miniatures, list(batch))
        for (one, other, turn), is_copy in zip(batch, verdicts, strict=True):
            copies = notes["copies"][other]
            if is_copy is None:
                unread += one, other
            elif is_copy and kept.keys[one] not in copies and copies.min() == NOBODY:
                copies[place := copies.argmin()] = kept.keys[one]
                notes["turns"][other, place] = scans.TURNS.index(turn)
                notes["reframed"][other, place] = mounted[one] != mounted[other]
    notes["compared"][asked[~np.isin(asked, unread)]] = True


def _confirmed(snapshot: Snapshot, miniatures: Miniature, pairs: list[Pair]) -> list[object]:
    """Tell whether each pair shows one photograph, or give None if a preview is damaged."""
    photos = {position: int(snapshot.photos[position]) for pair in pairs for position in pair[:2]}
    previews = previews_of(snapshot.store, snapshot.folder, photos.values())

    def confirm(pair: Pair) -> bool | None:
        with suppress(CollectionError, OSError):
            one, other = (
                scans.opening(previews[photos[end]].content(), miniatures[end]) for end in pair[:2]
            )
            return scans.are_one_scan(one, pair[2], other)
        return None

    return list(in_parallel(confirm, pairs))


def _miniatures(snapshot: Snapshot, progress: Progress) -> tuple[Miniature, Mask]:
    """Return them by position, and which there are. Those that `add` did not store are made now."""
    miniatures, found = miniatures_file(snapshot.storage).read(snapshot.photos, snapshot.hash_keys)
    miniatures[~found] = 0
    missing = np.sort(snapshot.photos[~found]).tolist()
    for batch in batches(missing, "Reading previews", progress, _READ_TOGETHER):
        previews = previews_of(snapshot.store, snapshot.folder, batch)
        results = zip(previews, in_parallel(_from_preview, [*previews.values()]), strict=True)
        made = {photo: result for photo, result in results if isinstance(result, np.ndarray)}
        keep_miniatures(snapshot.storage, made)
        for photo, miniature in made.items():
            miniatures[position := snapshot.positions[photo]], found[position] = miniature, True
    return miniatures, found


def _from_preview(preview: Preview) -> Miniature | None:
    """A damaged preview is for `check` to report."""
    with suppress(CollectionError, OSError):
        return scans.preview_miniature(preview.content())
    return None
