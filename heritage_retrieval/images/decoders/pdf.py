"""The pages of a PDF, drawn by PDFium.

Each is drawn in a process of its own. A PDF of 2 kB can unfold into a billion shapes, and PDFium
can neither be stopped nor be given a limit.
"""

import io
import subprocess
import sys
import threading
from contextlib import closing
from pathlib import Path
from typing import Any, BinaryIO

import pypdfium2
from PIL import Image

from heritage_retrieval.errors import PhotoError
from heritage_retrieval.images.finish import finish, fitted
from heritage_retrieval.images.limits import SHARED_BYTES, room_for

MAX_SECONDS = 30
_PROGRAM = Path(__file__).with_name("pdf_page.py")
_one_at_a_time = threading.Lock()  # PDFium must never run in two threads.


def read(file: BinaryIO, kind: str, long_side: int, page: int = 1) -> Image.Image:
    command = [sys.executable, "-P", str(_PROGRAM), str(page), str(long_side)]
    given: dict[str, Any] = (
        {"input": file.read()} if isinstance(file, io.BytesIO) else {"stdin": file}
    )
    try:
        with room_for((1, 1), SHARED_BYTES / 2):
            drawn = subprocess.run(command, capture_output=True, timeout=MAX_SECONDS, **given)
    except subprocess.TimeoutExpired:
        reason = f"drawing the page is past the limit of {MAX_SECONDS} seconds; save it as TIFF"
        raise PhotoError(reason) from None
    if drawn.returncode:
        raise PhotoError(drawn.stdout.decode() or "a truncated, damaged or locked PDF file")
    size, _, pixels = drawn.stdout.partition(b"\n")
    width, height = map(int, size.split())
    picture = Image.frombytes("RGB", (width, height), pixels)
    return finish(picture, fitted(picture.size, long_side))


def later_pages(file: BinaryIO) -> range:
    with _one_at_a_time, closing(pypdfium2.PdfDocument(file)) as document:
        return range(2, len(document) + 1)
