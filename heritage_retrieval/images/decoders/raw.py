"""Camera RAW, developed by LibRaw with the camera's white balance and turned upright."""

import io
from typing import BinaryIO

import rawpy
from PIL import Image

from heritage_retrieval.errors import PhotoError
from heritage_retrieval.images.finish import finish, fitted
from heritage_retrieval.images.limits import room_for
from heritage_retrieval.images.samples import picture_of, plain_mode

_SRGB_CURVE = (2.4, 12.92)
_ORIENTATIONS = {1: 2, 2: 4, 3: 3, 4: 5, 5: 8, 6: 6, 7: 7}
"""EXIF's number for each of LibRaw's."""


def read(file: BinaryIO, kind: str, long_side: int) -> Image.Image:
    file.seek(0)
    with rawpy.imread(file) as raw:
        try:
            return _developed(raw, long_side)
        except rawpy.LibRawFileUnsupportedError:  # Such as Nikon's High Efficiency compression.
            file.seek(0)
    with rawpy.imread(file) as raw:
        return _preview(raw, long_side)


def _developed(raw: rawpy.RawPy, long_side: int) -> Image.Image:
    size = (raw.sizes.width, raw.sizes.height)
    half = max(size) >= 2 * long_side  # one pixel for each block of four: no demosaicing
    with room_for(size, 6 if half else 16):
        samples = raw.postprocess(half_size=half, use_camera_wb=True, gamma=_SRGB_CURVE)
        picture = picture_of(samples, plain_mode(samples.shape[2]))
        return finish(picture, fitted(picture.size, long_side))


def _preview(raw: rawpy.RawPy, long_side: int) -> Image.Image:
    """Return the picture that the camera put in the file. Raises `PhotoError` without one."""
    try:
        thumbnail = raw.extract_thumb()
    except rawpy.LibRawError as error:
        raise PhotoError(
            "a RAW file of an unsupported kind, without a preview; save it as TIFF or JPEG"
        ) from error
    picture: Image.Image
    if isinstance(thumbnail.data, bytes):
        picture = Image.open(io.BytesIO(thumbnail.data), formats=["JPEG"])
    else:
        picture = Image.fromarray(thumbnail.data)
    size = fitted(picture.size, long_side)
    with room_for(picture.size, 4):
        picture.draft(None, size)
        return finish(picture, size, orientation=_ORIENTATIONS.get(raw.sizes.flip, 1))
