"""Add an unchanged folder again, beside listing it with sizes and times.

    python -m benchmarks.unchanged WORK [FILES]

The files are distinct small pictures in 50 styles, first added with a tiny random encoder. Both
sides run in a new process; the listing is os.scandir and stat in Python.
"""

import sys
from pathlib import Path
from statistics import median

import numpy as np
from PIL import Image

from benchmarks.commands import heritage, run

LISTING = """
import os, sys
def walk(folder):
    for entry in os.scandir(folder):
        if entry.is_dir():
            yield from walk(entry.path)
        else:
            status = entry.stat()
            yield entry.path, status.st_size, status.st_mtime_ns
print(len(list(walk(sys.argv[1]))))
"""


def main(work: Path, files: int) -> None:
    photos, collection = work / "photos", work / "collection"
    if not collection.exists():
        from tests.samples import save_tiny_dinov2

        rng = np.random.default_rng(0)
        for number in range(files):
            (folder := photos / f"style {number % 50}").mkdir(parents=True, exist_ok=True)
            Image.fromarray(rng.integers(0, 256, (8, 8, 3), np.uint8)).save(
                folder / f"{number}.png"
            )
        save_tiny_dinov2(work / "encoder")
    heritage(collection, "add", photos, "--encoder", work / "encoder")
    pairs = [
        (run(sys.executable, "-c", LISTING, photos), heritage(collection, "add", photos))
        for _ in range(7)
    ]
    listing, again = (
        median(result.seconds for result in side) for side in zip(*pairs, strict=True)
    )
    print(f"{pairs[0][0].output} files listed in {listing:.2f} s")
    print(f"{pairs[0][1].output['unchanged']} unchanged in {again:.2f} s: {again / listing:.1f}x")


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 50_000)
