"""Rank a gallery against a phrase."""

from functools import lru_cache

import numpy as np

from heritage_retrieval.arrays import Floats
from heritage_retrieval.encoders.words import WordEncoder, export_folder, word_model
from heritage_retrieval.indexing.side_index import SideIndex
from heritage_retrieval.progress import Progress
from heritage_retrieval.search.gallery import Gallery

_open = lru_cache(maxsize=1)(WordEncoder)


def has_model() -> bool:
    """Tell whether a search by words can run without a download."""
    return export_folder().exists()


def missing(gallery: Gallery) -> int:
    """Count the photos that `prepare` has yet to index."""
    if not has_model():
        return len(gallery.photos)
    return len(_index(gallery, _open(export_folder())).missing(gallery.photos))


def prepare(gallery: Gallery, progress: Progress) -> WordEncoder:
    """Download and export the model if need be, and index the photos that are new to it."""
    folder = export_folder()
    if not folder.exists():
        from heritage_retrieval.learning.export.words import export_word_model

        progress(f"Fetching and preparing {word_model()} (first use only)", 0, 0)
        export_word_model(word_model(), folder)
    encoder = _open(folder)
    if missing(gallery):
        encoder.warm_up(alone=False)
        stage = "Indexing photos for words"
        _index(gallery, encoder).fill(gallery.photos, encoder.embed, stage, progress)
    return encoder


def word_scores(gallery: Gallery, text: str, progress: Progress) -> Floats:
    """Return the cosine between the phrase and each photo, by position."""
    encoder = prepare(gallery, progress)
    return np.asarray(_index(gallery, encoder).values() @ encoder.embed_words(text))[gallery.photos]


def _index(gallery: Gallery, encoder: WordEncoder) -> SideIndex:
    card = encoder.card
    return SideIndex(gallery.folder, f"{card.fingerprint}.words", "<f4", (card.dimension,))
