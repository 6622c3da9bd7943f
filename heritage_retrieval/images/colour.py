"""Bring a picture of any colour model to plain sRGB."""

import io
from functools import lru_cache
from typing import TYPE_CHECKING

from PIL import Image

if TYPE_CHECKING:
    from PIL.ImageCms import ImageCmsTransform


def to_srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    """Return an L, LA, RGB, RGBA, CMYK or LAB picture as RGB, flattened onto white."""
    alpha = None
    if image.mode in ("LA", "RGBA"):
        image, alpha = image.convert(image.mode[:-1]), image.getchannel("A")
    if profile and (transform := _transform(profile, image.mode)):
        image = transform.apply(image)
    elif image.mode != "RGB":
        image = image.convert("RGB")
    return Image.composite(image, Image.new("RGB", image.size, "white"), alpha) if alpha else image


@lru_cache(maxsize=16)
def _transform(profile: bytes, mode: str) -> "ImageCmsTransform | None":
    """Return None for a profile that changes nothing or, as viewers do, one that is unusable."""
    from PIL import ImageChops, ImageCms

    try:
        transform = ImageCms.buildTransform(
            ImageCms.ImageCmsProfile(io.BytesIO(profile)),
            ImageCms.createProfile("sRGB"),
            mode,
            "RGB",
            ImageCms.Intent.RELATIVE_COLORIMETRIC,
            ImageCms.Flags.BLACKPOINTCOMPENSATION | ImageCms.Flags.NOCACHE,
        )
    except (OSError, ImageCms.PyCMSError):
        return None
    if mode != "RGB":
        return transform
    # Most profiles are one of the many spellings of sRGB, which only their effect gives away.
    levels = range(0, 256, 51)
    cube = bytes(value for r in levels for g in levels for b in levels for value in (r, g, b))
    probe = Image.frombytes("RGB", (len(cube) // 3, 1), cube)
    change = max(ImageChops.difference(probe, transform.apply(probe)).tobytes())
    return transform if change > 2 else None
