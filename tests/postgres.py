"""Throwaway databases on the server that HERITAGE_TEST_POSTGRES names."""

import time
import uuid
from contextlib import contextmanager
from urllib.parse import quote, urlsplit

import psycopg


class Server:
    def __init__(self, address):
        self.address, self._used, self._free = address, [], []
        self._admin = psycopg.connect(address, autocommit=True)
        self.password = self._admin.info.password

    def run(self, statement, on=None):
        """Run SQL as the administrator; with `on`, in the database of that collection."""
        if on is None:
            return self._admin.execute(statement)
        with psycopg.connect(self.address, dbname=self.name(on), autocommit=True) as connection:
            connection.execute("SET search_path = heritage, public")
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else None

    def name(self, place):
        return urlsplit(place).path[1:]

    def new_database(self):
        """Return the address of an empty database. Emptying one is quicker than making one."""
        if self._free:
            self.disconnect(address := self._free.pop())
            self.run("DROP SCHEMA IF EXISTS heritage CASCADE", address)
        else:
            self.run(f"CREATE DATABASE {(name := f'heritage_test_{uuid.uuid4().hex}')}")
            address = urlsplit(self.address)._replace(path=f"/{name}", query="").geturl()
        self._used.append(address)
        return address

    def release(self):
        self._free, self._used = self._free + self._used, []

    def new_place(self, folder):
        folder.mkdir()
        return f"{self.new_database()}?folder={quote(str(folder))}"

    def table_files(self, place):
        """Return the bytes on the server's disk, deleted rows included."""
        self.run("CHECKPOINT")
        query = (
            "SELECT pg_read_binary_file(pg_relation_filepath(oid)) FROM pg_class"
            " WHERE relnamespace = 'heritage'::regnamespace"
        )
        return b"".join(content for (content,) in self.run(query, place))

    def disconnect(self, place):
        """End every session in the collection's database, as a restart would."""
        sessions = f"FROM pg_stat_activity WHERE datname = '{self.name(place)}'"
        while self.run(f"SELECT pg_terminate_backend(pid) {sessions}").fetchall():
            time.sleep(0.002)

    @contextmanager
    def restoring(self, place):
        """Take a backup, and put it in the database's place when the block ends."""
        name = self.name(place)
        self.disconnect(place)
        self.run(f"CREATE DATABASE {name}_backup TEMPLATE {name}")
        try:
            yield
        finally:
            self.run(f"DROP DATABASE {name} WITH (FORCE)")
            self.run(f"ALTER DATABASE {name}_backup RENAME TO {name}")

    def close(self):
        with self._admin:
            for address in self._free + self._used:
                self.run(f"DROP DATABASE {self.name(address)} WITH (FORCE)")
