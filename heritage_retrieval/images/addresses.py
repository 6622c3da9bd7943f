"""Name one page of a file that holds several pictures, as `album.tif#page=2`.

A file's own path means its first picture.
"""

# These run once for each photo, where Path objects would dominate.
# ruff: noqa: PTH110

import hashlib
import os
import re

_PAGE = re.compile(r"(.+)#page=([1-9]\d{0,8})", re.DOTALL)


def page_address(path: str, page: int) -> str:
    """`page` counts from 1, as a viewer does."""
    return f"{path}#page={page}"


def file_and_page(address: str | os.PathLike[str]) -> tuple[str, int | None]:
    """Return the file to open and the page, if one is named. A file of that very name wins."""
    address = os.fspath(address)
    paged = "#page=" in address and _PAGE.fullmatch(address)
    return (paged[1], int(paged[2])) if paged and not os.path.exists(address) else (address, None)


def page_hash(file_hash: str, page: int | None) -> str:
    """Return 64 digits for a page of the file that has `file_hash`."""
    if page is None:
        return file_hash
    return hashlib.sha256(page_address(file_hash, page).encode()).hexdigest()
