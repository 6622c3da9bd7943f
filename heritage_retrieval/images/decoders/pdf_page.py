"""A program that draws one page of the PDF on its standard input: pdf_page.py PAGE LONG_SIDE.

It writes a line with the width and height and then RGB bytes, or it fails and writes the reason.
It imports nothing of this package, so that it starts quickly from any folder.
"""

import io
import os
import sys
import threading
import time
from typing import NoReturn

import pypdfium2
from pypdfium2 import raw

_PICTURES = (raw.FPDF_PAGEOBJ_IMAGE, raw.FPDF_PAGEOBJ_PATH, raw.FPDF_PAGEOBJ_SHADING)
_BASE_BYTES = 500_000_000
_BYTES_A_PIXEL = 8
_MOST_BYTES = 4_000_000_000


class _Watch(threading.Thread):
    """Ends the process once it holds too much memory. macOS enforces no limit by itself."""

    def __init__(self) -> None:
        super().__init__(daemon=True)
        self.limit = _BASE_BYTES

    def run(self) -> None:
        if sys.platform == "win32":
            return
        import resource

        unit = 1 if sys.platform == "darwin" else 1024
        # Linux starts the count at what the parent held.
        before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        while (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) * unit < self.limit:
            time.sleep(0.02)
        _fail(f"drawing the page is past the limit of {self.limit // 10**6:,} MB; save it as TIFF")


def _fail(reason: str) -> NoReturn:
    os.write(sys.stdout.fileno(), reason.encode())
    os._exit(1)


def main(number: int, long_side: int) -> None:
    given = sys.stdin.buffer
    document = pypdfium2.PdfDocument(given if given.seekable() else io.BytesIO(given.read()))
    if number > len(document):
        _fail(f"the file has no page {number}")
    watch = _Watch()
    watch.start()
    page = document[number - 1]
    parts = list(page.get_objects(_PICTURES))
    if not parts:
        _fail("a page without a picture")
    sizes = [part.get_px_size() for part in parts if isinstance(part, pypdfium2.PdfImage)]
    pixels = sum(width * height for width, height in sizes)
    watch.limit = min(_MOST_BYTES, _BASE_BYTES + _BYTES_A_PIXEL * pixels)
    picture = page.render(long_side / max(page.get_size()), draw_annots=False).to_pil()
    sys.stdout.buffer.write(b"%d %d\n" % picture.size + picture.convert("RGB").tobytes())


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
