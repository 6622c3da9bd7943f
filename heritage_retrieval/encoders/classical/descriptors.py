"""Join descriptors into one vector, on a scale that depends on no other photo."""

from collections.abc import Callable
from itertools import product
from typing import NamedTuple

import numpy as np
from PIL import Image

from heritage_retrieval.arrays import Floats
from heritage_retrieval.encoders.classical import colour, texture
from heritage_retrieval.images.finish import fitted

SIDE = 256
"""Larger photos are scaled down to this long side, so that resolution does not change texture."""
VERSION = 1
"""Raise this when any value changes, since old and new vectors could then not be compared."""
_GRID = 8

# Centres and spreads are rounded from 2,946 photos of many subjects. The divisors halve the weight
# of the two short parts, and leave colour and texture with about the same spread.
_MOMENT_MEANS = np.repeat([0.45, 0.24, 0.04], 3)
_GLCM_MEANS = np.repeat([0.075, 3.6, 2.1, 0.91], 4)
_GLCM_DEVIATIONS = np.repeat([0.075, 0.55, 1.3, 0.06], 4)


def _rooted(centre: float, divisor: float) -> Callable[[Floats], Floats]:
    """Square roots keep a few full bins from drowning the rest."""
    return lambda shares: (np.sqrt(shares) - centre) / divisor


def _gaussian(values: Floats) -> Floats:
    """Standardise. Unlike clipping, arcsinh tames bold patterns and still tells them apart."""
    return np.arcsinh((values - _GLCM_MEANS) / _GLCM_DEVIATIONS) / 7


class Part(NamedTuple):
    measure: Callable[[Image.Image], Floats]
    normalise: Callable[[Floats], Floats]
    length: int


PARTS = {
    "moments": Part(colour.moments, lambda values: (values - _MOMENT_MEANS) / 0.8, 9),
    "histogram": Part(colour.histogram, _rooted(0.11, 0.7), 32),
    "autocorrelogram": Part(colour.autocorrelogram, _rooted(0.17, 2.2), 256),
    "glcm": Part(texture.glcm, _gaussian, 16),
    "lnp": Part(texture.neighbour_pattern, _rooted(0.055, 0.2), 256),
}
FUSIONS = {
    "colour": ("moments", "histogram", "autocorrelogram"),
    "texture": ("glcm", "lnp"),
    "colour-texture": tuple(PARTS),
}


def parts_of(name: str) -> list[Part]:
    """Return what a part's or a fusion's name stands for."""
    return [PARTS[part] for part in FUSIONS.get(name, (name,))]


def working_picture(photo: Image.Image) -> Image.Image:
    return photo.resize(fitted(photo.size, SIDE), Image.Resampling.BOX)


def describe(name: str, photo: Image.Image) -> Floats:
    """Return the normalised descriptor of an RGB photo."""
    picture = working_picture(photo)
    return np.concatenate([part.normalise(part.measure(picture)) for part in parts_of(name)])


def dimension(name: str) -> int:
    """Return the length of `unit_vector`."""
    return sum(part.length for part in parts_of(name)) + 1


def unit_vector(name: str, photo: Image.Image) -> Floats:
    """Return the descriptor and a final 1, scaled to unit length. `descriptors_in` undoes it."""
    vector = np.append(describe(name, photo), 1)
    return (vector / np.linalg.norm(vector)).astype(np.float32)


def descriptors_in(vectors: Floats) -> Floats:
    return vectors[..., :-1] / vectors[..., -1:].clip(1e-30)  # Unused rows of a table are 0.


def patch_map(name: str, photo: Image.Image) -> Floats:
    """Return the unit vector of each cell of a grid, shape (rows, columns, dimension)."""
    square, step = photo.resize((SIDE, SIDE), Image.Resampling.HAMMING), SIDE // _GRID
    corners = product(range(0, SIDE, step), repeat=2)
    cells = [square.crop((left, top, left + step, top + step)) for top, left in corners]
    return np.reshape([unit_vector(name, cell) for cell in cells], (_GRID, _GRID, -1))
