"""What every part of `Collection` builds on: its storage, its gallery and its drafts."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from heritage_retrieval.changes.draft import Draft
from heritage_retrieval.changes.expectations import Expected, require
from heritage_retrieval.errors import InputError
from heritage_retrieval.learning import methods
from heritage_retrieval.progress import Progress, silent
from heritage_retrieval.sources.listing import Listing
from heritage_retrieval.sources.nothing import nothing_usable
from heritage_retrieval.sources.options import CatalogueOptions
from heritage_retrieval.sources.subjects import as_paths
from heritage_retrieval.storage import own_files
from heritage_retrieval.storage.location import open_storage
from heritage_retrieval.storage.records import LearnerSpec, Method

if TYPE_CHECKING:
    from heritage_retrieval.encoders.exported import Encoder
    from heritage_retrieval.search.gallery import Gallery, Latest

Location = str | os.PathLike[str]
Locations = Location | Sequence[Location]
DETECT = CatalogueOptions()
ANYTHING = Expected()


class Core:
    _corrects_at_once = False
    """Whether a `_correction` returns before a large head is fitted again."""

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

    def _gallery(self, encoder: Encoder | None = None) -> Gallery:
        from heritage_retrieval.search.gallery import Latest

        latest = self._latest = self._latest or Latest(self.storage, encoder=encoder)
        gallery = latest.gallery()
        gallery.require_photos()
        return gallery

    @contextmanager
    def _draft(self, expect: Expected = ANYTHING, *, create: bool = False) -> Iterator[Draft]:
        with self.storage.writing(create=create, progress=self.progress):
            draft = Draft(self.storage, self.progress)
            require(draft, expect)
            yield draft
            if draft.revision.model != draft.base.model:
                for job in own_files.training_jobs(draft.folder):
                    own_files.erase(job)

    @contextmanager
    def _correction(self, expect: Expected) -> Iterator[Draft]:
        """A change of photos' styles or sites, of which a curator makes many in a row."""
        with self._draft(expect) as draft:
            # A machine that shares a collection may have no copy of the vectors to fit with.
            draft.fits_later = self._corrects_at_once and not self.storage.is_shared
            yield draft

    @contextmanager
    def _adding(
        self,
        listing: Listing | None,
        method: Method | None,
        encoder: str | None,
        settings: Sequence[str],
        expect: Expected = ANYTHING,
    ) -> Iterator[tuple[Draft, LearnerSpec]]:
        if listing is not None and not listing.items:
            raise nothing_usable(listing.skipped)
        if not self.storage.exists():
            methods.choose(None, method, encoder, settings)  # A mistake should create nothing.
        with self._draft(expect, create=True) as draft:
            yield draft, methods.choose_for_adding(draft.base.learner, method, encoder, settings)


def texts_of(given: Locations) -> list[str]:
    listed = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    if not all(isinstance(one, str | os.PathLike) for one in listed):
        raise InputError("Give paths or names. Only `query` and `embed` take pictures in memory.")
    return [os.fspath(one) for one in listed]


def paths_of(given: Locations) -> list[Path]:
    return as_paths(texts_of(given))
