"""List the changes, and take the last one back."""

from heritage_retrieval.changes.draft import Draft, as_change
from heritage_retrieval.errors import InputError, StaleError
from heritage_retrieval.results import Change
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
        draft.fill_vectors()
        draft.update_index()
    return draft.commit("undo", f"Undid: {revisions[draft.base.origin].summary}")
