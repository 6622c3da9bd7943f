"""Answer queries for files."""

from pathlib import Path

import numpy as np

from heritage_retrieval.arrays import Ints
from heritage_retrieval.errors import PhotoError
from heritage_retrieval.indexing.embedding import embed_photos
from heritage_retrieval.progress import Progress
from heritage_retrieval.search.answers import Answer
from heritage_retrieval.search.gallery import Gallery
from heritage_retrieval.search.ranking import Rank
from heritage_retrieval.sources.listing import Listing, Skipped


def query_files(
    gallery: Gallery, listing: Listing, rank: Rank, k: int, among: Ints, progress: Progress
) -> tuple[list[Answer], list[Skipped]]:
    paths = [item.path for item in listing.items]
    results = embed_photos(gallery.encoder, [Path(path) for path in paths], progress)
    read, skipped = [], list(listing.skipped)
    for path, result in zip(paths, results, strict=True):
        if isinstance(result, PhotoError):
            skipped.append(Skipped(path, str(result)))
        else:
            read.append((path, result))
    own = gallery.position_of([photo.sha256 for _, photo in read])
    sightings = gallery.sight(np.array([photo.vector for _, photo in read]))
    answers = [
        gallery.answer(path, sighting, own.get(photo.sha256), rank, k, among)
        for (path, photo), sighting in zip(read, sightings, strict=True)
    ]
    return answers, skipped
