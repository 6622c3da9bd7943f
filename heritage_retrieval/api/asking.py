"""The methods that search, score and describe a collection."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from heritage_retrieval.api.core import (
    DETECT,
    Core,
    Location,
    texts_of,
)
from heritage_retrieval.changes import history
from heritage_retrieval.errors import HeritageError
from heritage_retrieval.results import History, Status
from heritage_retrieval.sources.listing import Skipped
from heritage_retrieval.sources.options import NO_STYLE_COLUMN, CatalogueOptions, Folders
from heritage_retrieval.sources.read import read_source
from heritage_retrieval.sources.subjects import Photos, Subject, subjects_of, usable
from heritage_retrieval.storage.descriptions import descriptions
from heritage_retrieval.storage.records import NO_STYLE

if TYPE_CHECKING:
    from heritage_retrieval.arrays import Floats
    from heritage_retrieval.encoders.classical.distances import Distance
    from heritage_retrieval.evaluation.report import Report
    from heritage_retrieval.images.regions import Crop
    from heritage_retrieval.results.answers import Answer, Answers
    from heritage_retrieval.results.prompts import Prompts
    from heritage_retrieval.search.ranking import Rank


class Asking(Core):
    def query(
        self,
        photos: Photos,
        k: int = 10,
        *,
        rank: Rank = "style",
        styles: str | Sequence[str] = (),
        where: str | Sequence[str] = (),
        distance: Distance | None = None,
        crop: Crop | None = None,
        explain: bool = False,
        on_skip: Callable[[Skipped], object] | None = None,
    ) -> Answers:
        """Name each photo's style and list its k closest photos.

        A photo is a file or folder, an identifier, a file's bytes, a PIL image or an array.
        Matches can be limited to `styles` and to conditions `where` such as "era=Ayutthaya".
        Colour and texture descriptors can be ranked by a `distance`, such as "manhattan".
        With `crop`, matches are the photos that contain something like that part of the query.
        An unreadable file is an error, unless `on_skip` is there to be told of it.
        """
        model = "" if self._latest else self.storage.store.latest().model
        subjects, skipped = subjects_of(photos, self.path, self._identified)
        encoder = None
        if model:  # A first query loads it while the rest is imported and the photo is read.
            with suppress(HeritageError):  # The gallery explains what is wrong.
                encoder = self.storage.encoder(model)
                encoder.start_warming_up(alone=len(subjects) == 1 or crop is not None)

        from heritage_retrieval.images.regions import as_box
        from heritage_retrieval.results.answers import Answers
        from heritage_retrieval.search import querying

        box, gallery = None if crop is None else as_box(crop), self._gallery(encoder)
        wanted = querying.wanted(gallery, k, rank, texts_of(styles), texts_of(where), distance)
        results = querying.query_photos(gallery, subjects, wanted, box, self.progress)
        answers = usable(subjects, results, skipped, on_skip)
        return Answers(querying.explained(gallery, answers, self.progress) if explain else answers)

    def embed(self, photos: Photos) -> Floats:
        """Return the unit vectors that `query` compares, shape (n_photos, dimension).

        Photos are given as to `query`. Any that cannot be read is an error, so that the rows
        always follow the photos.
        """
        import numpy as np

        from heritage_retrieval.search.embedding import embed_photos

        subjects, skipped = subjects_of(photos, self.path, self._identified)
        sources = [subject.source for subject in subjects]
        results = embed_photos(self._gallery().encoder, sources, self.progress)
        return np.stack([photo.vector for photo in usable(subjects, results, skipped)])

    def query_text(
        self,
        text: str,
        k: int = 10,
        *,
        styles: str | Sequence[str] = (),
        where: str | Sequence[str] = (),
    ) -> Answer:
        """List the k photos that best fit a phrase. The first call downloads a model."""
        from heritage_retrieval.encoders.word_model import fetch_word_model
        from heritage_retrieval.encoders.words import valid_words
        from heritage_retrieval.search import querying

        gallery, text = self._gallery(), valid_words(text)
        wanted = querying.wanted(gallery, k, "look", texts_of(styles), texts_of(where))
        fetch_word_model(self.progress)
        return querying.query_words(gallery, text, wanted, self.progress)

    def report(
        self,
        test: Location | None = None,
        *,
        field: str = "style",
        rank: Rank = "style",
        catalogue: CatalogueOptions = DETECT,
        folders: Folders | None = None,
    ) -> Report:
        """Score each style on a labelled folder or catalogue, or else by leave-one-out.

        With `field`, the values of that column are scored in the place of the styles.
        """
        from heritage_retrieval.evaluation import evaluate
        from heritage_retrieval.search.by_field import by_field
        from heritage_retrieval.search.querying import valid_rank

        gallery, rank = by_field(self._gallery(), field), valid_rank(rank)
        if test is None:
            return evaluate.evaluate_own_photos(gallery, rank, self.progress)
        if not gallery.learns_styles:
            catalogue = catalogue._replace(style_column=catalogue.style_column or NO_STYLE_COLUMN)
        listing = read_source(Path(test), catalogue, folders=folders, exclude=self.path)
        return evaluate.evaluate_test_set(gallery, listing, rank, self.progress)

    def suggest(self, n: int = 10) -> Prompts:
        """List the `n` unlabelled photos whose labels would teach most, the most useful first."""
        from heritage_retrieval.curation.suggest import suggest

        return suggest(self._gallery(), n)

    def status(self) -> Status:
        """Count the photos of each style."""
        store = self.storage.store
        revision = store.latest()
        counts, learner = store.counts(revision.id), revision.learner
        styles, guessed = store.styles(revision.id), store.model_counts(revision.id)
        return Status(
            photos=sum(counts.values()),
            method=learner.method if learner else None,
            encoder=learner.encoder if learner else None,
            styles={name: counts.get(s, 0) + guessed.get(s, 0) for s, name in styles.items()},
            unlabelled=counts.get(NO_STYLE, 0) - sum(guessed.values()),
            revision=revision.id,
            by_model={styles[style]: count for style, count in guessed.items()},
            words={styles[s]: one.words for s, one in descriptions(store, revision.id).items()},
        )

    def history(self) -> History:
        """List the changes, oldest first."""
        return History(history.history(self.storage.store))

    def outcome(self, revision: int) -> dict[str, Any] | None:
        """Return the JSON of the `add` or `register` that made a revision, with its receipt."""
        return self.storage.store.outcome(revision)

    def _identified(self, identifier: str) -> list[Subject]:
        """A preview stands in for an original that is offline."""
        from heritage_retrieval.search.identifiers import Identifiers
        from heritage_retrieval.storage.availability import is_available

        gallery = self._gallery()
        folder = gallery.folder
        return [
            Subject(e.path, Path(e.path) if is_available(e, folder) else folder.preview(e.sha256))
            for e in gallery.entries(Identifiers(gallery).positions(identifier))
        ]
