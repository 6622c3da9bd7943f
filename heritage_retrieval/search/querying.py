"""Answer queries for photos, their details, and phrases."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count
from typing import NamedTuple

import numpy as np

from heritage_retrieval.arrays import Floats
from heritage_retrieval.encoders.classical.distances import Distance
from heritage_retrieval.errors import InputError, PhotoError
from heritage_retrieval.images.decode import PhotoSource
from heritage_retrieval.images.regions import Box, read_part
from heritage_retrieval.progress import Progress
from heritage_retrieval.results.answers import Answer
from heritage_retrieval.search.by_distance import closest, valid_distance
from heritage_retrieval.search.embedding import Embedded, embed_photos, read_preview
from heritage_retrieval.search.gallery import Gallery, Sighting
from heritage_retrieval.search.heat import Seen, explain
from heritage_retrieval.search.ranking import Rank
from heritage_retrieval.search.subsets import Subset
from heritage_retrieval.sources.subjects import Subject
from heritage_retrieval.workers import one_by_one

_MATCHING = "Finding matches"


class Wanted(NamedTuple):
    """Which matches to list."""

    k: int
    rank: Rank
    among: Subset
    distance: Distance | None


def wanted(
    gallery: Gallery,
    k: int,
    rank: Rank,
    styles: Sequence[str],
    where: Sequence[str],
    distance: Distance | None = None,
) -> Wanted:
    if k < 1:
        raise InputError(f"-k must be at least 1, not {k}.")
    chosen = None if distance is None else valid_distance(gallery, distance)
    return Wanted(k, valid_rank(rank), gallery.select(styles, where), chosen)


def valid_rank(rank: Rank) -> Rank:
    if rank not in ("style", "look"):
        raise InputError(f"There is no rank order '{rank}'. Use style or look.")
    return rank


def query_photos(
    gallery: Gallery,
    subjects: Sequence[Subject],
    wanted: Wanted,
    box: Box | None,
    progress: Progress,
) -> list[Answer | PhotoError]:
    """Answer for each photo, or for what lies in its box, or say why it cannot be read."""
    sources = [subject.source for subject in subjects]
    results = (
        [
            _attempt_detail(gallery, source, wanted, box, progress)
            for source in one_by_one(sources, _MATCHING, progress)
        ]
        if box
        else _query_whole(gallery, sources, wanted, progress)
    )
    return [
        replace(result, query=name, source=source) if isinstance(result, Answer) else result
        for (name, source), result in zip(subjects, results, strict=True)
    ]


def _query_whole(
    gallery: Gallery, sources: Sequence[PhotoSource], wanted: Wanted, progress: Progress
) -> list[Answer | PhotoError]:
    results = embed_photos(gallery.encoder, sources, progress)
    read = [result for result in results if not isinstance(result, PhotoError)]
    own = gallery.position_of([digest for photo in read for digest in (photo.sha256, photo.pixels)])
    sightings = gallery.sight(np.array([photo.vector for photo in read]))

    def answer(photo: Embedded) -> Answer:
        position = own.get(photo.sha256, own.get(photo.pixels))
        return _answer(gallery, photo.vector, next(sightings), position, wanted)

    in_turn = one_by_one(results, _MATCHING, progress)
    return [result if isinstance(result, PhotoError) else answer(result) for result in in_turn]


def query_stored(gallery: Gallery, position: int, wanted: Wanted) -> Answer:
    """Answer for a photo of the collection, by the vector that it has there."""
    vectors = gallery.vectors(np.array([position]))
    [sighting] = gallery.sight(vectors)
    return _answer(gallery, vectors[0], sighting, position, wanted)


def _answer(
    gallery: Gallery,
    vector: Floats,
    sighting: Sighting,
    own: int | None,
    wanted: Wanted,
) -> Answer:
    k, rank, among, distance = wanted
    if distance is None:
        return gallery.answer("", sighting, own, rank, k, among)
    probabilities = sighting.probabilities if rank == "style" and gallery.styles else None
    order, apart = closest(gallery, vector, distance, k, among.positions, probabilities)
    found = zip(gallery.matches(order, sighting.similarity), apart.tolist(), strict=True)
    return gallery.named("", sighting, [replace(match, distance=d) for match, d in found])


def _attempt_detail(
    gallery: Gallery, source: PhotoSource, wanted: Wanted, box: Box, progress: Progress
) -> Answer | PhotoError:
    try:
        return _query_detail(gallery, source, wanted, box, progress)
    except PhotoError as error:
        return error


def _query_detail(
    gallery: Gallery, source: PhotoSource, wanted: Wanted, box: Box, progress: Progress
) -> Answer:
    """Only the pixels in the box count, so the photo it was drawn on has no head start."""
    from heritage_retrieval.search.details import find_detail

    if wanted.distance:
        raise InputError("A crop is found by a score of its own. Leave out the distance.")
    seen = Seen(gallery.encoder, read_part(source, box))
    [sighting] = gallery.sight(seen.vector[None])
    order, scores, regions = find_detail(gallery, seen, wanted.k, wanted.among, progress)
    found = zip(gallery.matches(order, sighting.similarity), scores, regions, strict=True)
    matches = [replace(match, score=float(score), region=at) for match, score, at in found]
    return replace(gallery.named("", sighting, matches), crop=box)


def query_words(gallery: Gallery, text: str, wanted: Wanted, progress: Progress) -> Answer:
    from heritage_retrieval.search.words import find_words

    matches = gallery.matches_with(*find_words(gallery, text, wanted.k, wanted.among, progress))
    return Answer(text, None, [], matches, revision=gallery.revision.id)


def explained(gallery: Gallery, answers: Sequence[Answer], progress: Progress) -> Iterator[Answer]:
    """Give each match of photos' answers its heat maps."""
    done, total = count(), sum(len(answer.matches) for answer in answers)
    for answer in answers:
        assert answer.source is not None
        query, matches = Seen(gallery.encoder, read_part(answer.source, answer.crop)), []
        for match in answer.matches:
            progress("Making heat maps", next(done), total)
            other = Seen(gallery.encoder, read_preview(match.preview))
            matches.append(replace(match, explanation=explain(query, other)))
        yield replace(answer, matches=matches)
