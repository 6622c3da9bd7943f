"""TIFF and BigTIFF, and the RAW files that look like them."""

import logging
from typing import BinaryIO

import numpy as np
from PIL import Image
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, TiffFile, TiffPage

from heritage_retrieval.errors import PhotoError
from heritage_retrieval.images.decoders import streamed
from heritage_retrieval.images.finish import finish, fitted
from heritage_retrieval.images.limits import room_for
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


def read(file: BinaryIO, kind: str, long_side: int) -> Image.Image:
    """Read the first page that is not a thumbnail of another."""
    with TiffFile(file, name="photo") as tiff:
        first = tiff.pages.first
        nested = [page.aspage() for page in first.pages or []]
        if first.is_dng or any(page.photometric in _SENSOR_DATA for page in [first, *nested]):
            from heritage_retrieval.images.decoders import raw

            if first.is_dng:  # LibRaw would find out too, but print it
                for page in (first, *nested):
                    _check_whole(page)
            return raw.read(file, kind, long_side)
        pages = (page.aspage() for page in tiff.pages)
        page = next((page for page in pages if not page.is_reduced), first)
        size = (page.imagewidth, page.imagelength)
        alpha = page.extrasamples[:1] != (EXTRASAMPLE.UNSPECIFIED,)
        streams = (
            page.bitspersample in (1, 2, 4, 8, 16, 32)
            and page.compression in _STREAMED_COMPRESSIONS
            and page.photometric != PHOTOMETRIC.CIELAB
        )
        with room_for(size, _cost(page, streams)):
            _check_whole(page)
            if streams:
                return streamed.read(
                    file, "tiffload_source", long_side, alpha=alpha, page=page.index
                )
            return finish(
                _thinned(page, thinning(size, long_side), alpha),
                fitted(size, long_side),
                profile=page.iccprofile,
                orientation=page.tags.valueof("Orientation", 1),
            )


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
    elif page.photometric not in (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.RGB, PHOTOMETRIC.SEPARATED):
        raise PhotoError("a TIFF of unusual colour model and compression; save it with LZW or ZIP")
    if page.bitspersample < 8:
        pixels = pixels.astype(np.uint16)
    mode = "CMYK" if page.photometric == PHOTOMETRIC.SEPARATED else plain_mode(pixels.shape[2])
    return picture_of(pixels, mode if alpha else mode.removesuffix("A"), page.bitspersample)
