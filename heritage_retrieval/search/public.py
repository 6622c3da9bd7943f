"""A gallery as visitors may see it: no private item, no coordinates and no local path."""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np

from heritage_retrieval.arrays import Ints, Mask
from heritage_retrieval.collection.records import Entry
from heritage_retrieval.names import name_key
from heritage_retrieval.search.gallery import Gallery
from heritage_retrieval.sources.fields import term, terms, without_coordinates

_PUBLIC = terms("public, is public, o:is_public, published, visibility, เผยแพร่")
_PRIVATE = terms("private, is private, restricted, confidential")
_YES = {"1", "1.0", "true", "yes", "y", "x", "public", "published", "ใช่"}
_NO = {"0", "0.0", "false", "no", "n", "public", "ไม่", "ไม่ใช่"}
_LOCAL_PATH = re.compile(
    r"""(?:^|[\s|("'=])(?:[a-z]:[\\/]|\\\\\w|file:/|smb:/|~/|/[^\s/]+/)"""
    r"|^(?!https?:)[^:]*[\\/][^\\/]*\.(?:jpe?g|tiff?|png|heic|jp2|dng)$",
    re.IGNORECASE,
)


def public_items(catalogue: Sequence[Mapping[str, str]]) -> Mask:
    """Tell which photos may be shown. A mark that is not understood hides its photo.

    Omeka S writes false as an empty cell. So once any photo is marked as public, a catalogued
    photo without a mark is not.
    """
    marks = [_cells(metadata, _PUBLIC) for metadata in catalogue]
    ticked = any(found & _YES for found in marks)
    return np.array(
        [
            (found <= _YES if found else not (ticked and metadata))
            and _cells(metadata, _PRIVATE) <= _NO
            for found, metadata in zip(marks, catalogue, strict=True)
        ],
        bool,
    )


def _cells(metadata: Mapping[str, str], names: tuple[str, ...]) -> set[str]:
    return {name_key(cell) for header, cell in metadata.items() if term(header) in names}


def public_metadata(metadata: Mapping[str, str]) -> dict[str, str]:
    return {
        header: cell
        for header, cell in without_coordinates(metadata).items()
        if term(header) not in _PUBLIC + _PRIVATE and not _LOCAL_PATH.search(cell)
    }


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
