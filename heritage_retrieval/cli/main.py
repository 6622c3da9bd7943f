"""Put the commands together, and turn errors into messages and exit codes."""

import gc
import io
import sys
from itertools import pairwise
from typing import Annotated

import typer

from heritage_retrieval.cli import (
    archives,
    ask,
    correct,
    demo,
    experiment,
    keep,
    learn,
    publish,
    serve,
    survey,
)
from heritage_retrieval.cli import options as opt
from heritage_retrieval.cli.console import warn
from heritage_retrieval.errors import HeritageError, InputError

_PLACES = ("-c", "--collection", "--to")

_GROUPS = [
    group.app for group in (demo, archives, learn, ask, survey, serve, publish, correct, keep)
]


def _version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(version("heritage-retrieval"))
        raise typer.Exit


def root(
    collection: opt.Where = None,
    version: Annotated[
        bool, typer.Option("--version", callback=_version, help="Print the version.")
    ] = False,
) -> None:
    """Photo search for cultural heritage that learns new styles without forgetting old ones.

    Start with `heritage demo`, or with `heritage add FOLDER` on one subfolder per style.
    """


def _assembled(groups: list[typer.Typer]) -> typer.Typer:
    whole = typer.Typer(
        name="heritage",
        callback=root,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for group in groups:
        whole.add_typer(group)
    return whole


app = _assembled(_GROUPS)
app.add_typer(experiment.app, name="experiment")


def _app_for(arguments: list[str]) -> typer.Typer:
    """Typer is slow to read every command's options, so it gets only the named one's group."""
    for group in _GROUPS:
        for command in group.registered_commands:
            if command.callback and [command.name or command.callback.__name__] == arguments[:1]:
                return _assembled([group])
    return app


def _refuse_stray_address(arguments: list[str]) -> None:
    """Anywhere else, the parser or the command would repeat it, password and all."""
    for option, argument in pairwise(["", *arguments]):
        if "postgres" in argument.lower() and "://" in argument:
            if option in _PLACES or argument.startswith(_PLACES):
                continue
            raise InputError("A database's address goes after --collection, or after copy --to.")


def main() -> None:
    gc.set_threshold(20_000)  # At the usual 700, importing sets off a hundred vain collections.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # Windows gives a file or pipe its old code page, which lacks most scripts.
            encoding = stream.encoding if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace")
    try:
        _refuse_stray_address(sys.argv[1:])
        _app_for(sys.argv[1:])()
    except (HeritageError, OSError) as error:
        warn(f"Error: {error}")
        sys.exit(1)
    finally:
        # Collecting every module's objects on the way out is a tenth of a query. Libraries that
        # are built with nanobind would report them as leaks.
        if sys.modules.keys().isdisjoint(("avalanche", "OpenImageIO")):
            gc.freeze()
