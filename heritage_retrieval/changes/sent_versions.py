"""Tell whether an uploaded catalogue is a new version of an earlier one that has its name."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import count
from pathlib import PureWindowsPath

from heritage_retrieval.changes.draft import Draft
from heritage_retrieval.names import name_key, printable
from heritage_retrieval.sources.listing import Item, Listing

_Upload = tuple[str, ...]
"""Its key and its file's name."""


def told_apart(draft: Draft, listing: Listing) -> Listing:
    """Number the source of each catalogue that only shares its name, as in `list.csv (2)`.

    Two are versions of each other if the longer lists half the photos of the shorter.
    """
    if not listing.sent_as:
        return listing
    sources, notes = {}, list(listing.notes)
    for source in sorted({item.source for item in listing.items} - {""}):
        sent = {_upload(row) for row in _paths(source, [*listing.items, *listing.unused])}
        # Of a row whose photo was not sent this time, only the file's name is known.
        unsent = {name_key(_upload(row)[-1]) for row in _paths(source, listing.unreachable)}
        earlier = _namesakes(draft, source)
        shares = {
            name: sum(one in sent or name_key(one[-1]) in unsent for one in uploads)
            / min(len(uploads), len(sent) + len(unsent))
            for name, uploads in earlier.items()
        }
        if max(shares.values(), default=0) >= 0.5:
            sources[source] = max(shares, key=shares.__getitem__)
        elif earlier:
            numbered = (f"{source} ({number})" for number in count(2))
            sources[source] = next(name for name in numbered if name not in earlier)
            notes.append(
                f"An earlier {printable(PureWindowsPath(source).name)} lists other photos, so this "
                "is kept beside it, and its records stay."
            )

    def renamed(rows: Sequence[Item]) -> list[Item]:
        return [row._replace(source=sources.get(row.source, row.source)) for row in rows]

    return listing._replace(
        items=renamed(listing.items), unused=renamed(listing.unused), notes=notes
    )


def _namesakes(draft: Draft, source: str) -> dict[str, set[_Upload]]:
    """Return what each catalogue of that name lists, or has listed."""
    store, at, found = draft.store, draft.base.id, defaultdict(set)
    for entry in store.entries(at, store.listed_by(at, source, prefix=True)).values():
        for record in entry.records:
            if re.fullmatch(rf"{re.escape(source)}( \(\d+\))?", record.source):
                found[record.source].add(_upload(record.path))
    return found


def _paths(source: str, rows: Sequence[Item]) -> list[str]:
    return [row.path for row in rows if row.source == source]


def _upload(path: str) -> _Upload:
    return PureWindowsPath(path).parts[-2:]
