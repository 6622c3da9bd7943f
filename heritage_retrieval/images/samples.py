"""Turn arrays of any bit depth into 8-bit pictures."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image


def thinning(size: tuple[int, int], long_side: int) -> int:
    """Return n such that every n-th pixel still leaves plenty to average for `long_side`."""
    return max(1, max(size) // (3 * long_side))


def picture_of(deep: NDArray | Image.Image, mode: str, bits: int = 16) -> Image.Image:
    """Return (height, width[, bands]) samples as a picture in `mode`; later bands are dropped.

    `bits` is the depth that the file declares for 16-bit samples.
    """
    samples = np.atleast_3d(np.asarray(deep))[..., : Image.getmodebands(mode)]
    if mode in ("LA", "RGBA") and samples.dtype != np.uint8:
        parts = [samples[..., :-1], samples[..., -1:]]
        samples = np.dstack([_eight_bits(part, bits) for part in parts])
    height, width = samples.shape[:2]
    return Image.frombytes(mode, (width, height), _eight_bits(samples, bits).tobytes())


def plain_mode(bands: int) -> str:
    """Return the mode of grey or RGB samples with or without alpha."""
    return ("L", "LA", "RGB", "RGBA")[min(bands, 4) - 1]


def _eight_bits(samples: NDArray, bits: int) -> NDArray[np.uint8]:
    if samples.dtype == np.uint8:
        return samples
    levels = np.nan_to_num(samples.astype(np.float32), copy=False, posinf=0, neginf=0)
    # One sample in 10,000 is left out, or a stray pixel would make a 12-bit scan black.
    top = float(np.quantile(levels, 0.9999, method="lower"))
    if samples.dtype.kind == "f" and top <= 2:
        white = 1.0
    else:
        whites = [2**depth - 1 for depth in (8, 10, 12, 14, 16) if depth < bits] + [2**bits - 1]
        white = next((white for white in whites if top <= white), top)
    levels *= 255 / white
    return levels.clip(0, 255, out=levels).round(out=levels).astype(np.uint8)
