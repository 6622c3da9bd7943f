"""Find what the picture in a file is known by."""

from pathlib import Path

from heritage_retrieval.images.decode import read_photo
from heritage_retrieval.images.identity import pixel_digest, preview_digest
from heritage_retrieval.images.prepare import PREVIEW_SIDE
from heritage_retrieval.images.preview import preview_bytes


def digests_of(path: Path) -> tuple[str, str]:
    """Return the digests of a file's pixels and of its preview, or raise `PhotoError`."""
    photo = read_photo(path, PREVIEW_SIDE)
    return pixel_digest(photo), preview_digest(preview_bytes(photo))
