"""Audit one made-up collection with this checkout and with release 0.1.0, in turn. Linux only.

    python -m benchmarks.audit DATA WORK OLD_CHECKOUT PHOTOS

Each checkout fills its own collection with the same vectors, once. On a copy, one photo in 1,000 is
then given a wrong label. Both run with this Python, as whole commands.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import chdir, contextmanager
from multiprocessing import get_context
from pathlib import Path

import numpy as np

from benchmarks.commands import Run, print_header, print_row, run
from benchmarks.filling import COPIED, STYLES, filled, hash_of, made_up, real_vectors
from benchmarks.scale import new_photos, real_photos

_FILL_OLD = """
import sys, numpy, pathlib
from benchmarks import filling
data, work = map(pathlib.Path, sys.argv[1:3])
filling.real_vectors = lambda *_: filling.Real(**numpy.load(work / "real.npz"))
print(filling.filled(data, work, int(sys.argv[3])))
"""
_WRONG, _TARGETS = 1000, 4


def filled_by(old: Path, data: Path, work: Path, photos: int) -> Path:
    (place := work / "format-1").mkdir(parents=True, exist_ok=True)
    np.savez(place / "real.npz", **real_vectors(data, work)._asdict())
    command = [sys.executable, "-c", _FILL_OLD, data, place, str(photos)]
    return Path(subprocess.check_output(command, cwd=old, text=True).strip())


def wrong_labels(data: Path, work: Path, photos: int) -> dict[int, list[str]]:
    """Return the photos to move into each of a few styles."""
    labels = np.concatenate([part for _, part in made_up(real_vectors(data, work), photos, STYLES)])
    rng, moved = np.random.default_rng(0), dict[int, list[str]]()
    targets = rng.choice(STYLES, _TARGETS, replace=False)
    for number in rng.choice(photos, photos // _WRONG, replace=False):
        style = int(rng.choice(targets[targets != labels[number]]))
        moved.setdefault(style, []).append(hash_of(number))
    return moved


@contextmanager
def copy_of(made: Path) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(dir=made.parent) as scratch:
        home = Path(scratch, "collection")
        shutil.copytree(made, home, ignore=shutil.ignore_patterns("previews"))
        (home / "previews").symlink_to(made / "previews")
        yield home


def measure(checkout: Path, made: Path, wrong: dict[int, list[str]], data: Path, size: int) -> None:
    planted = {photo for photos in wrong.values() for photo in photos}
    copies = {frozenset((hash_of(n), hash_of(n + 1))) for n in range(0, size, COPIED)}
    with copy_of(made) as home, chdir(checkout):

        def heritage(*arguments: object) -> Run:
            return run(sys.executable, "-m", "heritage_retrieval", *arguments, "-c", home, "--json")

        def audit(name: str) -> None:
            seconds, peak_mb, found, cpu_seconds = heritage("audit")
            doubted = {one["photo"]["sha256"] for one in found["labels"]}
            pairs = {
                frozenset((one["photo"]["sha256"], one["other"]["sha256"]))
                for one in found["near_copies"]
            }
            costs = f"{seconds:.1f}", f"{cpu_seconds:.1f}", f"{peak_mb:.0f}"
            counts = len(pairs & copies), len(pairs), len(doubted & planted), len(doubted)
            print_row(checkout.name, name, *costs, *counts, len(found["groups"]))

        for style, photos in wrong.items():
            heritage("relabel", *photos, "--to", f"Style {style}")
        os.sync()
        audit("first")
        if (checkout / "benchmarks/audit.py").exists():  # Release 0.1.0 starts again each time.
            audit("unchanged")
            new_photos(real_photos(data), 100, new := home.with_name("new"))
            site = [hash_of(number) for number in range(20, 40)]
            for change in (["add", new], ["relabel", *site, "--to", "Style 0"], ["remove", *site]):
                heritage(*change)
                audit(f"after {change[0]}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("data", "work", "old"):
        parser.add_argument(name, type=lambda text: Path(text).resolve())
    parser.add_argument("photos", type=int)
    data, work, old, size = vars(parser.parse_args()).values()
    os.environ.pop("PYTHONPATH", None)
    # In a process of its own, because a command inherits the peak memory of its parent.
    with ProcessPoolExecutor(1, get_context("spawn")) as maker:
        wrong = maker.submit(wrong_labels, data, work, size).result()
        made = {
            Path.cwd(): maker.submit(filled, data, work, size).result(),
            old: maker.submit(filled_by, old, data, work, size).result(),
        }
    copies, labels = f"Of {size // COPIED} copies", f"Of {size // _WRONG} wrong labels"
    costs = ["Seconds", "Processor time", "Peak MB"]
    print_header(["Checkout", "Audit", *costs, copies, "Pairs", labels, "Doubts", "Groups"])
    for checkout, home in made.items():
        measure(checkout, home, wrong, data, size)


if __name__ == "__main__":
    main()
