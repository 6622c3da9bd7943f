"""What a classical study adds to the write-up: precision and recall by the length of the list."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

from markupsafe import Markup

from heritage_retrieval.experiments.classical.settings import LENGTHS
from heritage_retrieval.experiments.tables import (
    Methods,
    Presentation,
    ResultTable,
    RunRecord,
    identity,
    means,
    spread_table,
)
from heritage_retrieval.rendering.plots import line_plot


def _tables(methods: Methods) -> list[ResultTable]:
    columns = {
        f"{measure[0].upper()}@{k}": ("curve", str(k), measure)
        for measure, k in product(("precision", "recall"), LENGTHS)
    }
    return [spread_table("Precision and recall by the length of the list", "Run", methods, columns)]


def _plots(methods: Methods) -> dict[str, Markup]:
    curves: dict[str, dict[float, float | None]] = {name: {} for name in methods}
    for k in LENGTHS[::-1]:  # Of lists with the same recall, the shortest is drawn.
        recall, precision = (means(methods, "curve", str(k), m) for m in ("recall", "precision"))
        for name, curve in curves.items():
            curve[round(100 * (recall[name] or 0), 1)] = precision[name]
    title = f"Precision against recall, for {LENGTHS[0]} to {LENGTHS[-1]} results"
    return {title: line_plot(curves, "Recall, %", "Precision")}


def _curves(records: list[RunRecord]) -> Iterator[Sequence[Any]]:
    yield ["dataset", "name", "seed", "paper_protocol", "results", "precision", "recall", "f"]
    for record in records:
        for k, scores in record["curve"].items():
            yield [*identity(record), record["paper_protocol"], int(k), *scores.values()]


PRESENTATION = Presentation(
    title="Colour and texture retrieval",
    note=(
        'The query is classified, and its class is ranked first; "nearest" has no classifier. '
        "Precision, recall and F are those of the top results: 10 in the colour study and 8 in "
        "the texture study, unless set otherwise. † follows the colour paper's protocol, in which "
        "every query is also a training photo, so it overstates what a new photo gets."
    ),
    summary={
        "Accuracy": ("metrics", "accuracy"),
        "Precision": ("top", "precision"),
        "Recall": ("top", "recall"),
        "F": ("top", "f"),
        "mAP": ("metrics", "map"),
    },
    marks={"paper_protocol": "†"},
    times={
        "Describing and fitting, s": ("seconds",),
        "Fitting, s": ("fitting_seconds",),
        "Memory need, MB": ("fitting_mb",),
        "One query, ms": ("query_ms",),
    },
    remarks=lambda record: {"Top results": [str(record["protocol"]["top"])]},
    tables=_tables,
    plots=_plots,
    sheets={"curves": _curves},
)
