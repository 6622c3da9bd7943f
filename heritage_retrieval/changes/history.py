"""List the changes, and tell which are still in force."""

from heritage_retrieval.changes.draft import as_change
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
