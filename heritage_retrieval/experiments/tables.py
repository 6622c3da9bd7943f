"""Tables of finished runs, with mean and spread over seeds."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import pandas as pd
from markupsafe import Markup

from heritage_retrieval.metrics.scores import KS

RunRecord = dict[str, Any]
Methods = dict[str, list[RunRecord]]
"""One data set's records by run name, a record for each seed."""

Columns = Mapping[str, tuple[str | int, ...]]
"""Each column's heading, and the path of its value in a record."""

PAIRED = {"Top-1": "correct", "mAP": "average_precision"}


class Spread(NamedTuple):
    mean: float | None
    deviation: float | None
    scale: int = 100

    def __str__(self) -> str:
        shown = [f"{self.scale * n:z.1f}" for n in (self.mean, self.deviation) if n is not None]
        return " ± ".join(shown) or "\N{EN DASH}"


class ResultTable(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[str | int | Spread]]


@dataclass(frozen=True)
class Presentation:
    """What a kind of study adds to the tables, plots and files that every study has."""

    title: str
    note: str
    summary: Columns
    """Fractions, shown as percent."""
    marks: Mapping[str, str] = field(default_factory=dict)
    """For a key of the records, the sign that follows a run's name where its value is true."""
    times: Columns = field(default_factory=lambda: {"Seconds": ("seconds",)})
    remarks: Callable[[RunRecord], Mapping[str, Sequence[str]]] = lambda _: {}
    """Titled lists to show under a data set's heading, from one of its records."""
    tables: Callable[[Methods], Iterable[ResultTable]] = lambda _: ()
    plots: Callable[[Methods], Mapping[str, Markup]] = lambda _: {}
    run_plots: Callable[[list[RunRecord]], Mapping[str, Markup]] = lambda _: {}
    """Plots by caption for one run, from the records of its seeds."""
    paired: Mapping[str, str] = field(default_factory=PAIRED.copy)
    """The measures to test, each with its column in the files of queries."""
    sheets: Mapping[str, Callable[[list[RunRecord]], Iterator[Sequence[Any]]]] = field(
        default_factory=dict
    )
    """Further CSV files by name. Each function yields the header and then the rows."""

    @property
    def legend(self) -> str:
        return f"Percent, as the mean ± standard deviation over seeds. {self.note}"


def spreads(
    groups: Mapping[Any, list[RunRecord]], paths: Iterable[Sequence[str | int]], scale: int = 100
) -> dict[Any, list[Spread]]:
    """Return each group's mean and sample deviation at each path, where it was measured."""
    paths = list(paths)
    cells = [[at(r, *path) for path in paths] for records in groups.values() for r in records]
    index = pd.RangeIndex(len(groups)).repeat([len(records) for records in groups.values()])
    grouped = pd.DataFrame(cells, index, dtype=float).groupby(level=0)
    middles, deviations = (
        frame.astype(object).where(frame.notna(), None).to_numpy()
        for frame in (grouped.mean(), grouped.std())
    )
    return {
        name: [Spread(mean, deviation, scale) for mean, deviation in zip(*row, strict=True)]
        for name, *row in zip(groups, middles, deviations, strict=True)
    }


def spread_table(title: str, first: str, groups: Methods, columns: Columns) -> ResultTable:
    found = spreads(groups, columns.values())
    return ResultTable(title, [first, *columns], [[name, *row] for name, row in found.items()])


def at(node: Any, *path: str | int) -> Any:
    for key in path:
        node = node[key]
    return node


def means(groups: Mapping[Any, list[RunRecord]], *path: str | int) -> dict[Any, float | None]:
    return {name: row[0].mean for name, row in spreads(groups, [path]).items()}


def by_class(records: list[RunRecord]) -> Methods:
    """Return each class's scores, one for each seed."""
    scores = [record["metrics"]["per_style"] for record in records]
    return {style: [of_seed[style] for of_seed in scores] for style in scores[0]}


def identity(record: RunRecord) -> list[Any]:
    return [record["dataset"], record["name"], record["seed"]]


def by_dataset(records: Iterable[RunRecord], look: Presentation) -> dict[str, Methods]:
    grouped: dict[str, Methods] = defaultdict(lambda: defaultdict(list))
    for record in records:
        marks = [sign for key, sign in look.marks.items() if record[key]]
        part = " (validation)" if record["protocol"]["queries"] == "validation" else ""
        grouped[record["dataset"] + part][" ".join([record["name"], *marks])].append(record)
    return grouped


RETRIEVAL: Columns = {
    "Recall@1": ("metrics", "recall_at_k", "1"),
    "Recall@5": ("metrics", "recall_at_k", "5"),
    "mAP": ("metrics", "map"),
}
PER_CLASS: dict[str, tuple[str, ...]] = {
    "Accuracy": ("accuracy",),
    "Precision": ("precision",),
    "Recall": ("recall",),
    "F1": ("f1",),
    **{f"Recall@{k}": ("recall_at_k", str(k)) for k in KS},
    "mAP": ("map",),
}


def summary_table(methods: Methods, look: Presentation) -> ResultTable:
    rows: list[list[str | int | Spread]] = [
        [name, len(methods[name]), *row]
        for name, row in spreads(methods, look.summary.values()).items()
    ]
    return ResultTable("Summary", ["Run", "Seeds", *look.summary], rows)


def time_table(methods: Methods, look: Presentation) -> ResultTable:
    rows: list[list[str | int | Spread]] = [
        [name, *row, *(methods[name][0]["parameters"][key] for key in ("total", "trainable"))]
        for name, row in spreads(methods, look.times.values(), scale=1).items()
    ]
    header = ["Run", *look.times, "Parameters", "Trainable"]
    return ResultTable("Training time and size", header, rows)


def class_table(name: str, records: list[RunRecord]) -> ResultTable:
    return spread_table(f"Classes: {name}", "Class", by_class(records), PER_CLASS)


def all_tables(
    methods: Methods, look: Presentation, paired: list[ResultTable]
) -> list[ResultTable]:
    classes = [class_table(name, records) for name, records in methods.items()]
    return [
        summary_table(methods, look),
        time_table(methods, look),
        *look.tables(methods),
        *paired,
        *classes,
    ]
