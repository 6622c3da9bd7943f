"""Tell whether a photo's original is still where it was last seen."""

import os
from functools import lru_cache
from pathlib import Path

from heritage_retrieval.errors import PhotoError
from heritage_retrieval.images import identity
from heritage_retrieval.images.addresses import address_hash, file_and_page
from heritage_retrieval.storage.folder import Folder
from heritage_retrieval.storage.records import Entry


def is_available(entry: Entry, folder: Folder) -> bool:
    """A file that has changed since then is read. A forbidden or offline drive is no error."""
    path, file = Path(entry.path), Path(file_and_page(entry.path)[0])
    if not os.access(file, os.R_OK):
        return False
    try:
        status = file.stat()
        stamp = (status.st_size, status.st_mtime_ns)
        if stamp == entry.seen:
            return not entry.overwritten
        if not file.is_file():
            return False
        if _hash(path, stamp) == entry.sha256:
            return True
        pixels, preview = _digests(path, stamp)
    except (OSError, PhotoError):
        return False
    if identity.is_final(entry.pixels):
        return pixels == entry.pixels
    return preview == identity.stored_preview_digest(folder.preview(entry.sha256))


@lru_cache(maxsize=4096)
def _hash(path: Path, stamp: tuple[int, int]) -> str:
    return address_hash(path)


@lru_cache(maxsize=4096)
def _digests(path: Path, stamp: tuple[int, int]) -> tuple[str, str]:
    # An `add` that finds nothing new should not wait for the decoders to load.
    from heritage_retrieval.images.digests import digests_of

    return digests_of(path)
