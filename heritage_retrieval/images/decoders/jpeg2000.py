"""JPEG 2000, decoded at the smallest of its stored resolutions that is large enough."""

import re
from typing import BinaryIO

from PIL import Image
from PIL.Jpeg2KImagePlugin import Jpeg2KImageFile

from heritage_retrieval.images.decoders.everyday import plain
from heritage_retrieval.images.finish import finish, fitted
from heritage_retrieval.images.limits import room_for
from heritage_retrieval.images.samples import picture_of, thinning

# Pillow reports none of these three. The layouts are those of ISO 15444-1, A.5.1, A.6.1, I.5.3.3.
_HEADER_BYTES = 4 << 20
_DEPTH_AND_LEVELS = re.compile(rb"\xff\x4f\xff\x51.{38}(.).{2,999}?\xff\x52\0.{6}(.)", re.DOTALL)
_PROFILE = re.compile(rb"colr[\x02\x03]..(?=(.{4}).{32}acsp)", re.DOTALL)


def read(file: BinaryIO, kind: str, long_side: int) -> Image.Image:
    head = file.read(_HEADER_BYTES)
    coding, colour = _DEPTH_AND_LEVELS.search(head), _PROFILE.search(head)
    bits, levels = ((ord(coding[1]) & 0x7F) + 1, ord(coding[2])) if coding else (8, 0)
    profile = head[colour.end() :][: int.from_bytes(colour[1])] if colour else None
    length = file.seek(0, 2)
    file.seek(0)
    image = Jpeg2KImageFile(file)
    full, bands = image.size, len(image.getbands())
    stored = length / (image.width * image.height)

    if bits > 8 and bands > 1:
        # Pillow turns the whites of deep colour black, and imagecodecs cannot reduce.
        import imagecodecs

        with room_for(full, 2 * stored + 4 * bands):
            file.seek(0)
            step = thinning(full, long_side)
            picture = picture_of(imagecodecs.jpeg2k_decode(file.read())[::step, ::step], image.mode)
            return finish(picture, fitted(full, long_side), profile=profile)

    halvings = min(levels, max(1, max(full) // long_side).bit_length() - 1)
    scale = 2**halvings
    with room_for(full, stored + 0.5 + 8 * bands / scale**2):
        # OpenJPEG rounds the reduced size up and Pillow to the nearest; it fails when they differ.
        image._size = (full[0] + -full[0] % scale, full[1] + -full[1] % scale)
        image.reduce = halvings
        image.load()
        image.reduce = 0
        box = (0, 0, full[0] / scale, full[1] / scale)
        return finish(plain(image), fitted(full, long_side), profile=profile, box=box)
