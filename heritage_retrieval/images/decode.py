"""Read any supported file as an upright sRGB picture."""

import io
from pathlib import Path

from PIL import Image, ImageOps

from heritage_retrieval.errors import PhotoError


def read_photo(source: Path | bytes, long_side: int) -> Image.Image:
    """Return an upright RGB picture without metadata, at most `long_side` px, never enlarged."""
    try:
        with Image.open(io.BytesIO(source) if isinstance(source, bytes) else source) as image:
            image.thumbnail((long_side, long_side))
            return ImageOps.exif_transpose(image).convert("RGB")
    except OSError as error:
        raise PhotoError(str(error)) from error
