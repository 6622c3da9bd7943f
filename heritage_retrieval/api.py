"""The Python interface. Each method imports what it needs, so that small jobs start quickly."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from heritage_retrieval.changes import adding, history, uploads
from heritage_retrieval.changes.batches import Batch, listing_of
from heritage_retrieval.changes.draft import Draft
from heritage_retrieval.changes.expectations import Expected, require
from heritage_retrieval.errors import HeritageError, InputError
from heritage_retrieval.learning import methods
from heritage_retrieval.progress import Progress, silent
from heritage_retrieval.results import Added, Change, Checked, History, Published, Status
from heritage_retrieval.sources.listing import Listing, Skipped
from heritage_retrieval.sources.nothing import nothing_usable
from heritage_retrieval.sources.options import NO_STYLE_COLUMN, CatalogueOptions, Folders
from heritage_retrieval.sources.read import photos_under, read_source, read_sources
from heritage_retrieval.sources.subjects import Photos, as_paths, subjects_of, usable
from heritage_retrieval.storage import own_files
from heritage_retrieval.storage.location import open_storage
from heritage_retrieval.storage.records import NO_STYLE, LearnerSpec, Method
from heritage_retrieval.storage.styles import valid_name

if TYPE_CHECKING:
    from heritage_retrieval.arrays import Floats
    from heritage_retrieval.curation.audit import Audit
    from heritage_retrieval.encoders.classical.distances import Distance
    from heritage_retrieval.encoders.exported import Encoder
    from heritage_retrieval.evaluation.report import Report
    from heritage_retrieval.images.regions import Crop
    from heritage_retrieval.results.answers import Answer, Answers
    from heritage_retrieval.results.prompts import Prompts
    from heritage_retrieval.results.verdicts import Verdicts
    from heritage_retrieval.search.gallery import Gallery, Latest
    from heritage_retrieval.search.ranking import Rank

Location = str | os.PathLike[str]
Locations = Location | Sequence[Location]
_DETECT = CatalogueOptions()
_ANYTHING = Expected()


class Collection:
    """Learned styles and searchable photos. The first `add` creates it.

    `path` is a folder or a postgresql:// address. It defaults to $HERITAGE_COLLECTION, else
    ./heritage-collection. Every method raises a `HeritageError` when it cannot do its job.
    A change that is given `expect` raises `StaleError` if the collection is no longer so.
    Threads may share an instance.
    """

    def __init__(self, path: Location | None = None, *, progress: Progress = silent) -> None:
        self.storage = open_storage(
            path or os.environ.get("HERITAGE_COLLECTION") or "heritage-collection"
        )
        self.location = self.storage.location
        """The folder, or the address without its password and options."""
        self.progress = progress
        self._latest: Latest | None = None

    @property
    def path(self) -> Path:
        """The folder; for a collection in PostgreSQL, the shared one."""
        return self.storage.folder.root

    def add(
        self,
        sources: Locations,
        *,
        method: Method | None = None,
        encoder: str | None = None,
        settings: Sequence[str] = (),
        catalogue: CatalogueOptions = _DETECT,
        folders: Folders | None = None,
        cluster: str | None = None,
    ) -> Added:
        """Add and learn folders with one subfolder per style, catalogues, or unlabelled photos.

        `folders` says what the first two levels of subfolders name. The default is "style/site".
        `cluster` is the HOST:PORT of a Ray cluster that reads and embeds the photos.
        """
        listing = read_sources(_paths(sources), catalogue, folders=folders, exclude=self.path)
        with (
            _connected(cluster),
            self._adding(listing, method, encoder, settings) as (draft, learner),
        ):
            return adding.add(draft, listing, learner, remotely=cluster is not None)

    def register(
        self,
        style: str,
        paths: Locations | Batch,
        *,
        settings: Sequence[str] = (),
        folders: Literal["site", "style"] = "site",
        expect: Expected = _ANYTHING,
    ) -> Added:
        """Learn one new style from every photo under `paths`. The result carries a receipt.

        Each first-level subfolder is a site, unless `folders` is "style".
        """
        name = valid_name(style)
        listing = self._listed(paths, name, sites=folders == "site")
        with self._adding(listing, None, None, settings, expect) as (draft, learner):
            return adding.register(draft, name, listing, learner)

    def extend(
        self, style: str | None, paths: Locations | Batch, *, expect: Expected = _ANYTHING
    ) -> Added:
        """Add every photo under `paths` to one style, or with no style."""
        listing = self._listed(paths, style, sites=bool(style))
        with self._adding(listing, None, None, (), expect) as (draft, learner):
            return adding.add(draft, listing, learner)

    def keep(self, name: str, content: bytes) -> str:
        """Keep an uploaded original inside the collection for good. Returns a key for `kept`."""
        uploads.require_photo(content)
        if not self.storage.exists():
            with self.storage.writing(create=True):
                pass
        return uploads.keep(self.path, name, content)

    def kept(self, key: str) -> Path:
        """Return the file of an upload, to give to `register` or `extend`."""
        return uploads.find(self.path, key)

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

        A photo is a file or folder, a file's bytes, a PIL image or an array.
        Matches can be limited to `styles` and to conditions `where` such as "era=Ayutthaya".
        Colour and texture descriptors can be ranked by a `distance`, such as "manhattan".
        With `crop`, matches are the photos that contain something like that part of the query.
        An unreadable file is an error, unless `on_skip` is there to be told of it.
        """
        model = "" if self._latest else self.storage.store.latest().model
        subjects, skipped = subjects_of(photos, self.path)
        encoder = None
        if model:  # A first query loads it while the rest is imported and the photo is read.
            with suppress(HeritageError):  # The gallery explains what is wrong.
                encoder = self.storage.encoder(model)
                encoder.start_warming_up(alone=len(subjects) == 1 or crop is not None)

        from heritage_retrieval.images.regions import as_box
        from heritage_retrieval.results.answers import Answers
        from heritage_retrieval.search import querying

        box, gallery = None if crop is None else as_box(crop), self._gallery(encoder)
        wanted = querying.wanted(gallery, k, rank, _texts(styles), _texts(where), distance)
        results = querying.query_photos(gallery, subjects, wanted, box, self.progress)
        answers = usable(subjects, results, skipped, on_skip)
        return Answers(querying.explained(gallery, one) if explain else one for one in answers)

    def embed(self, photos: Photos) -> Floats:
        """Return the unit vectors that `query` compares, shape (n_photos, dimension).

        Photos are given as to `query`. Any that cannot be read is an error, so that the rows
        always follow the photos.
        """
        import numpy as np

        from heritage_retrieval.search.embedding import embed_photos

        subjects, skipped = subjects_of(photos, self.path)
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
        wanted = querying.wanted(gallery, k, "look", _texts(styles), _texts(where))
        fetch_word_model(self.progress)
        return querying.query_words(gallery, text, wanted, self.progress)

    def report(
        self,
        test: Location | None = None,
        *,
        field: str = "style",
        rank: Rank = "style",
        catalogue: CatalogueOptions = _DETECT,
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

    def classify(
        self,
        paths: Locations = (),
        *,
        field: str = "style",
        by: Literal["site", "photo"] = "site",
        out: Location | None = None,
        on_skip: Callable[[Skipped], object] | None = None,
    ) -> Verdicts:
        """Give one answer for each monument: its style, or its value in the column `field`.

        In a folder, each first-level subfolder is a site. Without `paths`, the answers are for the
        collection's photos that lack a value. `out` names a new .csv, .xlsx or .html file for them.
        Files that cannot be used are left out, and `on_skip` is told of each.
        """
        from heritage_retrieval.survey.running import survey

        unstyled, listing = CatalogueOptions(style_column=NO_STYLE_COLUMN), None
        if paths:
            listing = read_sources(_paths(paths), unstyled, folders="site", exclude=self.path)
        sheet = None if out is None else Path(out)
        verdicts, skipped = survey(self._gallery(), listing, field, by, sheet, self.progress)
        if on_skip:
            for file in skipped:
                on_skip(file)
        return verdicts

    def suggest(self, n: int = 10) -> Prompts:
        """List the `n` unlabelled photos whose labels would teach most, the most useful first."""
        from heritage_retrieval.curation.suggest import suggest

        return suggest(self._gallery(), n)

    def audit(self) -> Audit:
        """Find likely wrong labels, near copies, and groups that may be a new style."""
        from heritage_retrieval.curation.audit import audit

        return audit(self._gallery(), self.progress)

    def status(self) -> Status:
        """Count the photos of each style."""
        store = self.storage.store
        revision = store.latest()
        counts, learner = store.counts(revision.id), revision.learner
        return Status(
            photos=sum(counts.values()),
            method=learner.method if learner else None,
            encoder=learner.encoder if learner else None,
            styles={name: counts[style] for style, name in store.styles(revision.id).items()},
            unlabelled=counts.get(NO_STYLE, 0),
            revision=revision.id,
        )

    def history(self) -> History:
        """List the changes, oldest first."""
        return History(history.history(self.storage.store))

    def undo(self, revision: int | None = None) -> Change:
        """Take back the last change that is still in force. It must be `revision`, if given."""
        from heritage_retrieval.changes.undoing import undo

        if revision is None:  # Never a change that someone else makes while this one waits.
            revision = self.storage.store.latest().origin
        with self._draft() as draft:
            return undo(draft, revision)

    def outcome(self, revision: int) -> dict[str, Any] | None:
        """Return the JSON of the `add` or `register` that made a revision, with its receipt."""
        return self.storage.store.outcome(revision)

    def remove(
        self,
        photos: Locations = (),
        *,
        styles: str | Sequence[str] = (),
        heir: Location | None = None,
        expect: Expected = _ANYTHING,
    ) -> Change:
        """Take photos (by file, folder or hash) and whole styles out. Originals stay.

        `heir` is a photo that stays, such as a better copy. If it has no style, it gets theirs.
        """
        from heritage_retrieval.changes import corrections, selection

        with self._draft(expect) as draft:
            chosen = selection.select(draft, _texts(photos), _texts(styles))
            heirs = selection.select(draft, _texts(heir), ()) if heir else []
            return corrections.remove(draft, chosen, heirs)

    def relabel(
        self,
        photos: Locations = (),
        *,
        to: str | None = None,
        clear: bool = False,
        styles: str | Sequence[str] = (),
        expect: Expected = _ANYTHING,
    ) -> Change:
        """Move photos, or all photos of `styles`, to the style `to`, or `clear` their labels."""
        from heritage_retrieval.changes import corrections, selection

        if clear == (to is not None):
            raise InputError("Give either the right style with --to, or --clear.")
        with self._draft(expect) as draft:
            chosen = selection.select(draft, _texts(photos), _texts(styles))
            if to is None:
                return corrections.clear_labels(draft, chosen)
            return corrections.relabel(draft, chosen, to, _texts(styles))

    def rename(self, old: str, new: str, *, expect: Expected = _ANYTHING) -> Change:
        """Give a style another name."""
        from heritage_retrieval.changes import corrections

        with self._draft(expect) as draft:
            return corrections.rename(draft, old, new)

    def dismiss(self, key: str, dismissed: bool = True, *, expect: Expected = _ANYTHING) -> Change:
        """Record that a review question needs no change, or open it again."""
        from heritage_retrieval.changes import corrections

        with self._draft(expect) as draft:
            return corrections.dismiss(draft, key, dismissed)

    def publish(
        self,
        *,
        where: str | Sequence[str] = (),
        all: bool = False,
        none: bool = False,
        show: str | Sequence[str] = (),
        forget: Locations = (),
    ) -> Published:
        """Choose the photos and the columns that visitors see, in place of the earlier choice.

        `where` is a standing rule such as "public=yes", and `all` means the photos there now.
        `forget` names catalogues that are no longer in use, whose records are dropped.
        """
        from heritage_retrieval.changes.publishing import publish

        if bool(where) + all + none != 1:
            raise InputError(
                "Choose the photos with one of --where COLUMN=VALUE, --all and --none."
            )
        with self._draft() as draft:
            return publish(draft, _texts(where), all, _texts(show), _texts(forget))

    def rebuild(
        self,
        *,
        method: Method | None = None,
        encoder: str | None = None,
        settings: Sequence[str] = (),
    ) -> Change:
        """Learn everything again from the stored previews, with this or another model."""
        from heritage_retrieval.changes import corrections

        with self._draft() as draft:
            learner = methods.choose(draft.base.learner, method, encoder, settings)
            return corrections.rebuild(draft, learner)

    def purge(self) -> Change:
        """Erase removed photos, old models and the history. This cannot be undone."""
        from heritage_retrieval.changes.purging import purge

        with self._draft() as draft:
            return purge(draft)

    def check(self, *, repair: bool = False) -> Checked:
        """Verify the database, previews, model, vectors and head."""
        from heritage_retrieval.changes.checking import check

        self._latest = None
        with self.storage.writing(progress=self.progress) if repair else nullcontext():
            return check(self.storage, self.progress, repair=repair)

    def export(self, out: Location) -> list[Path]:
        """Write catalogue.csv, vectors.npy and export.json into the folder `out`."""
        from heritage_retrieval.rendering.export import export

        return export(self._gallery(), Path(out))

    def copy(self, to: Location) -> Collection:
        """Copy everything, history included, to a new folder or database. Returns the copy."""
        from heritage_retrieval.changes.copying import copy

        if not os.fspath(to):
            raise InputError("Name the folder or database to copy to.")
        target = Collection(to, progress=self.progress)
        copy(self.storage, target.storage, self.progress)
        return target

    def _listed(self, paths: Locations | Batch, style: str | None, *, sites: bool) -> Listing:
        if isinstance(paths, Batch):
            return listing_of(self.path, paths, style)
        return photos_under(_paths(paths), style, sites=sites, exclude=self.path)

    def _gallery(self, encoder: Encoder | None = None) -> Gallery:
        from heritage_retrieval.search.gallery import Latest

        latest = self._latest = self._latest or Latest(self.storage, encoder=encoder)
        gallery = latest.gallery()
        gallery.require_photos()
        return gallery

    @contextmanager
    def _draft(self, expect: Expected = _ANYTHING, *, create: bool = False) -> Iterator[Draft]:
        with self.storage.writing(create=create, progress=self.progress):
            draft = Draft(self.storage, self.progress)
            require(draft, expect)
            yield draft
            if draft.revision.model != draft.base.model:
                for job in own_files.training_jobs(draft.folder):
                    own_files.erase(job)

    @contextmanager
    def _adding(
        self,
        listing: Listing,
        method: Method | None,
        encoder: str | None,
        settings: Sequence[str],
        expect: Expected = _ANYTHING,
    ) -> Iterator[tuple[Draft, LearnerSpec]]:
        if not listing.items:
            raise nothing_usable(listing.skipped)
        if not self.storage.exists():
            methods.choose(None, method, encoder, settings)  # A mistake should create nothing.
        with self._draft(expect, create=True) as draft:
            yield draft, methods.choose_for_adding(draft.base.learner, method, encoder, settings)


def _connected(cluster: str | None) -> AbstractContextManager[None]:
    if cluster is None:
        return nullcontext()
    from heritage_retrieval.changes.cluster import connected

    return connected(cluster)


def _texts(given: Locations) -> list[str]:
    return [os.fspath(one) for one in ([given] if isinstance(given, str | os.PathLike) else given)]


def _paths(given: Locations) -> list[Path]:
    return as_paths(_texts(given))
