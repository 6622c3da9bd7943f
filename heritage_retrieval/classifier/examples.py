"""What a head is fitted to, and how its workings are saved for the next fit."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from heritage_retrieval.arrays import Floats, Ints
from heritage_retrieval.storage.vector_file import VectorFile

SAVED_FROM = 256
"""Adding fewer photos again takes less time than writing the workings."""

Keep = Callable[[dict[str, NDArray]], object]
"""Saves the arrays of a cache."""


@dataclass(frozen=True, eq=False)
class Examples:
    """Labelled rows of a vector table, which may be far larger than memory."""

    table: Floats | VectorFile
    rows: Ints
    labels: Ints

    def vectors_at(self, positions: Ints) -> Floats:
        return np.asarray(self.table[self.rows[positions]])

    def subset(self, positions: Ints) -> "Examples":
        return Examples(self.table, self.rows[positions], self.labels[positions])

    def missing_from(self, other: "Examples") -> "Examples":
        """Return the examples that `other` lacks or labels differently."""
        size = max(self.rows.max(initial=0), other.rows.max(initial=0)) + 1
        theirs = np.full(size, np.iinfo(np.int64).min)
        theirs[other.rows] = other.labels
        return self.subset(np.flatnonzero(theirs[self.rows] != self.labels))
