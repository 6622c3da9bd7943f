"""Whole commands in new processes, beside the scripts in benchmarks/plain.py.

    python -m benchmarks.speed FOLDER [--large]

FOLDER has one subfolder per style. With --large, 200 of its photos are enlarged to 12 megapixels
and used instead. Every model is exported and cached before the clock starts.
"""

import argparse
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

import numpy as np
from PIL import Image

from benchmarks.commands import Run, heritage, print_header, print_row, run
from heritage_retrieval import Collection
from heritage_retrieval.encoders.pretrained import pretrained_encoder

ENCODERS = ("fast", "small", "default", "accurate")
LARGE_PHOTOS = 200


def plain(*arguments: object) -> Run:
    return run(sys.executable, "-m", "benchmarks.plain", *arguments)


def enlarge(photos: list[Path], out: Path) -> Path:
    """Grain makes the files as large, and as slow to decode, as a camera's."""
    grain = np.random.default_rng(0).integers(0, 12, (3000, 4000, 1), np.uint8)
    for photo in photos:
        pixels = np.asarray(Image.open(photo).convert("RGB").resize((4000, 3000)))
        (out / photo.parent.name).mkdir(parents=True, exist_ok=True)
        target = out / photo.parent.name / f"{photo.stem}.jpg"
        Image.fromarray(np.minimum(pixels, 243) + grain).save(target, quality=92)
    return out


def typical(command: Callable[[], Run]) -> float:
    return median(command().seconds for _ in range(9))


def compare(name: str, folder: Path, work: Path) -> None:
    index, photo = work / f"{name}.sqlite", min(folder.glob("*/*"))
    torch = plain("add", folder, index)
    onnx = plain("add", folder, index, work / "plain.onnx").seconds
    asked = typical(lambda: plain("query", photo, index))
    asked_onnx = typical(lambda: plain("query", photo, index, work / "plain.onnx"))
    name = f"{torch.output} {name}"
    print_row(name, "PyTorch script", f"{torch.seconds:.1f}", "", "", f"{asked:.2f}", "", "", "")
    print_row(name, "ONNX Runtime script", f"{onnx:.1f}", "", "", f"{asked_onnx:.2f}", "", "", "")
    for number, encoder in enumerate(ENCODERS):
        home = work / f"{name}-{number}"
        added = heritage(home, "add", folder, "--encoder", encoder).seconds
        ours = typical(lambda home=home: heritage(home, "query", photo))
        collection = Collection(home)
        collection.query(photo)
        began = time.perf_counter()
        collection.query([photo])
        warm = time.perf_counter() - began
        ratios = (f"{torch.seconds / added:.1f}x", f"{onnx / added:.1f}x")
        print_row(
            name,
            encoder,
            f"{added:.1f}",
            *ratios,
            f"{ours:.2f}",
            f"{asked / ours:.1f}x",
            f"{asked_onnx / ours:.1f}x",
            f"{warm:.2f}",
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--large", action="store_true")
    options = parser.parse_args()
    for encoder in ENCODERS:
        pretrained_encoder(encoder).warm_up(alone=True)
    photos = sorted(options.folder.glob("*/*"))
    with tempfile.TemporaryDirectory() as scratch:
        work = Path(scratch)
        plain("export", work / "plain.onnx")
        queries = ["query, s", "against PyTorch", "against ONNX", "warm Python query, s"]
        print_header(["Photos", "Run", "add, s", "against PyTorch", "against ONNX", *queries])
        if options.large:
            chosen = photos[:: max(1, len(photos) // LARGE_PHOTOS)][:LARGE_PHOTOS]
            compare("at 12 MP", enlarge(chosen, work / "large"), work)
        else:
            compare("as given", options.folder, work)


if __name__ == "__main__":
    main()
