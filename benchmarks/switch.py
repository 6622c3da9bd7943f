"""Find the size from which the index pays, by searching collections with it and without.

python -m benchmarks.switch DATA WORK 10000 30000 100000
"""

import sys
from pathlib import Path

import heritage_retrieval  # noqa: F401  # isort: skip  # Sets how OpenBLAS waits, before it loads.
import numpy as np

from benchmarks.commands import print_header, print_row
from benchmarks.filling import filled, real_vectors
from benchmarks.search import QUERIES, K, timed
from heritage_retrieval.arrays import Floats
from heritage_retrieval.search import gallery as galleries
from heritage_retrieval.storage.storage import Storage


def mean_ms(home: Path, queries: Floats, *, indexed: bool) -> float:
    """Time whole answers: the style named, and ten matches ranked by style."""
    galleries.INDEXED_FROM = 0 if indexed else sys.maxsize
    gallery = galleries.Latest(Storage(home)).gallery()
    times, _ = timed(
        lambda n: gallery.order(next(gallery.sight(queries[[n]])), "style", K), QUERIES
    )
    return float(np.mean(times))


def main(data: Path, work: Path, sizes: list[int]) -> None:
    queries, homes = real_vectors(data, work).queries[500:], [filled(data, work, n) for n in sizes]
    print_header(["Photos", "Scan, mean ms", "Index, mean ms"])
    for size, home in zip(sizes, homes, strict=True):
        print_row(size, *(f"{mean_ms(home, queries, indexed=way):.1f}" for way in (False, True)))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), list(map(int, sys.argv[3:])))
