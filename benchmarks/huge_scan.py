"""Peak memory of reading a 200-megapixel scan, in each form, from several threads at once.

    python -m benchmarks.huge_scan FOLDER [FORM...]

The scans are written to FOLDER (about 6 GB) and reused. Linux and macOS only.
"""

import argparse
import resource
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from heritage_retrieval.images.decode import read_photo
from heritage_retrieval.images.prepare import PREVIEW_SIDE

WIDTH, HEIGHT = 16_384, 12_288
FORMS: dict[str, dict[str, Any]] = {
    "baseline.jpg": {},
    "progressive-420.jpg": {"progressive": True},
    "progressive-444.jpg": {"progressive": True, "subsampling": 0},
    "8-bit-lzw.tif": {"compression": "lzw"},
    "8-bit-lzw-one-strip.tif": {"compression": "lzw", "rowsperstrip": HEIGHT},
    "16-bit-one-strip.tif": {},
    "16-bit-zip-tiled.tif": {"compression": "zlib", "tile": (512, 512), "predictor": True},
    "8-bit.png": {},
    "8-bit-interlaced.png": {"interlace": True},
    "16-bit.png": {"bitdepth": 16},
    "8-bit-lossy.jp2": {"level": 40, "resolutions": 6},
    "16-bit-lossless.jp2": {"resolutions": 6, "reversible": True},
    "16-bit-lossy.jp2": {"level": 40, "resolutions": 6},
}


def write_scan(path: Path) -> None:
    """Write three colour ramps with grain, so that the file compresses about as a photo does."""
    import imagecodecs
    import pyvips
    import tifffile

    ramps = np.linspace((20, 220, 60), (220, 40, 160), WIDTH)
    band = (ramps + np.random.default_rng(0).normal(0, 3, (256, WIDTH, 3))).astype(np.uint8)
    deep = path.name.startswith("16")
    pixels = np.tile(band * np.uint16(257) if deep else band, (HEIGHT // len(band), 1, 1))
    options = FORMS[path.name]
    if path.suffix == ".jpg":
        Image.fromarray(pixels).save(path, quality=90, **options)
    elif path.suffix == ".tif":
        tifffile.imwrite(path, pixels, **options)
    elif path.suffix == ".png":
        image = pyvips.Image.new_from_array(pixels, interpretation="rgb16" if deep else "srgb")
        image.pngsave(str(path), compression=1, **options)
    else:
        path.write_bytes(imagecodecs.jpeg2k_encode(pixels, **options))


def peak_megabytes(path: Path, threads: int) -> float:
    with ThreadPoolExecutor(threads) as pool:
        for photo in pool.map(read_photo, [path] * threads, [PREVIEW_SIDE] * threads):
            if not np.allclose(np.mean(photo, axis=(0, 1)), (120, 130, 110), atol=3):
                raise SystemExit(f"{path.name} decoded to the wrong colours")
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6


def in_new_process(function: Callable[..., Any], *arguments: object) -> Any:
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(function, *arguments).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("forms", nargs="*", help=f"default: {' '.join(FORMS)}")
    parser.add_argument("--threads", type=int, default=4)
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    print("| Form | File, MB | Peak memory, MB |\n|---|---|---|")
    for form in arguments.forms or FORMS:
        path = arguments.folder / form
        if not path.exists():
            in_new_process(write_scan, path)
        peak = in_new_process(peak_megabytes, path, arguments.threads)
        print(f"| `{form}` | {path.stat().st_size / 1e6:,.0f} | {peak:,.0f} |", flush=True)


if __name__ == "__main__":
    main()
