"""What a folder or catalogue holds, before any photo is decoded."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

NO_METADATA: Mapping[str, str] = {}


class Item(NamedTuple):
    """A file that may be a photo. Only the decoder can tell for sure."""

    path: str
    """Absolute and spelt as on disk; bytes that are not UTF-8 are surrogate escapes."""
    style: str | None
    metadata: Mapping[str, str]
    """The other non-empty cells of its catalogue row, by column name."""
    size: int
    mtime_ns: int
    blank: tuple[str, ...] = ()
    """The columns whose cells are empty. Adding the row again clears what they held."""


class Skipped(NamedTuple):
    path: str
    reason: str


class Listing(NamedTuple):
    """Every file of a source is in exactly one list. The order is the same on every run."""

    items: list[Item]
    skipped: list[Skipped]


def joined(parts: Sequence[Listing]) -> Listing:
    """Join listings. A file that two of them list alike counts once."""
    if len(parts) == 1:
        return parts[0]
    items = {(i.path, i.style, *i.metadata.items()): i for part in parts for i in part.items}
    skipped = dict.fromkeys(file for part in parts for file in part.skipped)
    return Listing(list(items.values()), list(skipped))
