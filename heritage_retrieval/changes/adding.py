"""Add photos, and register a new style.

An `add` that finds nothing new takes less time than NumPy does to load, so the steps that read
and learn are imported when their turn comes.
"""

import time

from heritage_retrieval.changes.batches import account
from heritage_retrieval.changes.draft import Draft
from heritage_retrieval.changes.echoes import without_echoes
from heritage_retrieval.changes.embedded_values import MetadataReader
from heritage_retrieval.changes.reconcile import follow_renames, recognise, reconcile
from heritage_retrieval.changes.removals import REMOVED
from heritage_retrieval.changes.sent_versions import told_apart
from heritage_retrieval.errors import InputError, PhotoError
from heritage_retrieval.learning.methods import LEARNERS
from heritage_retrieval.names import name_key, printable
from heritage_retrieval.results import Added
from heritage_retrieval.sources.listing import Item, Listing, Skipped
from heritage_retrieval.sources.nothing import nothing_usable
from heritage_retrieval.storage.records import LearnerSpec
from heritage_retrieval.storage.styles import merged_names


def add(draft: Draft, listing: Listing, learner: LearnerSpec, *, remotely: bool = False) -> Added:
    draft.keys |= merged_names(draft.store, draft.base.id)
    listing, metadata = told_apart(draft, listing), MetadataReader(draft)
    result, copies = gather(draft, listing, learner, metadata, remotely=remotely)
    rest, copies = without_echoes(draft, listing, copies)
    result.unchanged += len(listing.items) - len(rest.items)
    follow_renames(draft, copies)
    _reconcile(draft, copies, rest, metadata, result)
    if draft.edits:
        from heritage_retrieval.changes.concluding import learn_added

        learn_added(draft, learner, result)
    metadata.remember()
    return result


def register(draft: Draft, name: str, listing: Listing, learner: LearnerSpec) -> Added:
    """The style is new even under a name that another had before a rename or a merge."""
    from heritage_retrieval.changes.concluding import learn_registered

    started = time.monotonic()
    if existing := draft.keys.get(name_key(name)):
        raise InputError(
            f"The style '{printable(draft.styles[existing])}' exists already. To give it more "
            "photos, put them in a subfolder of that name and use `heritage add`."
        )
    LEARNERS[learner.method].require_installed()
    listing, metadata = told_apart(draft, listing), MetadataReader(draft)
    result, copies = gather(draft, listing, learner, metadata)
    _reconcile(draft, copies, listing, metadata, result)
    if not result.added:
        raise nothing_usable(result.skipped)
    learn_registered(draft, learner, result, started)
    metadata.remember()
    return result


def gather(
    draft: Draft,
    listing: Listing,
    learner: LearnerSpec,
    metadata: MetadataReader,
    *,
    remotely: bool = False,
    dry_run: bool = False,
) -> tuple[Added, dict[int, list[Item]]]:
    """Read the files that may change something. Returns the counts so far, and them by photo."""
    draft.revision = draft.revision._replace(learner=learner)
    items, known = recognise(draft, listing.items, metadata)
    result = Added(unchanged=len(listing.items) - len(items), skipped=list(listing.skipped))
    result.notes += listing.notes
    unread = [item for item in items if item.path not in known]
    photos = dict[str, int | PhotoError](known)
    if unread and dry_run:
        from heritage_retrieval.changes.foreseeing import foresee

        photos |= foresee(draft, unread)
    elif not dry_run and (unread or not draft.base.model):
        from heritage_retrieval.changes.reading import read_files

        photos |= read_files(draft, learner, unread, result, remotely)
    copies: dict[int, list[Item]] = {}
    for item in items:
        if isinstance(photo := photos[item.path], PhotoError):
            result.skipped.append(Skipped(item.path, str(photo)))
        else:
            copies.setdefault(photo, []).append(item)
    return result, copies


def _reconcile(
    draft: Draft,
    copies: dict[int, list[Item]],
    listing: Listing,
    metadata: MetadataReader,
    result: Added,
) -> None:
    reconcile(draft, copies, listing, result)
    metadata.read(copies, result)
    if listing.sent_as:
        account(draft, copies, listing, result)
    known = draft.base.model and (copies or any(f.reason == REMOVED for f in result.skipped))
    if not (draft.edits or result.unchanged or known):
        raise nothing_usable(result.skipped)
