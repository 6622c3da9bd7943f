"""Finish an `add` or a `register`: learn from the draft's photos, commit, and report."""

from collections import Counter
from collections.abc import Iterable, Iterator

from heritage_retrieval.changes.committing import commit, prepare
from heritage_retrieval.changes.draft import Draft
from heritage_retrieval.changes.models import learn
from heritage_retrieval.evaluation.receipt import write_receipt
from heritage_retrieval.learning.methods import trains
from heritage_retrieval.names import counted
from heritage_retrieval.results import Added
from heritage_retrieval.storage.records import SITE, LearnerSpec

_STYLES_NAMED, _SITES_NAMED = 50, 5


def learn_added(draft: Draft, learner: LearnerSpec, result: Added) -> None:
    """Learn from the draft's edits and commit them. `result` gains its notes and revision."""
    _learn(draft, learner, result)
    prepare(draft)
    summary = f"Added {counted(result.added, 'photo')}"
    if draft.names:
        summary += f", with {counted(len(draft.names), 'new style')}"
        result.notes.append(f"New styles: {_some(draft.names.values(), _STYLES_NAMED)}.")
    if result.updated:
        summary += f"; updated the path or metadata of {result.updated:,}"
    _commit(draft, "add", summary, result)


def learn_registered(draft: Draft, learner: LearnerSpec, result: Added, started: float) -> None:
    """`started` is when the command began, by `time.monotonic`."""
    _learn(draft, learner, result)
    fitted = prepare(draft)
    assert fitted is not None
    draft.progress("Scoring the styles", 0, 0)
    result.receipt = receipt = write_receipt(*fitted, draft.base, started)
    summary = f"Registered '{receipt.style}' from {counted(result.added, 'photo')}"
    _commit(draft, "register", summary, result)


def _learn(draft: Draft, learner: LearnerSpec, result: Added) -> None:
    if not trains(learner):
        return
    novel = [entry for entry in draft.edits.values() if entry and entry.style in draft.names]
    if novel or not draft.base.model:
        learn(draft, learner, novel, afresh=not draft.base.model)
    if indexed := result.added - len(novel):
        result.notes.append(
            f"Indexed {counted(indexed, 'photo')} without training: {learner.method} trains only "
            "on new styles. `heritage rebuild` trains on everything."
        )


def _commit(draft: Draft, action: str, summary: str, result: Added) -> None:
    result.notes += _remarks(draft, result)
    result.revision = draft.revision.id
    commit(draft, action, summary, outcome=result.to_json())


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
