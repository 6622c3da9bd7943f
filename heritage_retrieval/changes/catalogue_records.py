"""Keep what each catalogue row says of a photo, beside the values that are on show."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache

from heritage_retrieval.images.addresses import file_and_page
from heritage_retrieval.names import name_key
from heritage_retrieval.sources.fields import column_value
from heritage_retrieval.sources.listing import Item
from heritage_retrieval.storage.records import SITE, Entry, Record


class Recorder:
    """Applies the rows of one `add`, asking the disk once about each earlier catalogue."""

    def __init__(self) -> None:
        self._has_catalogue: Callable[[str], bool] = cache(os.path.exists)

    def with_rows(self, entry: Entry, shown: Sequence[Item], rows: Sequence[Item]) -> Entry:
        """Return the entry with a record for each of `rows`, and the values of `shown` on show."""
        if not rows:
            return entry
        old = records_of(entry)
        gone = [record for record in old if self._is_replaced(record, rows)]
        earlier = overlaid({}, (record.cells for record in gone))
        new = [Record(row.source, row.path, overlaid(earlier, [_cells(row)])) for row in rows]
        records = [*(record for record in old if record not in gone), *new]
        cells = overlaid(entry.catalogued, map(_cells, shown))
        changed = entry._replace(records=tuple(sorted(records, key=lambda record: record[:2])))
        return with_values(changed, cells, entry.folder_site)

    def _is_replaced(self, record: Record, rows: Sequence[Item]) -> bool:
        """A record stands for as long as its own catalogue and file may still mean it."""
        own = [row for row in rows if row.source == record.source]
        if not own and self._has_catalogue(record.source):
            return False
        same_file = any(row.path == record.path for row in own or rows)
        return same_file or not os.access(file_and_page(record.path)[0], os.F_OK)


def records_of(entry: Entry) -> tuple[Record, ...]:
    """Metadata from format 1 counts as one record, of a catalogue that is gone."""
    if entry.records or not entry.catalogued:
        return entry.records
    return (Record("", entry.path, entry.catalogued),)


def with_values(entry: Entry, cells: Mapping[str, str], folder_site: str) -> Entry:
    """Put the cells that are not blank on show, with the folder's site unless they name one."""
    shown = {header: text for header, text in cells.items() if text}
    if not folder_site or column_value(shown, SITE):
        return entry._replace(metadata=shown, folder_site="")
    site = folder_site.rpartition("/")[2]
    return entry._replace(metadata=shown | {SITE: site}, folder_site=folder_site)


def overlaid(cells: Mapping[str, str], later: Iterable[Mapping[str, str]]) -> Mapping[str, str]:
    """Later cells replace the columns that they have, blank ones too. The others stay."""
    new: dict[str, str] = {}
    for row in later:
        new |= {header: text or new.get(header, "") for header, text in row.items()}
    if not cells:
        return new
    replaced = set(map(name_key, new))
    return {
        header: text for header, text in cells.items() if name_key(header) not in replaced
    } | new


def _cells(row: Item) -> dict[str, str]:
    return {**row.metadata, **dict.fromkeys(row.blank, "")}
