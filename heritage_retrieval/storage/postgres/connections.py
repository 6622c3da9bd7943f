"""Connections to the server, kept for reuse, and its errors put in words."""

import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import psycopg

from heritage_retrieval.errors import CollectionError
from heritage_retrieval.storage.postgres.address import Address

Connection = psycopg.Connection[Any]
_KEPT = 4
_DEFAULTS = {
    "connect_timeout": "10",
    "fallback_application_name": "heritage",
    "keepalives_idle": "30",
    "keepalives_interval": "10",
    "keepalives_count": "3",
}
# The keepalives free the writer's lock a minute after its machine has vanished.
_SESSION = """
SELECT set_config('search_path', concat_ws(',', 'heritage', 'public', (
    SELECT extnamespace::regnamespace FROM pg_extension WHERE extname = 'vector')), false);
SET client_encoding = 'UTF8'; SET jit = off; SET plan_cache_mode = force_custom_plan;
SET tcp_keepalives_idle = 30; SET tcp_keepalives_interval = 10; SET tcp_keepalives_count = 3
"""


class Connections:
    """Unlike psycopg_pool, which retries in the background, this says at once why it failed."""

    def __init__(self, address: Address) -> None:
        self._address, self._idle = address, list[Connection]()
        weakref.finalize(self, _close, self._idle)

    @contextmanager
    def borrowed(self) -> Iterator[Connection]:
        connection = self._reused() or self._connect()
        try:
            with self.explained():
                yield connection
        except BaseException:
            connection.close()
            raise
        if connection.closed or len(self._idle) >= _KEPT:
            connection.close()
        else:
            self._idle.append(connection)

    @contextmanager
    def explained(self) -> Iterator[None]:
        try:
            yield
        except psycopg.Error as error:
            remedy = (
                "Ask its administrator for that right"
                if isinstance(error, psycopg.errors.InsufficientPrivilege)
                else "Check that the server is running and has room"
            )
            raise CollectionError(
                f"{self._address.shown} cannot be used ({cause(error)}). Nothing is lost. "
                f"{remedy}, then run the command again."
            ) from error

    def _reused(self) -> Connection | None:
        with suppress(IndexError):
            while connection := self._idle.pop():
                with suppress(psycopg.Error):  # The server may have restarted since.
                    connection.execute("")
                    return connection
                connection.close()
        return None

    def _connect(self) -> Connection:
        parameters: dict[str, Any] = _DEFAULTS | self._address.parameters
        try:
            connection = psycopg.connect(autocommit=True, **parameters)
            connection.execute(_SESSION)
            return connection
        except (psycopg.Error, UnicodeError) as error:
            reason = cause(error).rpartition("failed: ")[2].removeprefix("FATAL: ")
        # Raised out here, so that it does not keep the driver's frames, which hold the password.
        if reason.startswith("database") and "does not exist" in reason:
            remedy = "Create it with `createdb`, or correct its name."
        elif "password" in reason:
            remedy = "Check the user's name, and put the password in PGPASSWORD or ~/.pgpass."
        else:
            remedy = "Check the address, and that PostgreSQL is running there."
        raise CollectionError(f"Cannot connect to {self._address.shown} ({reason}). {remedy}")


def cause(error: Exception) -> str:
    return " ".join(str(error).partition("\n")[0].split())


def _close(connections: list[Connection]) -> None:
    for connection in connections:
        connection.close()
