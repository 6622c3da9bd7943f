"""Keep a removed picture out, whichever file holds it, and after a purge too."""

from collections.abc import Iterable, Sequence

from heritage_retrieval.changes.catalogue_records import records_of
from heritage_retrieval.changes.draft import Draft
from heritage_retrieval.storage.marks import sealed
from heritage_retrieval.storage.records import Entry

REMOVED = "it was removed from the collection; add this file by its own name to bring it back"


def take_out(draft: Draft, entries: Sequence[Entry]) -> None:
    """Remove the photos, and mark every digest by which they could return."""
    pictures, chosen = draft.store.pictures, {entry.photo: entry for entry in entries}
    twins = pictures.twins(chosen)
    others = {twin for group in twins.values() for twin in group} - chosen.keys()
    digests = {digest for _, digest in pictures.digests([*chosen, *others])}
    # A double that stays is the same picture, so it answers for these records too.
    staying = draft.store.entries(draft.base.id, others)
    for photo, group in twins.items():
        for twin in staying.keys() & group:
            records = (*records_of(staying[twin]), *records_of(chosen[photo]))
            draft.edits[twin] = staying[twin] = staying[twin]._replace(records=records)
            draft.marks["published", str(twin)] = None
    draft.edits |= {entry.photo: None for entry in entries}
    draft.marks |= {("removed", sealed(digest)): "" for digest in digests}
    draft.marks |= {("published", str(entry.photo)): None for entry in entries}


def removed_among(draft: Draft, digests: Iterable[str]) -> set[str]:
    """Return those of the pixel digests whose pictures a curator has removed."""
    if not draft.has_removals:
        return set()
    by_seal = {sealed(digest): digest for digest in digests}
    return {by_seal[seal] for seal in draft.store.marks(draft.base.id, "removed", by_seal)}


def removed_photos(draft: Draft, photos: Iterable[int]) -> set[int]:
    digests = draft.store.pictures.digests(photos) if draft.has_removals else []
    removed = removed_among(draft, (digest for _, digest in digests))
    return {photo for photo, digest in digests if digest in removed}
