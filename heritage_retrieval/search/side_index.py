"""An extra record per photo, made from its preview when a search first needs it.

Photo n has row n, and identifiers are never reused, so one file serves every revision. A row
depends only on the preview and the model. Two processes that fill it write the same bytes, and
neither needs the writer's lock. Each row ends with a checksum of its value and its photo's hash,
so a row that is damaged, or that comes from another copy of the collection, is made again.
"""

from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray
from PIL import Image

from heritage_retrieval.arrays import Ints
from heritage_retrieval.errors import CollectionError
from heritage_retrieval.files import stamp_of
from heritage_retrieval.progress import Progress
from heritage_retrieval.search.embedding import read_preview
from heritage_retrieval.storage.checksums import Checksums, checksums_of
from heritage_retrieval.storage.previews import previews_of
from heritage_retrieval.storage.snapshot import Snapshot
from heritage_retrieval.workers import batches, in_parallel


class SideIndex:
    def __init__(
        self, snapshot: Snapshot, name: str, kind: DTypeLike, shape: tuple[int, ...]
    ) -> None:
        """A record must fill a whole number of 32-bit words."""
        self._snapshot, self.path = snapshot, snapshot.storage.vectors.folder / name
        self._row = np.dtype([("value", kind, shape), ("seal", "<u4")])

    def values(self) -> NDArray:
        """Return the records by photo identifier, memory-mapped."""
        return self._rows()["value"]

    def missing(self, photos: Ints) -> Ints:
        """Return those of the snapshot's photos that have no sound record."""
        owners = _owners(self.path, self._row.itemsize, stamp_of(self.path))
        stored = photos[photos < len(owners)]
        return np.setdiff1d(photos, stored[owners[stored] == self._keys(stored)])

    def _keys(self, photos: Ints) -> Checksums:
        return self._snapshot.hash_keys[self._snapshot.positions[photos]] | np.uint32(1 << 31)

    def fill(
        self,
        photos: Ints,
        describe: Callable[[Image.Image], NDArray],
        stage: str,
        progress: Progress,
    ) -> None:
        """Make the records of those photos that have none. An interruption loses one batch."""
        for batch in batches(self.missing(photos).tolist(), stage, progress):
            previews = previews_of(self._snapshot.store, self._snapshot.folder, batch)
            records = in_parallel(lambda one: describe(read_preview(one)), [*previews.values()])
            self._write(dict(zip(previews, records, strict=True)))

    def _rows(self) -> NDArray:
        count = self.path.stat().st_size // self._row.itemsize if self.path.exists() else 0
        if not count:
            return np.empty(0, self._row)
        return np.asarray(np.memmap(self.path, self._row, "r", shape=count))

    def _write(self, records: dict[int, Any]) -> None:
        try:
            self.path.touch()
            with self.path.open("r+b") as file:
                # A purge before this has dropped its photos, and one after it deletes this file.
                for photo in self._snapshot.store.pictures.hashes(records):
                    value = records[photo].astype(self._row["value"].base).reshape(1, -1)
                    seal = checksums_of(value) ^ self._keys(np.array([photo]))
                    file.seek(photo * self._row.itemsize)
                    file.write(value.tobytes() + seal.astype("<u4").tobytes())
        except OSError as error:
            raise CollectionError(
                f"{self.path} could not be written ({error.strerror}), and this kind of search "
                "keeps its index there. Make room or fix the permissions, then search again."
            ) from error


@lru_cache(maxsize=4)
def _owners(path: Path, row_bytes: int, stamp: tuple[int, ...] | None) -> Checksums:
    """Return the key of the photo that each row was sealed for, once for each state of the file."""
    count = path.stat().st_size // row_bytes if stamp else 0
    if not count:
        return np.empty(0, np.uint32)
    words = np.memmap(path, "<u4", "r", shape=(count, row_bytes // 4))
    return np.asarray(checksums_of(words[:, :-1]) ^ words[:, -1])
