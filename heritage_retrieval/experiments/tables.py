"""Tables of finished runs, with mean and spread over seeds, as Markdown and LaTeX."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from statistics import fmean, stdev
from typing import Any, NamedTuple

from heritage_retrieval.metrics.scores import KS
from heritage_retrieval.names import printable

Record = dict[str, Any]
Methods = dict[str, list[Record]]
"""One data set's records by run name, a record for each seed."""

KEEPS_OLD = "*"
NOTE = (
    "Percent, as the mean ± standard deviation over seeds. Ranking is by plain cosine, and the "
    "top photo names the class; the style-aware columns add a closed-form head fitted on the "
    "gallery. Old classes are those of the first step. Forgetting is the mean fall in a step's "
    f"mAP by the end. {KEEPS_OLD} trains on old photos again."
)


class Spread(NamedTuple):
    mean: float | None
    deviation: float | None
    scale: int = 100

    def __str__(self) -> str:
        shown = [f"{self.scale * n:z.1f}" for n in (self.mean, self.deviation) if n is not None]
        return " ± ".join(shown) or "\N{EN DASH}"


class Table(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[str | int | Spread]]


def spread(records: Iterable[Record], *path: str | int, scale: int = 100) -> Spread:
    """Return the mean and sample deviation of the value at `path`, where it was measured."""
    found = [value for record in records if (value := at(record, *path)) is not None]
    return Spread(fmean(found) if found else None, stdev(found) if len(found) > 1 else None, scale)


def at(node: Any, *path: str | int) -> Any:
    for key in path:
        node = node[key]
    return node


def by_dataset(records: Iterable[Record]) -> dict[str, Methods]:
    grouped: dict[str, Methods] = defaultdict(lambda: defaultdict(list))
    for record in records:
        name = record["name"] + (f" {KEEPS_OLD}" if record["keeps_old_photos"] else "")
        grouped[record["dataset"]][name].append(record)
    return grouped


SUMMARY: dict[str, tuple[str | int, ...]] = {
    "Recall@1": ("metrics", "recall_at_k", "1"),
    "Recall@5": ("metrics", "recall_at_k", "5"),
    "mAP": ("metrics", "map"),
    "Old mAP": ("steps", -1, "old", "map"),
    "New mAP": ("steps", -1, "new", "map"),
    "Forgetting": ("forgetting", "map"),
    "Style-aware top-1": ("metrics_ranked", "accuracy"),
    "Style-aware mAP": ("metrics_ranked", "map"),
}
PER_CLASS: dict[str, tuple[str, ...]] = {
    "Accuracy": ("accuracy",),
    "Precision": ("precision",),
    "Recall": ("recall",),
    "F1": ("f1",),
    **{f"Recall@{k}": ("recall_at_k", str(k)) for k in KS},
    "mAP": ("map",),
}


def summary_table(methods: Methods) -> Table:
    rows: list[list[str | int | Spread]] = [
        [name, len(records), *(spread(records, *path) for path in SUMMARY.values())]
        for name, records in methods.items()
    ]
    return Table("Summary", ["Run", "Seeds", *SUMMARY], rows)


def time_table(methods: Methods) -> Table:
    rows: list[list[str | int | Spread]] = [
        [
            name,
            spread(records, "seconds", scale=1),
            spread(records, "steps", -1, "seconds", scale=1),
            records[0]["parameters"]["total"],
            records[0]["parameters"]["trainable"],
        ]
        for name, records in methods.items()
    ]
    header = ["Run", "All steps, s", "Last step, s", "Parameters", "Trainable"]
    return Table("Training time and size", header, rows)


def class_table(name: str, records: list[Record]) -> Table:
    rows: list[list[str | int | Spread]] = [
        [style, *(spread(records, "metrics", "per_style", style, *p) for p in PER_CLASS.values())]
        for style in records[0]["metrics"]["per_style"]
    ]
    return Table(f"Classes: {name}", ["Class", *PER_CLASS], rows)


def attribute_tables(methods: Methods) -> Iterator[Table]:
    for attribute in next(iter(methods.values()))[0]["attributes"]:
        paths = [("attributes", attribute, *SUMMARY[key][1:]) for key in list(SUMMARY)[:3]]
        rows: list[list[str | int | Spread]] = [
            [name, *(spread(records, *path) for path in paths)]
            for name, records in methods.items()
            if all(attribute in record["attributes"] for record in records)
        ]
        yield Table(f"Retrieval by {attribute}", ["Run", *list(SUMMARY)[:3]], rows)


def all_tables(methods: Methods) -> list[Table]:
    classes = [class_table(name, records) for name, records in methods.items()]
    return [summary_table(methods), time_table(methods), *attribute_tables(methods), *classes]


def markdown(dataset: str, table: Table) -> str:
    def escaped(text: str) -> str:
        return re.sub(r"([\\`*_\[\]<>|&#~$])", r"\\\1", text)

    header, *rows = (f"| {' | '.join(cells)} |" for cells in _cells(table, escaped))
    rule = "|---|" + "--:|" * (len(table.header) - 1)
    title = escaped(printable(f"{dataset}: {table.title}"))
    return "\n".join([f"## {title}", "", header, rule, *rows, ""])


_LATEX = str.maketrans(
    {
        **{sign: f"\\{sign}" for sign in "&%$#_{}"},
        # After a line break, a bare bracket or star would be read as its option.
        **{sign: f"{{{sign}}}" for sign in "[]*"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "±": r"$\pm$",
        "\N{EN DASH}": "--",
    }
)


def latex(dataset: str, table: Table) -> str:
    """Return a `table` float that needs no package."""

    def escaped(text: str) -> str:
        return text.translate(_LATEX)

    header, *rows = (" & ".join(cells) + r" \\" for cells in _cells(table, escaped))
    caption = escaped(printable(f"{dataset}: {table.title}"))
    start = [r"\begin{table}[htp]\centering\scriptsize", rf"\caption{{{caption}}}"]
    columns = rf"\begin{{tabular}}{{l{'r' * (len(table.header) - 1)}}}"
    body = [r"\hline", header, r"\hline", *rows, r"\hline"]
    return "\n".join([*start, columns, *body, r"\end{tabular}", r"\end{table}", ""])


def _cells(table: Table, escaped: Callable[[str], str]) -> list[list[str]]:
    rows: list[Sequence[object]] = [table.header, *table.rows]
    return [[escaped(printable(str(cell))) for cell in row] for row in rows]
