"""Where each part of a collection lies, and who may write to it."""

import shutil
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from heritage_retrieval.errors import CollectionError, ModelError
from heritage_retrieval.files import DATABASE_FILE, SHARED_MARK, UNFINISHED
from heritage_retrieval.progress import Progress, silent
from heritage_retrieval.storage.database import Busy, Database
from heritage_retrieval.storage.schema import FORMAT
from heritage_retrieval.storage.sqlite import Sqlite
from heritage_retrieval.storage.store import Store

if TYPE_CHECKING:
    from heritage_retrieval.arrays import Floats
    from heritage_retrieval.encoders.exported import Encoder
    from heritage_retrieval.storage.postgres.embeddings import Embeddings


class Folder:
    """A collection that is all in one folder. `SharedFolder` is one with a database server."""

    patience = 3.0
    """How many seconds a second writer waits."""

    def __init__(self, root: Path) -> None:
        self._root, self.location = root, str(root)
        self._sqlite = Sqlite(root / DATABASE_FILE)
        self._database: Database = self._sqlite

    @property
    def root(self) -> Path:
        return self._root

    @property
    def previews(self) -> Path:
        return self.root / "previews"

    @property
    def models(self) -> Path:
        return self.root / "models"

    @property
    def heads(self) -> Path:
        return self.root / "heads"

    @property
    def training(self) -> Path:
        return self.root / "training"

    @property
    def vectors(self) -> Path:
        """Where the vector files lie, with everything that is derived from them."""
        return self.root / "vectors"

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
        return Store(self._database, self.root)

    def preview(self, sha256: str) -> Path:
        return self.root.joinpath("previews", sha256[:2], f"{sha256}.jpg")

    def encoder(self, model: str) -> "Encoder":
        from heritage_retrieval.encoders.exported import Encoder

        encoder = Encoder(self.models / model)
        if encoder.card.fingerprint != model:
            raise CollectionError(
                f"{encoder.folder} is not the model that made this collection's vectors, and "
                "the two cannot be mixed. Run `heritage rebuild`."
            )
        return encoder

    def head_file(self, head: int) -> Path:
        return self.heads / f"{head}.npz"

    def vector_file(self, model: str) -> Path:
        return self.vectors / f"{model}.f32"

    def workings_file(self, model: str) -> Path:
        return self.vectors / f"{model}.workings.npz"

    def index_file(self, model: str) -> Path:
        return self.vectors / f"{model}.index.npz"

    @property
    def roster_file(self) -> Path:
        return self.vectors / "roster.npz"

    def store_vectors(self, model: str, vectors: Mapping[int, "Floats"]) -> None:
        """Write the vectors, and only then record that they exist."""
        from heritage_retrieval.storage.vectors import write_vectors

        if vectors:
            # Writing past a gap would fill it with zeros.
            self.forget_lost_vectors(model, len(next(iter(vectors.values()))))
            write_vectors(self.vector_file(model), vectors)
            self.store.add_vectors(model, vectors)

    def remote_vectors(self, model: str) -> "Embeddings | None":
        """Return the vectors on the server, if this machine has no copy of them."""
        return None

    def forget_lost_vectors(self, model: str, dimension: int) -> None:
        """Drop the records of vectors that a deleted or shortened file no longer has."""
        from heritage_retrieval.storage.vectors import map_vectors

        rows = len(map_vectors(self.vector_file(model), dimension))
        if self.store.has_vectors_from(model, rows):
            # They may cover removed photos, whose vectors nothing makes again.
            self.workings_file(model).unlink(missing_ok=True)
            self.store.drop_vectors(model, rows)

    def forget_strays(self) -> None:
        """Erase what was made from photos that a restored database no longer knows.

        Their identifiers will go to other photos.
        """
        import numpy as np

        from heritage_retrieval.storage.vectors import map_vectors, write_vectors

        first = self.store.last_photo() + 1
        for path in list(self.vectors.glob("*.f32")):
            try:
                table = map_vectors(path, self.encoder(path.stem).card.dimension)
            except (CollectionError, ModelError):  # Nothing reads vectors without their model.
                continue
            if table[first:].any():
                for derived in self.vectors.iterdir():
                    if derived.suffix != path.suffix:
                        delete(derived)
                blank = np.zeros(table.shape[1])
                write_vectors(path, dict.fromkeys(range(first, len(table)), blank))

    def reload_vectors(self, model: str) -> None:
        """Make the vector file true to the original, where it is only a copy."""

    @contextmanager
    def writing(self, *, create: bool = False, progress: Progress = silent) -> Iterator[Store]:
        """Be the only writer. The lock is released however the process ends."""
        try:
            if create and not self.exists():
                self._claim()
            else:
                _ = self.store  # Refuse a missing or newer collection before touching it.
            with self.locked(progress):
                if not self.exists():
                    self._create()
                self._tidy()
                yield self.store
        except OSError as error:
            raise CollectionError(
                f"{self.root} could not be written ({error}). Nothing is lost: make room or fix "
                "the permissions, then run the command again."
            ) from error

    @contextmanager
    def locked(self, progress: Progress) -> Iterator[None]:
        """Keep every other writer out."""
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

    def _absent(self) -> CollectionError:
        if (self.root / SHARED_MARK).exists():
            return CollectionError(
                f"{self.root} is the shared folder of a collection in PostgreSQL. "
                "Give --collection its postgresql:// address."
            )
        return CollectionError(
            f"There is no collection at {self.root}. Create one with `heritage add FOLDER`, "
            "or name yours with --collection."
        )

    def _claim(self) -> None:
        self.root.mkdir(parents=True, exist_ok=True)
        if (self.root / SHARED_MARK).exists():
            raise self._absent()
        if holds_files(self.root) and not self.exists():
            raise CollectionError(
                f"{self.root} holds other files and is not a collection. "
                "Give --collection a new or empty folder."
            )

    def _create(self) -> None:
        self._sqlite.create()

    def _tidy(self) -> None:
        for parent in (self.root, self.models, self.heads, self.vectors):
            for leftover in parent.glob(f"*{UNFINISHED}"):
                delete(leftover)


def holds_files(folder: Path) -> bool:
    return any(p.suffix != UNFINISHED and not p.name.startswith(".") for p in folder.iterdir())


def delete(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
