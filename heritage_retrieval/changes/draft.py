"""A change on its way into a collection. Nothing shows until it is committed."""

from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from time import time_ns
from typing import TYPE_CHECKING, Any

from heritage_retrieval.names import name_key
from heritage_retrieval.progress import Progress
from heritage_retrieval.results import Change
from heritage_retrieval.storage import own_files
from heritage_retrieval.storage.marks import Marks
from heritage_retrieval.storage.records import Entry, Revision
from heritage_retrieval.storage.storage import Storage
from heritage_retrieval.storage.styles import by_key

if TYPE_CHECKING:
    from heritage_retrieval.classifier.ridge import Ridge
    from heritage_retrieval.encoders.exported import Encoder
    from heritage_retrieval.search.gallery import Gallery


class Draft:
    def __init__(self, storage: Storage, progress: Progress) -> None:
        self.storage, self.store, self.folder = storage, storage.store, storage.folder
        self.progress = progress
        self.base = self.store.latest()
        self.styles = self.store.styles(self.base.id)
        self.keys = by_key(self.styles)
        self.names: dict[int, str] = {}
        """New and renamed styles."""
        self.edits: dict[int, Entry | None] = {}
        """New and changed entries; None removes one."""
        self.marks: Marks = {}
        self.revision = self.base._replace(id=self.base.id + 1, origin=self.base.id + 1, action="")

    @cached_property
    def has_removals(self) -> bool:
        return self.store.has_marks(self.base.id, "removed")

    def name(self, style: int, name: str) -> None:
        """Give a style a name, which then no longer means any style that it was merged into."""
        self.names[style], self.marks["merged", name_key(name)] = name, None

    def style_for(self, name: str) -> int:
        """Return the identifier of a style, giving out a new one for a new name."""
        key = name_key(name)
        if key not in self.keys:
            self.revision = self.revision._replace(last_style=self.revision.last_style + 1)
            self.keys[key] = self.revision.last_style
            self.name(self.keys[key], name)
        return self.keys[key]

    def prepare(self, *, refit: bool = False) -> "Ridge | None":
        """Put everything that the new revision needs on disk. Returns the refitted regression.

        With `refit`, there is a new head even if no photo has changed.
        """
        from heritage_retrieval.classifier.stored_heads import fit_and_save

        # Listed before `stage` proves that this is still the only writer, so none is another's.
        new, heads = self.revision, own_files.heads(self.folder)
        self.store.staging.stage(new.id, self.names, self.edits, self.marks)
        if not (refit or self.edits) and new.model == self.base.model:
            return None
        self._drop_orphans(heads)
        # Not the revision's number: a writer that has lost its lock must not replace another's.
        self.revision = new._replace(head=time_ns() if self.store.styles(new.id) else 0)
        self.fill_vectors()
        self.update_index()
        if not self.gallery.styles:
            return None
        self.progress("Fitting the styles", 0, 0)
        return fit_and_save(self.gallery)

    def _drop_orphans(self, heads: list[Path]) -> None:
        """A change that was killed may have saved a head that no revision names."""
        named = {str(old.head) for old in self.store.revisions().values()}
        for head in heads:
            if head.stem not in named:
                head.unlink(missing_ok=True)

    @cached_property
    def gallery(self) -> "Gallery":
        """The new revision, once it is staged."""
        from heritage_retrieval.search.gallery import Gallery

        return Gallery(self.storage, self.revision)

    def update_index(self) -> None:
        if self.gallery.is_indexed:
            self.progress("Updating the index", 0, 0)
            _ = self.gallery.index

    def encoder(self) -> "Encoder":
        """Open the new revision's model, and forget the vectors that its file has lost."""
        from heritage_retrieval.storage.vector_file import rows_in

        model, vectors = self.revision.model, self.storage.vectors
        encoder = self.storage.encoder(model)
        # Writing past the end of a shortened file would hide the loss behind zeros.
        rows = rows_in(vectors.file(model), encoder.card.dimension)
        if lost := self.store.with_vector(model, first=rows):
            vectors.forget(model, lost)
        return encoder

    def fill_vectors(self) -> None:
        """Embed the previews of the staged photos that have no vector from this model."""
        from heritage_retrieval.learning.gpu import fastest
        from heritage_retrieval.search.embedding import embed_previews

        model, encoder = self.revision.model, self.encoder()
        # A vector file loses its end and is refilled in order, so any gap includes the last photo.
        whole = model == self.base.model and self.store.last_has_vector(self.base.id, model)
        missing = self.store.without_vector(self.revision.id, model, new_only=whole)
        encoder = fastest(encoder, len(missing), self.progress)
        embed_previews(self.storage, encoder, missing, self.progress)

    def described(self, action: str, summary: str) -> Revision:
        time = datetime.now(UTC).isoformat(timespec="seconds")
        return self.revision._replace(time=time, action=action, summary=summary)

    def commit(
        self, action: str, summary: str, *notes: str, outcome: dict[str, Any] | None = None
    ) -> Change:
        from heritage_retrieval.storage.column_cache import ColumnCache

        revision = self.described(action, summary)
        self.store.staging.commit(revision, outcome)
        ColumnCache(self.storage, revision)  # Brings its file up to date, so that no query has to.
        return as_change(revision, notes=notes)


def as_change(revision: Revision, *, undone: bool = False, notes: tuple[str, ...] = ()) -> Change:
    return Change(revision.id, revision.time, revision.action, revision.summary, undone, notes)
