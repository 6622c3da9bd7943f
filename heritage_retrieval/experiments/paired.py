"""Test each run of a data set against one reference run, query by query."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from heritage_retrieval.experiments.queries import read_queries
from heritage_retrieval.experiments.significance import Paired, holm, paired_test
from heritage_retrieval.experiments.tables import Methods, ResultTable, RunRecord, Spread

NOTE = (
    "Each query's score is its mean over the seeds, and the views of one site count as one piece "
    "of evidence. A corrected p under 0.05 says that other photos would be unlikely to undo the "
    "difference. Other seeds still might."
)


class Comparison(NamedTuple):
    name: str
    measure: str
    test: Paired
    corrected_p: float


class Comparisons(NamedTuple):
    reference: str
    tests: list[Comparison]
    left_out: list[str]
    """Runs whose queries are not on file, or are not those of the reference."""


def compared(
    methods: Methods, measures: Mapping[str, str], reference: str | None, out: Path
) -> Comparisons:
    """Without a finished `reference`, the first run with its queries on file takes its place."""
    runs = {records[0]["name"]: records for records in methods.values()}
    columns = ["site", *measures.values()]
    read = {name: _mean_over_seeds(records, columns, out) for name, records in runs.items()}
    scores = {name: frame for name, frame in read.items() if frame is not None}
    if reference is None or reference not in scores:
        reference = next(iter(scores), "")
    names = [n for n in scores if runs[n][0]["data"]["hash"] == runs[reference][0]["data"]["hash"]]
    tests = {}
    for name in (name for name in names if name != reference):
        differences = scores[name] - scores[reference]
        sites = scores[reference]["site"].to_numpy(int)
        for measure, column in measures.items():
            tests[name, measure] = paired_test(differences[column].to_numpy(), sites)
    corrected = holm([test.p for test in tests.values()])
    return Comparisons(
        reference,
        [
            Comparison(*key, test, p)
            for (key, test), p in zip(tests.items(), corrected, strict=True)
        ],
        [name for name in runs if name not in names],
    )


def paired_tables(found: Comparisons) -> list[ResultTable]:
    """Return a table for each measure."""
    header = ["Run", "Difference", "95% from", "to", "Sites", "p", "Corrected p"]
    rows: dict[str, list] = {}
    for name, measure, test, corrected in found.tests:
        points = [Spread(value, None) for value in (test.difference, test.low, test.high)]
        chances = ["< 0.001" if p < 0.001 else f"{p:.3f}" for p in (test.p, corrected)]
        rows.setdefault(measure, []).append([name, *points, test.sites, *chances])
    return [
        ResultTable(f"Paired tests of {measure} against {found.reference}", header, lines)
        for measure, lines in rows.items()
    ]


def paired_sheet(by_dataset: Mapping[str, Comparisons]) -> Iterator[Sequence[Any]]:
    yield ["dataset", "name", "reference", "measure", *Paired._fields, "corrected_p"]
    for dataset, found in by_dataset.items():
        for name, measure, test, corrected in found.tests:
            yield [dataset, name, found.reference, measure, *test, corrected]


def _mean_over_seeds(
    records: list[RunRecord], columns: list[str], out: Path
) -> pd.DataFrame | None:
    frames = []
    for record in records:
        frame = read_queries(out / record["queries"], columns) if record.get("queries") else None
        if (
            frame is None
            or len(frame) != record["metrics"]["queries"]
            or frame.isna().any(axis=None)
        ):
            return None
        frames.append(frame)
    return pd.concat(frames).groupby(level=0).mean()
