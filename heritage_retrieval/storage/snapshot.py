"""One revision of a collection as arrays, ready for searching and fitting."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from heritage_retrieval.arrays import Floats, Ints
from heritage_retrieval.encoders.exported import Encoder
from heritage_retrieval.errors import InputError
from heritage_retrieval.storage.column_cache import ColumnCache
from heritage_retrieval.storage.columns import Catalogue
from heritage_retrieval.storage.records import NO_STYLE, Entry, Revision
from heritage_retrieval.storage.storage import Storage
from heritage_retrieval.storage.vector_file import VectorFile, map_vectors, vectors_lost

_READ_ROWS = 4096


class Snapshot:
    """A position is an index into `photos`, which are in the order of their content hashes."""

    def __init__(self, storage: Storage, revision: Revision) -> None:
        self.storage, self.revision = storage, revision
        self.store, self.folder = storage.store, storage.folder
        self.styles = storage.store.styles(revision.id)
        self.names = list(self.styles.values())
        roster = ColumnCache(storage, revision)
        self.catalogue = Catalogue(roster)
        self.photos, self.labels = roster.members["photo"].copy(), roster.members["style"].copy()
        self.trained = roster.members["trained"] > 0
        self.labelled = np.flatnonzero(self.labels != NO_STYLE)
        by_style = np.full(max(self.styles, default=NO_STYLE) + 1, -1)
        by_style[list(self.styles)] = np.arange(len(self.styles))
        self.columns = by_style[self.labels]
        """Each photo's index into `names`, or -1 if it has no style."""

    def require_photos(self) -> None:
        if not len(self.photos):
            raise InputError(
                f"{self.storage.location} has no photos. Add some with `heritage add`."
            )

    @cached_property
    def encoder(self) -> Encoder:
        return self.storage.encoder(self.revision.model)

    def all_vectors(self) -> Floats:
        """Map the model's vector file, with whatever other revisions have put in it."""
        path = self.storage.vectors.file(self.revision.model)
        return map_vectors(path, self.encoder.card.dimension)

    def require_vectors(self) -> None:
        short = len(self.all_vectors()) <= self.photos.max(initial=-1)
        # A file that is being refilled may be long enough already, with zeros in its gaps.
        refilled = self.store.last_has_vector(self.revision.id, self.revision.model)
        if short or (len(self.photos) and not refilled):
            raise vectors_lost(self.storage.vectors.file(self.revision.model))

    @cached_property
    def table(self) -> Floats:
        """The model's vectors, by photo identifier."""
        self.require_vectors()
        # Rows added later would change the rounding of products, and so the answers after undo.
        return self.all_vectors()[: self.photos.max(initial=0) + 1]

    @cached_property
    def file(self) -> VectorFile:
        """Like `table`, for reading parts of a large collection."""
        self.require_vectors()
        return VectorFile(self.storage.vectors.file(self.revision.model), self.table.shape[1])

    def vectors(self, positions: Ints) -> Floats:
        return self.file[self.photos[positions]]

    def cosines(self, vectors: Floats, positions: Ints) -> Floats:
        """Return shape (n_vectors, n_positions), holding few of the stored vectors at a time."""
        if len(positions) < len(self.table) // 16:  # Reading a row costs as much as scanning 16.
            starts = range(0, max(1, len(positions)), _READ_ROWS)
            parts = (self.vectors(positions[start : start + _READ_ROWS]) for start in starts)
            return np.hstack([vectors @ part.T for part in parts])
        cosines = np.empty((len(vectors), len(self.table)), np.float32)
        for rows, block in self.file.blocks(len(self.table)):
            cosines[:, rows] = vectors @ block.T
        return cosines.take(self.photos[positions], axis=1)

    def entries(self, positions: Ints) -> list[Entry]:
        photos = self.photos[positions].tolist()
        found = self.store.entries(self.revision.id, photos)
        return [found[photo] for photo in photos]

    def all_entries(self) -> Iterator[Entry]:
        """Yield the entries in the order in which they are stored, reading a block at a time."""
        photos = np.sort(self.photos)
        for start in range(0, len(photos), _READ_ROWS):
            block = photos[start : start + _READ_ROWS].tolist()
            yield from self.store.entries(self.revision.id, block).values()

    @cached_property
    def positions(self) -> Ints:
        """Each photo's position by its identifier, or -1. The last item is always -1."""
        positions = np.full(self.photos.max(initial=0) + 2, -1, np.int32)
        positions[self.photos] = np.arange(len(self.photos))
        return positions

    def position_of(self, hashes: list[str]) -> dict[str, int]:
        """Return the positions of those of the hashes that this revision holds, in their order."""
        found = sorted(self.store.photo_ids(hashes).items())
        positions = ((h, int(self.positions.take(photo, mode="clip"))) for h, photo in found)
        return {sha256: position for sha256, position in positions if position >= 0}
