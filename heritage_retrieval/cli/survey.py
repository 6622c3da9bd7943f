"""The commands of a survey: what to label, and one answer for each monument."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from heritage_retrieval.cli import options as opt
from heritage_retrieval.cli.console import present, warn, warn_all_skipped
from heritage_retrieval.cli.show.verdicts import show_prompts, show_verdicts
from heritage_retrieval.sources.listing import Skipped

app = typer.Typer()


@app.command()
def classify(
    context: typer.Context,
    paths: Annotated[
        list[str] | None,
        typer.Argument(help="Folders with a subfolder for each monument, photos or catalogues."),
    ] = None,
    field: opt.Field = "style",
    by: Annotated[
        Literal["site", "photo"], typer.Option(help="Answer for each monument, or each photo.")
    ] = "site",
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write a .csv, .xlsx or .html sheet.")
    ] = None,
    collection: opt.Where = None,
    as_json: opt.AsJson = False,
) -> None:
    """Give one answer for each monument. Without a path: for the photos that lack a value.

    Examples:
      heritage classify fieldwork/ --out survey.html
      heritage classify --field period
    """
    skipped: list[Skipped] = []
    with opt.opened(context, collection) as opened:
        verdicts = opened.classify(paths or (), field=field, by=by, out=out, on_skip=skipped.append)
    warn_all_skipped(skipped)
    if out:
        warn(f"Wrote {out}")
    present(verdicts, show_verdicts, as_json)


@app.command()
def suggest(
    context: typer.Context,
    n: Annotated[int, typer.Option("-n", help="How many photos to list.")] = 10,
    collection: opt.Where = None,
    as_json: opt.AsJson = False,
) -> None:
    """List the unlabelled photos whose labels would teach most.

    Example: heritage suggest -n 5
    """
    with opt.opened(context, collection) as opened:
        prompts = opened.suggest(n)
    present(prompts, show_prompts, as_json)
