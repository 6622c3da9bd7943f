"""Read any supported file as an upright sRGB picture."""

import io
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import BinaryIO

from PIL import Image

from heritage_retrieval.errors import PhotoError
from heritage_retrieval.images import formats
from heritage_retrieval.images.addresses import file_and_page
from heritage_retrieval.images.limits import check_pages
from heritage_retrieval.names import printable

# Pillow warns about damaged EXIF in photos that decode well. `catch_warnings` is not thread-safe.
warnings.filterwarnings("ignore", category=UserWarning, module=r"PIL\.")

# Each module has `read(file, kind, long_side)` and is imported when its format is first met.
_DECODERS = {
    "TIFF": "tiff",
    "HEIF": "heif",
    "RAW": "raw",
    "JPEG2000": "jpeg2000",
    "JXL": "jpegxl",
    "PSD": "psd",
    "PDF": "pdf",
}
# These also take a `page`, and have `later_pages(file)`.
_PAGED = ("TIFF", "PDF")


PhotoSource = Path | bytes | Image.Image
"""A file, its content, or a picture from `memory.as_picture`."""


def read_photo(source: PhotoSource, long_side: int) -> Image.Image:
    """Return an upright RGB picture without metadata, at most `long_side` px, never enlarged.

    A path may name a page, as `album.tif#page=2`. A page of a PDF is drawn at `long_side`.

    Safe to call from many threads, which share one memory budget. Pass a large file as a path:
    it is then read piece by piece.

    Raises:
        PhotoError: The file is unreadable, damaged, too large or no photo.
    """
    if isinstance(source, Image.Image):
        from heritage_retrieval.images.decoders.pillow import read_loaded

        return read_loaded(source, long_side)
    page = None
    if not isinstance(source, bytes):
        path, page = file_and_page(source)
        source = Path(path)
    with _decoding(source) as (file, kind):
        if page is None:
            return _decoder(kind).read(file, kind, long_side)
        if kind not in _PAGED:
            raise PhotoError(f"the file has no page {page}")
        return _decoder(kind).read(file, kind, long_side, page)


def later_pages(path: Path) -> Sequence[int]:
    """Return the pages, counted from 1, that hold a further picture after the file's first.

    Raises:
        PhotoError: The file is unreadable or damaged, or has too many pages.
    """
    with _decoding(path) as (file, kind):
        pages = _decoder(kind).later_pages(file) if kind in _PAGED else []
    check_pages(len(pages) + 1)
    return pages


def _decoder(kind: str) -> ModuleType:
    return import_module(f"{__package__}.decoders.{_DECODERS.get(kind, 'pillow')}")


@contextmanager
def _decoding(source: Path | bytes) -> Iterator[tuple[BinaryIO, str]]:
    """Yield the open file and its format, and turn what a decoder raises into a reason."""
    with _opened(source) as file:
        head = file.read(formats.HEAD_BYTES)
        kind = formats.format_of(head)
        if kind is None:
            raise PhotoError(formats.NOT_A_PHOTO if head else formats.EMPTY)
        file.seek(0)
        try:
            yield file, kind
        except (PhotoError, ImportError):
            raise
        except MemoryError as error:
            raise PhotoError("there is not enough free memory to decode it") from error
        except Exception as error:  # on damaged input, codecs raise every kind of exception
            detail = printable(" ".join(str(error).split())[:120])
            reason = f"a truncated, damaged or unsupported {kind} file ({detail})"
            raise PhotoError(reason) from error


@contextmanager
def _opened(source: Path | bytes) -> Iterator[BinaryIO]:
    if isinstance(source, bytes):
        yield io.BytesIO(source)
        return
    try:
        if source.exists() and not source.is_file():  # opening a pipe would wait for ever
            raise PhotoError(formats.NOT_A_FILE)
        with source.open("rb") as file:
            yield file
    except OSError as error:
        raise PhotoError(formats.unreadable(error)) from error
