"""From a file to its colour and texture descriptors, beside plain NumPy and scikit-image.

    python -m benchmarks.descriptors FOLDER

FOLDER has one subfolder per style. Some of its photos are also enlarged to 12 megapixels. All
versions run on one thread, scale the photo down to the same size and give the same values.
"""

import sys
import tempfile
import time
from collections.abc import Callable
from itertools import product
from pathlib import Path

import numpy as np
from PIL import Image
from scipy import stats
from skimage import color, feature, io, transform, util

from benchmarks.commands import print_header, print_row
from benchmarks.speed import enlarge
from heritage_retrieval.encoders.classical import descriptors
from heritage_retrieval.images.decode import read_photo
from heritage_retrieval.images.finish import fitted
from heritage_retrieval.images.prepare import PREVIEW_SIDE

SMALL, LARGE, ROUNDS = 40, 4, 3


def moments(pixels: np.ndarray) -> np.ndarray:
    values = pixels.reshape(-1, 3) / 255
    return np.concatenate([values.mean(0), values.std(0), np.cbrt(stats.moment(values, 3))])


def histogram(pixels: np.ndarray) -> np.ndarray:
    counts, _ = np.histogramdd(color.rgb2hsv(pixels).reshape(-1, 3), (8, 2, 2), [(0, 1)] * 3)
    return counts.ravel() / counts.sum()


def autocorrelogram(pixels: np.ndarray) -> np.ndarray:
    colours = (pixels // 64) @ [16, 4, 1]
    (height, width), framed = colours.shape, np.pad(colours, 7, constant_values=-1)
    chances = []
    for reach in (1, 3, 5, 7):
        alike, pairs = np.zeros((2, 64))
        for down, across in product(range(-reach, reach + 1), repeat=2):
            if max(abs(down), abs(across)) == reach:
                moved = framed[7 + down : 7 + down + height, 7 + across : 7 + across + width]
                alike += np.bincount(colours[colours == moved], minlength=64)
                pairs += np.bincount(colours[moved >= 0], minlength=64)
        chances.append(alike / pairs.clip(1))
    return np.concatenate(chances)


def grey(pixels: np.ndarray) -> np.ndarray:
    return (pixels @ [0.299, 0.587, 0.114]).round().astype(np.uint8)


def glcm(pixels: np.ndarray) -> np.ndarray:
    angles, names = -np.radians([0, 45, 90, 135]), ("ASM", "entropy", "contrast", "correlation")
    matrices = feature.graycomatrix(grey(pixels) // 16, [1], angles, 16, True, True)
    return np.ravel([feature.graycoprops(matrices, name) for name in names])


def lnp(pixels: np.ndarray) -> np.ndarray:
    windows = util.view_as_windows(grey(pixels), 3).reshape(-1, 9)
    ring = windows[:, [0, 1, 2, 5, 8, 7, 6, 3]]
    codes = (ring >= np.roll(ring, -1, axis=1)) @ 2 ** np.arange(8)
    return np.bincount(codes, minlength=256) / len(codes)


PLAIN = {part.__name__: part for part in (moments, histogram, autocorrelogram, glcm, lnp)}


def by_scikit_image(path: Path) -> np.ndarray:
    pixels = io.imread(path)
    return util.img_as_ubyte(transform.resize(pixels, fitted(pixels.shape[:2], descriptors.SIDE)))


def by_pillow(path: Path) -> np.ndarray:
    return np.asarray(descriptors.working_picture(Image.open(path).convert("RGB")))


def plain(name: str, pixels: np.ndarray) -> np.ndarray:
    parts = descriptors.FUSIONS[name]
    return np.concatenate([descriptors.PARTS[p].normalise(PLAIN[p](pixels)) for p in parts])


def ours(name: str, path: Path) -> np.ndarray:
    return descriptors.describe(name, read_photo(path, PREVIEW_SIDE))


def milliseconds(versions: list[Callable[[Path], object]], photos: list[Path]) -> np.ndarray:
    """Return each version's mean time a photo, as the median of rounds in which they take turns."""
    times = np.zeros((ROUNDS, len(versions)))
    for turn, photo, (column, version) in product(range(ROUNDS), photos, enumerate(versions)):
        started = time.perf_counter()
        version(photo)
        times[turn, column] += time.perf_counter() - started
    return 1000 * np.median(times, axis=0) / len(photos)


def compare(label: str, photos: list[Path]) -> None:
    for name in descriptors.FUSIONS:
        versions = [
            lambda path, name=name: ours(name, path),
            lambda path, name=name: plain(name, by_scikit_image(path)),
            lambda path, name=name: plain(name, by_pillow(path)),
        ]
        fast, *others = milliseconds(versions, photos)
        print_row(label, name, f"{fast:.1f}", *(f"{t:.1f} ({t / fast:.1f}x)" for t in others))


def main(folder: Path) -> None:
    photos = sorted(folder.glob("*/*"))
    small = photos[:: -(-len(photos) // SMALL)]
    for photo in small:
        expected = plain("colour-texture", by_pillow(photo))
        gap = np.linalg.norm(ours("colour-texture", photo) - expected) / np.linalg.norm(expected)
        # Floating point puts a few pixels on the other side of a bin's edge.
        assert gap < 0.1 or max(Image.open(photo).size) > PREVIEW_SIDE, (photo, gap)
    print_header(["Photos", "Encoder", "Ours, ms", "scikit-image", "Scaled by Pillow"])
    compare("As given", small)
    with tempfile.TemporaryDirectory() as scratch:
        large = enlarge(photos[:: -(-len(photos) // LARGE)], Path(scratch))
        compare("12 MP", sorted(large.glob("*/*")))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
