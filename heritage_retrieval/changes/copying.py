"""Copy a whole collection, history included, between folders and databases."""

import filecmp
import fnmatch
import os
import shutil
import sys
from contextlib import ExitStack, closing, suppress
from functools import partial
from pathlib import Path
from typing import cast

import numpy as np

from heritage_retrieval.encoders.exported import is_intact
from heritage_retrieval.errors import CollectionError, InputError
from heritage_retrieval.files import UNFINISHED, flush, flush_disk, replacing
from heritage_retrieval.progress import Progress
from heritage_retrieval.search.gallery import Gallery
from heritage_retrieval.storage import own_files
from heritage_retrieval.storage.records import Revision
from heritage_retrieval.storage.snapshot import Snapshot
from heritage_retrieval.storage.storage import Storage
from heritage_retrieval.workers import in_parallel

_PARTS = ("models", "heads", "originals", "downloads")
_SLOW_INDEXES = (".details", ".words")
"""To make these again, every photo would have to go through a network."""
_BATCH = 8192
_FLUSHED_AT_ONCE = sys.platform == "linux"


def copy(source: Storage, target: Storage, progress: Progress) -> None:
    """The target stays empty until the last commit, and a second attempt keeps its previews."""
    if not (latest := source.store.latest()).id:
        raise InputError(f"{source.location} is empty, so there is nothing to copy.")
    if target.folder.root.resolve().is_relative_to(source.folder.root.resolve()):
        raise InputError(
            f"The copy cannot lie in {source.folder.root}. Name another place with --to."
        )
    _require_empty(target)
    if latest.model:
        snapshot = Snapshot(source, latest)
        snapshot.file.require(snapshot.photos)
    with ExitStack() as locks:
        with suppress(OSError):  # Who may only read cannot lock. A change is then noticed below.
            locks.enter_context(source.locked(progress))
        locks.enter_context(target.writing(create=True, progress=progress))
        _require_empty(target)
        state = source.store.latest(), source.store.pictures.last()
        _copy_previews(source, target, progress)
        progress("Copying the models", 0, 0)
        for path in (path for part in _PARTS for path in (source.folder.root / part).rglob("*")):
            if path.is_file() and path.suffix != UNFINISHED:
                _copy_file(path, target.folder.root / path.relative_to(source.folder.root))
        if source.folder.miniatures.exists():
            _copy_file(source.folder.miniatures, target.folder.miniatures)
        target.store.staging.start_copy(source.store.staging)
        for stale in own_files.vector_files(target.vectors.folder):
            own_files.erase(stale)
        for model in sorted({r.model for r in source.store.revisions().values()} - {""}):
            _copy_vectors(source, target, model, progress)
        for path in own_files.vector_files(source.vectors.folder):
            if path.suffix in _SLOW_INDEXES:
                _copy_file(path, target.vectors.folder / path.name)
        progress("Copying the records", 0, 0)
        unchanged = partial(_require_unchanged, source, state)
        target.store.staging.commit_copy(source.store.staging, unchanged)
    _ = Gallery(target, latest).fitted_late  # Those who get the copy may only be able to read it.


def _require_unchanged(source: Storage, state: tuple[Revision, int]) -> None:
    if state != (source.store.latest(), source.store.pictures.last()):
        raise CollectionError(f"{source.location} was changed during the copy. Copy it again.")


def _require_empty(target: Storage) -> None:
    if target.exists() and target.store.latest().id:
        raise CollectionError(
            f"{target.location} holds a collection already, and a copy replaces nothing. "
            "Give --to a new folder or database."
        )


def _copy_previews(source: Storage, target: Storage, progress: Progress) -> None:
    """Return once they are on disk. Flushing each in turn takes over twice as long."""

    def copy_shelf(shelf: Path) -> int:
        (place := target.folder.previews / shelf.name).mkdir(parents=True, exist_ok=True)
        there, names = {path.name for path in place.iterdir()}, _previews_on(shelf)
        for name in names:
            if not (name in there and filecmp.cmp(shelf / name, place / name, shallow=False)):
                shutil.copyfile(shelf / name, place / name)
        if not _FLUSHED_AT_ONCE:
            flush(place / name for name in names)
        return len(names)

    shelves = list(source.folder.previews.glob("*/"))
    done, total = 0, sum(len(_previews_on(shelf)) for shelf in shelves)
    with closing(in_parallel(copy_shelf, shelves)) as counts:
        for count in counts:
            progress("Copying previews", done := done + cast(int, count), total)
    if _FLUSHED_AT_ONCE and shelves:
        flush_disk(target.folder.previews)


def _previews_on(shelf: Path) -> list[str]:
    return fnmatch.filter(os.listdir(shelf), "*.jpg")  # noqa: PTH208


def _copy_file(old: Path, new: Path) -> None:
    with old.open("rb") as read, replacing(new) as written:
        shutil.copyfileobj(read, written)


def _copy_vectors(source: Storage, target: Storage, model: str, progress: Progress) -> None:
    if not is_intact(source.folder.models / model, model):
        return  # Its vectors are no use without it.
    source.vectors.reload(model)
    file = source.vectors.open(model, source.encoder(model).card.dimension)
    recorded = np.array(source.store.with_vector(model), np.int64)
    photos = recorded[file.sound(recorded)].tolist()
    for start in range(0, len(photos), _BATCH):
        progress("Copying vectors", start, len(photos))
        batch = photos[start : start + _BATCH]
        target.vectors.put(model, dict(zip(batch, file[np.array(batch)], strict=True)))
    # The workings take far longer to make again than to copy.
    if (workings := source.vectors.workings_file(model)).exists():
        _copy_file(workings, target.vectors.workings_file(model))
