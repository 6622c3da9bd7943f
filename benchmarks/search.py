"""Search a large collection beside FAISS's flat index and its HNSW.

    python -m benchmarks.search DATA WORK PHOTOS

The queries are real photos that the collection was not made from, asked one at a time. Recall@10
is the share of the exact ten matches that are found. HNSW gets the smallest efSearch that reaches
0.99, and is built once and kept in WORK.
"""

import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import heritage_retrieval  # noqa: F401  # isort: skip  # Sets how OpenBLAS waits, before it loads.
import faiss
import numpy as np

from benchmarks.commands import print_header, print_row
from benchmarks.filling import filled, real_vectors
from heritage_retrieval.arrays import Floats, Ints
from heritage_retrieval.search.gallery import Gallery, Latest, Sighting
from heritage_retrieval.search.probes import Lookup
from heritage_retrieval.storage.storage import Storage

K, QUERIES, SLOW_QUERIES, WARM_UP = 10, 300, 30, 35
ASKED = {
    "by look": ("look", [((), ())]),
    "by style": ("style", [((), ())]),
    "by style, in one era of 12": ("style", [((), [f"era=Era {n}"]) for n in range(12)]),
    "by look, in one style of 35": ("look", [([f"Style {n}"], ()) for n in range(35)]),
}
"""A rank order, and filters that the queries take in turn."""


def timed(search: Callable[[int], object], count: int) -> tuple[list[float], list]:
    """Return each search's milliseconds and result. Other queries warm it up, untimed."""
    list(map(search, range(QUERIES, QUERIES + min(count // 4, WARM_UP))))
    times, results = [], []
    for number in range(count):
        began = time.perf_counter()
        results.append(search(number))
        times.append(1000 * (time.perf_counter() - began))
    return times, results


def recall(found: list[Ints], exact: list[Ints]) -> float:
    return float(np.mean([np.isin(e, f).mean() for f, e in zip(found, exact, strict=True)]))


def hnsw_of(gallery: Gallery, path: Path) -> faiss.Index:
    if not path.exists():
        index, began = faiss.IndexHNSWFlat(gallery.table.shape[1], 16), time.process_time()
        index.add(gallery.vectors(gallery.everything.positions))
        print(f"HNSW took {time.process_time() - began:.0f} s of CPU time to build.")
        faiss.write_index(index, str(path))
        return index
    return faiss.read_index(str(path))


def compare(gallery: Gallery, hnsw: faiss.Index, queries: Floats) -> None:
    flat = faiss.downcast_index(hnsw.storage)
    slow, _ = timed(lambda n: flat.search(queries[[n]], K), SLOW_QUERIES)

    def row(name: str, times: list[float], share: float) -> None:
        speeds = f"{np.mean(times):.2f}", f"{np.median(times):.2f}"
        print_row(name, *speeds, f"{np.mean(slow) / np.mean(times):.1f}x", f"{share:.4f}")

    print_header(["Search", "Mean ms", "Median ms", "Against flat", "Recall@10"])
    row("FAISS flat", slow, 1)
    began = time.perf_counter()
    truth = list(flat.search(queries[:QUERIES], K)[1])
    row(f"FAISS flat, {QUERIES} at once", [1000 * (time.perf_counter() - began) / QUERIES], 1)
    for hnsw.hnsw.efSearch in (64, 256, 512, 1024, 2048, 4096):
        times, found = timed(lambda n: hnsw.search(queries[[n]], K)[1][0], QUERIES)
        row(f"FAISS HNSW, efSearch {hnsw.hnsw.efSearch}", times, recall(found, truth))
        if recall(found, truth) >= 0.99:
            break

    def matches_only(n: int) -> Ints:
        sighting = Sighting(Lookup(gallery, gallery.index, queries[n]), np.empty(0), known=False)
        return gallery.order(sighting, "look", K)

    next(gallery.similarities(queries[:1]))  # FAISS has its vectors in memory; this caches ours.
    times, found = timed(matches_only, QUERIES)
    row("Ours, matches only", times, recall(found, truth))
    subsets = {name: [gallery.select(*f) for f in filters] for name, (_, filters) in ASKED.items()}

    def answer(name: str, n: int, seen: Sighting | None = None) -> tuple[bool, Ints]:
        seen = seen or next(gallery.sight(queries[[n]]))
        among = subsets[name][n % len(subsets[name])]
        return seen.known, gallery.order(seen, ASKED[name][0], K, among)

    def scanned(n: int) -> object:
        return answer("by style", n, next(gallery.sight(queries[[n]], scan=True)))

    row("Ours without the index, named and by style", timed(scanned, SLOW_QUERIES)[0], 1)
    scans = enumerate(gallery.sight(queries[:QUERIES], scan=True))
    exact = [{name: answer(name, n, seen) for name in ASKED} for n, seen in scans]
    for name in ASKED:
        times, answers = timed(partial(answer, name), QUERIES)
        (known, found), (truly, truth) = (
            zip(*a, strict=True) for a in (answers, [e[name] for e in exact])
        )
        if known != truly:
            raise SystemExit("The index changed which photos are unknown.")
        row(f"Ours, named and {name}", times, recall(found, truth))
    print(f"\n{1 - np.mean(known):.1%} of the queries are unknown.")


def main(data: Path, work: Path, photos: int) -> None:
    gallery = Latest(Storage(filled(data, work, photos))).gallery()
    # The index's settings were chosen on the first 500 queries.
    queries = real_vectors(data, work).queries[500:]
    compare(gallery, hnsw_of(gallery, work / f"{photos}.hnsw"), queries)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), int(sys.argv[3]))
