"""Verify a collection, and remake what can be made again."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from heritage_retrieval.arrays import Ints
from heritage_retrieval.changes.model_repair import remake_model
from heritage_retrieval.classifier.fitting import fit_and_save
from heritage_retrieval.classifier.stored_heads import is_due, load_head, load_hints
from heritage_retrieval.encoders.repair import is_sound_model
from heritage_retrieval.errors import CollectionError, PhotoError
from heritage_retrieval.images.decode import read_photo
from heritage_retrieval.images.identity import pixel_digest
from heritage_retrieval.images.prepare import PREVIEW_SIDE
from heritage_retrieval.images.preview import preview_bytes
from heritage_retrieval.names import counted
from heritage_retrieval.progress import Progress
from heritage_retrieval.results import Checked
from heritage_retrieval.search.embedding import embed_previews, photo_hash, read_preview
from heritage_retrieval.search.gallery import Gallery
from heritage_retrieval.storage.availability import is_available
from heritage_retrieval.storage.previews import Preview, previews_of, write_preview
from heritage_retrieval.storage.records import Entry
from heritage_retrieval.storage.snapshot import Snapshot
from heritage_retrieval.storage.storage import Storage
from heritage_retrieval.workers import batches, in_parallel

_SAME_PHOTO, _AGREEING = 0.85, 3
"""A photo's vector has at least this cosine to its preview's. So many in a row end the search."""


class _Fault(NamedTuple):
    text: str
    mend: Callable[[], object] | None = None
    blocks: bool = False
    """Whether the later checks depend on this part."""


def check(storage: Storage, progress: Progress, *, repair: bool) -> Checked:
    """List the faults, or with `repair` mend those that can be. The caller then holds the lock."""
    gallery = Gallery(storage, storage.store.latest())
    problems, repaired = [], []
    for fault in _faults(gallery, progress):
        if repair and fault.mend:
            try:
                fault.mend()
                repaired.append(fault.text)
                continue
            except CollectionError as error:
                problems.append(f"{fault.text} {error}")
        else:
            problems.append(
                fault.text + (" `heritage check --repair` may mend it." * bool(fault.mend))
            )
        if fault.blocks:
            break
    entries = gallery.all_entries()
    unavailable = sorted(e.path for e in entries if not is_available(e, gallery.folder))
    return Checked(not problems, len(gallery.photos), problems, repaired, unavailable)


def _faults(snapshot: Gallery, progress: Progress) -> Iterator[_Fault]:
    """Yield faults in an order in which each one's remedy needs only the parts before it."""
    storage, revision = snapshot.storage, snapshot.revision
    if damage := storage.store.damage():
        yield _Fault(f"The database is damaged ({damage[0]}). Restore it from a copy.", blocks=True)
    for positions in batches(range(len(snapshot.photos)), "Checking previews", progress):
        batch = snapshot.entries(np.array(positions))
        previews = previews_of(storage.store, storage.folder, (entry.photo for entry in batch))
        sound = in_parallel(_is_sound, [previews[entry.photo] for entry in batch])
        for entry, is_sound in zip(batch, sound, strict=True):
            if not is_sound:
                text = f"The preview of {entry.path} is missing or damaged."
                yield _Fault(text, partial(_remake_preview, storage, entry))
    if not revision.model or not (len(snapshot.photos) or snapshot.stored_styles):
        return
    if not is_sound_model(storage.folder.models / revision.model, revision.model):
        text = f"The model {revision.model} is missing or damaged."
        yield _Fault(text, partial(remake_model, snapshot, progress), blocks=True)
    if lost := _lost_vectors(snapshot):
        text = f"The vectors of {counted(len(lost), 'photo')} are missing or damaged."
        yield _Fault(text, partial(_remake_vectors, snapshot, lost, progress), blocks=True)
    if snapshot.candidates and (lost or not _head_fits(snapshot)):
        yield _Fault("The head that names styles needs refitting.", partial(_refit, snapshot))
    if snapshot.is_indexed and (lost or not _index_fits(snapshot)):
        yield _Fault("The search index is damaged or out of date.", partial(_reindex, snapshot))


def _is_sound(preview: Preview) -> bool:
    try:
        content = preview.content()
        if preview.checksum is None:
            read_photo(content, 32)
    except (CollectionError, PhotoError):
        return False
    return True


def _remake_preview(storage: Storage, entry: Entry) -> None:
    try:
        photo = read_photo(Path(entry.path), PREVIEW_SIDE)
        if photo_hash(Path(entry.path)) != entry.sha256 and pixel_digest(photo) != entry.pixels:
            raise PhotoError("it has changed")
        checksum = write_preview(storage.folder, entry.sha256, preview_bytes(photo))
        storage.store.pictures.set_previews({entry.photo: checksum})
    except PhotoError as error:
        raise CollectionError(
            f"Its original cannot be used ({error}). Connect its drive, or `heritage remove` it."
        ) from error


def _lost_vectors(snapshot: Snapshot) -> list[int]:
    """Removed photos count too, since `undo` and the saved workings use their vectors."""
    model = snapshot.revision.model
    snapshot.storage.vectors.reload(model)
    photos = np.union1d(snapshot.photos, np.array(snapshot.store.with_vector(model), np.int64))
    sound = photos[snapshot.file.sound(photos)]
    return sorted({*np.setdiff1d(photos, sound).tolist(), *_foreign_vectors(snapshot, sound)})


def _foreign_vectors(snapshot: Snapshot, photos: Ints) -> Iterator[int]:
    """Yield those that came, before there were checksums, from another copy of the collection.

    Two copies differ in the photos that were added last, so the search goes backwards from there.
    """
    revision = snapshot.revision
    last = snapshot.store.marks(revision.id, "inherited").get(revision.model)
    if last is None or snapshot.encoder.card.descriptor:  # A preview's colours differ too much.
        return
    inherited, agreeing = photos[photos <= int(last)], 0
    for photo in inherited[::-1].tolist():
        with suppress(CollectionError):  # A damaged preview has been reported.
            preview = previews_of(snapshot.store, snapshot.folder, [photo])[photo]
            vector = snapshot.encoder.embed(read_preview(preview), alone=True)
            if vector @ snapshot.file[np.array([photo])][0] < _SAME_PHOTO:
                agreeing = 0
                yield photo
            elif (agreeing := agreeing + 1) == _AGREEING:
                return


def _remake_vectors(snapshot: Snapshot, lost: list[int], progress: Progress) -> None:
    held = np.isin(lost, snapshot.photos)
    snapshot.storage.vectors.forget(snapshot.revision.model, np.array(lost)[~held].tolist())
    embed_previews(snapshot.storage, snapshot.encoder, np.array(lost)[held].tolist(), progress)


def _index_fits(gallery: Gallery) -> bool:
    from heritage_retrieval.search.index import is_sound

    return is_sound(gallery, gallery.everything)


def _reindex(gallery: Gallery) -> None:
    gallery.storage.vectors.index_file(gallery.revision.model).unlink(missing_ok=True)
    _ = gallery.index


def _head_fits(snapshot: Snapshot) -> bool:
    if is_due(snapshot):
        return True
    try:
        load_hints(snapshot)
        return not snapshot.styles or load_head(snapshot).styles.tolist() == list(snapshot.styles)
    except CollectionError:
        return False


def _refit(snapshot: Snapshot) -> None:
    snapshot.storage.vectors.workings_file(snapshot.revision.model).unlink(missing_ok=True)
    fit_and_save(snapshot)
