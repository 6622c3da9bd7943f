"""Name one page of a file that holds several pictures, as `album.tif#page=2`.

A file's own path means its first picture.
"""

# These run once for each photo, where Path objects would dominate.
# ruff: noqa: PTH110

import hashlib
import os
import re
from functools import lru_cache
from pathlib import Path

from heritage_retrieval.files import file_hash

PAGE_MARK = "#page="
_PAGE = re.compile(rf"(.+){PAGE_MARK}([1-9]\d{{0,8}})", re.DOTALL)


def page_address(path: str, page: int) -> str:
    """`page` counts from 1, as a viewer does."""
    return f"{path}{PAGE_MARK}{page}"


def file_and_page(address: str | os.PathLike[str]) -> tuple[str, int | None]:
    """Return the file to open and the page, if one is named. A file of that very name wins."""
    address = os.fspath(address)
    paged = PAGE_MARK in address and _PAGE.fullmatch(address)
    return (paged[1], int(paged[2])) if paged and not os.path.exists(address) else (address, None)


def address_hash(address: Path) -> str:
    """Return the SHA-256 of a file, or for a page one made of that and the page's number."""
    file, page = file_and_page(address)
    if page is None:
        return file_hash(address)
    status = Path(file).stat()
    whole = _remembered_hash(file, (status.st_size, status.st_mtime_ns, status.st_ctime_ns))
    return hashlib.sha256(page_address(whole, page).encode()).hexdigest()


@lru_cache(maxsize=64)
def _remembered_hash(file: str, stamp: tuple[int, int, int]) -> str:
    return file_hash(Path(file))
