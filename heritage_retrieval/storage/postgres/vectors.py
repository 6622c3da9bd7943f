"""Vectors that live in PostgreSQL, and that each machine reads from a copy of its own."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from heritage_retrieval.arrays import Floats, Ints
from heritage_retrieval.storage.database import Transaction
from heritage_retrieval.storage.postgres.cache import Cache
from heritage_retrieval.storage.postgres.database import Postgres
from heritage_retrieval.storage.postgres.embeddings import Embeddings
from heritage_retrieval.storage.vector_file import TYPE
from heritage_retrieval.storage.vectors import Vectors

_BATCH = 8192


class SharedVectors(Vectors):
    def __init__(self, server: Postgres, cache_folder: Path) -> None:
        self._database = self._server = server
        self._cache = Cache(server, cache_folder)

    @property
    def folder(self) -> Path:
        return self._cache.folder()

    def file(self, model: str) -> Path:
        return self._cache.vector_file(model)

    def _write(self, transaction: Any, model: str, vectors: Mapping[int, Floats]) -> None:
        Embeddings(self._server, model).put(transaction, vectors)

    def remote(self, model: str) -> Embeddings | None:
        return None if self._cache.has(model) else Embeddings(self._server, model)

    def reload(self, model: str) -> None:
        self._cache.vector_file(model, afresh=True)

    def unchecked(self, transaction: Transaction, model: str) -> Iterator[tuple[Ints, Floats]]:
        rows = transaction.run("SELECT photo FROM vectors WHERE model = :model", model=model)
        photos = np.array(rows, np.int64).reshape(-1)
        for batch in np.array_split(photos, len(photos) // _BATCH + 1):
            yield batch, Embeddings(self._server, model)[batch].astype(TYPE)
