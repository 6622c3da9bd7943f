"""What a collection holds at a glance: its styles, and the values to filter by."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from heritage_retrieval.search.gallery import Gallery
from heritage_retrieval.sources.fields import values
from heritage_retrieval.storage.columns import Column
from heritage_retrieval.storage.records import NO_STYLE

_CHOICES, _CHOICE_LETTERS = 100, 80
_CELLS = 10_000
"""A column's choices come from this many of its most frequent cells."""
_COVER_CANDIDATES = 200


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
