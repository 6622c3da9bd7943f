"""What the store needs of SQLite and of PostgreSQL. Its queries are in the SQL that they share."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Any, Protocol

from heritage_retrieval.storage.schema import Types

Row = Sequence[Any]


class Transaction(Protocol):
    def run(self, query: str, **values: Any) -> list[Any]:
        """Return the rows, if any. Values go by `:name`, and a list by `IN :name`."""

    def scan(self, query: str) -> Iterator[Row]:
        """Yield more rows than memory may hold."""

    def insert(self, table: str, rows: Iterable[Row], on_conflict: str = "") -> None:
        """`table` may be followed by a list of columns."""


class Database(Protocol):
    """Any thread may use one. Every failure is a `CollectionError`."""

    types: Types

    def exists(self) -> bool: ...

    def format(self) -> int: ...

    def migrating(self, to: int) -> AbstractContextManager[Transaction]:
        """Change the tables' definitions, their rows and the format in one transaction."""

    def reading(self) -> AbstractContextManager[Transaction]: ...

    def changing(self) -> AbstractContextManager[Transaction]: ...

    def erasing(self) -> AbstractContextManager[Transaction]:
        """Change the tables, and leave no trace of the rows that were deleted."""

    def locked(self, patience: float) -> AbstractContextManager[object]:
        """Be the only writer until the block or the process ends, or raise `Busy`."""

    def damage(self) -> list[str]: ...


class Queries:
    """Base of the classes that hold a collection's SQL. Each call is one transaction."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def _rows(self, query: str, **values: Any) -> list[Any]:
        with self._database.reading() as transaction:
            return transaction.run(query, **values)


class Busy(Exception):
    """Another writer kept the lock for longer than this one would wait."""
