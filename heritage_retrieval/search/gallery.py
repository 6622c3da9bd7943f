"""Name a photo's style and rank a collection against it. Queries and reports both come here."""

import threading
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from heritage_retrieval.arrays import Floats, Ints, Mask
from heritage_retrieval.collection.folder import Folder
from heritage_retrieval.collection.snapshot import Snapshot
from heritage_retrieval.collection.styles import find_style
from heritage_retrieval.learning.head import USUAL_SPREAD, Head, near_copy_cosine
from heritage_retrieval.learning.stored_heads import load_head
from heritage_retrieval.search.answers import Answer, Guess, Match
from heritage_retrieval.search.ranking import Rank, rank_by_look, rank_by_style, similarity_rows
from heritage_retrieval.sources.fields import Condition


class Sighting(NamedTuple):
    """What the collection makes of one vector."""

    similarity: Floats
    """The cosine to each photo, by position."""
    probabilities: Floats
    known: bool


class Gallery(Snapshot):
    @cached_property
    def head(self) -> Head:
        return load_head(self)

    @cached_property
    def spread(self) -> float:
        return self.head.spread if self.styles else USUAL_SPREAD

    @property
    def near_copy(self) -> float:
        return near_copy_cosine(self.spread)

    @cached_property
    def shown(self) -> Mask:
        """Which photos an answer may list, by position."""
        return np.ones(len(self.photos), bool)

    @cached_property
    def shown_styles(self) -> dict[int, str]:
        present = np.flatnonzero(np.bincount(self.labels[self.shown])).tolist()
        return {style: self.styles[style] for style in present if style in self.styles}

    def load(self) -> None:
        """Read the model and the head now, instead of in every thread that first needs them."""
        self.encoder.warm_up(alone=True)
        _ = self.spread

    def similarities(self, vectors: Floats) -> Iterator[Floats]:
        return similarity_rows(vectors, self.table, self.photos)

    def sight(self, vectors: Floats) -> Iterator[Sighting]:
        for vector, similarity in zip(vectors, self.similarities(vectors), strict=True):
            if self.styles:
                yield self.judge(similarity, self.head.scores(vector[None])[0])
            else:
                yield Sighting(similarity, np.empty(0), known=False)

    def judge(self, similarity: Floats, scores: Floats) -> Sighting:
        nearest = similarity[self.labelled].max(keepdims=True)
        known = bool(self.head.recognises(scores[None], nearest)[0])
        return Sighting(similarity, self.head.calibrate(scores[None])[0], known)

    def order(self, sighting: Sighting, rank: Rank, k: int, among: Ints | None = None) -> Ints:
        """Return the first k positions, of all photos or of those `among`."""
        among = np.arange(len(self.photos)) if among is None else among
        similarity = sighting.similarity[among]
        if rank == "look" or not self.styles:
            return among[rank_by_look(similarity, k)]
        return among[
            rank_by_style(
                similarity, self.columns[among], sighting.probabilities, k, self.near_copy
            )
        ]

    def select(self, styles: Sequence[str], where: Sequence[str]) -> Ints:
        """Return the positions that have any of the styles and meet every condition."""
        chosen = self.shown.copy()
        if styles:
            chosen &= np.isin(self.labels, [find_style(self.shown_styles, name) for name in styles])
        for condition in map(Condition.parse, where):
            chosen &= self._meeting(condition)
        return np.flatnonzero(chosen)

    def _meeting(self, condition: Condition) -> Mask:
        column = self.catalogue.field(condition.name)
        if not column.codes.any():
            condition.check_name(self.catalogue.headers())
        return column.where(lambda cell: condition.matches({condition.name: cell}))

    def answer(
        self, query: str, sighting: Sighting, own: int | None, rank: Rank, k: int, among: Ints
    ) -> Answer:
        """`own` is the position of the query itself, if the collection holds it."""
        order = self.order(sighting, rank, k, among)
        if own is not None and own in among:
            order = np.concatenate([[own], order[order != own]])[:k]
        return self.named(query, sighting, self.matches(order, sighting.similarity))

    def named(self, query: str, sighting: Sighting, matches: list[Match]) -> Answer:
        guesses = [
            Guess(self.names[column], float(sighting.probabilities[column]))
            for column in np.argsort(-sighting.probabilities, kind="stable")
        ]
        return Answer(query, guesses[0].style if sighting.known else None, guesses, matches)

    def matches(self, order: Ints, cosines: Floats) -> list[Match]:
        return [
            Match(
                entry.path,
                self.styles.get(entry.style),
                float(similarity),
                entry.sha256,
                self.folder.preview(entry.sha256),
                entry.metadata,
                entry.available(),
            )
            for entry, similarity in zip(
                self.entries(order), cosines[order].clip(-1, 1), strict=True
            )
        ]


class Latest:
    """Keeps one gallery, of the newest revision, for all threads."""

    def __init__(self, folder: Folder, kind: type[Gallery] = Gallery) -> None:
        self._folder, self._kind, self._lock = folder, kind, threading.Lock()
        self._last: Gallery | None = None

    def gallery(self) -> Gallery:
        with self._lock:
            revision, last = self._folder.store.latest(), self._last
            if last and last.revision == revision:
                return last
            self._last = self._kind(self._folder, revision)
            # Loading a model takes longer than a search, and most changes keep it.
            if last and last.revision.model == revision.model and "encoder" in vars(last):
                self._last.encoder = last.encoder
            return self._last
