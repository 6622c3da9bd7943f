"""What an encoder makes of pictures that show nothing that a collection could be about.

Encoders differ in how alike they find unrelated pictures: DINOv2 gives them a cosine near 0, and
SigLIP near 0.5. A photo's cosine to these abstract pictures tells which to expect.
"""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from random import Random
from zipfile import BadZipFile

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

from heritage_retrieval.arrays import Floats
from heritage_retrieval.encoders.exported import Encoder
from heritage_retrieval.files import replacing
from heritage_retrieval.machine import cache_folder, cores

_VERSION = 1
"""Raise this when the pictures change, so that cached vectors are made again."""
_PICTURES, _SIDE = 8, 256


def stranger_vector(encoder: Encoder) -> Floats:
    """Return the mean vector of the abstract pictures, shape (dimension,), shorter than 1.

    Its product with a photo's vector is that photo's mean cosine to them.
    """
    path = cache_folder() / "strangers" / f"{encoder.card.fingerprint}-{_VERSION}.npz"
    with suppress(OSError, ValueError, KeyError, EOFError, BadZipFile), np.load(path) as saved:
        return saved["mean"]
    with ThreadPoolExecutor(cores()) as pool:
        vectors = list(pool.map(encoder.embed, map(_abstract_picture, range(_PICTURES))))
    mean = np.mean(vectors, axis=0)
    with suppress(OSError):  # A read-only cache only means embedding them again.
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as file:
            np.savez(file, mean=mean)
    return mean


def _abstract_picture(seed: int) -> Image.Image:
    """Draw ever smaller shapes over one another, in shades of one colour. Some are blurred."""
    random = Random(seed).random  # The one method whose results Python promises to keep.
    tint = [60 + 130 * random() for _ in "RGB"]
    picture = Image.new("RGB", (_SIDE, _SIDE))
    pen = ImageDraw.Draw(picture)
    shape = pen.ellipse if seed % 2 else pen.rectangle
    for radius in np.geomspace(_SIDE, 3, 40 * 2 ** (seed % 5)):
        x, y, light = _SIDE * random(), _SIDE * random(), 140 * (random() - 0.5)
        colour = tuple(round(channel + light + 60 * (random() - 0.5)) for channel in tint)
        shape((x - radius, y - radius, x + radius, y + radius), fill=colour)
    return picture.filter(ImageFilter.GaussianBlur(seed % 3 * 4))
