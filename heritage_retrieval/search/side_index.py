"""A `SideFile` whose missing records are made from the previews when a search needs them."""

from collections.abc import Callable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import cast

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from heritage_retrieval.arrays import Ints
from heritage_retrieval.files import stamp_of
from heritage_retrieval.progress import Progress
from heritage_retrieval.search.embedding import read_preview
from heritage_retrieval.storage.checksums import Checksums
from heritage_retrieval.storage.previews import previews_of
from heritage_retrieval.storage.side_file import SideFile, is_sealed, owners_of
from heritage_retrieval.storage.snapshot import Snapshot
from heritage_retrieval.workers import in_parallel, slow_batches

Describe = Callable[[Image.Image], NDArray]


class SideIndex:
    def __init__(self, snapshot: Snapshot, file: SideFile) -> None:
        self._snapshot, self._file = snapshot, file

    def values(self) -> NDArray:
        """Return the records by photo identifier, memory-mapped and unchecked."""
        return _rows(self._file.path, self._file.row)["value"]

    def missing(self, photos: Ints) -> Ints:
        """Return those of the snapshot's photos that have no sound record. Reads the whole file."""
        owners = _owners(self._file.path, self._file.row.itemsize, stamp_of(self._file.path))
        stored = photos[photos < len(owners)]
        return np.setdiff1d(photos, stored[is_sealed(owners[stored], self._keys(stored))])

    def fill(self, photos: Ints, describe: Describe, stage: str, progress: Progress) -> None:
        """Make the records of those photos that have none. An interruption loses one batch."""
        for _ in self._made(self.missing(photos), describe, stage, progress):
            pass

    def read(self, photos: Ints, describe: Describe, stage: str, progress: Progress) -> NDArray:
        """Return these photos' records, reading and making no others."""
        records, sound = self._file.read(photos, self._keys(photos))
        # New records are not read back, since a purge may delete the file at any moment.
        for photo, record in self._made(photos[~sound], describe, stage, progress):
            records[photos == photo] = record
        return records

    def _keys(self, photos: Ints) -> Checksums:
        return self._snapshot.hash_keys[self._snapshot.positions[photos]]

    def _made(
        self, photos: Ints, describe: Describe, stage: str, progress: Progress
    ) -> Iterator[tuple[int, NDArray]]:
        """Yield each photo with its record, once that is stored."""
        for batch, tick in slow_batches(photos.tolist(), stage, progress):
            previews = previews_of(self._snapshot.store, self._snapshot.folder, batch)
            records = in_parallel(
                lambda one: describe(read_preview(one)), [*previews.values()], tick=tick
            )
            made = dict(zip(previews, cast(list[NDArray], records), strict=True))
            self._file.write(made)
            yield from made.items()


def _rows(path: Path, row: np.dtype) -> NDArray:
    count = path.stat().st_size // row.itemsize if path.exists() else 0
    return np.asarray(np.memmap(path, row, "r", shape=count)) if count else np.empty(0, row)


@lru_cache(maxsize=4)
def _owners(path: Path, row_bytes: int, stamp: tuple[int, ...] | None) -> Checksums:
    """Work `owners_of` out once for each state of the file."""
    return owners_of(_rows(path, np.dtype(("<u4", row_bytes // 4))))
