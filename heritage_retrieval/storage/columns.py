"""A revision's metadata by column, so that each distinct cell is looked at only once."""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from heritage_retrieval.arrays import Ints, Mask
from heritage_retrieval.sources.fields import column_value
from heritage_retrieval.sources.splits import key_of_site
from heritage_retrieval.storage.column_cache import ColumnCache


class Column(NamedTuple):
    """The photo at position i has the text `texts[codes[i]]`. Code 0 is the blank."""

    codes: Ints
    texts: list[str]

    def where(self, test: Callable[[str], object]) -> Mask:
        return np.array([bool(test(text)) for text in self.texts])[self.codes]

    def mapped(self, change: Callable[[str], str | None]) -> "Column":
        """Change each text. Equal results get one code."""
        numbers = {"": 0}
        new = [numbers.setdefault(change(text) or "", len(numbers)) for text in self.texts[1:]]
        return Column(np.array([0, *new], np.int32)[self.codes], list(numbers))


class Catalogue:
    def __init__(self, roster: ColumnCache) -> None:
        self.roster = roster
        self._columns: dict[str, Column] = {}

    def column(self, header: str) -> Column:
        if header not in self._columns:
            self._columns[header] = self._column(header)
        return self._columns[header]

    def _column(self, header: str) -> Column:
        photos, codes, texts = self.roster.cells(header)
        members = self.roster.members["photo"]
        by_photo = np.zeros(members.max(initial=0) + 1, np.int32)
        by_photo[photos] = codes + 1
        return Column(by_photo[members], ["", *texts])

    def headers(self) -> list[str]:
        return [header for header in self.roster.headers if self.column(header).codes.any()]

    def field(self, name: str) -> Column:
        """Return what `column_value` gives for each photo."""
        codes, texts = np.zeros(len(self.roster.members), np.int32), [""]
        headers = {header: header for header in self.roster.headers}
        while header := column_value(headers, name):
            column = self.column(headers.pop(header))
            codes = np.where((codes == 0) & (column.codes > 0), column.codes + len(texts), codes)
            texts += column.texts
        return Column(codes, texts)

    @cached_property
    def sites(self) -> Column:
        """Each photo's `site_key`."""
        return self.field("site").mapped(key_of_site)
