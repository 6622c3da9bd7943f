"""Photos and answers for a screen, where a photo goes by its hash and all text is valid."""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

from heritage_retrieval.arrays import Ints
from heritage_retrieval.names import valid_text
from heritage_retrieval.search.answers import Answer, Guess, Match
from heritage_retrieval.search.gallery import Gallery
from heritage_retrieval.search.regions import Box
from heritage_retrieval.sources.fields import standard_fields, values
from heritage_retrieval.storage.columns import Column
from heritage_retrieval.storage.records import NO_STYLE, Entry

_CHOICES, _CHOICE_LETTERS = 100, 80
_CELLS = 10_000
"""A column's choices come from this many of its most frequent cells."""
_COVER_CANDIDATES = 200


@dataclass(frozen=True)
class Card:
    sha256: str
    style: str | None
    path: str | None
    """Where the original was last seen. Visitors get None."""
    fields: dict[str, str]
    """Title, site, period and the like, whichever columns they come from."""
    metadata: dict[str, str]
    similarity: float | None = None
    score: float | None = None
    region: Box | None = None
    distance: float | None = None


@dataclass(frozen=True)
class Found:
    """An answer, all of it from one revision."""

    revision: int
    style: str | None
    styles: list[Guess]
    matches: list[Card]


@dataclass(frozen=True)
class Page:
    total: int
    photos: list[Card]


@dataclass(frozen=True)
class Shelf:
    name: str
    photos: int
    cover: str
    """The hash of a typical photo."""


@dataclass(frozen=True)
class Overview:
    revision: int
    photos: int
    unlabelled: int
    styles: list[Shelf]
    filters: dict[str, list[str]]
    """The most frequent values of each column."""


def _card(photo: Entry | Match, style: str | None) -> Card:
    fields, path = standard_fields(photo.metadata), valid_text(photo.path) or None
    return Card(photo.sha256, style, path, fields, dict(photo.metadata))


def cards(gallery: Gallery, positions: Ints) -> list[Card]:
    return [_card(entry, gallery.styles.get(entry.style)) for entry in gallery.entries(positions)]


def found(gallery: Gallery, answer: Answer) -> Found:
    names = set(gallery.shown_styles.values())
    matches = [
        replace(
            _card(m, m.style),
            similarity=m.similarity,
            score=m.score,
            region=m.region,
            distance=m.distance,
        )
        for m in answer.matches
    ]
    guesses = [guess for guess in answer.styles if guess.style in names]
    return Found(
        gallery.revision.id, answer.style if answer.style in names else None, guesses, matches
    )


def overview(gallery: Gallery) -> Overview:
    shown, shelves = gallery.select((), ()).positions, []
    grouped = shown[np.argsort(gallery.labels[shown], kind="stable")]
    labels = gallery.labels[grouped]
    for style, name in sorted(gallery.shown_styles.items(), key=lambda pair: pair[1].casefold()):
        members = grouped[
            slice(*np.searchsorted(labels, np.array([style, style + 1], labels.dtype)))
        ]
        vectors = gallery.vectors(members[:_COVER_CANDIDATES])
        [typical] = gallery.entries(members[[(vectors @ vectors.mean(axis=0)).argmax()]])
        shelves.append(Shelf(name, len(members), typical.sha256))
    headers = (header for header in gallery.catalogue.headers() if "=" not in header)
    choices = {header: _choices(gallery.catalogue.column(header)) for header in headers}
    filters = {header: listed for header, listed in choices.items() if listed}
    unlabelled = int((gallery.labels[shown] == NO_STYLE).sum())
    return Overview(gallery.revision.id, len(shown), unlabelled, shelves, filters)


def _choices(column: Column) -> list[str]:
    counts, seen = np.bincount(column.codes), Counter[str]()
    for code in np.argsort(-counts, kind="stable")[: min(_CELLS, np.count_nonzero(counts))]:
        for value in values(column.texts[code]):
            if len(value) <= _CHOICE_LETTERS:
                seen[value] += counts[code]
    return sorted(value for value, _ in seen.most_common(_CHOICES))
