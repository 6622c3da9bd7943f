"""The columns of a manifest that a study retrieves by, beside the style."""

from collections import Counter

from heritage_retrieval.experiments.layouts import LabelledPhoto
from heritage_retrieval.experiments.study import Protocol
from heritage_retrieval.names import name_key
from heritage_retrieval.sources.fields import (
    FIELDS,
    check_column,
    column_value,
    term,
    values,
)

_MOST_CATEGORIES = 50
_PHOTOS_PER_CATEGORY = 4
_NOT_VISIBLE = {
    "split",
    *(t for field, names in FIELDS.items() if field != "period" for t in names),
}


def attribute_columns(
    labelled: list[LabelledPhoto], protocol: Protocol
) -> list[tuple[str, list[str]]]:
    """Return the categorical columns. A cell with several values counts as blank."""
    headers = sorted({header for photo in labelled for header in photo.metadata})

    def cells(name: str) -> list[str]:
        found = (values(column_value(photo.metadata, name) or "") for photo in labelled)
        return [cell[0] if len(cell) == 1 else "" for cell in found]

    if protocol.attributes != "auto":
        for name in protocol.attributes:
            check_column(name, headers)
        return [(name, cells(name)) for name in protocol.attributes]
    columns = [(name, cells(name)) for name in headers if term(name) not in _NOT_VISIBLE]
    return [(name, column) for name, column in columns if _is_categorical(column)]


def _is_categorical(cells: list[str]) -> bool:
    counts = Counter(name_key(cell) for cell in cells if cell)
    return 2 <= len(counts) <= min(_MOST_CATEGORIES, counts.total() / _PHOTOS_PER_CATEGORY)
