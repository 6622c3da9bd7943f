"""A collection in PostgreSQL, with its previews, models and heads in a folder that all share."""

import hashlib
import uuid
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from heritage_retrieval.errors import CollectionError
from heritage_retrieval.files import SHARED_MARK, replacing
from heritage_retrieval.machine import cache_folder
from heritage_retrieval.progress import silent
from heritage_retrieval.storage import own_files
from heritage_retrieval.storage.folder import Folder
from heritage_retrieval.storage.postgres.address import parse_address
from heritage_retrieval.storage.postgres.database import Postgres
from heritage_retrieval.storage.postgres.vectors import SharedVectors
from heritage_retrieval.storage.storage import Storage, holds_files


class SharedStorage(Storage):
    patience, is_shared = 60.0, True

    def __init__(self, address: str) -> None:
        parsed = parse_address(address)
        self.location, self._named = parsed.shown, parsed.folder
        self._database = self._server = Postgres(parsed)
        self._mounted: Path | None = None

    @property
    def folder(self) -> Folder:
        if not self._mounted and self.exists():
            self._mounted = self._find_root()
        if root := self._mounted or self._named:
            return Folder(root)
        raise self._absent()

    @cached_property
    def vectors(self) -> SharedVectors:
        # A clone of the database keeps the identifier, but has a future of its own.
        key = hashlib.sha256(f"{self._server.identity()[0]} {self.location}".encode())
        return SharedVectors(self._server, cache_folder() / "collections" / key.hexdigest()[:24])

    def _find_root(self) -> Path:
        identifier, first = self._server.identity()
        root, problem = self._named or first, "is missing, empty or cannot be read"
        with suppress(OSError):
            if (root / SHARED_MARK).read_bytes().strip() == identifier.encode():
                return root
            problem = "belongs to another collection"
        raise CollectionError(
            f"The shared folder {root} of {self.location} {problem}. Mount the collection's "
            "folder there, or add ?folder=PATH to the address to say where this machine has it."
        )

    def _require_original(self) -> None:
        """Nobody works on a private copy of a database."""

    def _upgrade(self) -> None:
        query = "SELECT pg_has_role(relowner, 'USAGE') FROM pg_class WHERE oid = 'photos'::regclass"
        if not self._server.rows(query)[0][0]:
            raise CollectionError(
                f"{self.location} has an older format, and only its owner can upgrade it. Ask the "
                "curator who created it to run `heritage status` on it once."
            )
        with self.locked(silent):
            self._migrate()

    def _absent(self) -> CollectionError:
        return CollectionError(
            f"There is no collection in {self.location}. To create one with `heritage add` or "
            "`heritage copy`, end the address with ?folder=PATH, an empty folder that every "
            "machine can reach."
        )

    def _claim(self) -> bool:
        """The folder is looked at in `_create`, when no other machine can be creating it."""
        return True

    def _abandon(self) -> bool:
        """An empty schema stays, since others may have been given rights to it."""
        return False

    def _create(self) -> None:
        root, identifier = self.folder.root, uuid.uuid4().hex
        # Making the folder would hide a share that is not mounted.
        if not root.is_dir() or holds_files(root):
            raise CollectionError(
                f"The shared folder {root} {'is not empty' if root.is_dir() else 'is missing'}. "
                "A new collection needs an empty folder that every machine can reach."
            )
        with self._server.creating(identifier, root), replacing(root / SHARED_MARK) as mark:
            mark.write(f"{identifier}\n".encode())

    def _tidy(self) -> None:
        self._mounted = self._find_root()  # The share may have gone since a server started.
        super()._tidy()
        for leftover in own_files.scratch_files(self.vectors.folder):
            own_files.erase(leftover)
