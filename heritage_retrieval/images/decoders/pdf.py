"""The pages of a PDF, drawn by PDFium."""

import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import BinaryIO

import pypdfium2
from PIL import Image
from pypdfium2 import raw

from heritage_retrieval.errors import PhotoError
from heritage_retrieval.images.finish import finish, fitted
from heritage_retrieval.images.limits import room_for

_PICTURES = (raw.FPDF_PAGEOBJ_IMAGE, raw.FPDF_PAGEOBJ_PATH, raw.FPDF_PAGEOBJ_SHADING)
_one_at_a_time = threading.Lock()  # PDFium must never run in two threads.


def read(file: BinaryIO, kind: str, long_side: int, page: int = 1) -> Image.Image:
    with _opened(file) as document:
        if page > len(document):
            raise PhotoError(f"the file has no page {page}")
        sheet = document[page - 1]
        parts = list(sheet.get_objects(_PICTURES))
        if not parts:
            raise PhotoError("a page without a picture")
        sizes = [part.get_px_size() for part in parts if isinstance(part, pypdfium2.PdfImage)]
        with room_for(max(sizes, key=lambda size: size[0] * size[1], default=(1, 1)), 4):
            picture = sheet.render(long_side / max(sheet.get_size()), draw_annots=False).to_pil()
            return finish(picture.convert("RGB"), fitted(picture.size, long_side))


def later_pages(file: BinaryIO) -> range:
    with _opened(file) as document:
        return range(2, len(document) + 1)


@contextmanager
def _opened(file: BinaryIO) -> Iterator[pypdfium2.PdfDocument]:
    with _one_at_a_time:
        try:
            document = pypdfium2.PdfDocument(file)
        except pypdfium2.PdfiumError as error:
            if error.err_code == raw.FPDF_ERR_PASSWORD:
                raise PhotoError("a PDF that needs a password; save a copy without one") from error
            raise
        with closing(document):
            yield document
