"""The photos that a survey answers for, from files or from the collection."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from heritage_retrieval.arrays import Floats, Ints
from heritage_retrieval.errors import PhotoError
from heritage_retrieval.progress import Progress
from heritage_retrieval.search.embedding import Embedded, embed_photos, photo_hash
from heritage_retrieval.search.gallery import Gallery
from heritage_retrieval.sources.embedded import described
from heritage_retrieval.sources.fields import column_value, credit_of
from heritage_retrieval.sources.listing import Listing, Skipped
from heritage_retrieval.sources.nothing import nothing_usable
from heritage_retrieval.sources.sidecars import Sidecars
from heritage_retrieval.storage.records import with_embedded
from heritage_retrieval.workers import Tick, in_parallel, slow_batches

By = Literal["site", "photo"]


class View(NamedTuple):
    path: str
    picture: Path
    credit: str
    site: str | None
    site_key: object
    """What the views of one site share."""
    sha256: str | None
    """Its hash in the collection, if that holds the picture."""


class Views(NamedTuple):
    photos: list[View]
    vectors: Callable[[Ints], Floats]
    """Gives the vectors of some of `photos`, by their indexes."""

    def groups(self, by: By) -> list[Ints]:
        """Return the indexes that each answer covers. A photo without a site gets its own."""
        groups: dict[object, list[int]] = {}
        for row, view in enumerate(self.photos):
            groups.setdefault((by == "site" and view.site_key) or (row,), []).append(row)
        return [np.array(rows) for rows in groups.values()]


class _Picture(NamedTuple):
    identity: str
    """Its hash in the collection, or else the digest of its pixels."""
    vector: Floats
    is_held: bool


def views_of_files(
    gallery: Gallery, listing: Listing, by: By, progress: Progress
) -> tuple[Views, list[Skipped]]:
    """Read photos from outside. Copies of one picture count once within a site."""
    parts = slow_batches([Path(item.path) for item in listing.items], "Reading photos", progress)
    pictures = (picture for paths, tick in parts for picture in _pictures(gallery, paths, tick))
    views, vectors, skipped = list[View](), list[Floats](), list(listing.skipped)
    sidecars = Sidecars()
    first_files: dict[tuple[str, str | None], str] = {}
    for item, result in zip(listing.items, pictures, strict=True):
        if isinstance(result, PhotoError):
            skipped.append(Skipped(item.path, str(result)))
            continue
        first = first_files.setdefault((result.identity, item.site_key), item.path)
        if first != item.path and by == "site" and item.site_key:
            skipped.append(Skipped(item.path, f"a copy of {first}"))
            continue
        site = column_value(item.metadata, "site") if item.site_key else None
        sha256 = result.identity if result.is_held else None
        credit = credit_of(with_embedded(item.metadata, described(item.path, sidecars).cells))
        views.append(View(item.path, Path(item.path), credit, site, item.site_key, sha256))
        vectors.append(result.vector)
    if not views:
        raise nothing_usable(skipped)
    return Views(views, np.stack(vectors).__getitem__), skipped


def _pictures(
    gallery: Gallery, paths: Sequence[Path], tick: Tick
) -> Iterator[_Picture | PhotoError]:
    """A file that the collection has met is not decoded again."""
    hashes = dict(zip(paths, map(str, in_parallel(photo_hash, paths)), strict=True))
    held = gallery.position_of(list(hashes.values()))
    new = [path for path in paths if hashes[path] not in held]
    embedded = dict(
        zip(new, embed_photos(gallery.encoder, new, lambda _, done, __: tick(done)), strict=True)
    )
    held |= gallery.position_of([e.pixels for e in embedded.values() if isinstance(e, Embedded)])
    for path in paths:
        read = embedded.get(path)
        if isinstance(read, PhotoError):
            yield read
        elif read and read.pixels not in held:
            yield _Picture(read.pixels, read.vector, is_held=False)
        else:
            position = np.array([held[read.pixels if read else hashes[path]]])
            [entry], [vector] = gallery.entries(position), gallery.vectors(position)
            yield _Picture(entry.sha256, vector, is_held=True)


def own_views(gallery: Gallery, positions: Ints) -> Views:
    """Return some of the collection's photos, in the order of their paths."""
    codes, names = gallery.catalogue.monuments
    preview = gallery.folder.preview
    views = [
        View(
            entry.path,
            preview(entry.sha256),
            credit_of(entry.shown),
            names[site] or None,
            site,
            entry.sha256,
        )
        for entry, site in zip(gallery.entries(positions), codes[positions].tolist(), strict=True)
    ]
    order = sorted(range(len(views)), key=lambda number: views[number].path)
    ordered = positions[order]
    return Views([views[n] for n in order], lambda rows: gallery.vectors(ordered[rows]))
