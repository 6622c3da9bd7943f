"""This machine's copy of the vectors, beside whatever it derives from them. Safe to delete.

Fitting and exact scoring read the vectors from a memory-mapped file, as in an embedded collection.
The copy remembers the stamp of the last change that it saw, and fetches only what came later.
"""

import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from heritage_retrieval.errors import CollectionError
from heritage_retrieval.storage.postgres.database import Postgres
from heritage_retrieval.storage.postgres.embeddings import Embeddings
from heritage_retrieval.storage.vector_file import write_vectors


class Cache:
    def __init__(self, database: Postgres, home: Path) -> None:
        self._database, self._home, self._folder = database, home, home / "vectors"

    def folder(self) -> Path:
        with self._current():
            return self._folder

    def has(self, model: str) -> bool:
        return (self._folder / f"{model}.f32").exists()

    def vector_file(self, model: str, *, afresh: bool = False) -> Path:
        path, record = self._folder / f"{model}.f32", self._home / f"{model}.fetched"
        with self._current() as stamp:
            fetched, size = _numbers(record, 2)
            if afresh or not fetched or not path.exists() or path.stat().st_size < size:
                (whole := path.with_suffix(".fetching")).write_bytes(b"")
                self._fetch(model, 0, whole)
                whole.replace(path)
            elif fetched != stamp:
                self._fetch(model, fetched, path)
            else:
                return path
            record.write_text(f"{stamp} {path.stat().st_size}")
        return path

    def _fetch(self, model: str, stamp: int, path: Path) -> None:
        with closing(Embeddings(self._database, model).after(stamp)) as batches:
            for vectors in batches:
                write_vectors(path, vectors)

    @contextmanager
    def _current(self) -> Iterator[int]:
        """Hold the cache, emptied if the collection was purged or restored. Yields the stamp."""
        record = self._home / "seen"
        try:
            self._home.mkdir(parents=True, exist_ok=True)
            with FileLock(self._home / "lock"):
                [seen] = _numbers(record, 1)
                [(stamp, follows)] = self._database.rows(
                    "SELECT max(stamp), EXISTS (SELECT 1 FROM stamps WHERE stamp = :seen)"
                    " FROM stamps",
                    seen=seen,
                )
                if not follows and self._folder.exists():
                    shutil.rmtree(self._folder)
                self._folder.mkdir(exist_ok=True)
                if stamp != seen:
                    record.write_text(str(stamp))
                yield stamp
        except OSError as error:
            raise CollectionError(
                f"This machine's copy of the vectors cannot be kept in {self._home} "
                f"({error.strerror}). Make room, or set HERITAGE_CACHE to another folder."
            ) from error


def _numbers(record: Path, count: int) -> list[int]:
    """A record that is missing or torn reads as zeros, so that everything is fetched again."""
    with suppress(FileNotFoundError, ValueError):
        if len(numbers := [*map(int, record.read_text().split())]) == count:
            return numbers
    return [0] * count
