"""The rows that every kind of catalogue file is read into, and the limit on its size."""

from collections.abc import Mapping
from typing import NamedTuple

from heritage_retrieval.errors import InputError

MAX_BYTES = 500_000_000
"""For a text file, and for a workbook once unzipped."""
SAVE_AS = "Save it as xlsx or CSV UTF-8."


class Row(NamedTuple):
    number: int
    """As a spreadsheet shows it."""
    cells: list[str]
    links: Mapping[int, str] = {}
    """Where the cells that are hyperlinks lead, by column."""
    unsaved: Mapping[int, str] = {}
    """The names, such as "B3", of formulas that were saved without their result, by column."""


def check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(
            f"its {size // 10**6:,} MB are past the limit of {MAX_BYTES // 10**6} MB for a "
            "catalogue. Split it, and add the parts one after another."
        )
