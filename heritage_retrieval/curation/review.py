"""The audit as a queue of questions, less those that a curator has dismissed."""

import hashlib
from dataclasses import dataclass
from typing import Literal

import numpy as np

from heritage_retrieval.arrays import Ints
from heritage_retrieval.curation.audit import audit
from heritage_retrieval.progress import Progress
from heritage_retrieval.results.answers import Photo
from heritage_retrieval.search.gallery import Gallery

Kind = Literal["label", "copy", "unlabelled"]
_MOST = 1000


@dataclass(frozen=True)
class Question:
    key: str
    """The same for as long as the photos and their styles are."""
    kind: Kind
    photo: Photo
    suggested: str | None = None
    probability: float | None = None
    other: Photo | None = None
    """The photo that this one nearly copies."""


def questions(gallery: Gallery, progress: Progress) -> list[Question]:
    """Return the open questions, about a thousand of each kind at most."""
    settled = set(gallery.store.marks(gallery.revision.id, "dismissed"))
    found, most = audit(gallery, progress), _MOST + len(settled)
    ids = {name: style for style, name in gallery.styles.items()}
    asked = []
    for doubt in (*found.labels[:most], *found.unlabelled[:most]):
        key = _key(doubt.photo.sha256, ids.get(doubt.photo.style or ""))
        kind: Kind = "label" if doubt.photo.style else "unlabelled"
        asked.append(Question(key, kind, doubt.photo, doubt.suggested, doubt.probability))
    if len(found.unlabelled) < most:
        suggested = {doubt.photo.sha256 for doubt in found.unlabelled}
        for photo in gallery.photos_at(np.flatnonzero(gallery.columns < 0)[:most]):
            if photo.sha256 not in suggested:
                asked.append(Question(_key(photo.sha256, None), "unlabelled", photo))
    for pair in found.near_copies[:most]:
        key = _key(pair.photo.sha256, pair.other.sha256)
        asked.append(Question(key, "copy", pair.photo, other=pair.other))
    return [question for question in asked if question.key not in settled]


def without_dismissed(gallery: Gallery, unlabelled: Ints, count: int) -> Ints:
    """Return the first `count` positions whose photos nobody chose to leave without a style."""
    settled = gallery.store.marks(gallery.revision.id, "dismissed")
    if not settled:
        return unlabelled[:count]
    first = unlabelled[: count + len(settled)]
    is_open = [_key(entry.sha256, None) not in settled for entry in gallery.entries(first)]
    return first[np.array(is_open, bool)][:count]


def _key(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]
