"""The command that chooses what visitors see."""

from typing import Annotated

import typer

from heritage_retrieval.cli import options as opt
from heritage_retrieval.cli.console import present
from heritage_retrieval.cli.show.changes import show_published

app = typer.Typer()


@app.command()
def publish(
    context: typer.Context,
    where: Annotated[
        list[str] | None,
        typer.Option(
            metavar="COLUMN=VALUE",
            help="Publish the photos with this value, now and later. Repeats must all hold.",
        ),
    ] = None,
    everything: Annotated[
        bool, typer.Option("--all", help="Publish the photos that are in the collection now.")
    ] = False,
    nothing: Annotated[bool, typer.Option("--none", help="Publish nothing.")] = False,
    show: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN", help="Let visitors see this column. Repeatable."),
    ] = None,
    forget: Annotated[
        list[str] | None,
        typer.Option(metavar="CATALOGUE", help="Drop the records of one no longer in use."),
    ] = None,
    collection: opt.Where = None,
    as_json: opt.AsJson = False,
) -> None:
    """Choose the photos and columns that `serve --read-only` shows. Replaces the earlier choice.

    Examples:
      heritage publish --where public=yes --show title --show rights
      heritage publish --all
    """
    with opt.opened(context, collection) as opened:
        result = opened.publish(
            where=where or (), all=everything, none=nothing, show=show or (), forget=forget or ()
        )
    present(result, show_published, as_json)
