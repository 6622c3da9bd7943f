"""Keep each model's vectors, beside the files that are derived from them."""

from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from heritage_retrieval.arrays import Floats, Ints
from heritage_retrieval.encoders.exported import read_card
from heritage_retrieval.errors import ModelError
from heritage_retrieval.storage.checksums import (
    Checksums,
    checksums_of,
    read_checksums,
    write_checksums,
)
from heritage_retrieval.storage.database import Database, Transaction
from heritage_retrieval.storage.folder import Folder
from heritage_retrieval.storage.vector_file import TYPE, VectorFile, read_blocks, write_vectors


class RemoteVectors(Protocol):
    """One model's vectors on a server."""

    def __getitem__(self, photos: Ints) -> Floats: ...

    def closest(self, vector: Floats, count: int, bitmap: NDArray[np.uint8]) -> Ints: ...


class Vectors:
    """Vectors in the collection's own folder. A model goes by its fingerprint."""

    def __init__(self, folder: Folder, database: Database) -> None:
        self._home, self._database = folder, database

    @property
    def folder(self) -> Path:
        return self._home.vectors

    def file(self, model: str) -> Path:
        return self.folder / f"{model}.f32"

    def workings_file(self, model: str) -> Path:
        return self.folder / f"{model}.workings.npz"

    def index_file(self, model: str) -> Path:
        return self.folder / f"{model}.index.npz"

    @property
    def column_cache_file(self) -> Path:
        return self.folder / "roster.npz"

    def checksums(self, model: str) -> Checksums:
        with self._database.reading() as transaction:
            return read_checksums(transaction, model)

    def open(self, model: str, dimension: int) -> VectorFile:
        recorded, refetch = partial(self.checksums, model), partial(self.reload, model)
        return VectorFile(self.file(model), dimension, recorded, refetch)

    def put(self, model: str, vectors: Mapping[int, Floats]) -> None:
        """Store the photos' vectors. They count as there only once they are whole."""
        if vectors:
            sums = checksums_of(np.array(list(vectors.values()), TYPE))
            with self._database.changing() as transaction:
                self._write(transaction, model, vectors)
                write_checksums(transaction, model, vectors, sums)

    def _write(self, transaction: Transaction, model: str, vectors: Mapping[int, Floats]) -> None:
        write_vectors(self.file(model), vectors)
        rows = ((model, photo) for photo in vectors)
        transaction.insert("vectors", rows, "ON CONFLICT DO NOTHING")

    def forget(self, model: str, photos: list[int]) -> None:
        """Record that the photos have no vector, so that any change that needs one makes it."""
        with self._database.changing() as transaction:
            query = "DELETE FROM vectors WHERE model = :model AND photo IN :photos"
            transaction.run(query, model=model, photos=photos)
            write_checksums(transaction, model, photos, 0)

    def remote(self, model: str) -> RemoteVectors | None:
        """Return the vectors on the server, if this machine has no copy of them."""
        return None

    def reload(self, model: str) -> None:
        """Make the vector file true to the original, where it is only a copy."""

    def unchecked(self, transaction: Transaction, model: str) -> Iterator[tuple[Ints, Floats]]:
        """Yield batches of photos with their vectors, from before there were checksums."""
        try:
            dimension = read_card(self._home.models / model).dimension
        except ModelError:  # `check --repair` makes both again.
            return
        rows = transaction.run("SELECT photo FROM vectors WHERE model = :model", model=model)
        photos = np.array(rows, np.int64).reshape(-1)
        for span, block in read_blocks(self.file(model), dimension, photos.max() + 1):
            inside = photos[(photos >= span.start) & (photos < span.stop)]
            yield inside, block[inside - span.start]
