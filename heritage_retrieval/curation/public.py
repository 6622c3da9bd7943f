"""A gallery as visitors see it: the photos and columns that were published, and nothing else."""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np

from heritage_retrieval.arrays import Ints, Mask
from heritage_retrieval.classifier.head import Head
from heritage_retrieval.classifier.hints import Hints
from heritage_retrieval.names import name_key
from heritage_retrieval.search.gallery import Gallery
from heritage_retrieval.sources.fields import Condition
from heritage_retrieval.storage.columns import Catalogue, Column
from heritage_retrieval.storage.descriptions import Description, descriptions
from heritage_retrieval.storage.records import NO_STYLE, Entry, Record, Revision
from heritage_retrieval.storage.snapshot import Snapshot
from heritage_retrieval.storage.storage import Storage

STYLE = "style"
"""The name by which a rule refers to a photo's style, whose identifier is then the value."""


def published(snapshot: Snapshot) -> Mask:
    """Tell which photos visitors see, by position."""
    rule = snapshot.revision.publication.where
    if rule:
        shown = _matching(snapshot, rule)
        shown[snapshot.positions[[e.photo for e in disputed(snapshot, rule, shown)]]] = False
    else:
        marked = snapshot.store.marks(snapshot.revision.id, "published")
        shown = np.isin(snapshot.photos, np.array(list(marked), np.int64))
    # Doubles from format 1 are one picture, which shows only if each of them may.
    pictures = snapshot.store.pictures
    for photo, twins in pictures.twins(pictures.twinned()).items():
        group = snapshot.positions.take([photo, *twins], mode="clip")
        shown[group[group >= 0]] = shown[group[group >= 0]].all()
    return shown


def disputed(snapshot: Snapshot, rule: Sequence[str], matching: Mask | None = None) -> list[Entry]:
    """Return the photos whose values on show meet the rule, but one of whose records does not."""
    conditions = [one for one in map(Condition.parse, rule) if one.name != STYLE]
    if not conditions:
        return []
    matching = _matching(snapshot, rule) if matching is None else matching
    divided = snapshot.positions[snapshot.store.divided(snapshot.revision.id)]
    return [
        entry
        for entry in snapshot.entries(divided[matching[divided]])
        if not all(_all_agree(entry.records, condition) for condition in conditions)
    ]


def _matching(snapshot: Snapshot, rule: Sequence[str]) -> Mask:
    meeting = np.ones(len(snapshot.photos), bool)
    for condition in map(Condition.parse, rule):
        if condition.name == STYLE:
            meeting &= snapshot.labels == int(condition.value)
            continue
        given = np.zeros_like(meeting)
        for header in snapshot.catalogue.headers():
            if _is_about(condition, header):
                column = snapshot.catalogue.column(header)
                given |= column.codes > 0
                meeting &= (column.codes == 0) | column.where(condition.accepts)
        meeting &= given
    return meeting


def _is_about(condition: Condition, header: str) -> bool:
    """A header that a catalogue repeats is numbered, as in "public (2)"."""
    return name_key(condition.name) in (name_key(header), re.sub(r"\(\d+\)$", "", name_key(header)))


def _all_agree(records: Sequence[Record], condition: Condition) -> bool:
    """Sheets about one file make one record, so a sheet that lacks the column has no say."""
    cells: dict[str, list[str]] = {record.path: [] for record in records}
    for record in records:
        cells[record.path] += [text for h, text in record.cells.items() if _is_about(condition, h)]
    return all(texts and all(map(condition.accepts, texts)) for texts in cells.values())


def _under(cells: Mapping[str, str], keys: set[str]) -> dict[str, str]:
    return {header: text for header, text in cells.items() if name_key(header) in keys}


class _PublicCatalogue(Catalogue):
    def __init__(self, whole: Catalogue, shown: Mask, keys: set[str]) -> None:
        super().__init__(whole.cache)
        self._shown = shown
        self._headers = [header for header in whole.headers() if name_key(header) in keys]

    def _column(self, header: str) -> Column:
        codes, texts = super()._column(header)
        return Column(codes * (self._shown & (header in self._headers)), texts)


class PublicGallery(Gallery):
    """Filters and the head see only what is shown, so that neither helps to guess the rest."""

    def __init__(self, storage: Storage, revision: Revision) -> None:
        super().__init__(storage, revision)
        self.shown = published(Snapshot(storage, revision))
        self.label(self.styles, np.where(self.shown, self.labels, NO_STYLE))
        self._keys = set(map(name_key, revision.publication.columns))
        self.catalogue = _PublicCatalogue(self.catalogue, self.shown, self._keys)

    def entries(self, positions: Ints) -> list[Entry]:
        return [
            Entry(e.photo, e.sha256, "", e.style, _under(e.shown, self._keys), by_model=e.by_model)
            for e in super().entries(positions)
        ]

    @cached_property
    def fitted_late(self) -> tuple[Head | None, Hints | None] | None:
        """The stored head would be surer of a hidden photo, and so give away that it is held."""
        described = descriptions(self.store, self.revision.id)
        if self.shown.all() and described.keys() <= self.shown_styles.keys():
            return super().fitted_late
        from heritage_retrieval.classifier.fitting import fit_part  # SciPy is slow to import.

        return fit_part(self)

    def _descriptions(self) -> dict[int, Description]:
        return {s: one for s, one in super()._descriptions().items() if s in self.shown_styles}
