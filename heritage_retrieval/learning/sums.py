"""The running sums behind a large head. Photos can be added to them and subtracted again."""

import zipfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.linalg import blas

from heritage_retrieval.arrays import Floats, Ints
from heritage_retrieval.files import replacing
from heritage_retrieval.learning.head import lift

_BLOCK = 1024


@dataclass(frozen=True, eq=False)
class Examples:
    """Labelled rows of a vector table, which may be far larger than memory."""

    table: Floats
    rows: Ints
    labels: Ints

    def vectors_at(self, positions: Ints) -> Floats:
        return np.asarray(self.table[self.rows[positions]])

    def subset(self, positions: Ints) -> "Examples":
        return Examples(self.table, self.rows[positions], self.labels[positions])

    def missing_from(self, other: "Examples") -> "Examples":
        """Return the examples that `other` lacks or labels differently."""
        mine, theirs = ((e.rows.astype(np.int64) << 32) + e.labels for e in (self, other))
        return self.subset(np.flatnonzero(~np.isin(mine, theirs)))


@dataclass(eq=False)
class Sums:
    """FᵀF (lower triangle) and FᵀY for lifted features F and one-hot labels Y."""

    gram: Floats
    styles: Ints
    by_style: Floats

    def copy(self) -> "Sums":
        return Sums(self.gram.copy(order="F"), self.styles, self.by_style.copy())

    def accumulate(self, examples: Examples, sign: int) -> None:
        for start in range(0, len(examples.rows), _BLOCK):
            block = np.arange(start, min(start + _BLOCK, len(examples.rows)))
            features = lift(examples.vectors_at(block).astype(np.float64)).T
            self.gram = blas.dsyrk(sign, features, 1.0, self.gram, lower=True, overwrite_c=True)
            self.by_style += sign * features @ (examples.labels[block, None] == self.styles)

    def keep_styles(self, styles: Ints) -> None:
        """Change the columns to `styles`; new ones start at zero."""
        by_style = np.zeros((len(self.gram), len(styles)))
        _, old, new = np.intersect1d(self.styles, styles, return_indices=True)
        by_style[:, new] = self.by_style[:, old]
        self.styles, self.by_style = styles, by_style


def summed(examples: Examples, cache: Path | None, *, update: bool) -> Sums:
    """Return the sums of `examples`, reading only those that differ from the cached ones.

    The cache lists the examples it covers, so a stale one is still right, and a lost one only
    costs time.
    """
    sums, covered = _load(examples, cache)
    gone, new = covered.missing_from(examples), examples.missing_from(covered)
    sums.accumulate(gone, sign=-1)
    sums.keep_styles(np.unique(examples.labels))
    sums.accumulate(new, sign=1)
    if cache and update and len(gone.rows) + len(new.rows):
        with replacing(cache) as file:
            np.savez(file, **vars(sums), rows=examples.rows, labels=examples.labels)
    return sums


def _load(examples: Examples, cache: Path | None) -> tuple[Sums, Examples]:
    if cache:
        with suppress(OSError, ValueError, EOFError, zipfile.BadZipFile), np.load(cache) as saved:
            sums = Sums(saved["gram"], saved["styles"], saved["by_style"])
            return sums, Examples(examples.table, saved["rows"], saved["labels"])
    nothing = examples.subset(np.arange(0))
    width = lift(nothing.vectors_at(nothing.rows)).shape[1]
    return Sums(np.zeros((width, width), order="F"), nothing.labels, np.zeros((width, 0))), nothing
