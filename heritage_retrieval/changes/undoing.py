"""Take the last change back."""

from heritage_retrieval.changes.committing import commit, fill_vectors, indexed
from heritage_retrieval.changes.draft import Draft
from heritage_retrieval.errors import InputError, StaleError
from heritage_retrieval.results import Change


def undo(draft: Draft, expected: int) -> Change:
    """Return to the state before the last change still in force, with the very same head."""
    if expected != draft.base.origin:
        raise StaleError(
            f"Change {expected} is not the last one in force, so nothing was undone. "
            "The history shows what has happened since."
        )
    revisions = draft.store.revisions()
    earlier = revisions.get(draft.base.origin - 1)
    if earlier is None:
        raise InputError("There is nothing to undo. `heritage history` lists the changes.")
    draft.revision = earlier._replace(id=draft.revision.id, last_style=draft.base.last_style)
    draft.store.staging.stage_return(draft.revision.id, earlier.id)
    if earlier.model:
        fill_vectors(draft)
        indexed(draft)
    return commit(draft, "undo", f"Undid: {revisions[draft.base.origin].summary}")
