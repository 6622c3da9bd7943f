"""The running sums behind a large head. Photos can be added to them and subtracted again."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import lapack

from heritage_retrieval.arrays import Floats, Ints
from heritage_retrieval.classifier.examples import SAVED_FROM, Examples, Keep
from heritage_retrieval.classifier.head import lift
from heritage_retrieval.storage.derived import UNREADABLE

_BLOCK, _BULK = 4096, 16_384
"""Past `_BULK` photos, each block's products are in float32, which is twice as fast."""


@dataclass(eq=False)
class Sums:
    """FᵀF and FᵀY for lifted features F and one-hot labels Y."""

    gram: Floats
    """The lower triangle in LAPACK's rectangular full packed form, at half a square's memory."""
    styles: Ints
    by_style: Floats

    def copy(self) -> "Sums":
        return Sums(self.gram.copy(), self.styles, self.by_style.copy())

    def accumulate(self, examples: Examples, sign: int, *, labels_only: bool = False) -> None:
        """A photo that only changes its style leaves FᵀF as it is, and needs `labels_only`."""
        count, width = len(examples.rows), len(self.by_style)
        kind = np.float32 if count > _BULK else np.float64
        products: Floats = np.zeros(len(self.gram), kind) if count > _BULK else self.gram
        add_products = lapack.get_lapack_funcs("sfrk", dtype=kind)
        for start in range(0, count, _BLOCK):
            block = np.arange(start, min(start + _BLOCK, count))
            features = lift(examples.vectors_at(block).astype(kind, copy=False)).T
            shape, kept = (width, len(block)), float(products is self.gram)
            if not labels_only:
                add_products(*shape, sign, features, kept, products, uplo="L", overwrite_c=True)
                if not kept:
                    self.gram += products
            present, columns = np.unique(examples.labels[block], return_inverse=True)
            hot = sign * np.eye(len(present), dtype=features.dtype)[columns]
            self.by_style[:, np.searchsorted(self.styles, present)] += features @ hot

    def diagonal(self) -> Ints:
        """Return where the diagonal of FᵀF lies in `gram`."""
        width = len(self.by_style)
        odd, half = width % 2, width // 2
        height = width + 1 - odd
        steps = np.arange(width - half) * (height + 1)
        return np.concatenate([steps + 1 - odd, steps[:half] + odd * height])

    def keep_styles(self, styles: Ints) -> None:
        """Change the columns to `styles`; new ones start at zero."""
        by_style = np.zeros((len(self.by_style), len(styles)))
        _, old, new = np.intersect1d(self.styles, styles, return_indices=True)
        by_style[:, new] = self.by_style[:, old]
        self.styles, self.by_style = styles, by_style


def summed(examples: Examples, cache: Path | None, keep: Keep | None = None) -> Sums:
    """Return the sums of `examples`, reading only those that differ from the cached ones.

    The cache lists the examples it covers, so a stale one is still right, and a lost one only
    costs time.
    """
    sums, covered = _load(examples, cache)
    gone, new = covered.missing_from(examples), examples.missing_from(covered)
    _exchange(sums, gone, new, sign=-1)
    sums.keep_styles(np.unique(examples.labels))
    _exchange(sums, new, gone, sign=1)
    if keep and len(gone.rows) + len(new.rows) >= min(SAVED_FROM, len(covered.rows)):
        keep(as_arrays(sums, examples))
    return sums


def _exchange(sums: Sums, examples: Examples, opposite: Examples, sign: int) -> None:
    """`opposite` are those that go the other way."""
    relabelled = np.isin(examples.rows, opposite.rows)
    sums.accumulate(examples.subset(np.flatnonzero(~relabelled)), sign)
    sums.accumulate(examples.subset(np.flatnonzero(relabelled)), sign, labels_only=True)


def as_arrays(sums: Sums, examples: Examples) -> dict[str, NDArray]:
    return {"rows": examples.rows, "labels": examples.labels, **vars(sums)}


def _load(examples: Examples, cache: Path | None) -> tuple[Sums, Examples]:
    if cache:
        with (
            suppress(*UNREADABLE),
            np.load(cache) as saved,
        ):
            covered = Examples(examples.table, saved["rows"], saved["labels"])
            # To subtract over half of the cached examples costs more than to sum the rest.
            pays = len(covered.rows) <= 2 * len(examples.rows)
            if pays and covered.rows.max(initial=-1) < len(examples.table):
                return Sums(saved["gram"], saved["styles"], saved["by_style"]), covered
    nothing = examples.subset(np.arange(0))
    width = lift(nothing.vectors_at(nothing.rows)).shape[1]
    return Sums(np.zeros(width * (width + 1) // 2), nothing.labels, np.zeros((width, 0))), nothing
