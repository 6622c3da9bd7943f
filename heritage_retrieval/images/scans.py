"""Tell whether two pictures are scans of one photograph, however it lay and whatever framed it."""

import io

import numpy as np
from PIL import Image
from scipy import ndimage

from heritage_retrieval.arrays import Floats
from heritage_retrieval.images.miniature import SIDE, Miniature, box_in, miniature_of

Turn = tuple[bool, int, int]
"""How a slide lies, of eight ways: its axes swapped or not, and the direction of each."""
TURNS = [(swap, down, across) for swap in (False, True) for down in (1, -1) for across in (1, -1)]
"""The first leaves it as it is."""
_COMPARED_SIDE, _MARGIN = 96, 10
_SAME_DETAIL = 0.9


def preview_miniature(jpeg: bytes) -> Miniature:
    return miniature_of(_decoded(jpeg, SIDE))


def turned_waves(waves: Floats, turn: Turn, *, back: bool = False) -> Floats:
    """Return what the waves, shape (n, side, side), would be if their pictures were turned."""
    swap, down, across = turn
    down, across = (across, down) if back and swap else (down, across)
    steps = np.arange(waves.shape[1])
    signs = np.outer(down**steps, across**steps).astype(waves.dtype)
    return (waves.swapaxes(1, 2) if swap else waves) * signs


def opening(jpeg: bytes, miniature: Miniature) -> Image.Image:
    """Return the part of a preview within its mount, as `are_one_scan` takes it."""
    grey = _decoded(jpeg, 2 * _COMPARED_SIDE).convert("L")
    return grey.resize((_COMPARED_SIDE, _COMPARED_SIDE), box=box_in(grey.size, miniature))


def are_one_scan(first: Image.Image, turn: Turn, second: Image.Image) -> bool:
    """Turn the first, lay it over the second, and compare their fine detail."""
    swap, down, across = turn
    moving, fixed = np.asarray(first, np.float32), np.asarray(second, np.float32)
    moving = (moving.T if swap else moving)[::down, ::across]
    inner = np.indices(fixed.shape)[:, _MARGIN:-_MARGIN:2, _MARGIN:-_MARGIN:2].reshape(2, -1)
    basis = np.vstack([inner / _COMPARED_SIDE - 0.5, np.ones(inner.shape[1])])
    places = inner.astype(float)
    for blur in (4, 2, 1):  # Lucas and Kanade's alignment by an affine map, from coarse to fine
        target, source = _detail(fixed, blur), _detail(moving, blur)
        wanted = target[*inner]
        slopes = np.vstack([np.gradient(target, axis=axis)[*inner] * basis for axis in (0, 1)])
        solver = np.linalg.pinv(slopes.T)
        for _ in range(4):
            seen = ndimage.map_coordinates(source, places, order=1, mode="nearest")
            gain = wanted.std() / max(1e-6, seen.std())
            places += (solver @ (wanted - gain * seen)).reshape(2, 3) @ basis
    return bool(seen @ wanted > _SAME_DETAIL * np.linalg.norm(seen) * np.linalg.norm(wanted))


def difference(turn: Turn, is_mounted: bool) -> str:
    """Say in words how a copy differs."""
    swap, down, across = turn
    is_mirrored = swap == (down == across)
    facts = {"turned": swap or down < 0, "mirrored": is_mirrored, "in a mount": is_mounted}
    return ", ".join(words for words, holds in facts.items() if holds)


def _decoded(jpeg: bytes, side: int) -> Image.Image:
    """Decode a preview at a fraction of the cost, to at least `side` pixels if it has them."""
    picture = Image.open(io.BytesIO(jpeg))
    width, height = (max(1, length * side // max(picture.size)) for length in picture.size)
    picture.draft("RGB", (width, height))
    return picture.convert("RGB")


def _detail(grey: Floats, blur: float) -> Floats:
    return ndimage.gaussian_filter(grey, 0.8 * blur) - ndimage.gaussian_filter(grey, 2 * blur)
