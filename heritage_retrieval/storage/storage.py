"""Open or create a collection's records and files, and let one writer in at a time."""

import errno
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from heritage_retrieval.errors import CollectionError, HeritageError
from heritage_retrieval.files import DATABASE_FILE, SHARED_MARK, UNFINISHED
from heritage_retrieval.progress import Progress, silent
from heritage_retrieval.storage import own_files
from heritage_retrieval.storage.database import Busy, Database
from heritage_retrieval.storage.folder import Folder
from heritage_retrieval.storage.schema import FORMAT
from heritage_retrieval.storage.sqlite import LOCK_FILE, Sqlite
from heritage_retrieval.storage.store import Store

if TYPE_CHECKING:
    from heritage_retrieval.encoders.exported import Encoder
    from heritage_retrieval.storage.vectors import Vectors


class Storage:
    """A collection that is all in one folder. `SharedStorage` is one with a database server."""

    patience = 3.0
    """How many seconds a second writer waits."""
    is_shared = False

    def __init__(self, root: Path) -> None:
        self._root, self.location = root, str(root)
        self._sqlite = Sqlite(root / DATABASE_FILE)
        self._database: Database = self._sqlite

    @property
    def folder(self) -> Folder:
        return Folder(self._root)

    def exists(self) -> bool:
        return self._database.exists()

    @cached_property
    def store(self) -> Store:
        if not self.exists():
            raise self._absent()
        if (found := self._database.format()) > FORMAT:
            raise CollectionError(
                f"{self.location} has format {found}, from a newer heritage-retrieval than this "
                f"one (format {FORMAT}). Upgrade the package to open it."
            )
        if found < FORMAT:
            self._upgrade()
        return Store(self._database, self.folder.root)

    @cached_property
    def vectors(self) -> "Vectors":
        from heritage_retrieval.storage.vectors import Vectors

        return Vectors(self.folder, self._database)

    def encoder(self, model: str) -> "Encoder":
        from heritage_retrieval.encoders.opening import open_encoder

        encoder = open_encoder(self.folder.models / model)
        if encoder.card.fingerprint != model:
            raise CollectionError(
                f"{encoder.folder} is not the model that made this collection's vectors, and "
                "the two cannot be mixed. Run `heritage rebuild`."
            )
        return encoder

    @contextmanager
    def writing(self, *, create: bool = False, progress: Progress = silent) -> Iterator[Store]:
        """Be the only writer. The lock is released however the process ends."""
        try:
            had_folder = False
            if create and not self.exists():
                had_folder = self._claim()
            else:
                _ = self.store  # Refuse a missing or newer collection before touching it.
            with ExitStack() as afterwards, self.locked(progress):
                if is_new := not self.exists():
                    self._create()
                self._tidy()
                try:
                    yield self.store
                except HeritageError:
                    if is_new and self._abandon():
                        afterwards.callback(self._remove_empty_folders, had_folder)
                    raise
        except OSError as error:
            raise CollectionError(
                f"{self.folder.root} could not be written ({error}). Nothing is lost: make room "
                "or fix the permissions, then run the command again."
            ) from error

    @contextmanager
    def locked(self, progress: Progress) -> Iterator[None]:
        """Keep every other writer out."""
        self._require_original()
        with ExitStack() as turn:
            try:
                turn.enter_context(self._database.locked(0))
            except Busy:
                progress("Waiting for another change", 0, 0)
                try:
                    turn.enter_context(self._database.locked(self.patience))
                except Busy as error:
                    raise CollectionError(
                        f"Another command is changing {self.location}. "
                        "Run this one when it has finished."
                    ) from error
            yield

    def _require_original(self) -> None:
        if self._database is not self._sqlite:
            raise PermissionError(errno.EACCES, "it may only be read")

    def _upgrade(self) -> None:
        """Migrate the collection, or for this reader alone if it may not be written."""
        if self._sqlite.is_writable():
            with self.locked(silent):
                self._migrate()
        else:
            self._database = self._sqlite.private_copy()
            vars(self).pop("vectors", None)
            self._migrate()

    def _migrate(self) -> None:
        from heritage_retrieval.storage.migrations.format_2 import migrate

        if self._database.format() < FORMAT:  # Another process may have got there first.
            folder, vectors = self.folder, self.vectors
            with self._database.migrating(FORMAT) as transaction:
                stored = partial(vectors.unchecked, transaction)
                migrate(transaction, self._database.types, folder, stored)

    def _absent(self) -> CollectionError:
        if (self._root / SHARED_MARK).exists():
            return CollectionError(
                f"{self._root} is the shared folder of a collection in PostgreSQL. "
                "Give --collection its postgresql:// address."
            )
        return CollectionError(
            f"There is no collection at {self._root}. Create one with `heritage add FOLDER`, "
            "or name yours with --collection."
        )

    def _claim(self) -> bool:
        """Make room for a new collection, and tell whether its folder was there before."""
        existed = self._root.exists()
        self._root.mkdir(parents=True, exist_ok=True)
        if (self._root / SHARED_MARK).exists():
            raise self._absent()
        if holds_files(self._root) and not self.exists():
            raise CollectionError(
                f"{self._root} holds other files and is not a collection. "
                "Give --collection a new or empty folder."
            )
        return existed

    def _create(self) -> None:
        self._sqlite.create()

    def _abandon(self) -> bool:
        """Erase a collection that its first change has failed to put any photo into."""
        folder = self.folder
        if self.store.pictures.last() or folder.uploads.exists():
            return False
        previews = [path for _, shelf in own_files.previews(folder) for path in shelf]
        for path in (*previews, *own_files.models(folder), *own_files.vector_files(folder.vectors)):
            own_files.erase(path)
        (self._root / DATABASE_FILE).unlink()
        del self.store
        return True

    def _remove_empty_folders(self, keep_root: bool) -> None:
        folder = self.folder
        (self._root / LOCK_FILE).unlink(missing_ok=True)
        shelves = [folder.previews / digits for digits, _ in own_files.previews(folder)]
        inner = [*shelves, folder.previews, folder.models, folder.vectors]
        for path in inner if keep_root else [*inner, folder.root]:
            with suppress(OSError):
                path.rmdir()

    def _tidy(self) -> None:
        folder = self.folder
        for parent in (folder.root, folder.models, folder.heads, folder.vectors):
            for leftover in own_files.scratch_files(parent):
                own_files.erase(leftover)


def holds_files(folder: Path) -> bool:
    return any(p.suffix != UNFINISHED and not p.name.startswith(".") for p in folder.iterdir())
