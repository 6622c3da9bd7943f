"""Vectors that live in PostgreSQL, and that each machine reads from a copy of its own."""

from collections.abc import Mapping
from pathlib import Path

from heritage_retrieval.arrays import Floats
from heritage_retrieval.storage.postgres.cache import Cache
from heritage_retrieval.storage.postgres.database import Postgres
from heritage_retrieval.storage.postgres.embeddings import Embeddings
from heritage_retrieval.storage.vectors import Vectors


class SharedVectors(Vectors):
    def __init__(self, server: Postgres, cache_folder: Path) -> None:
        self._server, self._cache = server, Cache(server, cache_folder)

    @property
    def folder(self) -> Path:
        return self._cache.folder()

    def file(self, model: str) -> Path:
        return self._cache.vector_file(model)

    def put(self, model: str, vectors: Mapping[int, Floats]) -> None:
        Embeddings(self._server, model).put(vectors)

    def remote(self, model: str) -> Embeddings | None:
        return None if self._cache.has(model) else Embeddings(self._server, model)

    def reload(self, model: str) -> None:
        self._cache.vector_file(model, afresh=True)

    def forget_lost(self, model: str, dimension: int) -> None:
        """The database has them, whatever happens to the file."""

    def forget_strays(self) -> None:
        """The cache notices a restored database by itself."""
