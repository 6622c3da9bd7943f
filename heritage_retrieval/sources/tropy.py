"""Turn Tropy's export, which has one item a row, into one photo a row."""

from heritage_retrieval.sources.columns import Table
from heritage_retrieval.sources.fields import term
from heritage_retrieval.sources.rows import Row

_PATH = "https://tropy.org/v1/tropy#path"


def one_photo_a_row(table: Table) -> Table:
    """Repeat an item's cells for each of its photos, whose own columns become `photo:NAME`."""
    starts = [i for i, name in enumerate(table.header) if name == _PATH]
    if not starts:
        return table
    first, end = [*starts, len(table.header)][:2]
    width = end - first
    own = [f"photo:{term(name)}" for name in table.header[first + 1 : end]]
    rows = []
    for number, cells, *_ in table.rows:
        groups = [cells[start : start + width] for start in range(first, len(cells), width)]
        for group in [group for group in groups if any(group)] or [[]]:
            rows.append(Row(number, cells[:first] + group + [""] * (width - len(group))))
    return Table([*table.header[:first], "path", *own], rows)
