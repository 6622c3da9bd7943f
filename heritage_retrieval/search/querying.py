"""Answer queries for photos, their details, and phrases."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from heritage_retrieval.arrays import Floats
from heritage_retrieval.encoders.classical.distances import Distance
from heritage_retrieval.errors import InputError, PhotoError
from heritage_retrieval.images.identity import pixel_digest
from heritage_retrieval.progress import Progress
from heritage_retrieval.search.answers import Answer
from heritage_retrieval.search.by_distance import closest, valid_distance
from heritage_retrieval.search.embedding import embed_photos, photo_hash, read_preview
from heritage_retrieval.search.gallery import Gallery, Sighting
from heritage_retrieval.search.heat import Seen, explain
from heritage_retrieval.search.ranking import Rank, rank_by_look
from heritage_retrieval.search.regions import Box, read_part
from heritage_retrieval.search.subsets import Subset
from heritage_retrieval.sources.listing import Listing, Skipped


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


def query_files(
    gallery: Gallery, listing: Listing, wanted: Wanted, box: Box | None, progress: Progress
) -> tuple[list[Answer], list[Skipped]]:
    paths = [item.path for item in listing.items]
    results = (
        [_attempt(gallery, path, wanted, box, progress) for path in paths]
        if box
        else _query_whole(gallery, paths, wanted, progress)
    )
    failed = [
        Skipped(p, str(r)) for p, r in zip(paths, results, strict=True) if isinstance(r, PhotoError)
    ]
    return [r for r in results if isinstance(r, Answer)], [*listing.skipped, *failed]


def _query_whole(
    gallery: Gallery, paths: list[str], wanted: Wanted, progress: Progress
) -> list[Answer | PhotoError]:
    results = embed_photos(gallery.encoder, [Path(path) for path in paths], progress)
    read = [result for result in results if not isinstance(result, PhotoError)]
    own = gallery.position_of([digest for photo in read for digest in (photo.sha256, photo.pixels)])
    sightings = gallery.sight(np.array([photo.vector for photo in read]))
    return [
        result
        if isinstance(result, PhotoError)
        else _answer(
            gallery,
            path,
            result.vector,
            next(sightings),
            own.get(result.sha256, own.get(result.pixels)),
            wanted,
        )
        for path, result in zip(paths, results, strict=True)
    ]


def _answer(
    gallery: Gallery,
    query: str,
    vector: Floats,
    sighting: Sighting,
    own: int | None,
    wanted: Wanted,
) -> Answer:
    k, rank, among, distance = wanted
    if distance is None:
        return gallery.answer(query, sighting, own, rank, k, among)
    probabilities = sighting.probabilities if rank == "style" and gallery.styles else None
    order, apart = closest(gallery, vector, distance, k, among.positions, probabilities)
    found = zip(gallery.matches(order, sighting.similarity), apart.tolist(), strict=True)
    return gallery.named(query, sighting, [replace(match, distance=d) for match, d in found])


def _attempt(
    gallery: Gallery, path: str, wanted: Wanted, box: Box, progress: Progress
) -> Answer | PhotoError:
    try:
        return replace(query_detail(gallery, Path(path), wanted, box, progress), query=path)
    except PhotoError as error:
        return error


def query_one(gallery: Gallery, photo: bytes | int, wanted: Wanted) -> Answer:
    """Answer for a file's content, or for the photo at a position."""
    if isinstance(photo, bytes):
        picture = read_part(photo, None)
        vector = gallery.encoder.embed(picture, alone=True)
        known = gallery.position_of([photo_hash(photo), pixel_digest(picture)])
        own = min(known.values(), default=None)
    else:
        vector, own = gallery.vectors(np.array([photo]))[0], photo
    [sighting] = gallery.sight(vector[None])
    return _answer(gallery, "", vector, sighting, own, wanted)


def query_detail(
    gallery: Gallery, source: Path | bytes, wanted: Wanted, box: Box, progress: Progress
) -> Answer:
    """Only the pixels in the box count, so the photo it was drawn on has no head start."""
    from heritage_retrieval.search.details import find_detail

    if wanted.distance:
        raise InputError("A crop is found by a score of its own. Leave out the distance.")
    seen = Seen(gallery.encoder, read_part(source, box))
    [sighting] = gallery.sight(seen.vector[None], scan=True)
    order, scores, regions = find_detail(
        gallery, seen, sighting.similarity, wanted.k, wanted.among.positions, progress
    )
    found = zip(gallery.matches(order, sighting.similarity), scores, regions, strict=True)
    matches = [replace(match, score=float(score), region=at) for match, score, at in found]
    return replace(gallery.named("", sighting, matches), crop=box)


def query_words(gallery: Gallery, text: str, wanted: Wanted, progress: Progress) -> Answer:
    from heritage_retrieval.search.words import word_scores

    scores = word_scores(gallery, text, progress)
    among = wanted.among.positions
    order = among[rank_by_look(scores[among], wanted.k)]
    return Answer(text, None, [], gallery.matches(order, scores))


def explained(gallery: Gallery, answer: Answer) -> Answer:
    """Give each match of a file's answer its heat maps."""
    query = Seen(gallery.encoder, read_part(Path(answer.query), answer.crop))
    others = (Seen(gallery.encoder, read_preview(match.preview)) for match in answer.matches)
    pairs = zip(answer.matches, others, strict=True)
    return replace(answer, matches=[replace(m, explanation=explain(query, o)) for m, o in pairs])
