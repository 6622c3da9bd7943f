"""Match the points of many pairs of photos, without finding any photo's points twice in a row."""

from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import cast

import numpy as np

from heritage_retrieval.arrays import Floats, Mask
from heritage_retrieval.errors import InputError, PhotoError
from heritage_retrieval.images.decode import read_photo
from heritage_retrieval.images.prepare import PREVIEW_SIDE
from heritage_retrieval.names import printable
from heritage_retrieval.search.gallery import Gallery
from heritage_retrieval.search.points import ENOUGH_POINTS, Points, matched, points_of
from heritage_retrieval.storage.column_cache import ColumnCache
from heritage_retrieval.storage.derived import UNREADABLE, keep_derived
from heritage_retrieval.storage.previews import damaged
from heritage_retrieval.workers import in_parallel

_KEPT_PHOTOS = 192
"""Their points take about 150 MB."""


class Matcher:
    def __init__(self, gallery: Gallery) -> None:
        self._previews = gallery.folder.previews
        self._points = lru_cache(_KEPT_PHOTOS)(self._read)

    def match(self, pairs: Sequence[tuple[Path, Path]]) -> list[Floats]:
        """Return what `matched` gives for each pair of files."""
        found = in_parallel(lambda pair: matched(*map(self._points, pair)), pairs)
        return cast(list[Floats], list(found))

    def _read(self, picture: Path) -> Points:
        try:
            return points_of(read_photo(picture, PREVIEW_SIDE))
        except PhotoError as error:
            if picture.is_relative_to(self._previews):
                raise damaged(picture, error) from error
            raise InputError(printable(f"'{picture}' {error} now. Try again.")) from error


class Links:
    """Which pairs of the collection's photos have enough matching points. Answers are kept."""

    def __init__(self, gallery: Gallery) -> None:
        self._gallery, self._matcher = gallery, Matcher(gallery)
        self._keys = gallery.catalogue.cache.members["key"].tolist()
        self._file = gallery.storage.vectors.folder / "links.npz"
        self._counts: dict[tuple[int, int], int] = {}
        with suppress(*UNREADABLE), np.load(self._file) as saved:
            self._counts = {(one, other): count for one, other, count in saved["links"].tolist()}
        self._saved = len(self._counts)

    def between(self, pairs: Sequence[tuple[int, int]]) -> Mask:
        """The pairs are of positions."""
        keyed = {(self._keys[one], self._keys[other]): (one, other) for one, other in pairs}
        new = [key for key in keyed if key not in self._counts]
        found = self._matcher.match([self._previews(keyed[key]) for key in new])
        self._counts |= dict(zip(new, map(len, found), strict=True))
        counts = [self._counts[self._keys[one], self._keys[other]] for one, other in pairs]
        return np.array(counts) >= ENOUGH_POINTS

    def _previews(self, pair: tuple[int, int]) -> tuple[Path, Path]:
        one, other = self._gallery.photos_at(np.array(pair))
        return one.preview, other.preview

    def save(self) -> None:
        if len(self._counts) == self._saved:
            return
        # The counts outlive changes made meanwhile, but nothing of a purged photo may be kept.
        storage = self._gallery.storage
        latest = storage.store.latest()
        held = set(ColumnCache(storage, latest).members["key"].tolist())
        rows = [(*pair, count) for pair, count in self._counts.items() if held.issuperset(pair)]
        arrays = {"links": np.array(rows, np.uint64)}
        keep_derived(storage, latest, self._file, arrays)
