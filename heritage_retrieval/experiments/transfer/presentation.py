"""What a transfer study adds to the write-up: each run's conditions and its training curves."""

from collections.abc import Iterator, Sequence
from typing import Any

from markupsafe import Markup

from heritage_retrieval.experiments.tables import (
    Methods,
    Presentation,
    ResultTable,
    RunRecord,
    identity,
    means,
)
from heritage_retrieval.metrics.scores import KS
from heritage_retrieval.rendering.plots import bar_plot, line_plot

_CURVES = {
    "loss": "Training loss",
    "validation_loss": "Validation loss",
    "validation_accuracy": "Validation accuracy",
}


def _conditions(methods: Methods) -> Iterator[ResultTable]:
    thresholds = means(methods, "threshold", "cosine")
    rows: list[list[Any]] = [
        [
            name,
            *(records[0]["data"][part] for part in ("gallery", "validation", "queries")),
            ", ".join(str(len(record["epochs"])) for record in records),
            records[0]["weights"],
            f"{thresholds[name]:z.3f}",
            "{processor}, {device}, threads: {threads}".format(**records[0]["hardware"]),
        ]
        for name, records in methods.items()
    ]
    header = ["Run", "Training", "Validation", "Queries", "Epochs", "Weights", "Threshold"]
    yield ResultTable("Photos, epochs and weights", [*header, "Hardware"], rows)


def _plots(methods: Methods) -> dict[str, Markup]:
    plots = {"Accuracy": bar_plot({"Accuracy": means(methods, "metrics", "accuracy")}, "Accuracy")}
    for key, label in _CURVES.items():
        series = {
            name: {number: epoch[key] for number, epoch in enumerate(records[0]["epochs"], 1)}
            for name, records in methods.items()
        }
        fractions = key == "validation_accuracy"
        plots[f"{label}, first seed"] = line_plot(series, "Epoch", label, fractions=fractions)
    return plots


def _epochs(records: list[RunRecord]) -> Iterator[Sequence[Any]]:
    keys = ["rate", *_CURVES]
    yield ["dataset", "name", "seed", "epoch", *keys]
    for record in records:
        for number, epoch in enumerate(record["epochs"], 1):
            yield [*identity(record), number, *(epoch[key] for key in keys)]


PRESENTATION = Presentation(
    title="Transfer baselines",
    note=(
        "Accuracy is the classifier's. Retrieval ranks the training photos by the cosine of the "
        "penultimate layer. Precision and recall are those of returning every photo above a "
        "threshold chosen on the validation photos. † starts from random weights instead of "
        "ImageNet's. ‡ uses only some photos of each class."
    ),
    summary={
        "Accuracy": ("metrics", "accuracy"),
        **{f"Recall@{k}": ("metrics", "recall_at_k", str(k)) for k in KS},
        "mAP": ("metrics", "map"),
        "Precision": ("threshold", "precision"),
        "Recall": ("threshold", "recall"),
    },
    marks={"untransferred": "†", "capped": "‡"},
    tables=_conditions,
    plots=_plots,
    sheets={"epochs": _epochs},
)
