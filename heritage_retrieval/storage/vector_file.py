"""A model's vector file: little-endian float32, with photo n's vector in row n."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from io import FileIO
from pathlib import Path

import numpy as np

from heritage_retrieval.arrays import Floats, Ints, Mask
from heritage_retrieval.errors import CollectionError
from heritage_retrieval.storage.checksums import Checksums, at, checksums_of

TYPE = np.dtype("<f4")
_BLOCK_BYTES, _FEW_ROWS = 1 << 26, 64


def write_vectors(path: Path, vectors: Mapping[int, Floats]) -> None:
    """Write the rows, and return once they are on disk."""
    path.parent.mkdir(exist_ok=True)
    path.touch()
    with path.open("r+b") as file:
        for photo, vector in vectors.items():
            file.seek(photo * len(vector) * TYPE.itemsize)
            file.write(vector.astype(TYPE).tobytes())
        file.flush()
        os.fsync(file.fileno())


def rows_in(path: Path, dimension: int) -> int:
    """Count the file's whole rows. A missing file has none."""
    with suppress(FileNotFoundError):
        return path.stat().st_size // (dimension * TYPE.itemsize)
    return 0


def read_blocks(path: Path, dimension: int, rows: int) -> Iterator[tuple[slice, Floats]]:
    """Yield the first `rows` rows unchecked, a few megabytes at a time, as far as there are any."""
    step, rows = _BLOCK_BYTES // (dimension * TYPE.itemsize), min(rows, rows_in(path, dimension))
    for start in range(0, rows, step):
        shape, offset = (min(step, rows - start), dimension), start * dimension * TYPE.itemsize
        yield slice(start, start + shape[0]), np.asarray(np.memmap(path, TYPE, "r", offset, shape))


class VectorFile:
    """Gives out only vectors that have the checksums which the database holds for them.

    Every method raises a `CollectionError` if a vector that it needs is missing or damaged.
    """

    def __init__(
        self,
        path: Path,
        dimension: int,
        recorded: Callable[[], Checksums],
        refetch: Callable[[], None],
    ) -> None:
        """`refetch` replaces the file if it is only a copy."""
        self.path, self.dimension = path, dimension
        self._recorded, self._refetch = recorded, refetch
        self.checksums = recorded()

    def __len__(self) -> int:
        return rows_in(self.path, self.dimension)

    def __getitem__(self, photos: Ints) -> Floats:
        vectors = np.zeros((len(photos), self.dimension), TYPE)
        for _ in self._attempts():
            if len(self) > photos.max(initial=-1):
                self._read(photos, vectors)
                if self._agree(photos, checksums_of(vectors)):
                    break
        return vectors

    def _read(self, photos: Ints, into: Floats) -> None:
        """A mapped file is quicker to pick rows from, but soon counts as memory in use."""
        row_bytes, rows = self.dimension * TYPE.itemsize, photos.max(initial=-1) + 1
        first = photos.min(initial=rows)
        if len(photos) > _FEW_ROWS and (rows - first) * row_bytes <= _BLOCK_BYTES:
            shape = (rows - first, self.dimension)
            table = np.memmap(self.path, TYPE, "r", int(first) * row_bytes, shape)
            np.take(table, photos - first, axis=0, out=into, mode="clip")
        elif rows:
            with FileIO(self.path) as file:
                for offset, vector in zip((photos * row_bytes).tolist(), into, strict=True):
                    file.seek(offset)
                    file.readinto(vector.data)

    def mapped(self, photos: Ints) -> Floats:
        """Map the rows up to the last of `photos`. Only the rows of those photos are checked."""
        shape = (photos.max(initial=0) + 1, self.dimension)
        for _ in self._attempts():
            if len(self) >= shape[0]:
                table = np.asarray(np.memmap(self.path, TYPE, "r", shape=shape))
                if self._agree(photos, checksums_of(table)[photos]):
                    break
        return table

    def products(self, vectors: Floats, photos: Ints) -> Floats:
        """Return the dot products, shape (n_vectors, n_photos), in one pass over the file."""
        rows = photos.max(initial=0) + 1
        products, found = np.empty((len(vectors), rows), np.float32), np.zeros(rows, np.uint32)
        for _ in self._attempts():
            for span, block in read_blocks(self.path, self.dimension, rows):
                products[:, span], found[span] = vectors @ block.T, checksums_of(block)
            if self._agree(photos, found[photos]):
                break
        return products.take(photos, axis=1)

    def require(self, photos: Ints) -> None:
        for _ in self._attempts():
            if self.sound(photos).all():
                break

    def sound(self, photos: Ints) -> Mask:
        """Tell which of the photos have their vectors. Never raises."""
        found = np.zeros(photos.max(initial=0) + 1, np.uint32)
        for span, block in read_blocks(self.path, self.dimension, len(found)):
            found[span] = checksums_of(block)
        return (found[photos] == at(self.checksums, photos)) & (found[photos] > 0)

    def _agree(self, photos: Ints, found: Checksums) -> bool:
        return np.array_equal(found, at(self.checksums, photos)) and bool(found.all())

    def _attempts(self) -> Iterator[None]:
        """Another process may have added or repaired vectors since the checksums were read."""
        yield
        self.checksums = self._recorded()
        yield
        self._refetch()
        yield
        raise CollectionError(
            f"The vectors in {self.path.parent} are missing, damaged or those of another copy of "
            "the collection. Run `heritage check --repair`."
        )
