"""A gallery as visitors may see it: no private item, no coordinates and no local path."""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np

from heritage_retrieval.arrays import Ints, Mask
from heritage_retrieval.collection.records import Entry
from heritage_retrieval.images.formats import PHOTO_EXTENSIONS, extension_of
from heritage_retrieval.search.gallery import Gallery
from heritage_retrieval.sources.fields import without_coordinates
from heritage_retrieval.sources.privacy import denials, is_consent, kind_of

_LOCAL_PATH = re.compile(
    r"""(?:^|[\s|("'=])(?:[a-z]:[\\/]|\\\\\w|file:/|smb:/|~/|/[^\s/]+/)""", re.IGNORECASE
)


def public_items(catalogue: Sequence[Mapping[str, str]]) -> Mask:
    """Tell which photos may be shown.

    Once any photo is marked as public, a catalogued photo without a mark is not.
    """
    ticked = np.array([any(is_consent(*cell) for cell in m.items()) for m in catalogue], bool)
    unmarked = np.array([bool(metadata) for metadata in catalogue], bool) & ~ticked & ticked.any()
    return ~unmarked & np.array([not denials(metadata) for metadata in catalogue], bool)


def public_metadata(metadata: Mapping[str, str]) -> dict[str, str]:
    return {
        header: cell
        for header, cell in without_coordinates(metadata).items()
        if kind_of(header) not in ("public", "private") and not _names_a_file(cell)
    }


def _names_a_file(cell: str) -> bool:
    words = (word for word in re.split(r"[\s|;,()]+", cell.lower()) if not word.startswith("http"))
    named = any("." in word and extension_of(word) in PHOTO_EXTENSIONS for word in words)
    return named or bool(_LOCAL_PATH.search(cell))


class PublicGallery(Gallery):
    """Filters see only what is shown, so that they cannot be used to guess the rest."""

    @cached_property
    def shown(self) -> Mask:
        return public_items(self._catalogue)

    @cached_property
    def _catalogue(self) -> list[dict[str, str]]:
        return Gallery(self.folder, self.revision).metadata

    @cached_property
    def metadata(self) -> list[dict[str, str]]:
        pairs = zip(self._catalogue, self.shown, strict=True)
        return [public_metadata(metadata) if shown else {} for metadata, shown in pairs]

    def entries(self, positions: Ints) -> list[Entry]:
        pairs = zip(super().entries(positions), positions, strict=True)
        return [entry._replace(path="", metadata=self.metadata[at]) for entry, at in pairs]
