"""Decide what each listed file means for a collection: added, unchanged or skipped."""

from collections.abc import Mapping, Sequence

from heritage_retrieval.changes.draft import Draft
from heritage_retrieval.learning.methods import trains
from heritage_retrieval.names import name_key
from heritage_retrieval.results import Added
from heritage_retrieval.sources.conflicts import agreeing_on_style
from heritage_retrieval.sources.listing import Item, Skipped
from heritage_retrieval.sources.privacy import denials
from heritage_retrieval.storage.records import NO_STYLE, Entry
from heritage_retrieval.storage.styles import former_names


def recognise(draft: Draft, items: Sequence[Item]) -> tuple[list[Item], dict[str, int]]:
    """Set aside, without opening any, the files that are in the collection just as listed.

    Returns the other items, and the photos of those whose size and time are as last seen.
    """
    paths = [item.path for item in items]
    seen = draft.store.seen_files(draft.base.id, min(paths, default=""), max(paths, default=""))
    names = {item.style for item in items}
    styles = {name: draft.keys.get(name_key(name), -1) if name else NO_STYLE for name in names}
    rest, photos = [], {}
    for item in items:
        size, mtime_ns, photo, style = seen.get(item.path, (None, None, 0, None))
        if size != item.size or mtime_ns != item.mtime_ns:
            rest.append(item)
        elif style != styles[item.style] or item.metadata or item.blank:
            rest.append(item)
            photos[item.path] = photo
    return rest, photos


def reconcile(draft: Draft, copies: Mapping[int, list[Item]], result: Added) -> None:
    """Record in `draft` and count in `result` what the files listed for each photo say."""
    store, at = draft.store, draft.base.id
    entries, hashes = store.entries(at, copies), store.hashes(copies)
    _follow_renames(draft, copies, entries)
    # A network remembers a photo that was removed and comes back.
    trained = store.ever_trained(at) if trains(draft.base.learner) else set()
    for photo, listed in copies.items():
        old = entries.get(photo)
        if old and old.style:
            items = _matching_stored_style(draft, listed, old, result)
        else:
            items = agreeing_on_style(listed, result.skipped)
        items = _agreeing_on_metadata(items, result)
        if not (items or old):
            continue
        lead = next((item for item in items if item.style), (items or listed)[0])
        new = old or Entry(photo, hashes[photo], lead.path, NO_STYLE, {}, photo in trained)
        if items and lead.style and not new.style:
            new = new._replace(style=draft.style_for(lead.style))
        if new.path not in {item.path for item in listed} and not new.available():
            new = new._replace(path=lead.path)
        # Even a row that is skipped can make its photo private.
        private = {name: cell for item in listed for name, cell in denials(item.metadata).items()}
        new = new._replace(metadata={**_merged(new.metadata, items), **private})
        added = old is None or old.style != new.style
        result.added += added
        result.unchanged += len(items) - added
        if new != old:
            draft.edits[photo] = new
            result.updated += not added


def _follow_renames(
    draft: Draft, copies: Mapping[int, list[Item]], entries: Mapping[int, Entry]
) -> None:
    """A folder that keeps a style's former name, and some of its photos, is still that style."""
    former = former_names(draft.store, draft.base.id)
    for photo, entry in entries.items() if former else ():
        for key in (name_key(item.style or "") for item in copies[photo]):
            if former.get(key) == entry.style:
                draft.keys[key] = entry.style


def _matching_stored_style(
    draft: Draft, items: list[Item], old: Entry, result: Added
) -> list[Item]:
    kept = []
    for item in items:
        if not item.style or draft.keys.get(name_key(item.style)) == old.style:
            kept.append(item)
        else:
            reason = (
                f"listed as '{item.style}', but the same photo is in the collection as "
                f"'{draft.styles[old.style]}' ({old.path}); `heritage relabel` moves it"
            )
            result.skipped.append(Skipped(item.path, reason))
    return kept


def _merged(stored: Mapping[str, str], items: list[Item]) -> Mapping[str, str]:
    """The columns that the rows have, blank ones too, replace stored ones. The others stay."""
    listed = {name: text for item in items for name, text in item.metadata.items()}
    if not stored:
        return listed
    replaced = {name_key(name) for item in items for name in (*item.metadata, *item.blank)}
    return {name: text for name, text in stored.items() if name_key(name) not in replaced} | listed


def _agreeing_on_metadata(items: list[Item], result: Added) -> list[Item]:
    kept, metadata = list[Item](), dict[str, str]()
    for item in items:
        differing = [
            name for name, text in item.metadata.items() if metadata.get(name, text) != text
        ]
        if differing:
            reason = (
                f"an earlier row lists the same photo ({kept[0].path}) with another "
                f"'{differing[0]}'; that row is used"
            )
            result.skipped.append(Skipped(item.path, reason))
        else:
            kept.append(item)
            metadata |= item.metadata
    return kept
