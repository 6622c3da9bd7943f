"""Give up the past for good: removed photos, old models and the history."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from heritage_retrieval.changes.committing import indexed
from heritage_retrieval.changes.downloads import unused_downloads
from heritage_retrieval.changes.draft import Draft, as_change
from heritage_retrieval.classifier.fitting import settle_workings
from heritage_retrieval.errors import CollectionError
from heritage_retrieval.learning.methods import trains
from heritage_retrieval.names import counted, printable
from heritage_retrieval.results import Change
from heritage_retrieval.storage import own_files
from heritage_retrieval.storage.miniatures import miniatures_file
from heritage_retrieval.storage.originals import KEY_LENGTH
from heritage_retrieval.storage.snapshot import Snapshot
from heritage_retrieval.storage.vector_file import write_vectors

_BEGUN = "Began to purge, but has not finished; purge again"
_DONE = "Purged removed photos, old models and earlier history"


def purge(draft: Draft) -> Change:
    """Erase the records first, so that a second run can finish erasing the files."""
    draft.revision = draft.described("purge", _BEGUN)
    draft.store.staging.commit_alone(draft.revision)
    draft.progress("Erasing files", 0, 0)
    _erase_files(draft)
    snapshot = Snapshot(draft.storage, draft.revision)
    miniatures_file(draft.storage).keep_only(snapshot.photos)
    if draft.revision.model:
        _blank_vectors(draft, snapshot)
        indexed(draft)
    draft.store.staging.reword(draft.revision.id, _DONE)
    return as_change(draft.revision._replace(summary=_DONE), notes=tuple(_what_stays(draft)))


def _erase_files(draft: Draft) -> None:
    failures = []
    for path in _unused_files(draft):
        try:
            own_files.erase(path)
        except OSError as error:
            failures.append(error)
    if failures:
        raise CollectionError(
            f"The purge has not finished: {counted(len(failures), 'file')} could not be erased, "
            f"such as {printable(failures[0].filename or '')} ({failures[0].strerror}). Close the "
            "programs that use the collection, then purge again."
        )


def _unused_files(draft: Draft) -> Iterator[Path]:
    folder, vectors, revision = draft.folder, draft.storage.vectors, draft.revision
    for digits, previews in own_files.previews(folder):
        held = set(draft.store.pictures.hashes(draft.store.pictures.by_prefix(digits)).values())
        yield from (path for path in previews if path.stem not in held)
    yield from unused_downloads(draft)
    # A search may be about to rename one of these, so they go before the listing below.
    yield from own_files.scratch_files(vectors.folder)
    in_use = {folder.models / revision.model, folder.head_file(revision.head)}
    in_use |= {vectors.file(revision.model), vectors.workings_file(revision.model)}
    stored = own_files.models(folder) + own_files.heads(folder) + own_files.training_jobs(folder)
    stored += own_files.vector_files(vectors.folder)
    yield from (path for path in stored if path not in in_use)


def _blank_vectors(draft: Draft, snapshot: Snapshot) -> None:
    settle_workings(snapshot)
    file = snapshot.file
    unused = np.setdiff1d(np.arange(max(len(file), len(file.checksums))), snapshot.photos)
    draft.storage.vectors.forget(draft.revision.model, unused.tolist())
    blanks = dict.fromkeys(unused[unused < len(file)].tolist(), np.zeros(file.dimension))
    write_vectors(file.path, blanks)


def _what_stays(draft: Draft) -> Iterator[str]:
    if trains(draft.revision.learner):
        yield "The network keeps traces of removed photos until `heritage rebuild` and a purge."
    for upload in sorted(draft.folder.uploads.glob(f"{'?' * KEY_LENGTH}/*")):
        if not draft.store.pictures.by_prefix(upload.parent.name):
            yield f"Kept the upload {upload}, which may be the only copy of a removed photo."
