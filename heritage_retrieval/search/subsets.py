"""The photos that a search may list."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from heritage_retrieval.arrays import Ints

_KEPT_STYLES = 64


class Subset:
    """Positions in increasing order, with what searches need to know of them worked out once."""

    def __init__(self, positions: Ints, photos: Ints, columns: Ints) -> None:
        """`photos` and `columns` are the gallery's, by position."""
        self.positions, self._photos, self._columns = positions, photos, columns
        self._styles: dict[int, Subset] = {}
        self.per_cell: Ints | None = None
        """How many of them each cell of the index holds. The index fills this in."""

    def __len__(self) -> int:
        return len(self.positions)

    def __contains__(self, position: int) -> bool:
        return position in self.positions[np.searchsorted(self.positions, position) :][:1]

    @cached_property
    def columns(self) -> Ints:
        return self._columns[self.positions]

    @cached_property
    def counts(self) -> Ints:
        """The number of photos of each style, as far as the last style that has any."""
        return np.bincount(self.columns + 1)[1:]

    @cached_property
    def bitmap(self) -> NDArray[np.uint8]:
        """Bit n is set for photo n."""
        marks = np.zeros(self._photos.max(initial=0) + 1, bool)
        marks[self._photos[self.positions]] = True
        return np.packbits(marks, bitorder="little")

    def of_style(self, column: int) -> "Subset":
        if (subset := self._styles.get(column)) is None:
            subset = Subset(self.positions[self.columns == column], self._photos, self._columns)
            self._styles = dict([*self._styles.items(), (column, subset)][-_KEPT_STYLES:])
        return subset
