"""Add photos, and register a new style."""

import time
from collections.abc import Sequence

from heritage_retrieval.changes.draft import Draft
from heritage_retrieval.changes.reconcile import recognise, reconcile
from heritage_retrieval.errors import InputError, PhotoError
from heritage_retrieval.learning.methods import LEARNERS, trains
from heritage_retrieval.names import counted, name_key, printable
from heritage_retrieval.results import Added
from heritage_retrieval.sources.listing import Item, Listing, Skipped
from heritage_retrieval.sources.nothing import nothing_usable
from heritage_retrieval.storage.records import LearnerSpec


def add(draft: Draft, listing: Listing, learner: LearnerSpec, *, remotely: bool = False) -> Added:
    result = _gather(draft, listing, learner, remotely)
    if draft.edits:
        _learn(draft, learner, result)
        draft.prepare()
        summary = f"Added {counted(result.added, 'photo')}"
        if draft.names:
            summary += f", with {counted(len(draft.names), 'new style')}"
        if result.updated:
            summary += f"; updated the path or metadata of {result.updated:,}"
        draft.publish("add", summary)
        result.notes += _remarks(draft, result)
    return result


def _remarks(draft: Draft, result: Added) -> list[str]:
    remarks = []
    if draft.styles and draft.names:
        remarks.append(f"New styles: {', '.join(draft.names.values())}.")
    loose = sum(not entry.style for entry in draft.edits.values() if entry)
    if loose and result.added:
        remarks.append(
            f"Without a style: {counted(loose, 'photo')}. Styles come from the subfolders of the "
            "folder you name, or from a catalogue; `heritage relabel` gives one later."
        )
    return remarks


def register(draft: Draft, name: str, listing: Listing, learner: LearnerSpec) -> Added:
    from heritage_retrieval.evaluation.receipt import write_receipt

    started = time.monotonic()
    if existing := draft.keys.get(name_key(name)):
        raise InputError(
            f"The style '{printable(draft.styles[existing])}' exists already. To give it more "
            "photos, put them in a subfolder of that name and use `heritage add`."
        )
    LEARNERS[learner.method].require_installed()
    result = _gather(draft, listing, learner)
    if not result.added:
        raise nothing_usable(result.skipped)
    _learn(draft, learner, result)
    ridge = draft.prepare()
    assert ridge is not None
    draft.progress("Scoring the styles", 0, 0)
    result.receipt = write_receipt(draft.gallery, ridge, draft.base, started)
    draft.publish("register", f"Registered '{name}' from {counted(result.added, 'photo')}")
    return result


def _gather(draft: Draft, listing: Listing, learner: LearnerSpec, remotely: bool = False) -> Added:
    draft.revision = draft.revision._replace(learner=learner)
    items, known = recognise(draft, listing.items)
    result = Added(unchanged=len(listing.items) - len(items), skipped=list(listing.skipped))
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
    if copies:
        reconcile(draft, copies, result)
    if not (draft.edits or result.unchanged or (copies and draft.base.model)):
        raise nothing_usable(result.skipped)
    return result


def _read(
    draft: Draft, learner: LearnerSpec, items: Sequence[Item], result: Added, remotely: bool
) -> dict[str, int | PhotoError]:
    from heritage_retrieval.changes.intake import take_in
    from heritage_retrieval.changes.models import learn
    from heritage_retrieval.learning.gpu import fastest

    if draft.base.model:
        draft.storage.vectors.forget_strays()
    if trains(learner):
        encoder = None
    elif draft.base.model:
        encoder = draft.storage.encoder(draft.base.model)
    else:
        encoder = learn(draft, learner, [], afresh=True)
    if not (remotely and items):
        encoder = encoder and fastest(encoder, len(items), draft.progress)
        return take_in(draft.storage, items, encoder, draft.progress)
    from heritage_retrieval.changes.cluster import take_in_remotely

    found = take_in_remotely(draft.storage, items, encoder, draft.progress)
    left = [item for item in items if item.path not in found]
    here = take_in(draft.storage, left, encoder, draft.progress)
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
            f"Indexed {counted(indexed, 'photo')} without training: adlfig trains only on new "
            "styles. `heritage rebuild` trains on everything."
        )
