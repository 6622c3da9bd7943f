"""The embedded database: one SQLite file, opened for each transaction."""

import json
import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from itertools import chain
from pathlib import Path
from typing import Any
from urllib.parse import quote

from heritage_retrieval.errors import CollectionError
from heritage_retrieval.files import replacing
from heritage_retrieval.storage.database import Busy, Row
from heritage_retrieval.storage.schema import FORMAT, tables

_SCHEMA = tables(
    serial="INTEGER PRIMARY KEY AUTOINCREMENT",
    integer="INTEGER",
    text="TEXT",
    blob="BLOB",
    keyed="WITHOUT ROWID",
)


class _Transaction:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def run(self, query: str, **values: Any) -> list[Any]:
        for name, value in values.items():
            if isinstance(value, list):
                query = query.replace(f"IN :{name}", f"IN (SELECT value FROM json_each(:{name}))")
                values[name] = json.dumps(value)
        return self._connection.execute(query, values).fetchall()

    def scan(self, query: str) -> Iterator[Row]:
        return self._connection.execute(query)

    def insert(self, table: str, rows: Iterable[Row], on_conflict: str = "") -> None:
        if first := next(rest := iter(rows), None):
            query = f"INSERT INTO {table} VALUES ({', '.join('?' * len(first))}) {on_conflict}"
            self._connection.executemany(query, chain([first], rest))


class Sqlite:
    def __init__(self, path: Path) -> None:
        self._path = path
        # Path.as_uri would make a Windows share the URI's host, which SQLite refuses.
        self._uri = (
            f"file:///{quote(os.fsencode(path.absolute().as_posix().removeprefix('/')))}?mode=rw"
        )

    def exists(self) -> bool:
        return self._path.is_file()

    def create(self) -> None:
        with closing(sqlite3.connect(":memory:")) as database, replacing(self._path) as file:
            database.executescript(f"{_SCHEMA} PRAGMA user_version = {FORMAT};")
            file.write(database.serialize())

    def format(self) -> int:
        with self.reading() as transaction:
            return transaction.run("PRAGMA user_version")[0][0]

    @contextmanager
    def reading(self) -> Iterator[_Transaction]:
        try:
            with closing(sqlite3.connect(self._uri, uri=True, timeout=60)) as database, database:
                yield _Transaction(database)
        except sqlite3.Error as error:
            raise CollectionError(
                f"{self._path} cannot be used ({error}). Check that the disk has room and can be "
                "written; if the file is damaged, restore the collection from a copy."
            ) from error

    changing = reading

    @contextmanager
    def erasing(self) -> Iterator[_Transaction]:
        with self.changing() as transaction:
            transaction.run("PRAGMA secure_delete = ON")
            yield transaction
        with self.changing() as transaction:
            transaction.run("VACUUM")

    @contextmanager
    def locked(self, patience: float) -> Iterator[None]:
        from filelock import FileLock, Timeout

        try:
            held = FileLock(self._path.with_name(".writer.lock")).acquire(patience)
        except Timeout as error:
            raise Busy from error
        with held:
            yield

    def damage(self) -> list[str]:
        with self.reading() as transaction:
            return [row[0] for row in transaction.run("PRAGMA integrity_check") if row[0] != "ok"]
