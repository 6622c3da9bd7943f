"""Findings about each photo that took time to work out, kept so that only a change costs more."""

from contextlib import suppress

import numpy as np
from numpy.typing import DTypeLike, NDArray

from heritage_retrieval.arrays import Ints
from heritage_retrieval.storage.derived import UNREADABLE, is_current, keep_derived, origin_of
from heritage_retrieval.storage.snapshot import Snapshot

NOBODY = 0
"""The key in a note that names no other photo."""
_SHARED = "shared_"


class PhotoNotes:
    """Photos are known by 64 bits of their hashes, so one file serves every revision.

    Attributes:
        notes: A record for each position, which is all zeros if none was saved.
        found: Which positions have a note. Only those are saved.
        keys: Each position's key.
        shared: Arrays that concern all the notes, and are saved with them.
    """

    def __init__(
        self, snapshot: Snapshot, name: str, fields: DTypeLike, *, of_vectors: bool = True
    ) -> None:
        """Notes `of_vectors` belong to one model, and lapse when a repair changes a vector."""
        self._model = snapshot.revision.model if of_vectors else None
        name = f"{self._model}.{name}" if self._model else name
        self._snapshot, self._path = snapshot, snapshot.storage.vectors.folder / f"{name}.npz"
        self.keys = snapshot.catalogue.cache.members["key"].copy()
        self.notes, self.found = np.zeros(len(self.keys), fields), np.zeros(len(self.keys), bool)
        self.shared: dict[str, NDArray] = {}
        if self._model and not is_current(self._path, snapshot.file.checksums):
            return
        with suppress(*UNREADABLE), np.load(self._path) as file:
            positions, saved = self.positions(file["keys"]), file["notes"]
            shared = {key.removeprefix(_SHARED): file[key] for key in file if _SHARED in key}
            if saved.dtype == self.notes.dtype:
                _plain(self.notes)[positions[positions >= 0]] = _plain(saved)[positions >= 0]
                self.found[positions[positions >= 0]], self.shared = True, shared

    def positions(self, keys: NDArray[np.uint64]) -> Ints:
        """Return where the photos with these keys are now, or -1."""
        places = np.searchsorted(self.keys, keys)
        is_there = (np.append(self.keys, np.uint64(NOBODY))[places] == keys) & (keys != NOBODY)
        return np.where(is_there, places, -1)

    def save(self) -> None:
        notes = _plain(self.notes)[self.found].view(self.notes.dtype)
        arrays = {"keys": self.keys[self.found], "notes": notes}
        arrays |= {_SHARED + name: part for name, part in self.shared.items()}
        if self._model:
            arrays |= origin_of(self._snapshot.storage, self._model, self._snapshot.photos)
        keep_derived(self._snapshot.storage, self._snapshot.revision, self._path, arrays)


def _plain(notes: NDArray) -> NDArray:
    """NumPy copies plain bytes many times faster than records."""
    return notes.view(f"V{notes.itemsize}")
