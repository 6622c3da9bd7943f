"""Encode the previews that a collection stores, and thumbnails for pages."""

import base64
import io

from PIL import Image

from heritage_retrieval.errors import PhotoError
from heritage_retrieval.images.decode import PhotoSource, read_photo


def preview_bytes(image: Image.Image) -> bytes:
    """Return an RGB picture as a JPEG without EXIF, XMP, profile or comment."""
    buffer = io.BytesIO()
    # The comment is the one field that Pillow copies from `image.info` unasked.
    image.save(buffer, "JPEG", quality=90, comment=b"")
    return buffer.getvalue()


def thumbnail_uri(photo: PhotoSource | None, side: int) -> str | None:
    """Return a data URI of the pixels alone, so that no GPS position travels with a page."""
    if photo is None:
        return None
    try:
        picture = read_photo(photo, side)
    except PhotoError:
        return None
    jpeg = io.BytesIO()
    picture.save(jpeg, "JPEG", quality=80)
    return "data:image/jpeg;base64," + base64.b64encode(jpeg.getvalue()).decode()
