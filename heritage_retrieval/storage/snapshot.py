"""One revision of a collection as arrays, ready for searching and fitting."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from heritage_retrieval.arrays import Floats, Ints, Mask
from heritage_retrieval.encoders.exported import Encoder
from heritage_retrieval.errors import InputError, StaleError
from heritage_retrieval.files import stamp_of
from heritage_retrieval.storage.column_cache import ColumnCache
from heritage_retrieval.storage.columns import Catalogue
from heritage_retrieval.storage.descriptions import Description, descriptions
from heritage_retrieval.storage.records import NO_STYLE, Entry, Revision
from heritage_retrieval.storage.storage import Storage
from heritage_retrieval.storage.vector_file import VectorFile

_READ_ROWS = 4096


class Snapshot:
    """A position is an index into `photos`, which are in the order of their content hashes."""

    learns_styles = True
    """False where `label` has put other values in the place of the stored styles."""

    def __init__(self, storage: Storage, revision: Revision) -> None:
        self.storage, self.revision = storage, revision
        self.store, self.folder = storage.store, storage.folder
        self.stored_styles = storage.store.styles(revision.id)
        cache = ColumnCache(storage, revision)
        self.catalogue = Catalogue(cache)
        self.photos, self.trained = cache.members["photo"].copy(), cache.members["trained"] > 0
        labels = cache.members["style"].copy()
        self.shown_labels = labels + cache.members["by_model"]
        """Each photo's stored style by position, be it a curator's or the model's."""
        self.label(self.stored_styles, labels)
        self._table: tuple[object, Floats] | None = None

    def label(self, styles: dict[int, str], labels: Ints) -> None:
        """Set each photo's style by position. Of `styles`, those with a photo are learned."""
        taught = set(np.flatnonzero(np.bincount(labels)).tolist())
        styles = {s: name for s, name in styles.items() if s in taught}
        self.styles, self.labels, self.names = styles, labels, list(styles.values())
        self.labelled = np.flatnonzero(labels != NO_STYLE)
        by_style = np.full(max(styles, default=NO_STYLE) + 1, -1)
        by_style[list(styles)] = np.arange(len(styles))
        self.columns = by_style[labels]
        """Each photo's index into `names`, or -1 if it has no style."""

    @cached_property
    def shown(self) -> Mask:
        """Which photos an answer may list or rest on, by position."""
        return np.ones(len(self.photos), bool)

    @cached_property
    def descriptions(self) -> dict[int, Description]:
        """The styles' words, as far as this revision's encoder knows them."""
        return self._descriptions()

    def _descriptions(self) -> dict[int, Description]:
        found = descriptions(self.store, self.revision.id) if self.learns_styles else {}
        return {s: one for s, one in found.items() if one.model == self.encoder.card.words}

    @cached_property
    def candidates(self) -> dict[int, str]:
        """The styles that an answer chooses from: `styles`, and then those that have only words."""
        return self.styles | {style: self.stored_styles[style] for style in self.descriptions}

    def require_photos(self) -> None:
        """A description will do in their place."""
        if not (len(self.photos) or self.candidates):
            raise InputError(
                f"{self.storage.location} has no photos. Add some with `heritage add`."
            )

    @cached_property
    def encoder(self) -> Encoder:
        return self.storage.encoder(self.revision.model)

    @cached_property
    def file(self) -> VectorFile:
        """The model's vectors, with whatever other revisions have added."""
        return self.storage.vectors.open(self.revision.model, self.encoder.card.dimension)

    @property
    def table(self) -> Floats:
        """The vectors by photo identifier, mapped. They are checked again if the file changes.

        The table ends with this revision's last photo. Rows added later would change the rounding
        of products, and so the answers after an undo.
        """
        if not len(self.photos):
            return np.empty((0, self.encoder.card.dimension), np.float32)
        stamp = stamp_of(self.file.path)
        if not self._table or self._table[0] != stamp:
            self._table = stamp, self.file.mapped(self.photos)
        return self._table[1]

    def vectors(self, positions: Ints) -> Floats:
        return self.file[self.photos[positions]]

    def cosines(self, vectors: Floats, positions: Ints) -> Floats:
        """Return shape (n_vectors, n_positions), holding few of the stored vectors at a time."""
        if len(positions) >= len(self.positions) // 16:  # To read a row costs a scan of 16.
            return self.file.products(vectors, self.photos[positions])
        starts = range(0, max(1, len(positions)), _READ_ROWS)
        parts = (self.vectors(positions[start : start + _READ_ROWS]) for start in starts)
        return np.hstack([vectors @ part.T for part in parts])

    def entries(self, positions: Ints) -> list[Entry]:
        photos = self.photos[positions].tolist()
        found = self.store.entries(self.revision.id, photos)
        if not all(photo in found for photo in photos):
            raise StaleError("The collection was changed and purged in the meantime. Try again.")
        return [found[photo] for photo in photos]

    def all_entries(self) -> Iterator[Entry]:
        """Yield the entries in the order in which they are stored, reading a block at a time."""
        photos = np.sort(self.photos)
        for start in range(0, len(photos), _READ_ROWS):
            block = photos[start : start + _READ_ROWS].tolist()
            yield from self.store.entries(self.revision.id, block).values()

    @cached_property
    def hash_keys(self) -> NDArray[np.uint32]:
        """32 bits of each photo's hash, by position."""
        return self.catalogue.cache.members["key"].astype(np.uint32)

    @cached_property
    def positions(self) -> Ints:
        """Each photo's position by its identifier, or -1. The last item is always -1."""
        positions = np.full(self.photos.max(initial=0) + 2, -1, np.int32)
        positions[self.photos] = np.arange(len(self.photos))
        return positions

    @property
    def stored_order(self) -> Ints:
        """The positions in the order in which their vectors are quickest to read."""
        return self.positions[self.positions >= 0]

    def position_of(self, digests: list[str]) -> dict[str, int]:
        """Return the positions of the photos that have these hashes, of a file or of pixels.

        Hashes that this revision does not hold are left out, and the others are sorted.
        """
        found = sorted(self.store.pictures.find(self.revision.id, digests).items())
        return {digest: int(self.positions[photo]) for digest, photo in found}
