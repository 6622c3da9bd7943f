"""Embed photos from outside a collection, and the previews inside one."""

import hashlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, cast

from PIL import Image

from heritage_retrieval.arrays import Floats
from heritage_retrieval.encoders.exported import Encoder
from heritage_retrieval.errors import PhotoError
from heritage_retrieval.images.addresses import address_hash
from heritage_retrieval.images.decode import PhotoSource, read_photo
from heritage_retrieval.images.identity import pixel_digest
from heritage_retrieval.images.prepare import PREVIEW_SIDE
from heritage_retrieval.progress import Progress
from heritage_retrieval.storage.previews import Preview, damaged, previews_of
from heritage_retrieval.storage.storage import Storage
from heritage_retrieval.workers import in_parallel, slow_batches


class Embedded(NamedTuple):
    sha256: str
    vector: Floats
    pixels: str
    """Their digest, which finds the photo in a collection however its file is tagged."""


def photo_hash(source: PhotoSource) -> str:
    """Return the hash of the file, or "" for a picture that has none."""
    if isinstance(source, Image.Image):
        return ""
    try:
        if isinstance(source, Path):
            return address_hash(source)
        return hashlib.sha256(source).hexdigest()
    except OSError as error:
        raise PhotoError(f"cannot be read ({error.strerror})") from error


def embed_photos(
    encoder: Encoder, sources: Sequence[PhotoSource], progress: Progress
) -> list[Embedded | PhotoError]:
    """Return, in order, each photo's unit vector and hashes, or why it cannot be read."""
    alone = len(sources) == 1

    def embed(source: PhotoSource) -> Embedded:
        photo = read_photo(source, PREVIEW_SIDE)
        return Embedded(photo_hash(source), encoder.embed(photo, alone=alone), pixel_digest(photo))

    parts = slow_batches(sources, "Reading photos", progress)
    return [result for batch, tick in parts for result in in_parallel(embed, batch, tick=tick)]


def embed_previews(
    storage: Storage, encoder: Encoder, photos: Sequence[int], progress: Progress
) -> None:
    """Store vectors made from the photos' previews, so that the originals may be offline."""
    for batch, tick in slow_batches(photos, "Indexing photos", progress):
        previews = previews_of(storage.store, storage.folder, batch)
        vectors = in_parallel(
            lambda one: encoder.embed(read_preview(one)),
            [*previews.values()],
            encoder.threads,
            tick,
        )
        made = dict(zip(previews, cast(Iterator[Floats], vectors), strict=True))
        storage.vectors.put(encoder.card.fingerprint, made)


def read_preview(preview: Preview | Path) -> Image.Image:
    """Decode a stored preview. One that is given by its path alone is not checked."""
    checked = preview if isinstance(preview, Preview) else Preview(preview, None)
    try:
        return read_photo(checked.content(), PREVIEW_SIDE)
    except PhotoError as error:
        raise damaged(checked.path, error) from error
