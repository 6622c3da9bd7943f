"""The flattened picture that Photoshop keeps in a PSD or PSB file."""

import io
import logging
import struct
from typing import BinaryIO

from PIL import Image
from psd_tools import PSDImage
from psd_tools.constants import Resource

from heritage_retrieval.errors import PhotoError
from heritage_retrieval.images.decoders.pillow import plain
from heritage_retrieval.images.finish import finish, fitted
from heritage_retrieval.images.limits import room_for

logging.getLogger("psd_tools").setLevel(logging.CRITICAL)

_HEADER = struct.Struct(">12xHIIH")


def read(file: BinaryIO, kind: str, long_side: int) -> Image.Image:
    channels, height, width, depth = _HEADER.unpack(file.read(_HEADER.size))
    stored = file.seek(0, io.SEEK_END) / (width * height)  # Every layer is read into memory.
    file.seek(0)
    with room_for((width, height), stored + channels * (2 + depth / 4)):
        document = PSDImage.open(file)
        picture = document.topil(apply_icc=False)
        if picture is None:
            raise PhotoError("it holds only layers; save it with 'Maximize Compatibility' on")
        profile = document.image_resources.get_data(Resource.ICC_PROFILE)
        return finish(plain(picture), fitted(picture.size, long_side), profile=profile)
