"""Tell a photo's size in pixels without decoding it."""

import warnings
from pathlib import Path

from PIL import ExifTags, Image

_FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "GIF", "BMP", "TIFF")
_SIDEWAYS = (5, 6, 7, 8)

# Pillow's limit guards decoding, for which `limits.py` has its own.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


def upright_size(path: Path) -> tuple[int, int] | None:
    """Return width and height as the photo is shown, or None if its header does not tell."""
    try:
        with Image.open(path, formats=_FORMATS) as image:
            if image.format == "TIFF":  # Pillow turns it itself. A raw file opens as a thumbnail.
                return image.size if path.suffix.lower() in (".tif", ".tiff") else None
            sideways = image.getexif().get(ExifTags.Base.Orientation) in _SIDEWAYS
            return (image.height, image.width) if sideways else image.size
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError):
        return None
