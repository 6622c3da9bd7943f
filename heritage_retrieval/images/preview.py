"""Encode the previews that a collection stores."""

import io

from PIL import Image


def preview_bytes(image: Image.Image) -> bytes:
    """Return an RGB picture as a JPEG without EXIF, XMP, profile or comment."""
    buffer = io.BytesIO()
    # The comment is the one field that Pillow copies from `image.info` unasked.
    image.save(buffer, "JPEG", quality=90, comment=b"")
    return buffer.getvalue()
