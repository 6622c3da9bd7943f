"""Pool the photos of each monument into one answer."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from heritage_retrieval.arrays import Floats, Ints
from heritage_retrieval.errors import InputError, PhotoError
from heritage_retrieval.progress import Progress
from heritage_retrieval.results.answers import Match
from heritage_retrieval.results.verdicts import Candidate, Verdict, Verdicts
from heritage_retrieval.search.embedding import embed_photos
from heritage_retrieval.search.gallery import Gallery
from heritage_retrieval.search.ranking import rank_by_look
from heritage_retrieval.sources.fields import column_value, credit_of
from heritage_retrieval.sources.listing import Listing, Skipped
from heritage_retrieval.sources.nothing import nothing_usable

By = Literal["site", "photo"]
_EVIDENCE = 5
_WITNESSES = 3
"""The evidence is sought from this many of a monument's photos, the surest ones."""
_BLOCK = 1024


class _View(NamedTuple):
    """One photo to answer for."""

    path: str
    picture: Path
    metadata: Mapping[str, str]
    site: object
    """What the views of one site share, or nothing."""


def classify_files(
    gallery: Gallery, listing: Listing, by: By, progress: Progress
) -> tuple[Verdicts, list[Skipped]]:
    """Answer for photos from outside. Copies of one picture count once within a site."""
    _require_values(gallery)
    embedded = embed_photos(gallery.encoder, [Path(item.path) for item in listing.items], progress)
    views, vectors, skipped = list[_View](), list[Floats](), list(listing.skipped)
    first_files: dict[tuple[str, str | None], str] = {}
    for item, result in zip(listing.items, embedded, strict=True):
        if isinstance(result, PhotoError):
            skipped.append(Skipped(item.path, str(result)))
            continue
        first = first_files.setdefault((result.pixels, item.site_key), item.path)
        if first != item.path and by == "site" and item.site_key:
            skipped.append(Skipped(item.path, f"a copy of {first}"))
            continue
        views.append(_View(item.path, Path(item.path), item.metadata, item.site_key))
        vectors.append(result.vector)
    if not views:
        raise nothing_usable(skipped)
    return _pooled(gallery, views, np.stack(vectors), by, progress), skipped


def classify_own(gallery: Gallery, by: By, progress: Progress) -> Verdicts:
    """Answer for the collection's photos that lack a value."""
    _require_values(gallery)
    positions = np.flatnonzero(gallery.columns < 0)
    if not len(positions):
        return Verdicts()
    sites = gallery.catalogue.sites.codes[positions].tolist()
    views = [
        _View(entry.path, gallery.folder.preview(entry.sha256), entry.metadata, site)
        for entry, site in zip(gallery.entries(positions), sites, strict=True)
    ]
    order = sorted(range(len(views)), key=lambda number: views[number].path)
    vectors = _Stored(gallery, positions[order])
    return _pooled(gallery, [views[number] for number in order], vectors, by, progress)


class _Stored(NamedTuple):
    """Rows of the gallery's vectors, read when they are asked for."""

    gallery: Gallery
    positions: Ints

    def take(self, rows: Ints, axis: int) -> Floats:
        return self.gallery.vectors(self.positions[rows])


def _require_values(gallery: Gallery) -> None:
    if not gallery.styles:
        raise InputError(
            "No photo has a style yet, so there is nothing to answer with. Label a few with "
            "`heritage relabel`, or register a style."
        )


def _pooled(
    gallery: Gallery, views: Sequence[_View], vectors: Floats | _Stored, by: By, progress: Progress
) -> Verdicts:
    odds = np.empty((len(views), len(gallery.names)), np.float32)
    known = np.empty(len(views), bool)
    for start in range(0, len(views), _BLOCK):
        progress("Judging photos", start, len(views))
        rows = np.arange(start, min(start + _BLOCK, len(views)))
        for row, sighting in zip(rows, gallery.sight(vectors.take(rows, axis=0)), strict=True):
            odds[row], known[row] = sighting.probabilities, sighting.known

    groups, verdicts = _groups(views, by), Verdicts()
    for start in range(0, len(groups), _BLOCK):
        progress("Finding evidence", start, len(groups))
        block = groups[start : start + _BLOCK]
        means = [odds[group].mean(axis=0, dtype=float) for group in block]
        best = [int(mean.argmax()) for mean in means]
        witnesses = [
            group[rank_by_look(odds[group, column], _WITNESSES)]
            for group, column in zip(block, best, strict=True)
        ]
        evidence = _evidence(gallery, vectors, witnesses, best)
        for group, mean, column, surest in zip(block, means, best, witnesses, strict=True):
            typical = views[surest[0]]
            verdict = Verdict(
                site=column_value(typical.metadata, "site") if typical.site else None,
                photos=[views[row].path for row in group],
                value=gallery.names[column] if known[group].mean() >= 0.5 else None,
                values=[
                    Candidate(gallery.names[one], float(mean[one]))
                    for one in np.argsort(-mean, kind="stable")
                ],
                agreement=float((odds[group].argmax(axis=1) == column).mean()),
                evidence=next(evidence),
                picture=typical.picture,
                credit=credit_of(typical.metadata),
            )
            verdicts.append(verdict)
    return verdicts


def _groups(views: Sequence[_View], by: By) -> list[Ints]:
    """A photo without a site gets an answer of its own."""
    groups: dict[object, list[int]] = {}
    for row, view in enumerate(views):
        groups.setdefault((by == "site" and view.site) or (row,), []).append(row)
    return [np.array(rows) for rows in groups.values()]


def _evidence(
    gallery: Gallery, vectors: Floats | _Stored, witnesses: list[Ints], columns: list[int]
) -> Iterator[list[Match]]:
    """Yield, for each group of witnesses, the closest photos that have the value in its column."""
    sightings = gallery.sight(vectors.take(np.concatenate(witnesses), axis=0))
    for rows, column in zip(witnesses, columns, strict=True):
        seen, among = [next(sightings) for _ in rows], gallery.styled.of_style(column)
        near = np.unique(np.hstack([gallery.order(one, "look", _EVIDENCE, among) for one in seen]))
        cosines = np.max([one.similarity[near] for one in seen], axis=0)
        closest = rank_by_look(cosines, _EVIDENCE)
        yield gallery.matches_with(near[closest], cosines[closest])
