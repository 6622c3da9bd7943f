"""Results as pandas tables."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pandas import DataFrame


def frame(rows: Iterable[Mapping[str, Any]], columns: Sequence[str]) -> "DataFrame":
    """Return a table that starts with `columns`, even if it is empty.

    Further keys follow, and a nested one is named as in "metadata.era".

    Raises:
        InputError: pandas is not installed.
    """
    from heritage_retrieval.extras import require_extra

    require_extra("notebook", "`to_frame`")
    import pandas as pd

    table = pd.json_normalize([dict(row) for row in rows])
    return table.reindex(columns=[*columns, *table.columns.difference(columns, sort=False)])
