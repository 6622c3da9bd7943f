"""Keep each model's vectors, beside the files that are derived from them."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from heritage_retrieval.arrays import Floats
from heritage_retrieval.encoders.exported import read_card
from heritage_retrieval.errors import ModelError
from heritage_retrieval.storage import own_files
from heritage_retrieval.storage.folder import Folder
from heritage_retrieval.storage.store import Store
from heritage_retrieval.storage.vector_file import map_vectors, write_vectors

if TYPE_CHECKING:
    from heritage_retrieval.storage.postgres.embeddings import Embeddings


class Vectors:
    """Vectors in the collection's own folder. A model goes by its fingerprint."""

    def __init__(self, folder: Folder, store: Store) -> None:
        self._home, self._store = folder, store

    @property
    def folder(self) -> Path:
        return self._home.vectors

    def file(self, model: str) -> Path:
        return self.folder / f"{model}.f32"

    def workings_file(self, model: str) -> Path:
        return self.folder / f"{model}.workings.npz"

    def index_file(self, model: str) -> Path:
        return self.folder / f"{model}.index.npz"

    @property
    def column_cache_file(self) -> Path:
        return self.folder / "roster.npz"

    def put(self, model: str, vectors: Mapping[int, Floats]) -> None:
        """Write the photos' vectors, and only then record that they exist."""
        if vectors:
            # Writing past a gap would fill it with zeros.
            self.forget_lost(model, len(next(iter(vectors.values()))))
            write_vectors(self.file(model), vectors)
            self._store.add_vectors(model, vectors)

    def remote(self, model: str) -> "Embeddings | None":
        """Return the vectors on the server, if this machine has no copy of them."""
        return None

    def reload(self, model: str) -> None:
        """Make the vector file true to the original, where it is only a copy."""

    def forget_lost(self, model: str, dimension: int) -> None:
        """Drop the records of vectors that a deleted or shortened file no longer has."""
        rows = len(map_vectors(self.file(model), dimension))
        if self._store.has_vectors_from(model, rows):
            # They may cover removed photos, whose vectors nothing makes again.
            self.workings_file(model).unlink(missing_ok=True)
            self._store.drop_vectors(model, rows)

    def forget_strays(self) -> None:
        """Erase what was made from photos that a restored database no longer knows.

        Their identifiers will go to other photos.
        """
        first, files = self._store.last_photo() + 1, own_files.vector_files(self.folder)
        for path in (file for file in files if file.suffix == ".f32"):
            try:
                table = map_vectors(path, read_card(self._home.models / path.stem).dimension)
            except ModelError:  # Nothing reads vectors without their model.
                continue
            if table[first:].any():
                for derived in (file for file in files if file.suffix != ".f32"):
                    own_files.erase(derived)
                blank = np.zeros(table.shape[1])
                write_vectors(path, dict.fromkeys(range(first, len(table)), blank))
