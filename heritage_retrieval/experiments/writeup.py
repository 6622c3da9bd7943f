"""Write a study's finished runs as JSON, CSV, Markdown, LaTeX and one HTML page."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
from markupsafe import Markup

from heritage_retrieval.experiments import tables
from heritage_retrieval.experiments.tables import Methods, Record, at, spread
from heritage_retrieval.experiments.workshop import write_json
from heritage_retrieval.metrics.scores import KS
from heritage_retrieval.reports import pages
from heritage_retrieval.reports.plots import bar_plot, confusion_plot, line_plot
from heritage_retrieval.sources.spreadsheet import write_table

_RUN = ("dataset", "name", "seed")
_GROUPS = [(group, key) for group in ("all", "old", "new") for key in ("accuracy", "map")]


def write_up(records: list[Record], out: Path) -> None:
    write_json(out / "results.json", {"runs": records})
    for name, rows_of in {"results": _runs, "classes": _classes, "steps": _steps}.items():
        header, *rows = rows_of(records)
        write_table(out / f"{name}.csv", header, rows)
    datasets = tables.by_dataset(records)
    every = [(name, t) for name, methods in datasets.items() for t in tables.all_tables(methods)]
    markdown = [f"{tables.NOTE}\n", *(tables.markdown(*pair) for pair in every)]
    pages.write_text(out / "results.md", "\n".join(markdown))
    latex = [f"% {tables.NOTE}\n", *(tables.latex(*pair) for pair in every)]
    pages.write_text(out / "results.tex", "\n".join(latex))
    loaders = [jinja2.PackageLoader(f"heritage_retrieval.{p}") for p in ("experiments", "reports")]
    page = pages.TEMPLATES.overlay(loader=jinja2.ChoiceLoader(loaders)).get_template("study.html")
    sections = {name: _section(methods) for name, methods in datasets.items()}
    pages.write_text(out / "results.html", page.render(sections=sections, note=tables.NOTE))


def _runs(records: list[Record]) -> Iterator[Sequence[Any]]:
    plain = (*_RUN, "keeps_old_photos", "seconds")
    yield [*plain, *tables.SUMMARY]
    for record in records:
        yield [*(record[key] for key in plain), *(at(record, *p) for p in tables.SUMMARY.values())]


def _classes(records: list[Record]) -> Iterator[Sequence[Any]]:
    yield [*_RUN, "class", "support", *tables.PER_CLASS]
    for record in records:
        for style, scores in record["metrics"]["per_style"].items():
            measures = (at(scores, *path) for path in tables.PER_CLASS.values())
            yield [*(record[key] for key in _RUN), style, scores["support"], *measures]


def _steps(records: list[Record]) -> Iterator[Sequence[Any]]:
    yield [*_RUN, "step", "photos", "seconds", *map("_".join, _GROUPS)]
    for record in records:
        for number, step in enumerate(record["steps"], 1):
            cost, measures = (step["photos"], step["seconds"]), (at(step, *p) for p in _GROUPS)
            yield [*(record[key] for key in _RUN), number, *cost, *measures]


def _section(methods: Methods) -> dict[str, Any]:
    sample = next(iter(methods.values()))[0]
    last = len(sample["data"]["class_order"])

    def means(*path: str | int) -> dict[str, float | None]:
        return {name: spread(records, *path).mean for name, records in methods.items()}

    def after_each_step(group: str) -> Markup:
        # A run that learns everything at once stands at the last step.
        series = {
            name: {
                last - back: spread(records, "steps", -1 - back, group, "map").mean
                for back in range(len(records[0]["steps"]))
            }
            for name, records in methods.items()
        }
        return line_plot(series, "Step", f"mAP of {group} classes")

    at_k = {k: means("metrics", "recall_at_k", str(k)) for k in KS}
    recalls = {name: {k: at_k[k][name] for k in KS} for name in methods}
    seconds = {"last step": means("steps", -1, "seconds")}
    return {
        "sample": sample,
        "tables": [tables.summary_table(methods), *tables.attribute_tables(methods)],
        "plots": {
            "Mean average precision": bar_plot({"mAP": means("metrics", "map")}, "mAP"),
            "Recall@K": line_plot(recalls, "K", "Recall@K"),
            "Old classes after each step": after_each_step("old"),
            "New classes after each step": after_each_step("new"),
            "Forgetting": bar_plot({"mAP": means("forgetting", "map")}, "Fall in mAP"),
            "Training time against retraining": bar_plot(
                seconds, "Seconds for the last step; joint runs retrain on all", fractions=False
            ),
        },
        "times": tables.time_table(methods),
        "methods": [
            (tables.class_table(*pair), *_class_plots(pair[1])) for pair in methods.items()
        ],
    }


def _class_plots(records: list[Record]) -> tuple[Markup, Markup]:
    """Return the bars of each class, and the confusion matrix summed over seeds."""
    position = {style: i for i, style in enumerate(records[0]["metrics"]["per_style"])}
    counts = np.zeros((len(position), len(position)), np.int64)
    for record in records:
        for cell in record["metrics"]["confusion"]:
            counts[position[cell["predicted"]], position[cell["true"]]] += cell["count"]
    bars = {
        label: {s: spread(records, "metrics", "per_style", s, *path).mean for s in position}
        for label, path in tables.PER_CLASS.items()
        if label != "mAP"
    }
    return bar_plot(bars, "Each class"), confusion_plot(list(position), counts)
