"""Files of arrays that only save time. Any reader may write one, without the writer's lock."""

import zipfile
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from heritage_retrieval.arrays import Ints
from heritage_retrieval.files import replacing
from heritage_retrieval.storage.checksums import Checksums
from heritage_retrieval.storage.records import Revision
from heritage_retrieval.storage.storage import Storage

UNREADABLE = (OSError, ValueError, KeyError, EOFError, RuntimeError, zipfile.BadZipFile)
"""What reading a missing or damaged archive can raise."""


class _Superseded(Exception):
    pass


def keep_derived(
    storage: Storage,
    revision: Revision,
    path: Path,
    arrays: dict[str, Any],
    *,
    updated: bool = False,
) -> None:
    """Save what was worked out from the newest revision, if the collection can be written.

    Nothing made before a purge may outlast it. The scratch file therefore exists before the
    revision is looked up, and a purge that comes later deletes it. Arrays `updated` from an
    earlier file could stem from one that the purge has yet to delete.
    """
    if updated and revision.action == "purge":
        return
    with suppress(OSError, _Superseded), replacing(path) as file:
        if storage.store.latest().id > revision.id:
            raise _Superseded
        np.savez(file, allow_pickle=False, **arrays)


def origin_of(storage: Storage, model: str, photos: Ints | None = None) -> dict[str, Checksums]:
    """Return an array to save with whatever was made from the vectors of `photos`, or of any."""
    checksums = storage.vectors.checksums(model)
    if photos is not None:
        checksums[~np.isin(np.arange(len(checksums)), photos)] = 0
    return {"made_from": np.trim_zeros(checksums, "b")}


def is_current(path: Path, checksums: Checksums) -> bool:
    """Tell whether the archive is there, and was made from the vectors with these checksums."""
    with suppress(*UNREADABLE), np.load(path) as saved:
        then = saved["made_from"]
        now = checksums[: len(then)]
        return len(now) == len(then) and bool(((now == then) | (then == 0)).all())
    return False
