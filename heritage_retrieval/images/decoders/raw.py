"""Camera RAW, developed by LibRaw with the camera's white balance and turned upright."""

from typing import BinaryIO

import rawpy
from PIL import Image

from heritage_retrieval.images.finish import finish, fitted
from heritage_retrieval.images.limits import room_for
from heritage_retrieval.images.samples import picture_of, plain_mode

_SRGB_CURVE = (2.4, 12.92)


def read(file: BinaryIO, kind: str, long_side: int) -> Image.Image:
    file.seek(0)
    with rawpy.imread(file) as raw:
        size = (raw.sizes.width, raw.sizes.height)
        half = max(size) >= 2 * long_side  # one pixel for each block of four: no demosaicing
        with room_for(size, 6 if half else 16):
            samples = raw.postprocess(half_size=half, use_camera_wb=True, gamma=_SRGB_CURVE)
            picture = picture_of(samples, plain_mode(samples.shape[2]))
            return finish(picture, fitted(picture.size, long_side))
