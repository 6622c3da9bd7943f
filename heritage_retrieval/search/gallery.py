"""Name a photo's style and rank a collection against it. Queries and reports both come here."""

import threading
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from heritage_retrieval.arrays import Floats, Ints, Mask
from heritage_retrieval.classifier.head import Head, near_copy_cosine, usual_spread
from heritage_retrieval.classifier.hints import WORDS_FADE, Hints
from heritage_retrieval.classifier.stored_heads import is_due, load_head, load_hints
from heritage_retrieval.classifier.tree import fall_back
from heritage_retrieval.encoders.exported import Encoder
from heritage_retrieval.machine import can_use_faiss
from heritage_retrieval.results.answers import Answer, Basis, Guess, Match, Photo
from heritage_retrieval.search.filters import meeting, styles_under
from heritage_retrieval.search.probes import NOTHING, Lookup, Probe, Remote, Scan
from heritage_retrieval.search.ranking import Rank, rank_by_look, rank_by_style, similarity_rows
from heritage_retrieval.search.subsets import Subset
from heritage_retrieval.storage.availability import is_available
from heritage_retrieval.storage.records import Entry, Revision
from heritage_retrieval.storage.snapshot import Snapshot
from heritage_retrieval.storage.storage import Storage
from heritage_retrieval.storage.vectors import RemoteVectors

if TYPE_CHECKING:
    from heritage_retrieval.search.index import Index

INDEXED_FROM = 30_000
"""Below this many photos a scan takes only milliseconds."""
_REMOTE_UP_TO = 16
"""More queries at once than this are worth copying a shared collection's vectors for."""
_JOINED_COPY = 2
"""Saving a picture again moves a vector that includes SigLIP's about so many times as far."""
_BLOCK, _KEPT_FILTERS = 32, 8


class Sighting(NamedTuple):
    """What the collection makes of one vector."""

    similarity: Probe
    probabilities: Floats
    """One for each of `candidates`."""
    known: bool


class Gallery(Snapshot):
    def __init__(self, storage: Storage, revision: Revision) -> None:
        super().__init__(storage, revision)
        self._selected: dict[tuple[tuple[str, ...], ...], Subset] = {}

    @property
    def is_large(self) -> bool:
        return len(self.photos) >= INDEXED_FROM

    @property
    def is_indexed(self) -> bool:
        return self.is_large and can_use_faiss()

    @property
    def remote(self) -> RemoteVectors | None:
        """The server's vectors, if they are many and this machine has no copy of them."""
        return self.storage.vectors.remote(self.revision.model) if self.is_large else None

    @cached_property
    def index(self) -> "Index | None":
        """A large collection's index, brought up to date with this revision."""
        if not self.is_indexed:
            return None
        from heritage_retrieval.search.index import Index

        return Index(self)

    @cached_property
    def everything(self) -> Subset:
        return Subset(np.arange(len(self.photos)), self.photos, self.columns)

    @cached_property
    def styled(self) -> Subset:
        return self._subset(self.columns >= 0)

    def _subset(self, chosen: Mask) -> Subset:
        if chosen.all():
            return self.everything
        return Subset(np.flatnonzero(chosen), self.photos, self.columns)

    @cached_property
    def fitted_late(self) -> tuple[Head | None, Hints | None] | None:
        """The head and its hints, if this gallery had to fit them."""
        if not is_due(self):
            return None
        from heritage_retrieval.classifier.fitting import fit_due  # SciPy is slow to import.

        return fit_due(self)

    @cached_property
    def head(self) -> Head:
        head = late[0] if (late := self.fitted_late) else load_head(self, self.remote)
        assert head, "Only a gallery with styles has a head."
        return head

    @cached_property
    def hints(self) -> Hints | None:
        return late[1] if (late := self.fitted_late) else load_hints(self, self.remote)

    @cached_property
    def spread(self) -> float:
        """The mean cosine distance between two photos of one style, or the encoder's usual one."""
        if self.styles:
            return self.head.spread
        if not len(self.photos):
            return usual_spread(0)
        from heritage_retrieval.encoders.strangers import stranger_vector

        sample = self.vectors(self.everything.positions[:_BLOCK])
        return usual_spread(float(sample.mean(axis=0) @ stranger_vector(self.encoder)))

    @cached_property
    def near_copy(self) -> float:
        """The cosine from which two photos count as versions of one picture."""
        cosine = near_copy_cosine(self.spread)
        return 1 - _JOINED_COPY * (1 - cosine) if self.encoder.card.partner else cosine

    @cached_property
    def shown_styles(self) -> dict[int, str]:
        present = {*np.flatnonzero(np.bincount(self.shown_labels[self.shown])).tolist()}
        return {s: name for s, name in self.stored_styles.items() if s in present}

    def load(self) -> None:
        """Read the model, head and index now, instead of in every thread that first needs them."""
        self.encoder.warm_up(alone=True)
        _ = self.candidates and self.hints
        _ = self.spread, self.index if self.is_large else self.table

    def similarities(self, vectors: Floats) -> Iterator[Floats]:
        """Yield each vector's exact cosine to every photo, by position."""
        if not self.is_large:
            yield from similarity_rows(vectors, self.table, self.photos)
            return
        for start in range(0, len(vectors), _BLOCK):
            yield from self.cosines(vectors[start : start + _BLOCK], self.everything.positions)

    def closest(self, vector: Floats, count: int, among: Subset) -> tuple[Ints, Floats]:
        """Return the `count` closest photos' positions, in increasing order, and exact products.

        The vector need not be like any photo's, so an index looks into all of its cells.
        """
        if len(among) > 2 * count and self.index:
            [found] = self.index.candidates(vector[None], count, among, len(among))
            found = np.sort(found[found >= 0])
        else:
            found = among.positions
        if self.is_large:
            [products] = self.cosines(vector[None], found)
        else:
            products = next(self.similarities(vector[None]))[found]
        best = np.sort(rank_by_look(products, count))
        return found[best], products[best]

    def probes(
        self, vectors: Floats, left_out: Sequence[Ints] | None = None, *, scan: bool = False
    ) -> Iterator[Probe]:
        """With `scan`, the index is not used."""
        pairs = zip(vectors, left_out or [NOTHING] * len(vectors), strict=True)
        if not scan and len(vectors) <= _REMOTE_UP_TO and (server := self.remote):
            return (Remote(self, server, vector, out) for vector, out in pairs)
        if scan or not self.index:
            rows = self.similarities(vectors)
            return (Scan(next(rows), out) for _, out in pairs)
        return (Lookup(self, self.index, vector, out) for vector, out in pairs)

    def sight(self, vectors: Floats, *, scan: bool = False) -> Iterator[Sighting]:
        """Judge each vector by the head and its hints. `scan` is as in `probes`."""
        probes = self.probes(vectors, scan=scan)
        if not self.candidates:
            yield from (Sighting(probe, np.empty(0), known=False) for probe in probes)
            return
        for start in range(0, len(vectors), _BLOCK):
            block = list(islice(probes, _BLOCK))
            odds, known = self._judged(block, vectors[start : start + _BLOCK])
            yield from map(Sighting, block, odds, known.tolist())

    def _judged(self, probes: list[Probe], vectors: Floats) -> tuple[Floats, Mask]:
        """Vectors go one at a time, so that the rounding does not depend on the other queries."""
        head, rows = self.head if self.styles else None, vectors[:, None]
        scores = np.concatenate([head.scores(row) if head else row[:, :0] for row in rows])
        known = self._recognised(probes, scores) if head else np.zeros(len(rows), bool)
        if not self.hints:
            return self.head.calibrate(scores), known
        judged = [self.hints.judge(head, *pair) for pair in zip(rows, scores[:, None], strict=True)]
        odds, described = map(np.concatenate, zip(*judged, strict=True))
        return odds, described | (known & (odds.argmax(axis=1) < len(self.styles)))

    def _recognised(self, probes: list[Probe], scores: Floats) -> Mask:
        """The verdict is exact: where the index's nearest photo is too far, all are compared."""
        nearest = np.array([probe.nearest(self.styled) for probe in probes], np.float32)
        reachable = self.head.recognises(scores, np.ones_like(nearest))
        unsure = np.flatnonzero(reachable & ~self.head.recognises(scores, nearest)).tolist()
        if lookups := {n: probe for n in unsure if isinstance(probe := probes[n], Lookup)}:
            vectors = np.stack([lookup.vector for lookup in lookups.values()])
            rows = self.cosines(vectors, self.labelled)
            for number, row in zip(lookups, rows, strict=True):
                nearest[number] = row.max(initial=-1)
        return self.head.recognises(scores, nearest)

    def order(self, sighting: Sighting, rank: Rank, k: int, among: Subset | None = None) -> Ints:
        """Return the first k positions, of all photos or of those `among`."""
        odds = sighting.probabilities if rank == "style" and self.styles else None
        listed = sighting.similarity.shortlist(k, self.everything if among is None else among, odds)
        similarity = sighting.similarity[listed]
        if odds is None:
            return listed[rank_by_look(similarity, k)]
        return listed[rank_by_style(similarity, self.columns[listed], odds, k, self.near_copy)]

    def select(self, styles: Sequence[str], where: Sequence[str]) -> Subset:
        """Return the photos that have any of the styles and meet every condition."""
        key, kept = (tuple(styles), tuple(where)), self._selected
        if key in kept:
            return kept[key]
        chosen = self.shown.copy()
        if styles:
            wanted = [s for name in styles for s in styles_under(self.shown_styles, name)]
            chosen &= np.isin(self.shown_labels, wanted)
        for condition in where:
            chosen &= meeting(condition, self.catalogue, self.shown_labels, self.shown_styles)
        subset = self._subset(chosen)
        self._selected = dict([*kept.items(), (key, subset)][-_KEPT_FILTERS:])
        return subset

    def answer(
        self, query: str, sighting: Sighting, own: int | None, rank: Rank, k: int, among: Subset
    ) -> Answer:
        """`own` is the position of the query itself, if the collection holds it."""
        order = self.order(sighting, rank, k, among)
        if own is not None and own in among:
            order = np.concatenate([[own], order[order != own]])[:k]
        return self.named(query, sighting, self.matches(order, sighting.similarity))

    def named(self, query: str, sighting: Sighting, matches: list[Match]) -> Answer:
        names, odds = list(self.candidates.values()), sighting.probabilities
        guesses = [Guess(names[one], float(odds[one])) for one in np.argsort(-odds, kind="stable")]
        answer = Answer(query, None, guesses, matches, revision=self.revision.id)
        if not sighting.known:
            return answer
        rests_on = self.rests_on(int(odds.argmax()))
        return replace(answer, style=fall_back(names, odds), rests_on=rests_on)

    def rests_on(self, column: int) -> Basis:
        """Tell what the style in that column of `candidates` is learned from."""
        if column >= len(self.styles):
            return "words"
        is_described = list(self.styles)[column] in self.descriptions
        return (
            "photos and words"
            if is_described and self.styled.counts[column] < WORDS_FADE
            else "photos"
        )

    def photos_at(self, positions: Ints) -> list[Photo]:
        return [self._photo(entry) for entry in self.entries(positions)]

    def matches(self, order: Ints, cosines: Floats | Probe) -> list[Match]:
        """`cosines` are those of all the photos, by position."""
        return self.matches_with(order, cosines[order])

    def matches_with(self, order: Ints, similarities: Floats) -> list[Match]:
        return [
            Match(
                **vars(self._photo(entry)),
                similarity=float(similarity),
                available=is_available(entry, self.folder),
            )
            for entry, similarity in zip(self.entries(order), similarities.clip(-1, 1), strict=True)
        ]

    def _photo(self, entry: Entry) -> Photo:
        style = self.stored_styles.get(entry.shown_style)
        preview, by_model = self.folder.preview(entry.sha256), bool(entry.by_model)
        return Photo(entry.path, style, entry.sha256, preview, entry.shown, by_model=by_model)


class Latest:
    """Keeps one gallery, of the newest revision, for all threads."""

    def __init__(
        self, storage: Storage, kind: type[Gallery] = Gallery, encoder: Encoder | None = None
    ) -> None:
        """The first gallery gets `encoder`, if that is its model's."""
        self._storage, self._kind, self._lock = storage, kind, threading.Lock()
        self._offered = encoder
        self._last: Gallery | None = None

    def gallery(self) -> Gallery:
        with self._lock:
            revision, last = self._storage.store.latest(), self._last
            if last and last.revision == revision:
                return last
            self._last = self._kind(self._storage, revision)
            # Loading a model takes longer than a search, and most changes keep it.
            encoder, self._offered = vars(last).get("encoder") if last else self._offered, None
            if encoder and encoder.card.fingerprint == revision.model:
                self._last.encoder = encoder
            return self._last
