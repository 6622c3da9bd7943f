"""The audit as a queue of questions, less those that a curator has dismissed."""

import hashlib
from dataclasses import dataclass
from typing import Literal

import numpy as np

from heritage_retrieval.curation.audit import audit
from heritage_retrieval.progress import Progress
from heritage_retrieval.search.cards import Card, cards
from heritage_retrieval.search.gallery import Gallery

Kind = Literal["label", "copy", "unlabelled"]
_MOST = 1000


@dataclass(frozen=True)
class Question:
    key: str
    """The same for as long as the photos and their styles are."""
    kind: Kind
    photo: Card
    suggested: str | None = None
    probability: float | None = None
    other: Card | None = None
    """The photo that this one nearly copies."""


def questions(gallery: Gallery, progress: Progress) -> list[Question]:
    """Return the first questions of each kind: a thousand more than have been dismissed."""
    found, most = audit(gallery, progress), _MOST + len(dismissed(gallery))
    suggestions, pairs = (*found.labels[:most], *found.unlabelled[:most]), found.near_copies[:most]
    named = [photo.sha256 for pair in pairs for photo in (pair.photo, pair.other)]
    positions = gallery.position_of(named + [one.photo.sha256 for one in suggestions]).values()
    loose = np.flatnonzero(gallery.columns < 0)[: most if len(found.unlabelled) < most else 0]
    shown = np.union1d(np.fromiter(positions, np.int64), loose)
    card = {one.sha256: one for one in cards(gallery, shown)}
    ids = {name: style for style, name in gallery.styles.items()}
    asked = []
    for suggestion in suggestions:
        photo = card[suggestion.photo.sha256]
        key = _key(photo.sha256, ids.get(photo.style or ""))
        kind: Kind = "label" if photo.style else "unlabelled"
        asked.append(Question(key, kind, photo, suggestion.suggested, suggestion.probability))
    suggested = {suggestion.photo.sha256 for suggestion in found.unlabelled}
    for photo in card.values():
        if not photo.style and photo.sha256 not in suggested:
            asked.append(Question(_key(photo.sha256, None), "unlabelled", photo))
    for pair in pairs:
        first, second = card[pair.photo.sha256], card[pair.other.sha256]
        asked.append(Question(_key(first.sha256, second.sha256), "copy", first, other=second))
    return asked


def _key(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]


def dismissed(gallery: Gallery) -> set[str]:
    return set(gallery.store.marks(gallery.revision.id, "dismissed"))
