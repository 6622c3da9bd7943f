"""A model's vector file: little-endian float32, with photo n's vector in row n."""

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from io import FileIO
from pathlib import Path

import numpy as np

from heritage_retrieval.arrays import Floats, Ints
from heritage_retrieval.errors import CollectionError

_TYPE = np.dtype("<f4")
_BLOCK_BYTES = 1 << 26


def vectors_lost(path: Path) -> CollectionError:
    return CollectionError(
        f"The vectors in {path.parent} are missing or cut short. Run `heritage check --repair`."
    )


def write_vectors(path: Path, vectors: Mapping[int, Floats]) -> None:
    """Write the rows, and return once they are on disk."""
    path.parent.mkdir(exist_ok=True)
    path.touch()
    with path.open("r+b") as file:
        for photo, vector in vectors.items():
            file.seek(photo * len(vector) * _TYPE.itemsize)
            file.write(vector.astype(_TYPE).tobytes())
        file.flush()
        os.fsync(file.fileno())


def map_vectors(path: Path, dimension: int) -> Floats:
    """Return the file's whole rows, memory-mapped. A missing file has none."""
    rows = path.stat().st_size // (dimension * _TYPE.itemsize) if path.exists() else 0
    if not rows:
        return np.empty((0, dimension), _TYPE)
    return np.asarray(np.memmap(path, _TYPE, "r", shape=(rows, dimension)))


class VectorFile:
    """Reads rows without mapping the whole file, which would soon be resident in the process."""

    def __init__(self, path: Path, dimension: int) -> None:
        self._path, self._dimension, self._row_bytes = path, dimension, dimension * _TYPE.itemsize

    def __len__(self) -> int:
        with self._opened(0) as file:
            return file.seek(0, os.SEEK_END) // self._row_bytes

    def __getitem__(self, rows: Ints) -> Floats:
        vectors = np.zeros((len(rows), self._dimension), _TYPE)
        with self._opened(rows.max(initial=-1) + 1) as file:
            for offset, vector in zip((rows * self._row_bytes).tolist(), vectors, strict=True):
                file.seek(offset)
                file.readinto(vector.data)
        return vectors

    def blocks(self, rows: int) -> Iterator[tuple[slice, Floats]]:
        """Yield the first `rows` rows, a few megabytes at a time."""
        step = _BLOCK_BYTES // self._row_bytes
        for start in range(0, rows, step):
            shape = (min(step, rows - start), self._dimension)
            with self._opened(rows) as file:
                block = np.memmap(file, _TYPE, "r", start * self._row_bytes, shape)
            yield slice(start, start + len(block)), np.asarray(block)

    def _opened(self, rows: int) -> FileIO:
        """The file may be deleted or shortened while a server runs."""
        with suppress(FileNotFoundError):
            if self._path.stat().st_size >= rows * self._row_bytes:
                return FileIO(self._path)
        raise vectors_lost(self._path)
