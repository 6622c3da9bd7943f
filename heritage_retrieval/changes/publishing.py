"""Choose the photos and the columns that visitors see."""

from collections.abc import Sequence

import numpy as np

from heritage_retrieval.arrays import Ints
from heritage_retrieval.changes.committing import commit, prepare
from heritage_retrieval.changes.draft import Draft
from heritage_retrieval.curation.public import STYLE, PublicGallery, disputed
from heritage_retrieval.errors import InputError
from heritage_retrieval.names import counted, name_key
from heritage_retrieval.results import Published
from heritage_retrieval.sources.fields import Condition, column_value
from heritage_retrieval.storage.records import Publication
from heritage_retrieval.storage.snapshot import Snapshot
from heritage_retrieval.storage.styles import find_style


def publish(draft: Draft, where: Sequence[str], everything: bool, show: Sequence[str]) -> Published:
    """Replace the earlier choice. Without conditions or `everything`, nothing is published."""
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
    summary += f", where {' and '.join(rule)}" if rule else ""
    notes = [
        f"Kept hidden, although one record matches, because another does not: {entry.path} "
        f"(see {', '.join(sorted({record.source for record in entry.records} - {''}))})."
        for entry in disputed(before, rule)[:5]
    ]
    result = Published(
        published=len(shown),
        hidden=len(gallery.photos) - len(shown),
        columns=list(publication.columns),
        sample=_fullest(gallery, shown[:200]),
        notes=notes,
    )
    commit(draft, "publish", summary)
    return result


def _fullest(gallery: PublicGallery, positions: Ints) -> dict[str, str] | None:
    """Return the record, as a visitor gets it, in which the most columns have a value."""
    entries = gallery.entries(positions)
    if not entries:
        return None
    entry = max(entries, key=lambda entry: len(entry.metadata))
    style = {STYLE: gallery.styles[entry.style]} if entry.style else {}
    return {**style, **entry.metadata}


def _condition(text: str, snapshot: Snapshot) -> str:
    name, value = Condition.parse(text)
    if not value:
        raise InputError(f"A blank never publishes a photo. Give a value, as in {name}=yes.")
    if name_key(name) == STYLE:
        return f"{STYLE}={snapshot.styles[find_style(snapshot.styles, value)]}"
    return f"{_header(name, snapshot.catalogue.headers())}={value}"


def _header(name: str, headers: list[str]) -> str:
    """Settle on one header now, so that no column that arrives later can stand in for it."""
    Condition(name, "").check_name(headers)
    return column_value({header: header for header in headers}, name) or name
