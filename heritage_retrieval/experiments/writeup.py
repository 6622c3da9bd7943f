"""Write a study's finished runs as JSON, CSV, Markdown, LaTeX and one HTML page."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd
from markupsafe import Markup

from heritage_retrieval.experiments import paired, tables, typesetting
from heritage_retrieval.experiments.records import write_json
from heritage_retrieval.experiments.tables import Methods, Presentation, RunRecord, at, means
from heritage_retrieval.metrics.scores import KS
from heritage_retrieval.outputs import writing_together
from heritage_retrieval.rendering import pages
from heritage_retrieval.rendering.plots import bar_plot, confusion_plot, line_plot
from heritage_retrieval.sources.spreadsheet import write_table

_RUN = ("dataset", "name", "seed")


def write_up(
    records: list[RunRecord], look: Presentation, reference: str | None, out: Path
) -> None:
    tests = {
        name: paired.compared(methods, look.paired, reference, out)
        for name, methods in tables.by_dataset(records, look).items()
    }
    with writing_together(out) as staging:
        _write_files(records, look, tests, staging)


def _write_files(
    records: list[RunRecord], look: Presentation, tests: dict[str, paired.Comparisons], out: Path
) -> None:
    write_json(out / "results.json", {"runs": records})
    sheets: dict[str, Any] = {"results": partial(_runs, look), "classes": _classes, **look.sheets}
    sheets["paired"] = lambda _: paired.paired_sheet(tests)
    for name, rows_of in sheets.items():
        header, *rows = rows_of(records)
        write_table(out / f"{name}.csv", header, rows)
    datasets = tables.by_dataset(records, look)
    every = [
        (name, table)
        for name, runs in datasets.items()
        for table in tables.all_tables(runs, look, paired.paired_tables(tests[name]))
    ]
    markdown = [f"{look.legend}\n", *(typesetting.markdown(*pair) for pair in every)]
    pages.write_text(out / "results.md", "\n".join(markdown))
    latex = [
        f"% Needs \\usepackage{{graphicx}}. {look.legend}\n",
        *(typesetting.latex(*pair) for pair in every),
    ]
    pages.write_text(out / "results.tex", "\n".join(latex))
    loaders = [
        jinja2.PackageLoader(f"heritage_retrieval.{p}") for p in ("experiments", "rendering")
    ]
    page = pages.TEMPLATES.overlay(loader=jinja2.ChoiceLoader(loaders)).get_template("study.html")
    sections = {name: _section(methods, look, tests[name]) for name, methods in datasets.items()}
    pages.write_text(out / "results.html", page.render(sections=sections, look=look))


def _runs(look: Presentation, records: list[RunRecord]) -> Iterator[Sequence[Any]]:
    plain = (*_RUN, *look.marks, "seconds")
    yield [*plain, *look.summary]
    for record in records:
        yield [*(record[key] for key in plain), *(at(record, *p) for p in look.summary.values())]


def _classes(records: list[RunRecord]) -> Iterator[Sequence[Any]]:
    yield [*_RUN, "class", "support", *tables.PER_CLASS]
    for record in records:
        for style, scores in record["metrics"]["per_style"].items():
            measures = (at(scores, *path) for path in tables.PER_CLASS.values())
            yield [*tables.identity(record), style, scores["support"], *measures]


def _section(methods: Methods, look: Presentation, tests: paired.Comparisons) -> dict[str, Any]:
    sample = next(iter(methods.values()))[0]
    at_k = {k: means(methods, "metrics", "recall_at_k", str(k)) for k in KS}
    recalls = {name: {k: at_k[k][name] for k in KS} for name in methods}
    return {
        "sample": sample,
        "remarks": look.remarks(sample),
        "tables": [tables.summary_table(methods, look), *look.tables(methods)],
        "plots": {
            "Mean average precision": bar_plot({"mAP": means(methods, "metrics", "map")}, "mAP"),
            "Recall@K": line_plot(recalls, "K", "Recall@K"),
            **look.plots(methods),
        },
        "times": tables.time_table(methods, look),
        "paired": {
            "tables": paired.paired_tables(tests),
            "note": paired.NOTE,
            "left_out": tests.left_out,
        },
        "methods": [
            (
                name,
                look.run_plots(records),
                tables.class_table(name, records),
                *_class_plots(records),
            )
            for name, records in methods.items()
        ],
    }


def _class_plots(records: list[RunRecord]) -> tuple[Markup, Markup]:
    """Return the bars of each class, and the confusion matrix summed over seeds."""
    classes = tables.by_class(records)
    styles = list(classes)
    cells = pd.DataFrame([cell for record in records for cell in record["metrics"]["confusion"]])
    summed = cells.pivot_table("count", "predicted", "true", aggfunc="sum", fill_value=0)
    counts = summed.reindex(index=styles, columns=styles, fill_value=0).to_numpy()
    bars = {
        label: means(classes, *path) for label, path in tables.PER_CLASS.items() if label != "mAP"
    }
    return bar_plot(bars, "Each class"), confusion_plot(styles, counts)
