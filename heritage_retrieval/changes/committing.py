"""Make the vectors, index and head that a draft needs, and then make it the latest revision."""

from pathlib import Path
from time import time_ns
from typing import TYPE_CHECKING, Any

from heritage_retrieval.changes.draft import Draft, as_change
from heritage_retrieval.changes.reembedding import embed_from_trunks
from heritage_retrieval.changes.site_names import follow_site_names
from heritage_retrieval.classifier.stored_heads import save_as_due
from heritage_retrieval.encoders.exported import Encoder
from heritage_retrieval.learning.gpu import fastest
from heritage_retrieval.results import Change
from heritage_retrieval.search.embedding import embed_previews
from heritage_retrieval.search.gallery import Gallery
from heritage_retrieval.storage import own_files
from heritage_retrieval.storage.column_cache import ColumnCache
from heritage_retrieval.storage.vector_file import rows_in

if TYPE_CHECKING:
    from heritage_retrieval.classifier.ridge import Ridge

_QUICKLY_FITTED = 4096
"""A head for so many labelled photos takes only a moment."""


def prepare(draft: Draft, *, refit: bool = False) -> "tuple[Gallery, Ridge] | None":
    """Put all that the new revision needs on disk. Returns it, if its head was fitted anew.

    With `refit`, there is a new head even if no photo has changed.
    """
    follow_site_names(draft)
    # Listed before `stage` proves that this is still the only writer, so none is another's.
    store, new, heads = draft.store, draft.revision, own_files.heads(draft.folder)
    store.staging.stage(new.id, draft.names, draft.edits, draft.marks)
    refit = refit or any(kind == "words" for kind, _ in draft.marks)
    if not (refit or draft.edits) and new.model == draft.base.model:
        return None
    _drop_orphans(draft, heads)
    # Not the revision's number: a writer that has lost its lock must not replace another's.
    draft.revision = new._replace(head=time_ns() if store.styles(new.id) else 0)
    fill_vectors(draft)
    gallery = indexed(draft)
    if not gallery.candidates:
        return None
    if draft.fits_later and len(gallery.labelled) > _QUICKLY_FITTED:
        save_as_due(gallery)
        return None
    draft.progress("Fitting the styles", 0, 0)
    from heritage_retrieval.classifier.fitting import fit_and_save  # SciPy is slow to import.

    ridge = fit_and_save(gallery)
    return (gallery, ridge) if ridge else None


def commit(
    draft: Draft, action: str, summary: str, *notes: str, outcome: dict[str, Any] | None = None
) -> Change:
    """Make a prepared draft visible, all at once. `outcome` is kept for the history."""
    revision = draft.described(action, summary)
    draft.store.staging.commit(revision, outcome)
    ColumnCache(draft.storage, revision)  # Brings its file up to date, so that no query has to.
    return as_change(revision, notes=notes)


def encoder_of(draft: Draft) -> Encoder:
    """Open the new revision's model, and forget the vectors that its file has lost."""
    model, vectors = draft.revision.model, draft.storage.vectors
    encoder = draft.storage.encoder(model)
    # Writing past the end of a shortened file would hide the loss behind zeros.
    rows = rows_in(vectors.file(model), encoder.card.dimension)
    if lost := draft.store.with_vector(model, first=rows):
        vectors.forget(model, lost)
    return encoder


def fill_vectors(draft: Draft) -> None:
    """Embed the previews of the staged photos that have no vector from this model."""
    model, encoder = draft.revision.model, encoder_of(draft)
    # A vector file loses its end and is refilled in order, so any gap includes the last photo.
    whole = model == draft.base.model and draft.store.last_has_vector(draft.base.id, model)
    missing = draft.store.without_vector(draft.revision.id, model, new_only=whole)
    quickest = fastest(encoder, len(missing), draft.progress)
    if quickest is encoder:
        missing = embed_from_trunks(draft, encoder, missing)
    embed_previews(draft.storage, quickest, missing, draft.progress)


def indexed(draft: Draft) -> Gallery:
    """Return the staged revision, with its search index up to date if it has one."""
    gallery = Gallery(draft.storage, draft.revision)
    if gallery.is_indexed:
        draft.progress("Updating the index", 0, 0)
        _ = gallery.index
    return gallery


def _drop_orphans(draft: Draft, heads: list[Path]) -> None:
    """A change that was killed may have saved a head that no revision names."""
    named = {str(old.head) for old in draft.store.revisions().values()}
    for head in heads:
        if head.stem not in named:
            head.unlink(missing_ok=True)
