"""Read files into a collection as previews and vectors, without making them visible yet."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

import numpy as np
from PIL.Image import Image

from heritage_retrieval.arrays import Floats
from heritage_retrieval.changes.draft import Draft
from heritage_retrieval.changes.removals import REMOVED, removed_among
from heritage_retrieval.encoders.exported import Encoder
from heritage_retrieval.errors import PhotoError
from heritage_retrieval.images import identity
from heritage_retrieval.images.decode import read_photo
from heritage_retrieval.images.miniature import Miniature, miniature_of
from heritage_retrieval.images.prepare import PREVIEW_SIDE
from heritage_retrieval.images.preview import preview_bytes
from heritage_retrieval.search.embedding import photo_hash
from heritage_retrieval.search.patch_codes import Codes, codes_file, encoded
from heritage_retrieval.sources.listing import Item
from heritage_retrieval.storage.miniatures import keep_miniatures
from heritage_retrieval.storage.previews import write_preview
from heritage_retrieval.storage.records import SeenFile
from heritage_retrieval.workers import Tick, in_parallel, slow_batches

Found = dict[str, int | PhotoError]
"""By path or by hash: the photo that a file holds, or why it gives none."""


class Embedding(NamedTuple):
    vector: Floats | None = None
    codes: Codes | None = None
    """The patch map, for searches by a detail, if it came with the vector."""


class Decoded(NamedTuple):
    pixels: str
    """Their digest."""
    preview: bytes
    miniature: Miniature
    embed: Callable[[], Embedding]
    """Called only for a picture that is new."""


class _Picture(NamedTuple):
    pixels: str
    photo: int | None = None
    """None for a new one."""
    embedding: Embedding = Embedding()
    checksum: int | None = None
    miniature: Miniature = np.empty(0, np.int8)


def take_in(draft: Draft, items: Sequence[Item], encoder: Encoder | None) -> Found:
    """Find each path's photo. Only new content is decoded, and only a new picture is embedded.

    Without an encoder, as before training, vectors are left for later.
    """

    def decode(item: Item) -> Decoded:
        photo = read_photo(Path(item.path), PREVIEW_SIDE)
        digest, preview = identity.pixel_digest(photo), preview_bytes(photo)
        return Decoded(digest, preview, miniature_of(photo), partial(_embed, encoder, photo))

    found = Found()
    for batch, tick in slow_batches(items, "Reading photos", draft.progress):
        hashes = list(in_parallel(photo_hash, [Path(item.path) for item in batch]))
        found |= record(draft, batch, hashes, decode, encoder.threads if encoder else 0, tick)
    return found


def _embed(encoder: Encoder | None, photo: Image) -> Embedding:
    if not encoder:
        return Embedding()
    if encoder.card.descriptor:  # Its patch map takes many times as long as its vector.
        return Embedding(encoder.embed(photo))
    vector, patches = encoder.describe(photo)
    return Embedding(vector, encoded(patches))


def record(
    draft: Draft,
    batch: Sequence[Item],
    hashes: Sequence[str | PhotoError],
    decode: Callable[[Item], Decoded],
    threads: int = 0,
    tick: Tick | None = None,
) -> Found:
    """Store one batch, given the hash of each file. Returns the photos by path."""
    pictures = draft.store.pictures
    # Of two copies, one that was named by itself comes last and so stands for both.
    pairs = sorted(zip(hashes, batch, strict=True), key=lambda pair: pair[1].named)
    files = {sha256: item for sha256, item in pairs if isinstance(sha256, str)}
    known = pictures.by_hash(files)
    digests = pictures.pixels(known.values())
    unsure = {h: photo for h, photo in known.items() if not identity.is_final(digests[photo])}
    _identify(draft, {photo: files[h] for h, photo in unsure.items()}, digests, decode)
    new = {sha256: item for sha256, item in files.items() if sha256 not in known}
    by_hash = Found(known) | _take_new(draft, new, decode, threads, tick)

    found, seen = Found(), []
    for item, sha256 in zip(batch, hashes, strict=True):
        found[item.path] = photo = by_hash[sha256] if isinstance(sha256, str) else sha256
        if isinstance(photo, int):
            seen.append(SeenFile(item.path, item.size, item.mtime_ns, photo))
    unrecorded = new.keys() - pictures.by_hash(new).keys()
    others = {h: photo for h in unrecorded if isinstance(photo := by_hash[h], int)}
    pictures.add_files(seen, others)
    return found


def _identify(
    draft: Draft,
    files: Mapping[int, Item],
    provisional: Mapping[int, str | None],
    decode: Callable[[Item], Decoded],
) -> None:
    """Hash the pixels of photos from format 1. Those with the same preview are their twins."""
    pictures = draft.store.pictures
    results = in_parallel(lambda item: decode(item)[:2], list(files.values()))
    read = {p: one for p, one in zip(files, results, strict=True) if isinstance(one, tuple)}
    if not read:
        return
    # The stored preview is proved sound if the original gives the very same one.
    sound = (p for p, (_, jpeg) in read.items() if identity.preview_digest(jpeg) == provisional[p])
    pictures.set_previews({photo: crc32(read[photo][1]) for photo in sound})
    digests = {photo: pixels for photo, (pixels, _) in read.items()}
    pictures.identify(digests, {provisional[photo] or "": new for photo, new in digests.items()})


def _take_new(
    draft: Draft,
    files: Mapping[str, Item],
    decode: Callable[[Item], Decoded],
    threads: int,
    tick: Tick | None,
) -> Found:
    """Store the pictures in files whose hashes are new. Returns the photos by hash."""
    pictures, removed = draft.store.pictures, removed_among(draft, files)
    jobs = [(h, item) for h, item in files.items() if item.named or h not in removed]
    found = Found.fromkeys(files, PhotoError(REMOVED))
    new, looked = dict[str, str](), dict[str, _Picture]()
    results = in_parallel(partial(_look, draft, decode), jobs, threads, tick)
    for (sha256, _), result in zip(jobs, results, strict=True):
        if isinstance(result, PhotoError):
            found[sha256] = result
            continue
        looked[sha256] = result
        if result.photo is None and new.setdefault(result.pixels, sha256) != sha256:
            draft.folder.preview(sha256).unlink()  # A second file of one new picture.
    if new:
        pictures.add((sha256, pixels, looked[sha256].checksum) for pixels, sha256 in new.items())
    photos = pictures.by_hash(new.values())
    _keep(draft, {photo: looked[sha256].embedding for sha256, photo in photos.items()})
    keep_miniatures(draft.storage, {photo: looked[h].miniature for h, photo in photos.items()})
    old = {picture.photo: picture.pixels for picture in looked.values() if picture.photo}
    if twins := {d: old[p] for p, d in pictures.pixels(old).items() if d and d != old[p]}:
        pictures.identify({}, twins)
    return found | {
        h: picture.photo or photos[new[picture.pixels]] for h, picture in looked.items()
    }


def _keep(draft: Draft, made: Mapping[int, Embedding]) -> None:
    storage, model = draft.storage, draft.revision.model
    storage.vectors.put(model, {p: one.vector for p, one in made.items() if one.vector is not None})
    if codes := {photo: one.codes for photo, one in made.items() if one.codes is not None}:
        codes_file(storage, model, next(iter(codes.values())).shape[:2]).write(codes)


def _look(draft: Draft, decode: Callable[[Item], Decoded], job: tuple[str, Item]) -> _Picture:
    """Decode a file. Unless its picture is known or was removed, write its preview and embed it."""
    sha256, item = job
    decoded = decode(item)
    digests = (decoded.pixels, identity.preview_digest(decoded.preview))
    if known := draft.store.pictures.by_pixels(digests):
        return _Picture(decoded.pixels, known.get(decoded.pixels) or known[digests[1]])
    if not item.named and removed_among(draft, digests):
        raise PhotoError(REMOVED)
    checksum = write_preview(draft.folder, sha256, decoded.preview)
    return _Picture(decoded.pixels, None, decoded.embed(), checksum, decoded.miniature)
