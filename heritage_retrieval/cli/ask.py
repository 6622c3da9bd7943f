"""Commands that ask a collection: query, report and status."""

from pathlib import Path
from typing import Annotated

import typer

from heritage_retrieval.cli import options as opt
from heritage_retrieval.cli.console import present, warn, warn_skipped
from heritage_retrieval.cli.tables import show_answers, show_report, show_status

app = typer.Typer()


@app.command()
def query(
    context: typer.Context,
    photos: Annotated[list[str], typer.Argument(help="Photos, or folders of them.")],
    k: Annotated[int, typer.Option("-k", "--k", help="How many matches to list.")] = 10,
    rank: opt.RankName = "style",
    style: Annotated[
        list[str] | None, typer.Option(help="List only photos of this style. Repeatable.")
    ] = None,
    where: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN=VALUE", help="List only photos with this value. Repeatable."),
    ] = None,
    sheet: Annotated[
        Path | None, typer.Option(metavar="OUT.png", help="Draw each photo beside its matches.")
    ] = None,
    collection: opt.Where = None,
    as_json: opt.AsJson = False,
) -> None:
    """Name each photo's style, or say that it is unknown, and list the closest photos.

    Examples:
      heritage query photo.jpg
      heritage query photo.jpg -k 5 --where era=Ayutthaya --sheet matches.png
    """
    with opt.opened(context, collection) as opened:
        answers = opened.query(
            photos, k, rank=rank, styles=style or (), where=where or (), on_skip=warn_skipped
        )
    if sheet:
        from heritage_retrieval.reports.sheet import draw_sheet, rows_for

        for line in (*draw_sheet(rows_for(answers), sheet), f"Wrote {sheet}"):
            warn(line)
    present(answers, show_answers, as_json)


@app.command()
def report(
    context: typer.Context,
    test: Annotated[
        Path | None,
        typer.Argument(help="A folder of styles or a catalogue. Without it: leave-one-out."),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Also write CSV, JSON and an HTML page.")
    ] = None,
    rank: opt.RankName = "style",
    encoding: opt.Encoding = None,
    path_column: opt.PathColumn = None,
    style_column: opt.StyleColumn = None,
    photos: opt.Photos = None,
    separator: opt.Separator = "|",
    column: opt.Column = None,
    sheet: opt.Sheet = None,
    collection: opt.Where = None,
    as_json: opt.AsJson = False,
) -> None:
    """Measure precision, recall, F1 and Recall@K for each style.

    Examples:
      heritage report
      heritage report test-photos/ --out report/
    """
    with opt.opened(context, collection) as opened:
        result = opened.report(test, rank=rank, catalogue=opt.catalogue_options(context))
    if out:
        warn(f"Wrote {result.write(out)[0]}, with CSV and JSON beside it.")
    present(result, show_report, as_json)


@app.command()
def status(
    context: typer.Context, collection: opt.Where = None, as_json: opt.AsJson = False
) -> None:
    """Show what the collection holds."""
    with opt.opened(context, collection) as opened:
        present(opened.status(), show_status, as_json)
