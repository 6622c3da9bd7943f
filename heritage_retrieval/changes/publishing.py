"""Choose the photos and the columns that visitors see."""

import os
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from heritage_retrieval.arrays import Ints
from heritage_retrieval.changes.catalogue_records import overlaid, with_values
from heritage_retrieval.changes.committing import commit, prepare
from heritage_retrieval.changes.draft import Draft
from heritage_retrieval.changes.twins import identify_by_previews
from heritage_retrieval.curation.public import STYLE, PublicGallery, disputed
from heritage_retrieval.errors import InputError
from heritage_retrieval.files import typed_path
from heritage_retrieval.names import counted, name_key, printable
from heritage_retrieval.results import Published
from heritage_retrieval.sources.fields import Condition, check_column, column_value, has_value
from heritage_retrieval.sources.listing import catalogue_file
from heritage_retrieval.sources.remote.addresses import address_name, is_address
from heritage_retrieval.storage.records import Publication
from heritage_retrieval.storage.snapshot import Snapshot
from heritage_retrieval.storage.styles import find_style


def publish(
    draft: Draft, where: Sequence[str], everything: bool, show: Sequence[str], forget: Sequence[str]
) -> Published:
    """Replace the earlier choice. Without conditions or `everything`, nothing is published.

    The records of the catalogues at the paths `forget` are dropped first.
    """
    identify_by_previews(draft)
    for path in forget:
        _forget(
            draft, address_name(path) if is_address(path) else os.path.normpath(typed_path(path))
        )
    before = Snapshot(draft.storage, draft.base)
    headers = before.catalogue.headers()
    rule = tuple(_condition(text, before) for text in where)
    named = (_header(name, headers) for name in show if name_key(name) != STYLE)
    publication = Publication(rule, tuple(dict.fromkeys(named)))
    marked = draft.store.marks(draft.base.id, "published").keys()
    chosen = set(map(str, before.photos.tolist())) if everything else set()
    draft.marks |= {("published", photo): None for photo in marked - chosen}
    draft.marks |= {("published", photo): "" for photo in chosen - marked}
    draft.revision = draft.revision._replace(publication=publication)
    prepare(draft)

    gallery = PublicGallery(draft.storage, draft.revision)
    shown = np.flatnonzero(gallery.shown)
    summary = f"Published {counted(len(shown), 'photo')}" if rule or chosen else "Published nothing"
    summary += f", where {' and '.join(where)}" if rule else ""
    notes = [
        f"Kept hidden, although one record matches, because another does not: {entry.path} "
        f"(see {', '.join(sorted({record.source for record in entry.records} - {''}))})."
        for entry in disputed(Snapshot(draft.storage, draft.revision), rule)[:5]
    ]
    if notes:
        notes.append(
            "If a catalogue is no longer in use, publish again with --forget and its path."
        )
    notes += _mixed_cells(before, rule)
    result = Published(
        published=len(shown),
        hidden=len(gallery.photos) - len(shown),
        columns=list(publication.columns),
        sample=_fullest(gallery, shown[:200]),
        notes=notes,
    )
    commit(draft, "publish", summary)
    return result


def _mixed_cells(snapshot: Snapshot, rule: Sequence[str]) -> Iterator[str]:
    for condition in (one for one in map(Condition.parse, rule) if one.name != STYLE):
        column = snapshot.catalogue.column(condition.name)
        partly = column.where(partial(has_value, value=condition.value))
        if mixed := int((partly & ~column.where(condition.accepts)).sum()):
            yield (
                f"Kept hidden, because the cell in '{printable(condition.name)}' has other values "
                f"too: {counted(mixed, 'photo')}."
            )


def _forget(draft: Draft, file: str) -> None:
    photos = draft.store.listed_by(draft.base.id, file, prefix=True)
    found = False
    for stored in draft.store.entries(draft.base.id, photos).values():
        entry = draft.edits.get(stored.photo) or stored
        kept = tuple(r for r in entry.records if catalogue_file(r.source) != file)
        if kept != entry.records:
            # Its values must not live on as those on show, which a rule would then believe.
            cells, found = overlaid({}, (record.cells for record in kept)), True
            draft.edits[entry.photo] = with_values(
                entry._replace(records=kept), cells, entry.folder_site
            )
    if not found:
        raise InputError(f"No photo has a record from a catalogue at '{printable(file)}'.")


def _fullest(gallery: PublicGallery, positions: Ints) -> dict[str, str] | None:
    """Return the record, as a visitor gets it, in which the most columns have a value."""
    entries = gallery.entries(positions)
    if not entries:
        return None
    entry = max(entries, key=lambda entry: len(entry.metadata))
    style = {STYLE: gallery.stored_styles[entry.shown_style]} if entry.shown_style else {}
    return {**style, **entry.metadata}


def _condition(text: str, snapshot: Snapshot) -> str:
    name, value = Condition.parse(text)
    if not value:
        raise InputError(f"A blank never publishes a photo. Give a value, as in {name}=yes.")
    if name_key(name) == STYLE:
        return f"{STYLE}={find_style(snapshot.styles, value)}"
    return f"{_header(name, snapshot.catalogue.headers())}={value}"


def _header(name: str, headers: list[str]) -> str:
    """Settle on one header now, so that no column that arrives later can stand in for it."""
    check_column(name, headers)
    return column_value({header: header for header in headers}, name) or name
