"""List each picture of a file that holds several: the pages of a TIFF or a PDF."""

# A Path object for each file would cost more than the look at it.
# ruff: noqa: PTH123

import struct
from collections.abc import Sequence
from pathlib import Path

from heritage_retrieval.errors import PhotoError
from heritage_retrieval.images.addresses import file_and_page, page_address
from heritage_retrieval.images.formats import PAGED_EXTENSIONS, extension_of
from heritage_retrieval.sources.listing import Item, Listing, Skipped

_BYTE_ORDERS = {b"II*\0": "<", b"MM\0*": ">"}
_TAG_BYTES = 12


def with_pages(listing: Listing) -> Listing:
    """Follow each file with its later pages."""
    items, skipped = list[Item](), list(listing.skipped)
    for item in listing.items:
        try:
            items += pages_of(item)
        except PhotoError as error:
            skipped.append(Skipped(item.path, str(error)))
    return listing._replace(items=items, skipped=skipped)


def pages_of(item: Item) -> Sequence[Item]:
    """Return the item, and one like it for each later page. Raises `PhotoError`."""
    file, named_page = file_and_page(item.path)
    if named_page:
        return (item._replace(path=file) if named_page == 1 else item,)
    if extension_of(item.path) not in PAGED_EXTENSIONS or _is_one_page(item.path):
        return (item,)
    # An `add` that finds nothing new should not wait for the decoders to load.
    from heritage_retrieval.images.decode import later_pages

    pages = later_pages(Path(item.path))
    return [item, *(item._replace(path=page_address(item.path, page)) for page in pages)]


def _is_one_page(path: str) -> bool:
    """Tell from a few bytes that a TIFF ends after its first page, as nearly every scan does."""
    try:
        with open(path, "rb", buffering=0) as file:
            head = file.read(8)
            order = _BYTE_ORDERS[head[:4]]
            file.seek(*struct.unpack(f"{order}I", head[4:]))
            [tags] = struct.unpack(f"{order}H", file.read(2))
            file.seek(tags * _TAG_BYTES, 1)
            return file.read(4) == bytes(4)
    except (OSError, KeyError, struct.error):
        return False
