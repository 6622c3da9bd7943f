"""The approximate index of a large collection: FAISS's inverted cells of RaBitQ codes.

It only proposes candidates, whose exact cosines then decide. Identifiers are never reused, so
one file serves every revision of a model: new photos are added to it, and removed ones are masked.
Whoever finds photos missing from it adds them, and replaces the file in one step.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import faiss
import numpy as np

from heritage_retrieval.arrays import Floats, Ints
from heritage_retrieval.search.subsets import Subset
from heritage_retrieval.storage.derived import UNREADABLE, is_current, keep_derived, origin_of
from heritage_retrieval.storage.snapshot import Snapshot

_TRAINING_PER_CELL = 40
_BLOCK = 8192


class Index:
    def __init__(self, snapshot: Snapshot) -> None:
        self._photos, self._positions = snapshot.photos, snapshot.positions
        path = snapshot.storage.vectors.index_file(snapshot.revision.model)
        # There are √n cells, laid out anew once the collection has grown fourfold.
        cells, saved = round(len(snapshot.photos) ** 0.5), _read(snapshot)
        fits = saved is not None and 2 * faiss.extract_index_ivf(saved).nlist > cells
        self._faiss = saved if fits else _trained(snapshot, cells)
        self._lists = faiss.extract_index_ivf(self._faiss)
        self._cells = self._find_cells()
        if len(missing := np.flatnonzero(self._cells < 0)):
            missing = missing[np.argsort(snapshot.photos[missing])]
            for block in np.array_split(missing, len(missing) // _BLOCK + 1):
                self._faiss.add_with_ids(snapshot.vectors(block), snapshot.photos[block])
            self._cells = self._find_cells()
            arrays = {"index": faiss.serialize_index(self._faiss)}
            arrays |= origin_of(snapshot.storage, snapshot.revision.model)
            keep_derived(snapshot.storage, snapshot.revision, path, arrays, updated=fits)

    def candidates(
        self, vectors: Floats, count: int, among: Subset, reach: float, without: Ints | None = None
    ) -> Ints:
        """Return `count` positions that are likely the closest to each vector, padded with -1.

        It looks at the codes of about `reach` of the photos `among`, in the closest cells.
        """
        bitmap = among.bitmap
        if without is not None and len(without):
            bitmap, photos = bitmap.copy(), self._photos[without]
            np.bitwise_and.at(bitmap, photos >> 3, ~(1 << (photos & 7)).astype(np.uint8))
        reach = max(reach, 4 * count) + (0 if without is None else len(without))
        selector = faiss.IDSelectorBitmap(bitmap)
        with _threads_for(len(vectors)):
            rotated = self._faiss.chain.at(0).apply(vectors)
            probes = self._probes(rotated, among, reach)
            settings = faiss.SearchParametersIVF(sel=selector, nprobe=probes)
            # Parts of pytorch-metric-learning import FAISS's torch wrappers, which drop `params`.
            search = getattr(self._lists, "search_numpy", self._lists.search)
            _, found = search(rotated, count, params=settings)
        return np.asarray(self._positions[found])

    def _probes(self, rotated: Floats, among: Subset, reach: float) -> int:
        """Count the closest cells that hold `reach` photos of the subset, wherever those lie."""
        if among.per_cell is None:
            among.per_cell = np.bincount(self._cells[among.positions], minlength=self._lists.nlist)
        _, order = self._lists.quantizer.search(rotated[:16], self._lists.nlist)
        short = among.per_cell[order].cumsum(axis=1) < min(reach, len(among))
        return int(short.sum(axis=1).mean()) + 1

    def _find_cells(self) -> Ints:
        """Return each position's cell, or -1 if the index lacks it."""
        lists, cells = self._lists.invlists, np.full(len(self._positions), -1, np.int32)
        for cell in range(self._lists.nlist):
            if size := lists.list_size(cell):
                cells.put(faiss.rev_swig_ptr(lists.get_ids(cell), size), cell, mode="clip")
        return cells[self._photos]


def is_sound(snapshot: Snapshot, everything: Subset) -> bool:
    """Tell whether the file is whole, and finds a sample of the photos by their own vectors.

    A missing file is no fault, since a copy or another machine starts without one.
    """
    path = snapshot.storage.vectors.index_file(snapshot.revision.model)
    if path.exists() and _read(snapshot) is None:
        return False
    sample = snapshot.vectors(everything.positions[:200])
    found = Index(snapshot).candidates(sample, 16, everything, 0)
    pairs = zip(sample, found, strict=True)
    best = [(snapshot.vectors(row[row >= 0]) @ vector).max(initial=0) for vector, row in pairs]
    return bool(np.quantile(best, 0.05) > 0.999)


@contextmanager
def _threads_for(queries: int) -> Iterator[None]:
    """Idle threads of FAISS spin, and would take the cores from NumPy's."""
    usual = faiss.omp_get_max_threads()
    faiss.omp_set_num_threads(min(usual, max(1, queries)))
    try:
        yield
    finally:
        faiss.omp_set_num_threads(usual)


def _trained(snapshot: Snapshot, cells: int) -> Any:
    # The first photos by content hash are a fair sample.
    sample = snapshot.vectors(np.arange(min(len(snapshot.photos), _TRAINING_PER_CELL * cells)))
    index = faiss.index_factory(sample.shape[1], f"RR,IVF{cells},RaBitQ")
    faiss.extract_index_ivf(index).cp.min_points_per_centroid = 1  # Or it prints advice.
    index.train(sample)
    return index


def _read(snapshot: Snapshot) -> Any:
    """The archive's checksum keeps damaged bytes away from FAISS."""
    vectors, model = snapshot.storage.vectors, snapshot.revision.model
    path = vectors.index_file(model)
    if not is_current(path, vectors.checksums(model)):
        return None
    with (
        suppress(*UNREADABLE),
        np.load(path) as saved,
    ):
        return faiss.deserialize_index(saved["index"])
    return None
