"""Fit a decoded photo to a network's input."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

PREVIEW_SIDE = 768
"""Long side of stored previews. Photos are decoded to this size before anything else sees them."""


def square_pixels(photo: Image.Image, side: int) -> NDArray[np.uint8]:
    """Return the whole photo as (side, side, 3). Squeezing keeps spires that a crop would cut."""
    return np.asarray(photo.resize((side, side), Image.Resampling.BICUBIC))
