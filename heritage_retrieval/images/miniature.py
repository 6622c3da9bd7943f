"""A picture's place within any slide mount and its coarse pattern, in a few bytes.

`add` makes one of every photo, so this needs only NumPy and looks at few pixels.
"""

from functools import cache

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from heritage_retrieval.arrays import Floats, Mask

Miniature = NDArray[np.int8]
"""Shape (LENGTH,): the four margins round the picture, and then its WAVES² cosine waves."""
WAVES, _SCALE = 12, 127
LENGTH = 4 + WAVES**2
SIDE, _LEAST_SIDE = 96, 32
_MOUNT_LEVELS, _MOUNT_SHARE, _LEAST_WINDOW = 12, 0.8, 0.25
_FLAT_LEVELS = 0.25
"""No wave of a flat picture is higher than this."""
_GREY = np.array([0.3, 0.59, 0.11], np.float32)
_WEIGHTS = np.hypot(*np.indices((WAVES, WAVES), np.float32))
"""By frequency, or every picture with a bright sky would look the same."""


def miniature_of(photo: Image.Image) -> Miniature:
    """Take an RGB picture. The waves of a flat one are zeros."""
    width, height = (max(1, side * SIDE // max(photo.size)) for side in photo.size)
    small = photo.resize((2 * width, 2 * height), Image.Resampling.NEAREST).reduce(2)
    pixels = np.frombuffer(small.tobytes(), np.uint8).reshape(height, width, 3)
    left, top, right, bottom = 0, 0, width, height
    for _ in ("the scanner's bed", "the mount"):
        if not (inner := _within_rim(pixels[top:bottom, left:right])):
            break
        left, top, right, bottom = left + inner[0], top + inner[1], left + inner[2], top + inner[3]
    miniature = np.zeros(LENGTH, np.int8)
    margins = left / width, top / height, 1 - right / width, 1 - bottom / height
    miniature[:4] = [round(_SCALE * margin) for margin in margins]
    rows = _cosines(bottom - top) @ pixels[top:bottom, left:right].reshape(bottom - top, -1)
    waves = (rows.reshape(WAVES, -1, 3) @ _GREY @ _cosines(right - left).T * _WEIGHTS).ravel()
    if (highest := np.abs(waves).max()) > _FLAT_LEVELS:
        miniature[4:] = np.rint(waves * (_SCALE / highest))
    return miniature


@cache
def _cosines(length: int) -> Floats:
    """Return shape (WAVES, length). Waves that so few pixels cannot show are zeros."""
    cosines = np.cos(np.outer(np.arange(WAVES), np.arange(length) + 0.5) * np.pi / length) / length
    cosines[0], cosines[length:] = cosines[0] / 2**0.5, 0
    return np.asarray(cosines, np.float32)


def waves_of(miniatures: Miniature) -> NDArray[np.int8]:
    """Return shape (n_miniatures, WAVES, WAVES)."""
    return miniatures[:, 4:].reshape(-1, WAVES, WAVES)


def is_mounted(miniatures: Miniature) -> Mask:
    return np.asarray(miniatures[:, :4].any(axis=1))


def box_in(size: tuple[int, int], miniature: Miniature) -> tuple[float, float, float, float]:
    """Return the part within the mount, for a version of the picture that has this size."""
    (width, height), (left, top, right, bottom) = size, (miniature[:4] / _SCALE).tolist()
    return left * width, top * height, (1 - right) * width, (1 - bottom) * height


def _within_rim(pixels: np.ndarray) -> tuple[int, int, int, int] | None:
    """Return the box that a rim of one colour surrounds, if there is such a rim."""
    height, width, _ = pixels.shape
    if min(height, width) < _LEAST_SIDE:
        return None
    rim = np.concatenate([pixels[1], pixels[-2], pixels[:, 1], pixels[:, -2]])
    ranked, span = np.sort(rim[:, 1]), int(_MOUNT_SHARE * len(rim))
    if (ranked[span - 1 :] - ranked[: 1 - span]).min() > 2 * _MOUNT_LEVELS:  # As in most photos.
        return None
    colour = np.sort(rim, axis=0)[len(rim) // 2].astype(np.int16)
    if (np.abs(rim - colour).max(axis=1) <= _MOUNT_LEVELS).mean() < _MOUNT_SHARE:
        return None
    red, green, blue = np.moveaxis(np.abs(pixels - colour) > _MOUNT_LEVELS, 2, 0)
    solid = np.pad(red | green | blue, 1, "edge")
    solid = solid[:-2] & solid[1:-1] & solid[2:]  # Thin strokes are writing on the mount.
    solid = solid[:, :-2] & solid[:, 1:-1] & solid[:, 2:]
    (left, right), (top, bottom) = _longest_run(solid.any(axis=0)), _longest_run(solid.any(axis=1))
    is_large = min((right - left) / width, (bottom - top) / height) >= _LEAST_WINDOW
    return (left, top, right, bottom) if is_large else None


def _longest_run(marked: Mask) -> tuple[int, int]:
    runs = np.flatnonzero(np.diff(marked, prepend=False, append=False)).reshape(-1, 2)
    start, end = max(runs.tolist(), key=lambda run: run[1] - run[0], default=(0, 0))
    return start, end
