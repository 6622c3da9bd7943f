"""What a picture is known by, whatever file holds it and however that file is tagged."""

import hashlib
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from PIL.Image import Image

PROVISIONAL = "preview "
"""How a digest begins that was taken from a stored preview, for want of the original."""


def pixel_digest(photo: "Image") -> str:
    """Hash a photo that was decoded at `PREVIEW_SIDE`."""
    digest = hashlib.sha256(f"{photo.width} x {photo.height}".encode())
    digest.update(photo.tobytes())
    return digest.hexdigest()


def preview_digest(preview: bytes) -> str:
    """Hash an encoded preview. Equal pixels give equal previews."""
    return PROVISIONAL + hashlib.sha256(preview).hexdigest()


def stored_preview_digest(preview: Path) -> str:
    """Return `preview_digest` of the file, or one that no other photo has if the file is lost."""
    try:
        return preview_digest(preview.read_bytes() or preview.name.encode())
    except OSError:
        return preview_digest(preview.name.encode())


def is_final(digest: str | None) -> bool:
    return digest is not None and not digest.startswith(PROVISIONAL)
