"""What happened to each query of a run, kept as a CSV file."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from heritage_retrieval.experiments.dataset import Dataset
from heritage_retrieval.metrics.scores import Outcomes
from heritage_retrieval.sources.spreadsheet import write_table

Queries = dict[str, Sequence[object]]
"""Columns by name, with a row for each query."""


def query_columns(dataset: Dataset, plain: Outcomes, ranked: Outcomes | None = None) -> Queries:
    """Tabulate the outcomes of all queries. Those of the style-aware order end in `_ranked`."""
    rows = np.flatnonzero(dataset.is_query)
    columns: Queries = {
        # A photo of CIFAR has no file, and goes by its row.
        "photo": [
            p if isinstance(p := dataset.photos[row], Path) else row for row in rows.tolist()
        ],
        "site": dataset.sites[rows].tolist(),
        "style": [dataset.styles[index] for index in plain.truth],
    }
    for ending, outcomes in (("", plain), ("_ranked", ranked)):
        if outcomes is not None:
            columns |= {
                f"predicted{ending}": [dataset.styles[index] for index in outcomes.predicted],
                f"correct{ending}": (outcomes.predicted == outcomes.truth).astype(int).tolist(),
                f"first_hit{ending}": outcomes.first_hit.tolist(),
                f"average_precision{ending}": outcomes.average_precision.tolist(),
            }
    return columns


def write_queries(path: Path, columns: Queries) -> None:
    write_table(path, list(columns), zip(*columns.values(), strict=True))


def read_queries(path: Path, columns: Sequence[str]) -> pd.DataFrame | None:
    """Return these columns of numbers, or None if the file is gone or damaged."""
    try:
        return pd.read_csv(path, usecols=columns, dtype=float, encoding="utf-8-sig")
    except (OSError, ValueError):
        return None
