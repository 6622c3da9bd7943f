"""Where each part of a collection lies, and who may write to it."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from heritage_retrieval.collection.store import Store
from heritage_retrieval.errors import CollectionError
from heritage_retrieval.files import UNFINISHED

if TYPE_CHECKING:
    from heritage_retrieval.encoders.exported import Encoder

_DATABASE, _LOCK = "collection.sqlite", ".writer.lock"
_PATIENCE = 3.0


class Folder:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.previews, self.models = root / "previews", root / "models"
        self.heads, self.vectors = root / "heads", root / "vectors"
        self.training = root / "training"

    def exists(self) -> bool:
        return (self.root / _DATABASE).is_file()

    @cached_property
    def store(self) -> Store:
        if not self.exists():
            raise CollectionError(
                f"There is no collection at {self.root}. Create one with `heritage add FOLDER`, "
                "or name yours with --collection."
            )
        return Store(self.root / _DATABASE)

    def preview(self, sha256: str) -> Path:
        return self.previews / sha256[:2] / f"{sha256}.jpg"

    def encoder(self, model: str) -> "Encoder":
        from heritage_retrieval.encoders.exported import Encoder

        encoder = Encoder(self.models / model)
        if encoder.card.fingerprint != model:
            raise CollectionError(
                f"{encoder.folder} is not the model that made this collection's vectors, and "
                "the two cannot be mixed. Run `heritage rebuild`."
            )
        return encoder

    def head_file(self, revision: int) -> Path:
        return self.heads / f"{revision}.npz"

    def vector_file(self, model: str) -> Path:
        return self.vectors / f"{model}.f32"

    def sums_file(self, model: str) -> Path:
        return self.vectors / f"{model}.sums.npz"

    def index_file(self, model: str) -> Path:
        return self.vectors / f"{model}.index.npz"

    @property
    def roster_file(self) -> Path:
        return self.vectors / "roster.npz"

    @contextmanager
    def writing(self, *, create: bool = False) -> Iterator[Store]:
        """Be the only writer. The system releases the lock however the process ends."""
        from filelock import FileLock, Timeout

        try:
            if create and not self.exists():
                self._claim()
            else:
                _ = self.store  # Refuse a missing or newer collection before touching it.
            with FileLock(self.root / _LOCK, timeout=_PATIENCE):
                for parent in (self.root, self.models, self.heads, self.vectors):
                    for leftover in parent.glob(f"*{UNFINISHED}"):
                        delete(leftover)
                if not self.exists():
                    Store.create(self.root / _DATABASE)
                yield self.store
        except Timeout as error:
            raise CollectionError(
                f"Another command is changing {self.root}. Run this one when it has finished."
            ) from error
        except OSError as error:
            raise CollectionError(
                f"{self.root} could not be written ({error}). Nothing is lost: make room or fix "
                "the permissions, then run the command again."
            ) from error

    def _claim(self) -> None:
        self.root.mkdir(parents=True, exist_ok=True)
        names = (path.name for path in self.root.iterdir() if path.suffix != UNFINISHED)
        if any(not name.startswith(".") for name in names) and not self.exists():
            raise CollectionError(
                f"{self.root} holds other files and is not a collection. "
                "Give --collection a new or empty folder."
            )


def delete(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
