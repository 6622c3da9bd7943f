"""Copy a whole collection, history included, between folders and databases."""

import shutil
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path

import numpy as np

from heritage_retrieval.collection.folder import Folder, delete
from heritage_retrieval.collection.records import Revision
from heritage_retrieval.collection.snapshot import Snapshot
from heritage_retrieval.collection.vectors import VectorFile, map_vectors
from heritage_retrieval.encoders.exported import is_intact
from heritage_retrieval.errors import CollectionError, InputError
from heritage_retrieval.files import UNFINISHED, replacing
from heritage_retrieval.indexing.workers import batches, in_parallel
from heritage_retrieval.progress import Progress

_PARTS = ("previews", "models", "heads", "originals", "dismissed")
_BATCH = 8192


def copy(source: Folder, target: Folder, progress: Progress) -> None:
    """The target stays empty until the last commit, and a second attempt keeps its previews."""
    if not (latest := source.store.latest()).id:
        raise InputError(f"{source.location} is empty, so there is nothing to copy.")
    if target.root.resolve().is_relative_to(source.root.resolve()):
        raise InputError(f"The copy cannot lie in {source.root}. Name another place with --to.")
    _require_empty(target)
    if latest.model:
        Snapshot(source, latest).require_vectors()
    with ExitStack() as locks:
        with suppress(OSError):  # Who may only read cannot lock. A change is then noticed below.
            locks.enter_context(source.locked(progress))
        locks.enter_context(target.writing(create=True, progress=progress))
        _require_empty(target)
        state = source.store.latest(), source.store.last_photo()
        _copy_files(source.root, target.root, progress)
        target.store.start_copy(source.store)
        delete(target.vectors)
        for model in sorted({r.model for r in source.store.revisions().values()} - {""}):
            _copy_vectors(source, target, model, progress)
        progress("Copying the records", 0, 0)
        target.store.publish_copy(source.store, partial(_require_unchanged, source, state))


def _require_unchanged(source: Folder, state: tuple[Revision, int]) -> None:
    if state != (source.store.latest(), source.store.last_photo()):
        raise CollectionError(f"{source.location} was changed during the copy. Copy it again.")


def _require_empty(target: Folder) -> None:
    if target.exists() and target.store.latest().id:
        raise CollectionError(
            f"{target.location} holds a collection already, and a copy replaces nothing. "
            "Give --to a new folder or database."
        )


def _copy_files(source: Path, target: Path, progress: Progress) -> None:
    def copy_named(name: str) -> None:
        old, new = source / name, target / name
        kept = name.startswith("previews") and new.exists()
        if not (kept and new.stat().st_size == old.stat().st_size):
            _copy_file(old, new)

    paths = (path for part in _PARTS for path in (source / part).rglob("*") if path.is_file())
    names = [str(path.relative_to(source)) for path in paths if path.suffix != UNFINISHED]
    for batch in batches(names, "Copying previews and models", progress):
        list(in_parallel(copy_named, batch))


def _copy_file(old: Path, new: Path) -> None:
    with old.open("rb") as read, replacing(new) as written:
        shutil.copyfileobj(read, written)


def _copy_vectors(source: Folder, target: Folder, model: str, progress: Progress) -> None:
    if not is_intact(source.models / model, model):
        return  # Its vectors are no use without it.
    source.reload_vectors(model)
    path, dimension = source.vector_file(model), source.encoder(model).card.dimension
    file, rows = VectorFile(path, dimension), len(map_vectors(path, dimension))
    photos = [photo for photo in source.store.with_vector(model) if photo < rows]
    for start in range(0, len(photos), _BATCH):
        progress("Copying vectors", start, len(photos))
        batch = photos[start : start + _BATCH]
        target.store_vectors(model, dict(zip(batch, file[np.array(batch)], strict=True)))
    if (sums := source.sums_file(model)).exists():  # They take far longer to make again.
        _copy_file(sums, target.sums_file(model))
