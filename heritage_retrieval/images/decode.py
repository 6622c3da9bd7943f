"""Read any supported file as an upright sRGB picture."""

import io
import warnings
from importlib import import_module
from pathlib import Path
from typing import BinaryIO

from PIL import Image

from heritage_retrieval.errors import PhotoError
from heritage_retrieval.images import formats
from heritage_retrieval.names import printable

# Pillow warns about damaged EXIF in photos that decode well. `catch_warnings` is not thread-safe.
warnings.filterwarnings("ignore", category=UserWarning, module=r"PIL\.")

# Each module has `read(file, kind, long_side)` and is imported when its format is first met.
_DECODERS = {"TIFF": "tiff", "HEIF": "heif", "RAW": "raw", "JPEG2000": "jpeg2000"}


def read_photo(source: Path | bytes, long_side: int) -> Image.Image:
    """Return an upright RGB picture without metadata, at most `long_side` px, never enlarged.

    Safe to call from many threads, which share one memory budget. Pass a large file as a path:
    it is then read piece by piece.

    Raises:
        PhotoError: The file is unreadable, damaged, too large or no photo.
    """
    if isinstance(source, bytes):
        return _decode(io.BytesIO(source), long_side)
    try:
        if source.exists() and not source.is_file():  # opening a pipe would wait for ever
            raise PhotoError(formats.NOT_A_FILE)
        with source.open("rb") as file:
            return _decode(file, long_side)
    except OSError as error:
        raise PhotoError(formats.unreadable(error)) from error


def _decode(file: BinaryIO, long_side: int) -> Image.Image:
    head = file.read(formats.HEAD_BYTES)
    kind = formats.format_of(head)
    if kind is None:
        raise PhotoError(formats.NOT_A_PHOTO if head else formats.EMPTY)
    file.seek(0)
    decoder = import_module(f"{__package__}.decoders.{_DECODERS.get(kind, 'pillow')}")
    try:
        return decoder.read(file, kind, long_side)
    except (PhotoError, ImportError):
        raise
    except MemoryError as error:
        raise PhotoError("there is not enough free memory to decode it") from error
    except Exception as error:  # on damaged input, codecs raise every kind of exception
        detail = printable(" ".join(str(error).split())[:120])
        raise PhotoError(f"a truncated, damaged or unsupported {kind} file ({detail})") from error
