"""What a comparison adds to the write-up: steps, forgetting and further attributes."""

from collections.abc import Iterator, Sequence
from typing import Any

from markupsafe import Markup

from heritage_retrieval.experiments.tables import (
    PAIRED,
    RETRIEVAL,
    Methods,
    Presentation,
    ResultTable,
    RunRecord,
    at,
    identity,
    means,
    spread_table,
)
from heritage_retrieval.rendering.plots import bar_plot, line_plot

_GROUPS = [(group, key) for group in ("all", "old", "new") for key in ("accuracy", "map")]


def _attribute_tables(methods: Methods) -> Iterator[ResultTable]:
    for attribute in next(iter(methods.values()))[0]["attributes"]:
        columns = {label: ("attributes", attribute, *path[1:]) for label, path in RETRIEVAL.items()}
        scored = {
            name: records
            for name, records in methods.items()
            if all(attribute in record["attributes"] for record in records)
        }
        yield spread_table(f"Retrieval by {attribute}", "Run", scored, columns)


def _plots(methods: Methods) -> dict[str, Markup]:
    last = len(next(iter(methods.values()))[0]["data"]["class_order"])

    def after_each_step(group: str) -> Markup:
        series = {}
        for name, records in methods.items():
            steps = list(zip(*(record["steps"] for record in records), strict=True))
            # A run that learns everything at once stands at the last step.
            numbered = dict(enumerate(map(list, steps), last - len(steps) + 1))
            series[name] = means(numbered, group, "map")
        return line_plot(series, "Step", f"mAP of {group} classes")

    return {
        "Old classes after each step": after_each_step("old"),
        "New classes after each step": after_each_step("new"),
        "Forgetting": bar_plot({"mAP": means(methods, "forgetting", "map")}, "Fall in mAP"),
        "Training time against retraining": bar_plot(
            {"last step": means(methods, "steps", -1, "seconds")},
            "Seconds for the last step; joint runs retrain on all",
            fractions=False,
        ),
    }


def _loss_plots(records: list[RunRecord]) -> dict[str, Markup]:
    """Draw each loss term of a run's first seed, with its epochs counted through all steps."""
    series: dict[str, dict[int, float | None]] = {}
    epochs, starts = 0, []
    for number, step in enumerate(records[0]["steps"], 1):
        if epochs and step.get("losses"):
            starts.append(f"Step {number} starts at epoch {epochs + 1}.")
        for terms in step.get("losses", []):
            epochs += 1
            for term, value in terms.items():
                series.setdefault(term, {})[epochs] = value
    if not series:
        return {}
    caption = " ".join(
        [f"Loss terms with their weights applied, seed {records[0]['seed']}.", *starts]
    )
    by_name = {term: series[term] for term in sorted(series, key=lambda t: (t != "loss", t))}
    return {caption: line_plot(by_name, "Epoch", "Loss", fractions=False)}


def _losses(records: list[RunRecord]) -> Iterator[Sequence[Any]]:
    yield ["dataset", "name", "seed", "step", "epoch", "term", "value"]
    for record in records:
        for number, step in enumerate(record["steps"], 1):
            for epoch, terms in enumerate(step.get("losses", []), 1):
                yield from ([*identity(record), number, epoch, *term] for term in terms.items())


def _steps(records: list[RunRecord]) -> Iterator[Sequence[Any]]:
    yield ["dataset", "name", "seed", "step", "photos", "seconds", *map("_".join, _GROUPS)]
    for record in records:
        for number, step in enumerate(record["steps"], 1):
            cost, measures = (step["photos"], step["seconds"]), (at(step, *p) for p in _GROUPS)
            yield [*identity(record), number, *cost, *measures]


PRESENTATION = Presentation(
    title="Comparison of methods",
    note=(
        "Ranking is by plain cosine, and the top photo names the class; the style-aware columns "
        "add a closed-form head fitted on the gallery. Old classes are those of the first step. "
        "Forgetting is the mean fall in a step's mAP by the end. * trains on old photos again."
    ),
    summary={
        **RETRIEVAL,
        "Old mAP": ("steps", -1, "old", "map"),
        "New mAP": ("steps", -1, "new", "map"),
        "Forgetting": ("forgetting", "map"),
        "Style-aware top-1": ("metrics_ranked", "accuracy"),
        "Style-aware mAP": ("metrics_ranked", "map"),
    },
    marks={"keeps_old_photos": "*"},
    times={"All steps, s": ("seconds",), "Last step, s": ("steps", -1, "seconds")},
    remarks=lambda record: {
        f"Step {n}": classes for n, classes in enumerate(record["data"]["class_order"], 1)
    },
    tables=_attribute_tables,
    plots=_plots,
    run_plots=_loss_plots,
    paired={**PAIRED, "Style-aware top-1": "correct_ranked"},
    sheets={"steps": _steps, "losses": _losses},
)
