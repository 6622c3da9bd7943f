"""The root R of an exact head's inverse kernel matrix: RᵀR = (K + penalty)⁻¹.

Making it costs the cube of the photos. Adding photos to a saved one, or projecting them out of
it, costs the square for each.
"""

from contextlib import suppress
from pathlib import Path
from zlib import crc32

import numpy as np
from scipy import linalg

from heritage_retrieval.arrays import Floats, Ints
from heritage_retrieval.classifier.examples import SAVED_FROM, Examples, Keep
from heritage_retrieval.classifier.head import PENALTY, kernel
from heritage_retrieval.storage.derived import UNREADABLE

KEPT_FROM = 4096
"""For fewer photos, the root is made in a third of a second."""
_MOST_GONE = 512
"""Past this many removed photos, the root is made afresh."""
_STRIP = 512
"""The triangle is saved in strips of so many columns."""


class Root:
    """R has a column for each example. A saved one is used only if its vectors are unchanged."""

    def __init__(self, examples: Examples, cache: Path | None, keep: Keep | None) -> None:
        if len(examples.rows) < KEPT_FROM:
            cache = keep = None
        if loaded := _load(examples, cache):
            rows, vectors, lower, saved = loaded
            if saved < len(rows):
                _extend(lower, vectors, saved)
        else:
            rows, vectors, saved = examples.rows, np.asarray(examples.table[examples.rows]), 0
            lower = _inverse_factor(kernel(vectors, vectors))
        if keep and len(rows) - saved >= min(SAVED_FROM, saved):
            strips = {f"root{n}": lower[n:, n : n + _STRIP].T for n in range(0, len(rows), _STRIP)}
            keep({"order": rows, "checksum": np.array(crc32(vectors.data)), **strips})
        self._lower = lower
        by_row = np.argsort(rows)
        self._columns = by_row[np.searchsorted(rows, examples.rows, sorter=by_row)]
        self._gone = np.linalg.qr(self._lower[:, ~np.isin(rows, examples.rows)])[0]

    def columns(self, positions: Ints) -> Floats:
        return self._without_gone(self._lower[:, self._columns[positions]])

    def solve(self, targets: Floats) -> Floats:
        """Return (K + penalty)⁻¹ targets."""
        padded = np.zeros((len(self._lower), targets.shape[1]), self._lower.dtype)
        padded[self._columns] = targets
        return (self._lower.T @ self._without_gone(self._lower @ padded))[self._columns]

    def _without_gone(self, columns: Floats) -> Floats:
        if self._gone.size:
            columns -= ((columns.T @ self._gone) @ self._gone.T).T
        return columns


def _inverse_factor(gram: Floats) -> Floats:
    """Return the inverse of the Cholesky factor of gram + penalty, in the memory of `gram`."""
    # Float32 is enough, since the penalty bounds the condition number. The transpose of a
    # symmetric matrix is the same matrix in the layout that LAPACK works on in place.
    gram[np.diag_indices_from(gram)] += PENALTY
    factor = linalg.cholesky(gram.T, lower=True, overwrite_a=True, check_finite=False)
    return linalg.get_lapack_funcs("trtri", [factor])(factor, lower=True, overwrite_c=True)[0]


def _extend(lower: Floats, vectors: Floats, size: int) -> None:
    """Fill in the rows past `size`, from the Schur complement of the photos before them."""
    old, new = lower[:size, :size], vectors[size:]
    whitened = kernel(new, vectors[:size]) @ old.T
    lower[size:, size:] = corner = _inverse_factor(kernel(new, new) - whitened @ whitened.T)
    lower[size:, :size] = -corner @ whitened @ old


def _load(examples: Examples, cache: Path | None) -> tuple[Ints, Floats, Floats, int] | None:
    """Return the saved photos followed by the new, their vectors, the triangle and its size."""
    if not cache:
        return None
    with suppress(*UNREADABLE), np.load(cache) as file:
        old = file["order"]
        if len(np.setdiff1d(old, examples.rows)) > _MOST_GONE or old.max() >= len(examples.table):
            return None
        rows, size = np.concatenate([old, examples.rows[~np.isin(examples.rows, old)]]), len(old)
        vectors = np.asarray(examples.table[rows])
        if crc32(vectors[:size].data) == file["checksum"]:
            lower = np.zeros((len(rows), len(rows)), np.float32, "F")
            for start in range(0, size, _STRIP):
                lower[start:size, start : min(start + _STRIP, size)] = file[f"root{start}"].T
            return rows, vectors, lower, size
    return None
