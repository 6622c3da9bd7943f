"""Keep each photo's miniature. They lie beside the previews, so that all users share them."""

from collections.abc import Mapping
from contextlib import suppress

from heritage_retrieval.errors import CollectionError
from heritage_retrieval.images.miniature import LENGTH, Miniature
from heritage_retrieval.storage.side_file import SideFile
from heritage_retrieval.storage.storage import Storage


def miniatures_file(storage: Storage) -> SideFile:
    return SideFile(storage, storage.folder.miniatures.absolute(), "i1", (LENGTH,))


def keep_miniatures(storage: Storage, miniatures: Mapping[int, Miniature]) -> None:
    """One that cannot be written is made from its preview when it is needed."""
    if miniatures:
        with suppress(CollectionError):
            miniatures_file(storage).write(miniatures)
