"""A stored preview, and the checksum that the database holds for it."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

from heritage_retrieval.errors import CollectionError
from heritage_retrieval.storage.folder import Folder
from heritage_retrieval.storage.store import Store


class Preview(NamedTuple):
    path: Path
    checksum: int | None
    """None for a photo from format 1, until its original is next read."""

    def content(self) -> bytes:
        """Return the JPEG, or raise `CollectionError` if it is not the one that was written."""
        try:
            content = self.path.read_bytes()
        except OSError as error:
            raise damaged(self.path, error.strerror) from error
        if self.checksum not in (None, crc32(content)):
            raise damaged(self.path, "its checksum is wrong")
        return content


def damaged(preview: Path, cause: object) -> CollectionError:
    return CollectionError(
        f"The preview {preview} is damaged ({cause}). Run `heritage check --repair`."
    )


def previews_of(store: Store, folder: Folder, photos: Iterable[int]) -> dict[int, Preview]:
    rows = store.pictures.previews(photos)
    return {photo: Preview(folder.preview(sha256), checksum) for photo, sha256, checksum in rows}


def write_preview(folder: Folder, sha256: str, content: bytes) -> int:
    """Return the checksum, for the caller to record."""
    path = folder.preview(sha256)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return crc32(content)
