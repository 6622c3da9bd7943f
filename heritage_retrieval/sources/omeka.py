"""Join Omeka's export of items to its export of their files. Neither is whole without the other."""

from typing import NamedTuple

from heritage_retrieval.errors import InputError
from heritage_retrieval.sources.columns import Table
from heritage_retrieval.sources.fields import term

MEDIA_NUMBER = (
    "an Omeka media number, not a local file; export Media too, and give both to `heritage add`"
)


class _Shape(NamedTuple):
    """The headers that the Exports module of Omeka S, or the plugin of Omeka Classic, writes."""

    of_items: str
    """Only an export of items has it."""
    item_keys: tuple[str, ...]
    item_of_file: str
    original: str
    public: str


_CLASSIC = _Shape("files_count", ("id",), "item_id", "file_urls_original", "public")
_S = _Shape("o:media", ("@id", "o:id"), "o:item", "o:original_url", "o:is_public")


def joined(items: Table, files: Table) -> Table | None:
    """Return each file's row with its item's cells, or None unless the tables are such a pair.

    The file's own columns become `photo:NAME`. It is public only if both it and its item are.
    """
    shape = next((s for s in (_CLASSIC, _S) if _lists_items(items, s)), None)
    if shape is None or not _lists_files(files, shape):
        return None
    width = len(items.header)
    keys = [at for at, name in enumerate(items.header) if name in shape.item_keys]
    by_key = {row.cells[at]: row.cells[:width] for row in items.rows for at in keys}
    link, original = map(files.header.index, (shape.item_of_file, shape.original))
    own = [at for at in range(len(files.header)) if at not in (link, original)]
    rows = []
    for row in files.rows:
        item = list(by_key.get(row.cells[link], [""] * width))
        file = dict(zip(files.header, row.cells, strict=False))
        if shape.public in items.header and file.get(shape.public, "1") != "1":
            item[items.header.index(shape.public)] = file[shape.public]
        rows.append(row._replace(cells=[*item, row.cells[original], *(row.cells[i] for i in own)]))
    names = [f"photo:{term(files.header[at])}" for at in own]
    return Table([*items.header, "path", *names], rows)


def refuse_half_of_a_pair(table: Table) -> None:
    if _lists_items(table, _CLASSIC) and "path" not in table.header:
        missing = "items names no files. Export Files"
    elif _lists_files(table, _CLASSIC):
        missing = "files has no records. Export Items"
    else:
        return
    raise InputError(f"this Omeka export of {missing} too, and give both to `heritage add`.")


def media_left_out(table: Table, separator: str) -> str | None:
    """Return a note if the items have more media than the one whose thumbnail they name."""
    if not _lists_items(table, _S) or "path" in table.header or not separator:
        return None
    more = sum(cell.count(separator) for cell in table.column(table.header.index(_S.of_items)))
    if not more:
        return None
    return (
        f"An Omeka S export of items names only the first file of each, so it leaves out {more:,} "
        "more. Export Media too, and give both exports to `heritage add`."
    )


def _lists_items(table: Table, shape: _Shape) -> bool:
    return shape.of_items in table.header and any(key in table.header for key in shape.item_keys)


def _lists_files(table: Table, shape: _Shape) -> bool:
    return shape.item_of_file in table.header and shape.original in table.header
