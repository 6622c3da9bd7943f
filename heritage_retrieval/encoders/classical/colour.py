"""The three colour descriptors of Bhardwaj, Pandove and Dahiya (2020), of an RGB picture."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from heritage_retrieval.arrays import Floats

REACHES = (1, 3, 5, 7)
"""The chessboard distances of the autocorrelogram."""
_MARGIN = max(REACHES)
_NO_COLOUR = 64


def moments(picture: Image.Image) -> Floats:
    """Return the means, deviations and cube roots of the third moments of R, G and B in 0 to 1."""
    shares = np.reshape(picture.histogram(), (3, 256)) / (picture.width * picture.height)
    levels = np.arange(256) / 255
    means = shares @ levels
    offsets = levels - means[:, None]
    squares = shares * offsets * offsets
    return np.concatenate([means, np.sqrt(squares.sum(1)), np.cbrt((squares * offsets).sum(1))])


def histogram(picture: Image.Image) -> Floats:
    """Return the share of pixels in each of 8 hues by 2 saturations by 2 values. Grey is hue 0."""
    red, green, blue = (band.astype(np.int16) for band in _bands(picture))
    top = np.maximum(np.maximum(red, green), blue)
    chroma = top - np.minimum(np.minimum(red, green), blue)
    # The hue in sixths of a turn, times the chroma. Whole numbers keep the bins' edges exact.
    reddest = red == top
    greenest = (green == top) & ~reddest
    sixths = (
        reddest * (green - blue + 6 * chroma * (green < blue))
        + greenest * (blue - red + 2 * chroma)
        + ~(reddest | greenest) * (red - green + 4 * chroma)
    )
    hue = (4 * sixths / np.maximum(3 * chroma, 1).astype(np.float32)).astype(np.uint8)
    saturated = 2 * chroma >= np.maximum(top, 1)
    return shares_of(4 * hue + np.uint8(2) * saturated + (top >= 128))[:32]


def autocorrelogram(picture: Image.Image) -> Floats:
    """Return the chance that a pixel at each of `REACHES` from one of a colour has that colour.

    The order is 4 distances by 4 reds by 4 greens by 4 blues. Only pixels inside the picture count,
    and an absent colour gives 0.
    """
    red, green, blue = (band // 64 for band in _bands(picture))
    colours = 16 * red + 4 * green + blue
    height, width = colours.shape
    # With a margin after each row, a step in any direction is one shift of a flat array.
    stride = width + _MARGIN
    framed = np.full((height + _MARGIN + 1, stride), _NO_COLOUR, np.uint8)
    framed[:height, :width] = colours
    flat, size, bins = framed.ravel(), height * stride, colours.ravel().astype(np.intp)
    pixels, chances = flat[:size], []
    for reach, neighbours in zip(REACHES, _neighbour_counts(height, width), strict=True):
        alike = np.zeros(size, np.uint8)
        for shift in _half_ring(reach, stride):
            alike += (pixels == flat[shift : shift + size]).view(np.uint8)
        found = np.bincount(bins, alike.reshape(height, stride)[:, :width].ravel(), 64)
        chances.append(2 * found / np.bincount(bins, neighbours, 64).clip(1))
    return np.concatenate(chances)


def shares_of(codes: NDArray[np.uint8]) -> Floats:
    """Return the share of each of the 256 values in a 2-D array; all 0 if it is empty."""
    if not codes.size:
        return np.zeros(256)
    # Pillow counts bytes as they are, where `np.bincount` first widens them eightfold.
    return np.array(Image.fromarray(codes).histogram()) / codes.size


def _bands(picture: Image.Image) -> list[NDArray[np.uint8]]:
    return [np.asarray(band) for band in picture.split()]


def _half_ring(reach: int, stride: int) -> list[int]:
    """Return the shifts to the later half of a square ring. The other half has the same pairs."""
    sides = [down * stride + across for down in range(1, reach) for across in (-reach, reach)]
    return [reach, *sides, *range(reach * stride - reach, reach * stride + reach + 1)]


@lru_cache(maxsize=8)
def _neighbour_counts(height: int, width: int) -> list[Floats]:
    """Return how many pixels of each ring lie inside the picture, for every pixel."""

    def square(reach: int) -> Floats:
        before = [np.minimum(np.arange(side), reach) for side in (height, width)]
        down, across = (count + 1.0 + count[::-1] for count in before)
        return np.outer(down, across).ravel()

    return [square(reach) - square(reach - 1) for reach in REACHES]
