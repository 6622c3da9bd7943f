"""One revision of a collection as arrays, ready for searching and fitting."""

from functools import cached_property

import numpy as np

from heritage_retrieval.arrays import Floats, Ints
from heritage_retrieval.collection.folder import Folder
from heritage_retrieval.collection.records import NO_STYLE, Entry, Revision
from heritage_retrieval.collection.vectors import map_vectors
from heritage_retrieval.encoders.exported import Encoder
from heritage_retrieval.errors import CollectionError, InputError


class Snapshot:
    """A position is an index into `photos`, which are in the order of their content hashes."""

    def __init__(self, folder: Folder, revision: Revision) -> None:
        self.folder, self.revision = folder, revision
        self.styles = folder.store.styles(revision.id)
        self.names = list(self.styles.values())
        members = np.array(folder.store.members(revision.id), np.int64).reshape(-1, 3)
        self.photos, self.labels, self.trained = members[:, 0], members[:, 1], members[:, 2] > 0
        self.labelled = np.flatnonzero(self.labels != NO_STYLE)
        self.columns = np.searchsorted([NO_STYLE, *self.styles], self.labels) - 1
        """Each photo's index into `names`, or -1 if it has no style."""

    def require_photos(self) -> None:
        if not len(self.photos):
            raise InputError(f"{self.folder.root} has no photos. Add some with `heritage add`.")

    @cached_property
    def encoder(self) -> Encoder:
        return self.folder.encoder(self.revision.model)

    def all_vectors(self) -> Floats:
        """Map the model's vector file, with whatever other revisions have put in it."""
        path = self.folder.vector_file(self.revision.model)
        return map_vectors(path, self.encoder.card.dimension)

    def require_vectors(self) -> None:
        if len(self.all_vectors()) <= self.photos.max(initial=-1):
            raise CollectionError(
                f"The vectors in {self.folder.vectors} are missing or cut short. "
                "Run `heritage check --repair`."
            )

    @cached_property
    def table(self) -> Floats:
        """The model's vectors, by photo identifier."""
        self.require_vectors()
        # Rows added later would change the rounding of products, and so the answers after undo.
        return self.all_vectors()[: self.photos.max(initial=0) + 1]

    def entries(self, positions: Ints) -> list[Entry]:
        photos = self.photos[positions].tolist()
        found = self.folder.store.entries(self.revision.id, photos)
        return [found[photo] for photo in photos]

    @cached_property
    def metadata(self) -> list[dict[str, str]]:
        """Every photo's metadata, by position."""
        stored = self.folder.store.metadata(self.revision.id)
        return [dict(stored.get(photo, ())) for photo in self.photos.tolist()]

    def position_of(self, hashes: list[str]) -> dict[str, int]:
        """Return the positions of those of the hashes that this revision holds."""
        by_photo = {photo: h for h, photo in self.folder.store.photo_ids(hashes).items()}
        positions = np.flatnonzero(np.isin(self.photos, list(by_photo))).tolist()
        return {by_photo[int(self.photos[position])]: position for position in positions}
