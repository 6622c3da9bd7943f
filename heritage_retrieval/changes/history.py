"""List changes, take the last one back, or give up the past for good."""

from heritage_retrieval.changes.draft import Draft, as_change
from heritage_retrieval.errors import InputError
from heritage_retrieval.files import UNFINISHED
from heritage_retrieval.results import Change
from heritage_retrieval.storage.folder import delete
from heritage_retrieval.storage.originals import FOLDER
from heritage_retrieval.storage.store import Store


def history(store: Store) -> list[Change]:
    revisions = store.revisions()
    in_force, origin = set(), revisions[max(revisions)].origin
    while origin in revisions:
        in_force.add(origin)
        origin = revisions[origin - 1].origin if origin - 1 in revisions else -1
    return [
        as_change(revision, undone=revision.origin == number and number not in in_force)
        for number, revision in revisions.items()
        if number
    ]


def undo(draft: Draft, expected: int) -> Change:
    """Return to the state before the last change still in force, with the very same head."""
    if expected != draft.base.origin:
        raise InputError(
            f"Change {expected} is not the last one in force, so nothing was undone. "
            "The history shows what has happened since."
        )
    revisions = draft.store.revisions()
    earlier = revisions.get(draft.base.origin - 1)
    if earlier is None:
        raise InputError("There is nothing to undo. `heritage history` lists the changes.")
    draft.revision = earlier._replace(id=draft.revision.id, last_style=draft.base.last_style)
    draft.store.stage_return(draft.revision.id, earlier.id)
    if earlier.model:
        draft.fill_vectors()
        draft.update_index()
    return draft.publish("undo", f"Undid: {revisions[draft.base.origin].summary}")


def purge(draft: Draft) -> Change:
    """Erase the records first, so that a second run can finish erasing the files."""
    import numpy as np

    from heritage_retrieval.classifier.stored_heads import settle_workings
    from heritage_retrieval.storage.vectors import write_vectors

    folder = draft.folder
    revision = draft.described("purge", "Purged removed photos, old models and earlier history")
    draft.store.publish_alone(revision)
    draft.revision = revision
    for shelf in folder.previews.glob("*"):
        held = set(draft.store.hashes(draft.store.photos_hashed(shelf.name)).values())
        for path in shelf.glob("*"):
            if path.stem not in held:
                delete(path)
    kept = {folder.models / revision.model, folder.head_file(revision.head)}
    kept |= {folder.vector_file(revision.model), folder.workings_file(revision.model)}
    for scratch in folder.vectors.glob(f"*{UNFINISHED}"):
        delete(scratch)  # A search may be about to rename it, so these go before the listing.
    stored = [*folder.models.glob("*"), *folder.heads.glob("*"), *folder.vectors.glob("*")]
    for path in [*stored, folder.training]:
        if path not in kept:
            delete(path)
    if revision.model:
        settle_workings(snapshot := draft.gallery)
        table = snapshot.all_vectors()
        unused = np.flatnonzero(
            snapshot.positions.take(np.arange(len(table)), mode="clip") < 0
        ).tolist()
        blank = np.zeros(table.shape[1])
        write_vectors(folder.vector_file(revision.model), dict.fromkeys(unused, blank))
        draft.update_index()
    note = "An adlfig network keeps traces of removed photos until `heritage rebuild` and a purge."
    trained = revision.learner is not None and revision.learner.method == "adlfig"
    notes = [note] if trained else []
    if (uploads := folder.root / FOLDER).exists():
        notes.append(f"Uploaded originals stay in {uploads}, since they may be the only copies.")
    return as_change(revision, notes=tuple(notes))
