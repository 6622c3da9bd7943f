"""Decide what each listed file means for a collection: added, unchanged or skipped."""

from collections.abc import Mapping, Sequence

from heritage_retrieval.changes.draft import Draft
from heritage_retrieval.collection.records import NO_STYLE, Entry
from heritage_retrieval.names import name_key
from heritage_retrieval.results import Added
from heritage_retrieval.sources.conflicts import agreeing_on_style
from heritage_retrieval.sources.listing import Item, Skipped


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
        elif style != styles[item.style] or item.metadata:
            rest.append(item)
            photos[item.path] = photo
    return rest, photos


def reconcile(draft: Draft, copies: Mapping[int, list[Item]], result: Added) -> None:
    """Record in `draft` and count in `result` what the files listed for each photo say."""
    entries, hashes = draft.store.entries(draft.base.id, copies), draft.store.hashes(copies)
    # A folder keeps its old name after `rename`, and still means the same style.
    former = {(style, name_key(name)) for style, name in draft.store.names_ever(draft.base.id)}
    former = {(style, key) for style, key in former if draft.keys.get(key, style) == style}
    for photo, listed in copies.items():
        old = entries.get(photo)
        if old and old.style:
            items = _matching_stored_style(listed, old, former, draft.styles[old.style], result)
        else:
            items = agreeing_on_style(listed, result.skipped)
        items, metadata = _agreeing_on_metadata(items, result)
        if not items:
            continue
        lead = next((item for item in items if item.style), items[0])
        new = old or Entry(photo, hashes[photo], lead.path, NO_STYLE, {})
        if lead.style and not new.style:
            new = new._replace(style=draft.style_for(lead.style))
        if new.path not in {item.path for item in items} and not new.available():
            new = new._replace(path=lead.path)
        new = new._replace(metadata={**new.metadata, **metadata})
        added = old is None or old.style != new.style
        result.added += added
        result.unchanged += len(items) - added
        if new != old:
            draft.edits[photo] = new
            result.updated += not added


def _matching_stored_style(
    items: list[Item], old: Entry, names: set[tuple[int, str]], name: str, result: Added
) -> list[Item]:
    kept = []
    for item in items:
        if not item.style or (old.style, name_key(item.style)) in names:
            kept.append(item)
        else:
            reason = (
                f"listed as '{item.style}', but the same photo is in the collection as '{name}' "
                f"({old.path}); `heritage relabel` moves it"
            )
            result.skipped.append(Skipped(item.path, reason))
    return kept


def _agreeing_on_metadata(items: list[Item], result: Added) -> tuple[list[Item], dict[str, str]]:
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
    return kept, metadata
