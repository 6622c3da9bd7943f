"""Add photos, and register a new style."""

import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from heritage_retrieval.changes.draft import Draft
from heritage_retrieval.changes.reconcile import follow_renames, recognise, reconcile
from heritage_retrieval.changes.removals import REMOVED
from heritage_retrieval.errors import InputError, PhotoError
from heritage_retrieval.learning.methods import LEARNERS, trains
from heritage_retrieval.names import counted, name_key, printable
from heritage_retrieval.results import Added
from heritage_retrieval.sources.listing import Item, Listing, Skipped
from heritage_retrieval.sources.nothing import nothing_usable
from heritage_retrieval.storage.records import SITE, LearnerSpec
from heritage_retrieval.storage.styles import merged_names

_STYLES_NAMED, _SITES_NAMED = 50, 5


def add(draft: Draft, listing: Listing, learner: LearnerSpec, *, remotely: bool = False) -> Added:
    draft.keys |= merged_names(draft.store, draft.base.id)
    result, copies = _gather(draft, listing, learner, remotely)
    follow_renames(draft, copies)
    _reconcile(draft, copies, listing, result)
    if draft.edits:
        _learn(draft, learner, result)
        draft.prepare()
        summary = f"Added {counted(result.added, 'photo')}"
        if draft.names:
            summary += f", with {counted(len(draft.names), 'new style')}"
        if result.updated:
            summary += f"; updated the path or metadata of {result.updated:,}"
        if draft.names:
            result.notes.append(f"New styles: {_some(draft.names.values(), _STYLES_NAMED)}.")
        _commit(draft, "add", summary, result)
    return result


def register(draft: Draft, name: str, listing: Listing, learner: LearnerSpec) -> Added:
    """The style is new even under a name that another had before a rename or a merge."""
    from heritage_retrieval.evaluation.receipt import write_receipt

    started = time.monotonic()
    if existing := draft.keys.get(name_key(name)):
        raise InputError(
            f"The style '{printable(draft.styles[existing])}' exists already. To give it more "
            "photos, put them in a subfolder of that name and use `heritage add`."
        )
    LEARNERS[learner.method].require_installed()
    result, copies = _gather(draft, listing, learner)
    _reconcile(draft, copies, listing, result)
    if not result.added:
        raise nothing_usable(result.skipped)
    _learn(draft, learner, result)
    ridge = draft.prepare()
    assert ridge is not None
    draft.progress("Scoring the styles", 0, 0)
    result.receipt = write_receipt(draft.gallery, ridge, draft.base, started)
    _commit(draft, "register", f"Registered '{name}' from {counted(result.added, 'photo')}", result)
    return result


def _commit(draft: Draft, action: str, summary: str, result: Added) -> None:
    result.notes += _remarks(draft, result)
    result.revision = draft.revision.id
    draft.commit(action, summary, outcome=result.to_json())


def _remarks(draft: Draft, result: Added) -> Iterator[str]:
    entries = [entry for entry in draft.edits.values() if entry]
    if sites := Counter(entry.metadata[SITE] for entry in entries if entry.folder_site):
        largest = (name for name, _ in sites.most_common())
        yield (
            f"Folders taken as sites, each one monument: {_some(largest, _SITES_NAMED)}. If they "
            "are no monuments, add the photos again with `--folders style`."
        )
    if merged := len(draft.edits) - len(entries):
        yield f"Merged {counted(merged, 'double')}: the same picture in files that differ."
    if result.added and (loose := sum(not entry.style for entry in entries)):
        yield (
            f"Without a style: {counted(loose, 'photo')}. Styles come from the subfolders of the "
            "folder you name, or from a catalogue; `heritage relabel` gives one later."
        )


def _some(names: Iterable[str], most: int) -> str:
    listed = list(names)
    return ", ".join(listed[:most]) + (f" and {len(listed) - most:,} more" * (len(listed) > most))


def _gather(
    draft: Draft, listing: Listing, learner: LearnerSpec, remotely: bool = False
) -> tuple[Added, dict[int, list[Item]]]:
    """Read the files that may change something. Returns the counts so far, and them by photo."""
    draft.revision = draft.revision._replace(learner=learner)
    items, known = recognise(draft, listing.items)
    result = Added(unchanged=len(listing.items) - len(items), skipped=list(listing.skipped))
    result.notes += listing.notes
    unread = [item for item in items if item.path not in known]
    photos = dict[str, int | PhotoError](known)
    if unread or not draft.base.model:
        photos |= _read(draft, learner, unread, result, remotely)
    copies: dict[int, list[Item]] = {}
    for item in items:
        if isinstance(photo := photos[item.path], PhotoError):
            result.skipped.append(Skipped(item.path, str(photo)))
        else:
            copies.setdefault(photo, []).append(item)
    return result, copies


def _reconcile(
    draft: Draft, copies: dict[int, list[Item]], listing: Listing, result: Added
) -> None:
    reconcile(draft, copies, listing, result)
    known = draft.base.model and (copies or any(f.reason == REMOVED for f in result.skipped))
    if not (draft.edits or result.unchanged or known):
        raise nothing_usable(result.skipped)


def _read(
    draft: Draft, learner: LearnerSpec, items: Sequence[Item], result: Added, remotely: bool
) -> dict[str, int | PhotoError]:
    from heritage_retrieval.changes.intake import identify_by_previews, take_in
    from heritage_retrieval.changes.models import learn
    from heritage_retrieval.learning.gpu import fastest

    identify_by_previews(draft)
    if trains(learner):
        encoder = None
    else:
        if not draft.base.model:
            learn(draft, learner, [], afresh=True)
        encoder = draft.encoder()
    if not (remotely and items):
        return take_in(draft, items, encoder and fastest(encoder, len(items), draft.progress))
    from heritage_retrieval.changes.cluster import take_in_remotely

    found = take_in_remotely(draft, items, encoder)
    here = take_in(draft, [item for item in items if item.path not in found], encoder)
    if rescued := sum(isinstance(photo, int) for photo in here.values()):
        result.notes.append(
            f"Read {counted(rescued, 'photo')} on this machine, because a worker could not. "
            "Every node should see the photos under the same path."
        )
    return found | here


def _learn(draft: Draft, learner: LearnerSpec, result: Added) -> None:
    if not trains(learner):
        return
    from heritage_retrieval.changes.models import learn

    novel = [entry for entry in draft.edits.values() if entry and entry.style in draft.names]
    if novel or not draft.base.model:
        learn(draft, learner, novel, afresh=not draft.base.model)
    if indexed := result.added - len(novel):
        result.notes.append(
            f"Indexed {counted(indexed, 'photo')} without training: {learner.method} trains only "
            "on new styles. `heritage rebuild` trains on everything."
        )
