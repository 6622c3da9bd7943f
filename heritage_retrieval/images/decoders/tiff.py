"""TIFF and BigTIFF, and the RAW files that look like them."""

import logging
from collections.abc import Iterator
from contextlib import suppress
from typing import BinaryIO

import numpy as np
from PIL import Image
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, TiffFile, TiffPage

from heritage_retrieval.errors import PhotoError
from heritage_retrieval.images import likeness
from heritage_retrieval.images.decoders import streamed
from heritage_retrieval.images.finish import finish, fitted
from heritage_retrieval.images.limits import check_pages, room_for
from heritage_retrieval.images.samples import picture_of, plain_mode, thinning

logging.getLogger("tifffile").setLevel(logging.CRITICAL)

_STREAMED_COMPRESSIONS = {
    COMPRESSION.NONE,
    COMPRESSION.CCITTRLE,
    COMPRESSION.CCITTFAX3,
    COMPRESSION.CCITTFAX4,
    COMPRESSION.LZW,
    COMPRESSION.JPEG,
    COMPRESSION.ADOBE_DEFLATE,
    COMPRESSION.DEFLATE,
    COMPRESSION.PACKBITS,
}
_SENSOR_DATA = {PHOTOMETRIC.CFA, PHOTOMETRIC.LINEAR_RAW}
_SHOWN_COLOURS = {PHOTOMETRIC.RGB, PHOTOMETRIC.YCBCR, PHOTOMETRIC.MINISBLACK}
_SMALLEST_PLATE = 32


def read(file: BinaryIO, kind: str, long_side: int, page: int | None = None) -> Image.Image:
    """Read `page`, counted from 1, or else the first that is not a thumbnail of another."""
    with TiffFile(file, name="photo") as tiff:
        if page is not None:
            try:
                chosen = tiff.pages[page - 1].aspage()
            except IndexError:
                raise PhotoError(f"the file has no page {page}") from None
            return _picture(file, chosen, long_side)
        if _is_raw(tiff):
            return _raw_picture(file, tiff, long_side)
        return _picture(file, next(_full_pages(tiff), tiff.pages.first), long_side)


def later_pages(file: BinaryIO) -> list[int]:
    with TiffFile(file, name="photo") as tiff:
        if not tiff.pages.is_multipage or _is_raw(tiff):
            return []
        check_pages(len(tiff.pages))
        plate = next(_full_pages(tiff), tiff.pages.first)
        numbers = []
        for index in range(plate.index + 1, len(tiff.pages)):
            # A damaged page counts, so that reading it gives the reason and spoils no other.
            with suppress(Exception):
                page = tiff.pages[index].aspage()
                if not _is_full(page) or _is_smaller_copy(file, page, plate):
                    continue
                plate = page
            numbers.append(index + 1)
        return numbers


def _full_pages(tiff: TiffFile) -> Iterator[TiffPage]:
    return filter(_is_full, (page.aspage() for page in tiff.pages))


def _is_full(page: TiffPage) -> bool:
    return not (page.is_reduced or page.is_mask)


def _is_smaller_copy(file: BinaryIO, page: TiffPage, plate: TiffPage) -> bool:
    """Many programs write thumbnails and pyramid levels without marking them as such."""
    if page.imagewidth > 0.75 * plate.imagewidth or page.imagelength > 0.75 * plate.imagelength:
        return False
    if abs(page.imagewidth * plate.imagelength / plate.imagewidth - page.imagelength) > 2:
        return False
    if max(page.imagewidth, page.imagelength) < _SMALLEST_PLATE:
        return True
    return likeness.look_the_same(*(_picture(file, p, likeness.SIDE) for p in (plate, page)))


def _first_and_nested(tiff: TiffFile) -> list[TiffPage]:
    return [tiff.pages.first, *(page.aspage() for page in tiff.pages.first.pages or [])]


def _is_raw(tiff: TiffFile) -> bool:
    sensed = any(page.photometric in _SENSOR_DATA for page in _first_and_nested(tiff))
    return sensed or tiff.pages.first.is_dng


def _raw_picture(file: BinaryIO, tiff: TiffFile, long_side: int) -> Image.Image:
    from heritage_retrieval.images.decoders import raw

    first, pages = tiff.pages.first, _first_and_nested(tiff)
    if first.is_dng:  # LibRaw would find out too, but print it
        for page in pages:
            _check_whole(page)
    # LibRaw cannot unpack JPEG XL, in which the preview is often compressed too.
    previews = [page for page in pages if page.photometric in _SHOWN_COLOURS]
    if previews and any(p.compression == COMPRESSION.JPEGXL_DNG for p in pages if not p.is_reduced):
        largest = max(previews, key=lambda page: page.imagewidth)
        with room_for((largest.imagewidth, largest.imagelength), _cost(largest, streams=False)):
            return _unstreamed(largest, long_side, first.tags.valueof("Orientation", 1))
    return raw.read(file, "RAW", long_side)


def _picture(file: BinaryIO, page: TiffPage, long_side: int) -> Image.Image:
    streams = (
        page.bitspersample in (1, 2, 4, 8, 16, 32)
        and page.compression in _STREAMED_COMPRESSIONS
        and page.photometric != PHOTOMETRIC.CIELAB
    )
    with room_for((page.imagewidth, page.imagelength), _cost(page, streams)):
        _check_whole(page)
        if not streams:
            return _unstreamed(page, long_side, page.tags.valueof("Orientation", 1))
        alpha = _has_alpha(page)
        return streamed.read(file, "tiffload_source", long_side, alpha=alpha, page=page.index)


def _unstreamed(page: TiffPage, long_side: int, orientation: int) -> Image.Image:
    size = (page.imagewidth, page.imagelength)
    picture = _thinned(page, thinning(size, long_side), _has_alpha(page))
    return finish(
        picture, fitted(size, long_side), profile=page.iccprofile, orientation=orientation
    )


def _has_alpha(page: TiffPage) -> bool:
    """Film scanners add an infrared band, and tag it as unspecified or not at all."""
    return page.extrasamples[:1] in ((EXTRASAMPLE.ASSOCALPHA,), (EXTRASAMPLE.UNASSALPHA,))


def _check_whole(page: TiffPage) -> None:
    ends = map(sum, zip(page.dataoffsets, page.databytecounts, strict=False))
    if max(ends, default=0) > page.parent.filehandle.size:
        raise PhotoError("a truncated file")


def _cost(page: TiffPage, streams: bool) -> float:
    """Bytes a pixel. One strip or tile is held at a time, but it can be the whole picture."""
    stored = 0 if streams and page.compression == COMPRESSION.NONE else max(page.databytecounts)
    by_row = streams and not page.is_tiled and page.planarconfig == 1
    unpacked = 0 if by_row else page.nbytes / len(page.databytecounts) * page.shaped[0]
    if streams and page.is_tiled:  # libvips keeps a few rows of tiles
        unpacked = page.nbytes * min(1, 4 * page.tilelength / page.imagelength)
    return streamed.COST + (stored + unpacked) / (page.imagewidth * page.imagelength)


def _decodes_to_grey_rgb_or_ink(page: TiffPage) -> bool:
    if page.photometric == PHOTOMETRIC.YCBCR:
        return page.compression == COMPRESSION.JPEG
    return page.photometric in (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.RGB, PHOTOMETRIC.SEPARATED)


def _thinned(page: TiffPage, step: int, alpha: bool) -> Image.Image:
    """Keep every `step`-th pixel of what libvips cannot read: Lab, packed 12 bits, Zstandard."""
    planes, _, height, width, bands = page.shaped
    samples = np.zeros((planes, -(-height // step), -(-width // step), bands), page.dtype)
    for segment, (plane, _, top, left, _), _ in page.segments(maxworkers=1, buffersize=1 << 24):
        if segment is not None:
            part = segment[0, -top % step : height - top : step, -left % step : width - left : step]
            y, x = -(-top // step), -(-left // step)
            samples[plane, y : y + part.shape[0], x : x + part.shape[1]] = part
    pixels = np.dstack(list(samples))
    if page.photometric == PHOTOMETRIC.PALETTE and page.colormap is not None:
        return picture_of(page.colormap.T[pixels[..., 0]], "RGB")
    if page.photometric == PHOTOMETRIC.CIELAB:  # two bands are signed, so take the top bytes
        return picture_of((pixels >> (page.bitspersample - 8)).astype(np.uint8), "LAB")
    if page.photometric == PHOTOMETRIC.MINISWHITE:
        pixels = 2**page.bitspersample - 1 - pixels
    elif not _decodes_to_grey_rgb_or_ink(page):
        raise PhotoError("a TIFF of unusual colour model and compression; save it with LZW or ZIP")
    if page.bitspersample < 8:
        pixels = pixels.astype(np.uint16)
    mode = "CMYK" if page.photometric == PHOTOMETRIC.SEPARATED else plain_mode(pixels.shape[2])
    return picture_of(pixels, mode if alpha else mode.removesuffix("A"), page.bitspersample)
