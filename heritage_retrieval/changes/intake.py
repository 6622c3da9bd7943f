"""Read files into a collection as previews and vectors, without making them visible yet."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from PIL import Image

from heritage_retrieval.arrays import Floats
from heritage_retrieval.encoders.exported import Encoder
from heritage_retrieval.errors import PhotoError
from heritage_retrieval.images.decode import read_photo
from heritage_retrieval.images.prepare import PREVIEW_SIDE
from heritage_retrieval.images.preview import preview_bytes
from heritage_retrieval.progress import Progress
from heritage_retrieval.search.embedding import photo_hash
from heritage_retrieval.sources.listing import Item
from heritage_retrieval.storage.records import SeenFile
from heritage_retrieval.storage.storage import Storage
from heritage_retrieval.workers import batches, in_parallel


def take_in(
    storage: Storage, items: Sequence[Item], encoder: Encoder | None, progress: Progress
) -> dict[str, int | PhotoError]:
    """Return each path's photo, or why it is none. Only content that is new gets decoded.

    Without an encoder, as before training, vectors are left for later.
    """

    def decode(job: tuple[str, Item]) -> Floats | None:
        photo = read_photo(Path(job[1].path), PREVIEW_SIDE)
        write_preview(storage, job[0], photo)
        return encoder.embed(photo) if encoder else None

    def decode_all(new: dict[str, Item]) -> Iterable[Floats | PhotoError | None]:
        return in_parallel(decode, list(new.items()))

    found = dict[str, int | PhotoError]()
    for batch in batches(items, "Reading photos", progress):
        hashes = list(in_parallel(photo_hash, [Path(item.path) for item in batch]))
        found |= record(storage, encoder, batch, hashes, decode_all)
    return found


def record(
    storage: Storage,
    encoder: Encoder | None,
    batch: Sequence[Item],
    hashes: Sequence[str | PhotoError],
    decode: Callable[[dict[str, Item]], Iterable[Floats | PhotoError | None]],
) -> dict[str, int | PhotoError]:
    """Store one batch. `decode` gets the new photos, writes their previews and yields vectors."""
    store, found = storage.store, dict[str, int | PhotoError]()
    readable = {h: item for h, item in zip(hashes, batch, strict=True) if isinstance(h, str)}
    known = store.photo_ids(readable)
    new = {sha256: item for sha256, item in readable.items() if sha256 not in known}
    results = dict(zip(new, decode(new), strict=True))
    failed = {h: result for h, result in results.items() if isinstance(result, PhotoError)}
    decoded = {h: result for h, result in results.items() if not isinstance(result, PhotoError)}
    store.add_photos(list(decoded))
    known |= store.photo_ids(decoded)
    if encoder and decoded:
        vectors = {known[h]: v for h, v in decoded.items() if v is not None}
        storage.vectors.put(encoder.card.fingerprint, vectors)
    files = []
    for item, sha256 in zip(batch, hashes, strict=True):
        photo = sha256 if isinstance(sha256, PhotoError) else (failed.get(sha256) or known[sha256])
        found[item.path] = photo
        if isinstance(photo, int):
            files.append(SeenFile(item.path, item.size, item.mtime_ns, photo))
    store.add_files(files)
    return found


def write_preview(storage: Storage, sha256: str, photo: Image.Image) -> None:
    store_preview(storage, sha256, preview_bytes(photo))


def store_preview(storage: Storage, sha256: str, content: bytes) -> None:
    path = storage.folder.preview(sha256)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
