"""An extra record per photo, made from its preview when a search first needs it.

Photo n has row n, and identifiers are never reused, so one file serves every revision. A row
depends only on the preview and the model. Two processes that fill it write the same bytes, and
neither needs the writer's lock.
"""

import os
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray
from PIL import Image

from heritage_retrieval.arrays import Ints
from heritage_retrieval.errors import CollectionError
from heritage_retrieval.progress import Progress
from heritage_retrieval.search.embedding import read_preview
from heritage_retrieval.storage.storage import Storage
from heritage_retrieval.workers import batches, in_parallel


class SideIndex:
    def __init__(
        self, storage: Storage, name: str, kind: DTypeLike, shape: tuple[int, ...]
    ) -> None:
        # `purge` erases whatever lies beside the vector file.
        self._storage, self.path = storage, storage.vectors.folder / name
        self._row = np.dtype([("value", kind, shape), ("done", "<u4")])

    def values(self) -> NDArray:
        """Return the records by photo identifier, memory-mapped."""
        return self._rows()["value"]

    def missing(self, photos: Ints) -> Ints:
        done = np.append(self._rows()["done"], 0)
        return np.sort(photos[done.take(photos, mode="clip") == 0])

    def fill(
        self,
        photos: Ints,
        describe: Callable[[Image.Image], NDArray],
        stage: str,
        progress: Progress,
    ) -> None:
        """Make the records of those photos that have none. An interruption loses one batch."""
        for batch in batches(self.missing(photos).tolist(), stage, progress):
            hashes = self._storage.store.hashes(batch)
            previews = [self._storage.folder.preview(sha256) for sha256 in hashes.values()]
            records = in_parallel(lambda path: describe(read_preview(path)), previews)
            self._write(dict(zip(hashes, records, strict=True)))

    def _rows(self) -> NDArray:
        count = self.path.stat().st_size // self._row.itemsize if self.path.exists() else 0
        if not count:
            return np.empty(0, self._row)
        return np.asarray(np.memmap(self.path, self._row, "r", shape=count))

    def _write(self, records: dict[int, Any]) -> None:
        """Mark the rows as done only once their values are on disk."""
        try:
            self.path.touch()
            with self.path.open("r+b") as file:
                # A purge before this has dropped its photos, and one after it deletes this file.
                records = {photo: records[photo] for photo in self._storage.store.hashes(records)}
                for photo, record in records.items():
                    file.seek(photo * self._row.itemsize)
                    file.write(record.astype(self._row["value"].base).tobytes())
                file.flush()
                os.fsync(file.fileno())
                for photo in records:
                    file.seek(photo * self._row.itemsize + self._row["value"].itemsize)
                    file.write(b"\1\0\0\0")
        except OSError as error:
            raise CollectionError(
                f"{self.path} could not be written ({error.strerror}), and this kind of search "
                "keeps its index there. Make room or fix the permissions, then search again."
            ) from error
