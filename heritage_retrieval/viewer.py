"""The Python interface for showing a collection: photos come as bytes or go by their hash."""

from __future__ import annotations

import threading
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from heritage_retrieval.api import Collection
from heritage_retrieval.arrays import Ints
from heritage_retrieval.curation import review, tsne_map
from heritage_retrieval.curation.public import PublicGallery, published
from heritage_retrieval.encoders.classical.distances import Distance
from heritage_retrieval.encoders.word_model import fetch_word_model
from heritage_retrieval.encoders.words import is_exported, valid_words
from heritage_retrieval.errors import HeritageError, InputError, PhotoError
from heritage_retrieval.evaluation import evaluate
from heritage_retrieval.images.addresses import file_and_page
from heritage_retrieval.images.preview import preview_bytes
from heritage_retrieval.images.regions import Crop, as_box, read_part
from heritage_retrieval.images.size import upright_size
from heritage_retrieval.machine import cores
from heritage_retrieval.progress import silent
from heritage_retrieval.results import Change
from heritage_retrieval.results.answers import Answer, Explanation, Original, Page, Photo
from heritage_retrieval.search import details, heat, querying, words
from heritage_retrieval.search.embedding import read_preview
from heritage_retrieval.search.gallery import Gallery, Latest
from heritage_retrieval.search.identifiers import Identifiers
from heritage_retrieval.search.overview import Overview, overview
from heritage_retrieval.search.ranking import Rank
from heritage_retrieval.sources.subjects import Subject
from heritage_retrieval.storage.availability import is_available
from heritage_retrieval.storage.records import NO_STYLE
from heritage_retrieval.storage.styles import find_style

if TYPE_CHECKING:
    from heritage_retrieval.evaluation.report import Report

T = TypeVar("T")
ContentOrHash = bytes | str
"""A file's content, or the SHA-256 of a photo in the collection."""
SideSearch = Literal["details", "words"]
"""The searches that need an index of their own."""
_NO_WORDS = "Search by words is not set up. One `heritage query --text WORDS` does that."
_INDEXES = {"details": details, "words": words}


class NoSuchPhoto(InputError):
    """A hash that the collection does not hold, or does not show."""


class Viewer:
    """Searches and lists the latest revision. Threads may share an instance.

    With `public`, it shows only the photos and columns that were published, offers search alone,
    and downloads nothing.
    """

    def __init__(self, collection: Collection, *, public: bool = False) -> None:
        self.collection, self.public = collection, public
        self.atlas = tsne_map.Atlas()
        self.last_report: tuple[int, Report] | None = None
        """The latest report that was worked out, after the number of its revision."""
        self._storage = collection.storage
        self._latest = Latest(self._storage, PublicGallery if public else Gallery)
        self._kept = WeakKeyDictionary[Gallery, dict[object, Any]]()
        self._locks = defaultdict[object, threading.Lock](threading.Lock)
        # More searches at once would be no faster, and would starve a `register` beside them.
        self._turns = threading.Semaphore(cores())

    def overview(self) -> Overview:
        """Describe the styles and filters. A collection that does not exist yet is empty."""
        if not self._storage.exists():
            return Overview(0, 0, 0, [], {})
        return self._once(self._overview, self._latest.gallery())

    def search(
        self,
        photo: ContentOrHash,
        k: int = 10,
        *,
        rank: Rank = "style",
        styles: Sequence[str] = (),
        where: Sequence[str] = (),
        distance: Distance | None = None,
        crop: Crop | None = None,
    ) -> Answer:
        """Answer as `Collection.query` does."""
        gallery = self._warm()
        wanted = querying.wanted(gallery, k, rank, styles, where, distance)
        source, box = self._source(photo), None if crop is None else as_box(crop)
        if box:
            details.prepare(gallery, self.collection.progress)
        with self._turns:
            if isinstance(photo, str) and not box:
                stored = querying.query_stored(gallery, self._position(gallery, photo), wanted)
                return replace(stored, query=photo, source=source)
            subject = Subject(photo if isinstance(photo, str) else "image 1", source)
            [answer] = querying.query_photos(gallery, [subject], wanted, box, silent)
        if isinstance(answer, PhotoError):
            raise answer
        return answer

    def search_text(
        self, text: str, k: int = 10, *, styles: Sequence[str] = (), where: Sequence[str] = ()
    ) -> Answer:
        """Answer as `Collection.query_text` does, once `prepare("words")` has fetched the model."""
        if not is_exported():
            raise InputError(_NO_WORDS)
        gallery, text = self._gallery(), valid_words(text)
        wanted = querying.wanted(gallery, k, "look", styles, where)
        with self._locks[words]:  # Two first searches would each load a gigabyte.
            return querying.query_words(gallery, text, wanted, self.collection.progress)

    def identified(self, identifier: str) -> list[Photo]:
        """List the photos that have this identifier. Raises `NoSuchPhoto` if there is none."""
        gallery = self._latest.gallery()
        return gallery.photos_at(self._identified(gallery, identifier))

    def similar(
        self, identifier: str, k: int = 10, *, styles: Sequence[str] = (), where: Sequence[str] = ()
    ) -> Answer:
        """Search by the most typical photo with this identifier, and leave its others out."""
        gallery = self._warm()
        own = self._identified(gallery, identifier)
        wanted = querying.wanted(gallery, k + len(own), "style", styles, where)
        vectors = gallery.vectors(own)
        typical = int(own[(vectors @ vectors.mean(axis=0)).argmax()])
        with self._turns:
            answer = querying.query_stored(gallery, typical, wanted)
        hashes = {entry.sha256 for entry in gallery.entries(own)}
        others = [match for match in answer.matches if match.sha256 not in hashes]
        return replace(answer, query=identifier, matches=others[:k])

    def explain(self, photo: ContentOrHash, match: str, *, crop: Crop | None = None) -> Explanation:
        """Return heat maps of the photo, or of its crop, and of the match with that hash."""
        gallery = self._warm()
        query = read_part(self._source(photo), None if crop is None else as_box(crop))
        other = read_preview(self.preview(match))
        return heat.explain(heat.Seen(gallery.encoder, query), heat.Seen(gallery.encoder, other))

    def has_word_model(self) -> bool:
        return is_exported()

    def unindexed(self, index: SideSearch) -> int:
        """Count the photos that the next such search would first have to index."""
        return int(_INDEXES[index].missing(self._gallery()))

    def prepare(self, index: SideSearch) -> None:
        """Index those photos now. For words, this downloads the model if need be."""
        if index == "words" and not is_exported():
            if self.public:
                raise InputError(_NO_WORDS)
            fetch_word_model(self.collection.progress)
        _INDEXES[index].prepare(self._warm(), self.collection.progress)

    def preview(self, sha256: str) -> Path:
        return self.photo(sha256).preview

    def preview_of(self, content: bytes) -> bytes:
        """Return any supported photo as an upright JPEG, which every browser can show."""
        return preview_bytes(read_part(content, None))

    def photo(self, sha256: str) -> Photo:
        gallery = self._latest.gallery()
        return gallery.photos_at(np.array([self._position(gallery, sha256)]))[0]

    def original(self, sha256: str) -> Original | None:
        """Measure a photo's file. None if it is offline, or one page of several."""
        gallery = self.curated()
        [entry] = gallery.entries(np.array([self._position(gallery, sha256)]))
        _, page = file_and_page(entry.path)
        if page or not is_available(entry, gallery.folder):
            return None
        width, height = upright_size(Path(entry.path)) or (None, None)
        return Original(Path(entry.path).stat().st_size, width, height)

    def is_published(self, sha256: str) -> bool:
        gallery = self.curated()
        return bool(self._once(published, gallery)[self._position(gallery, sha256)])

    def photos(
        self,
        style: str | None,
        start: int = 0,
        count: int = 60,
        *,
        every: bool = False,
        where: Sequence[str] = (),
    ) -> Page:
        """List the photos of a style, those without one, or `every` one, site by site."""
        gallery = self.curated()
        chosen = gallery.select((), where).positions
        if not every:
            wanted = find_style(gallery.stored_styles, style) if style else NO_STYLE
            chosen = chosen[gallery.shown_labels[chosen] == wanted]
        sites = gallery.catalogue.monuments.codes
        chosen = chosen[np.lexsort((gallery.photos[chosen], sites[chosen]))]
        return Page(len(chosen), gallery.photos_at(chosen[start : start + count]))

    def map(self) -> list[tsne_map.Point]:
        return self.once(self.atlas.points)

    def report(self) -> Report:
        """Return what `Collection.report` does without a test set."""
        return self.once(self._score)

    def confused(self, true: str, predicted: str, start: int = 0, count: int = 60) -> Page:
        """List the photos in one cell of the report's confusion matrix."""
        gallery = self.curated()
        hashes = self._once(self._score, gallery).cells.get((true, predicted), [])
        positions = list(gallery.position_of(hashes[start : start + count]).values())
        return Page(len(hashes), gallery.photos_at(np.array(positions, np.int64)))

    def questions(self) -> list[review.Question]:
        """List the doubtful labels, unlabelled photos and near copies that are still open."""
        return self.once(self._audit)

    def dismiss(self, key: str, dismissed: bool = True) -> Change:
        """Record that a question needs no change, or open it again."""
        self.curated()
        return self.collection.dismiss(key, dismissed)

    def curated(self) -> Gallery:
        """Return the latest revision, whole. Raises `InputError` if this viewer is public."""
        if self.public:
            raise InputError("A public viewer offers search alone.")
        return self._gallery()

    def fit_head(self) -> None:
        """Fit the latest head if it is due. Callers take turns, so none fits a superseded one."""
        with self._locks[Viewer.fit_head], suppress(HeritageError):  # The next search reports it.
            _ = self.curated().fitted_late

    def once(self, work: Callable[[Gallery], T]) -> T:
        """Do the work on the whole latest revision, unless it has been done."""
        return self._once(work, self.curated())

    def _overview(self, gallery: Gallery) -> Overview:
        return overview(gallery, public=self.public)

    def _score(self, gallery: Gallery) -> Report:
        report = evaluate.evaluate_own_photos(gallery, "style", self.collection.progress)
        self.last_report = gallery.revision.id, report
        return report

    def _audit(self, gallery: Gallery) -> list[review.Question]:
        return review.questions(gallery, self.collection.progress)

    def _once(self, work: Callable[[Gallery], T], gallery: Gallery) -> T:
        """Do the work once for each revision, however many threads ask."""
        with self._locks[work]:
            kept = self._kept.setdefault(gallery, {})
            if work not in kept:
                kept[work] = work(gallery)
            return kept[work]

    def _gallery(self) -> Gallery:
        gallery = self._latest.gallery()
        gallery.require_photos()
        return gallery

    def _warm(self) -> Gallery:
        gallery = self._gallery()
        self._once(Gallery.load, gallery)
        return gallery

    def _position(self, gallery: Gallery, sha256: str) -> int:
        position = gallery.position_of([sha256]).get(sha256)
        if position is None or not gallery.shown[position]:
            raise NoSuchPhoto(
                "The collection has no photo at this address. It may have been removed."
            )
        return position

    def _identified(self, gallery: Gallery, identifier: str) -> Ints:
        positions = self._once(Identifiers, gallery).positions(identifier)
        if not len(positions):
            raise NoSuchPhoto("The collection shows no photo with this identifier.")
        return positions

    def _source(self, photo: ContentOrHash) -> Path | bytes:
        return photo if isinstance(photo, bytes) else self.preview(photo)
