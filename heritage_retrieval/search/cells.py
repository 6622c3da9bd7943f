"""Sort a great many short vectors into cells, so that each is compared with few of the others."""

import numpy as np
from numpy.typing import NDArray

from heritage_retrieval.arrays import Floats, Ints
from heritage_retrieval.progress import Progress
from heritage_retrieval.workers import in_spans

ONE_CELL, PROBES = 3000, 4
"""Up to so many vectors share one cell. Past that, each visits so many cells."""
PRODUCTS = 1 << 18
"""So many products at once fit into a core's cache."""


def cell_count(size: int) -> int:
    return 1 if size <= ONE_CELL else round(size**0.5)


def closest_cells(
    vectors: NDArray, centres: Floats, count: int, stage: str, progress: Progress
) -> Ints:
    """Return shape (n_vectors, count), the closest centre first."""
    cells = np.empty((len(vectors), min(count, len(centres))), np.int32)
    columns = centres.T.copy()

    def fill(span: slice) -> None:
        products = vectors[span] @ columns
        for ranked in cells[span].T:
            ranked[:] = products.argmax(axis=1)
            products[np.arange(len(products)), ranked] = -np.inf

    in_spans(fill, len(vectors), max(256, PRODUCTS // len(centres)), stage, progress)
    return cells


def by_cell(cells: Ints, count: int) -> list[Ints]:
    """List for each of `count` cells where it stands in the flattened array, in that order."""
    flat = cells.ravel().astype(np.min_scalar_type(count))  # Short numbers sort in linear time.
    return np.split(
        np.argsort(flat, kind="stable"), np.bincount(flat, minlength=count).cumsum()[:-1]
    )
