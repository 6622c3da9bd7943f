"""The last steps for every format: scale down, convert to sRGB, turn upright."""

from PIL import Image

from heritage_retrieval.images.colour import to_srgb

_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


def fitted(size: tuple[int, int], long_side: int) -> tuple[int, int]:
    """Return `size` scaled down, never up, to `long_side`."""
    scale = min(1, long_side / max(size))
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


def finish(
    image: Image.Image,
    size: tuple[int, int],
    *,
    profile: bytes | None = None,
    orientation: int = 1,
    box: tuple[float, float, float, float] | None = None,
) -> Image.Image:
    """Return a plain RGB picture. `size`, and the `box` that holds the picture, are unturned."""
    if image.size != size:
        # Hamming is as sharp as bicubic when scaling down, at about half the cost.
        image = image.resize(size, Image.Resampling.HAMMING, box, reducing_gap=2)
    image = to_srgb(image, profile)
    if orientation in _TURNS:
        image = image.transpose(_TURNS[orientation])
    elif type(image) is not Image.Image:
        image = image.copy()  # a file object keeps its EXIF and its source's bytes alive
    image.info = {}
    return image
