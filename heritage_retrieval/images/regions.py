"""Boxes on photos."""

import math
from typing import NamedTuple

from PIL import Image

from heritage_retrieval.errors import InputError, PhotoError
from heritage_retrieval.images.decode import PhotoSource, read_photo
from heritage_retrieval.images.limits import MAX_SIDE
from heritage_retrieval.images.prepare import PREVIEW_SIDE
from heritage_retrieval.names import printable

_SHARP_SIDE = 448
"""A photo is decoded large enough for its detail to get this many pixels, up to `_LARGEST`."""
_LARGEST = 4096


class Box(NamedTuple):
    """A part of an upright photo: in fractions of it if no number is above 1, else in pixels."""

    left: float
    top: float
    width: float
    height: float


Crop = str | tuple[float, float, float, float]
"""A `Box`, or its four numbers as in "0.4,0.1,0.2,0.3"."""


def as_box(crop: Crop) -> Box:
    """Raises `InputError` unless `crop` is four numbers from 0 up, with a positive size."""
    try:
        parts = crop.split(",") if isinstance(crop, str) else crop
        box = Box(*map(float, parts))
    except (TypeError, ValueError):
        box = Box(0, 0, 0, 0)
    if not all(map(math.isfinite, box)) or min(box) < 0 or min(box.width, box.height) <= 0:
        raise InputError(
            f"'{printable(str(crop))}' is no box. Write LEFT,TOP,WIDTH,HEIGHT, in pixels "
            "(120,40,200,300) or in fractions of the photo (0.4,0.1,0.2,0.3)."
        )
    return box


def read_part(source: PhotoSource, box: Box | None) -> Image.Image:
    """Return what lies in the box, or else the whole photo."""
    if box is None:
        return read_photo(source, PREVIEW_SIDE)
    left, top, right, bottom = box.left, box.top, box.left + box.width, box.top + box.height
    if max(box) > 1:
        photo = read_photo(source, MAX_SIDE)
        size = f"{photo.width} x {photo.height} pixels"
    else:
        side = min(_LARGEST, _SHARP_SIDE / min(box.width, box.height))
        photo, size = read_photo(source, max(PREVIEW_SIDE, round(side))), "1 x 1 in fractions"
        left, right = left * photo.width, right * photo.width
        top, bottom = top * photo.height, bottom * photo.height
    if right > photo.width + 1 or bottom > photo.height + 1:
        raise PhotoError(
            f"the box reaches past the photo, which is {size}; write LEFT,TOP,WIDTH,HEIGHT"
        )
    edges = (round(left), round(top), round(right), round(bottom))
    if min(edges[2] - edges[0], edges[3] - edges[1]) < 2:
        raise PhotoError("the box is under two pixels wide or high; choose a larger one")
    return photo.crop(edges)
