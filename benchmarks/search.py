"""Search a large collection beside FAISS's flat index and its HNSW.

    python -m benchmarks.search DATA WORK PHOTOS

The queries are real photos that the collection was not made from, asked one at a time. Recall@10
is the share of the exact ten matches that are found. HNSW gets the smallest efSearch that reaches
0.99, and is built once and kept in WORK.
"""

import sys
import time
from collections.abc import Callable
from pathlib import Path

import faiss
import numpy as np

from benchmarks.commands import print_header, print_row
from benchmarks.filling import filled, real_vectors
from heritage_retrieval.arrays import Floats, Ints
from heritage_retrieval.collection.folder import Folder
from heritage_retrieval.search.gallery import Gallery, Latest, Sighting
from heritage_retrieval.search.probes import Lookup

K, QUERIES, SLOW_QUERIES = 10, 400, 40
ASKED = {
    "by look": ("look", (), ()),
    "by style": ("style", (), ()),
    "by style, one era in 12": ("style", (), ["era=Era 3"]),
    "by look, one style": ("look", ["Style 7"], ()),
}


def timed(search: Callable[[Floats], object], queries: Floats) -> tuple[float, list]:
    """Return the mean milliseconds, after one untimed pass over a few queries, and the results."""
    list(map(search, queries[: len(queries) // 4]))
    began = time.perf_counter()
    results = list(map(search, queries))
    return 1000 * (time.perf_counter() - began) / len(queries), results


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
    slow, _ = timed(lambda query: flat.search(query[None], K), queries[:SLOW_QUERIES])

    def row(name: str, milliseconds: float, share: float) -> None:
        print_row(name, f"{milliseconds:.2f}", f"{slow / milliseconds:.1f}x", f"{share:.4f}")

    print_header(["Search", "ms a query", "Against flat", "Recall@10"])
    row("FAISS flat", slow, 1)
    began = time.perf_counter()
    truth = list(flat.search(queries, K)[1])
    row(f"FAISS flat, {len(queries)} at once", 1000 * (time.perf_counter() - began) / len(queries), 1)
    for hnsw.hnsw.efSearch in (16, 64, 256, 1024, 4096):
        spent, found = timed(lambda query: hnsw.search(query[None], K)[1][0], queries)
        row(f"FAISS HNSW, efSearch {hnsw.hnsw.efSearch}", spent, recall(found, truth))
        if recall(found, truth) >= 0.99:
            break

    def matches_only(query: Floats) -> Ints:
        sighting = Sighting(Lookup(gallery, gallery.index, query), np.empty(0), known=False)
        return gallery.order(sighting, "look", K)

    spent, found = timed(matches_only, queries)
    row("Ours, matches only", spent, recall(found, truth))
    exact = [
        (seen.known, {n: gallery.order(seen, r, K, gallery.select(*f)) for n, (r, *f) in ASKED.items()})
        for seen in gallery.sight(queries, scan=True)
    ]
    for name, (rank, *filters) in ASKED.items():

        def answer(query: Floats, rank=rank, filters=filters) -> tuple[bool, Ints]:
            [seen] = gallery.sight(query[None])
            return seen.known, gallery.order(seen, rank, K, gallery.select(*filters))

        spent, answers = timed(answer, queries)
        if [known for known, _ in answers] != [known for known, _ in exact]:
            raise SystemExit("The index changed which photos are unknown.")
        found = [order for _, order in answers]
        row(f"Ours, named and {name}", spent, recall(found, [orders[name] for _, orders in exact]))
    print(f"\n{np.mean([not known for known, _ in exact]):.1%} of the queries are unknown.")


def main(data: Path, work: Path, photos: int) -> None:
    gallery = Latest(Folder(filled(data, work, photos))).gallery()
    # The index's settings were chosen on the first 500 queries.
    queries = real_vectors(data, work).queries[500 : 500 + QUERIES]
    compare(gallery, hnsw_of(gallery, work / f"{photos}.hnsw"), queries)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), int(sys.argv[3]))
