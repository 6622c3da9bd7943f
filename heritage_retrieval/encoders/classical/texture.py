"""The two texture descriptors of Yenigalla, Rao and Ngangbam (2023), of a picture's grey."""

from itertools import pairwise

import numpy as np
from PIL import Image

from heritage_retrieval.arrays import Floats
from heritage_retrieval.encoders.classical.colour import shares_of

_LEVELS = 16
_CLOCKWISE = ((0, 0), (0, 1), (0, 2), (1, 2), (2, 2), (2, 1), (2, 0), (1, 0))


def glcm(picture: Image.Image) -> Floats:
    """Return energy, entropy, contrast and correlation, each at 0°, 45°, 90° and 135°.

    They describe symmetric co-occurrence matrices of 16 grey levels at distance 1. Angles run
    anticlockwise, entropy is in nats, and a flat picture has a correlation of 1.
    """
    grey = np.asarray(picture.convert("L")) // (256 // _LEVELS)
    rows = grey * _LEVELS
    pairs = [
        rows[:, :-1] + grey[:, 1:],
        rows[1:, :-1] + grey[:-1, 1:],
        rows[1:] + grey[:-1],
        rows[1:, 1:] + grey[:-1, :-1],
    ]
    one_way = np.reshape([shares_of(codes) for codes in pairs], (-1, _LEVELS, _LEVELS))
    matrices = (one_way + one_way.mT) / 2
    levels, margins = np.arange(_LEVELS), matrices.sum(axis=2)
    variance = (margins * (levels - margins @ levels[:, None]) ** 2).sum(axis=1)
    energy = (matrices**2).sum(axis=(1, 2))
    entropy = -(matrices * np.log(matrices.clip(1e-30))).sum(axis=(1, 2))
    contrast = (matrices * (levels - levels[:, None]) ** 2).sum(axis=(1, 2))
    # In a symmetric matrix, the contrast is twice the variance less twice the covariance.
    correlation = 1 - contrast / (2 * variance).clip(1e-30)
    return np.concatenate([energy, entropy, contrast, correlation])


def neighbour_pattern(picture: Image.Image) -> Floats:
    """Return the share of 3x3 windows with each of 256 codes: our reading of an undefined term.

    Bit i is set if ring neighbour i, from the top left, is as bright as the next one clockwise.
    """
    grey = np.asarray(picture.convert("L"))
    height, width = (max(side - 2, 0) for side in grey.shape)
    ring = [grey[down : down + height, across : across + width] for down, across in _CLOCKWISE]
    codes = np.zeros((height, width), np.uint8)
    for bit, (neighbour, following) in enumerate(pairwise([*ring, ring[0]])):
        codes += (neighbour >= following).view(np.uint8) * np.uint8(1 << bit)
    return shares_of(codes)
