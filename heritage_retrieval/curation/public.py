"""A gallery as visitors may see it: no private item, no coordinates and no local path."""

import re
from collections.abc import Mapping
from functools import partial

import numpy as np

from heritage_retrieval.arrays import Ints, Mask
from heritage_retrieval.images.formats import PHOTO_EXTENSIONS, extension_of
from heritage_retrieval.search.gallery import Gallery
from heritage_retrieval.sources.fields import without_coordinates
from heritage_retrieval.sources.privacy import denials, is_consent, kind_of
from heritage_retrieval.storage.column_cache import ColumnCache
from heritage_retrieval.storage.columns import Catalogue, Column
from heritage_retrieval.storage.records import Entry, Revision
from heritage_retrieval.storage.storage import Storage

_LOCAL_PATH = re.compile(
    r"""(?:^|[\s|("'=])(?:[a-z]:[\\/]|\\\\\w|file:/|smb:/|~/|/[^\s/]+/)""", re.IGNORECASE
)


def public_items(catalogue: Catalogue) -> Mask:
    """Tell which photos may be shown.

    Once any photo is marked as public, a catalogued photo without a mark is not.
    """
    catalogued, ticked, denied = np.zeros((3, len(catalogue.roster.members)), bool)
    for header in catalogue.headers():
        column = catalogue.column(header)
        catalogued |= column.codes > 0
        if kind_of(header):
            ticked |= column.where(partial(is_consent, header))
            denied |= column.where(partial(_denies, header))
    return ~denied & ~(catalogued & ~ticked & ticked.any())


def _denies(header: str, cell: str) -> bool:
    return bool(cell and denials({header: cell}))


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


class _PublicCatalogue(Catalogue):
    def __init__(self, roster: ColumnCache, shown: Mask) -> None:
        super().__init__(roster)
        self._shown = shown

    def _column(self, header: str) -> Column:
        codes, texts = super()._column(header)
        return Column(codes * self._shown, texts).mapped(
            lambda cell: public_metadata({header: cell}).get(header)
        )


class PublicGallery(Gallery):
    """Filters see only what is shown, so that they cannot be used to guess the rest."""

    def __init__(self, storage: Storage, revision: Revision) -> None:
        super().__init__(storage, revision)
        self.shown = public_items(self.catalogue)
        self.catalogue = _PublicCatalogue(self.catalogue.roster, self.shown)

    def entries(self, positions: Ints) -> list[Entry]:
        pairs = zip(super().entries(positions), self.shown[positions], strict=True)
        return [
            entry._replace(path="", metadata=public_metadata(entry.metadata) if shown else {})
            for entry, shown in pairs
        ]
