"""A file beside the vectors, with a further record for each photo.

Photo n has row n, and identifiers are never reused, so one file serves every revision. Writing
needs no lock. Each row ends with a checksum of its value and its photo's hash, so a row that is
torn or damaged, or that comes from another copy of the collection, counts as missing.
"""

import os
from collections.abc import Mapping
from contextlib import suppress
from io import FileIO
from pathlib import Path

import numpy as np
from numpy.typing import DTypeLike, NDArray

from heritage_retrieval.arrays import Ints, Mask
from heritage_retrieval.errors import CollectionError
from heritage_retrieval.files import replacing
from heritage_retrieval.storage.checksums import Checksums, checksums_of
from heritage_retrieval.storage.storage import Storage

_WRITTEN = np.uint32(1 << 31)
"""Keeps a row of zeros from passing for any photo's."""
_MAPPED_FROM = 16_384


class SideFile:
    def __init__(
        self, storage: Storage, name: str | Path, kind: DTypeLike, shape: tuple[int, ...]
    ) -> None:
        """A record must fill a whole number of 32-bit words. `name` may be an absolute path."""
        self._store, self.path = storage.store, storage.vectors.folder / name
        self.row = np.dtype([("value", kind, shape), ("seal", "<u4")])

    def read(self, photos: Ints, keys: Checksums) -> tuple[NDArray, Mask]:
        """Return the photos' records, and which of them are sound. `keys` are `hash_keys`."""
        words = np.zeros((len(photos), self.row.itemsize // 4), "<u4")
        with suppress(FileNotFoundError), FileIO(self.path) as file:
            rows = file.seek(0, os.SEEK_END) // self.row.itemsize
            if rows and len(photos) >= _MAPPED_FROM:  # A row past the end gets a foreign seal.
                table = np.memmap(file, "<u4", "r", shape=(rows, words.shape[1]))
                table.take(photos, axis=0, out=words, mode="clip")
            else:
                for photo, row in zip(photos.tolist(), words, strict=True):
                    file.seek(photo * self.row.itemsize)
                    file.readinto(row.data)
        return words.view(self.row)[:, 0]["value"], is_sealed(owners_of(words), keys)

    def write(self, records: Mapping[int, NDArray]) -> None:
        try:
            self.path.touch()
            with self.path.open("r+b") as file:
                # A purge before this has dropped its photos, and one after it unlinks this file.
                for photo, sha256 in self._store.pictures.hashes(records).items():
                    value = records[photo].astype(self.row["value"].base).reshape(1, -1)
                    seal = checksums_of(value) ^ (np.uint32(int(sha256[8:16], 16)) | _WRITTEN)
                    file.seek(photo * self.row.itemsize)
                    file.write(value.tobytes() + seal.astype("<u4").tobytes())
        except OSError as error:
            raise CollectionError(
                f"The index {self.path} could not be written ({error.strerror}). Make room, "
                "fix the permissions, or use a copy that `heritage copy` makes elsewhere."
            ) from error

    def keep_only(self, photos: Ints) -> None:
        """Replace the file with one that has no other photo's record."""
        if self.path.exists():
            rows = np.fromfile(self.path, self.row, self.path.stat().st_size // self.row.itemsize)
            rows[~np.isin(np.arange(len(rows)), photos)] = 0
            with replacing(self.path) as file:
                file.write(rows.data)


def owners_of(words: NDArray[np.uint32]) -> Checksums:
    """Return the mark of the photo that each row was sealed for."""
    return np.asarray(checksums_of(words[:, :-1]) ^ words[:, -1])


def is_sealed(owners: Checksums, keys: Checksums) -> Mask:
    return np.asarray(owners == keys | _WRITTEN)
