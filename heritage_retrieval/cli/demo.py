"""The whole loop, on drawn pagodas."""

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from heritage_retrieval.api import Collection
from heritage_retrieval.cli import options as opt
from heritage_retrieval.cli.console import present, progress_bars, say, warn
from heritage_retrieval.cli.show.answers import show_answers
from heritage_retrieval.cli.show.changes import show_added
from heritage_retrieval.cli.show.scores import show_report
from heritage_retrieval.errors import InputError
from heritage_retrieval.storage.location import is_address

app = typer.Typer()

_NOTICE = "These pagodas are synthetic drawings. Their scores say nothing about real photos."
_SEEDS = {"known": range(16), "test": range(100, 106)}


@app.command()
def demo(
    context: typer.Context,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="A new folder for it all. Default: a temporary one."),
    ] = None,
    encoder: opt.EncoderName = None,
    collection: opt.Where = None,
    as_json: opt.AsJson = False,
) -> None:
    """Draw pagodas in five Thai styles, then add, register, query and report on them."""
    from heritage_retrieval.demo.drawings import STYLES

    named = opt.named(context, collection)
    if named and is_address(named):
        raise InputError("The demo needs a new folder. `heritage copy` puts it in a database.")
    for place in (Path(given) for given in (out, named) if given):
        if place.is_file() or any(place.glob("*")):
            raise InputError(f"{place} is not empty. The demo needs a new folder.")
    out = out or Path(tempfile.mkdtemp(prefix="heritage-demo-"))
    home, newest = Path(named or out / "collection"), STYLES[-1]
    (warn if as_json else say)(_NOTICE)
    _draw(out)
    results: dict[str, Any] = {"synthetic": True, "folder": str(out), "collection": str(home)}

    def step(command: str, run: Callable[[Collection], Any], show: Callable[[Any], None]) -> None:
        if not as_json:
            print(f"\n$ heritage {command}", flush=True)
        with progress_bars() as progress:
            result = results[command.split()[0]] = run(Collection(home, progress=progress))
        if not as_json:
            show(result)

    photo = Path("test", newest, f"{_SEEDS['test'][0]}.jpg")
    step("add known", lambda c: c.add(out / "known", encoder=encoder), show_added)
    step(f"register '{newest}' new", lambda c: c.register(newest, out / "new"), show_added)
    step(f"query '{photo}' -k 5", lambda c: c.query(out / photo, 5), show_answers)
    step("report test --out report", lambda c: c.report(out / "test"), show_report)
    page = results["report"].write(out / "report")[0]

    def close(_: object) -> None:
        for line in ("", _NOTICE, f"Open {page}", f"Go on with: heritage status -c {home}"):
            say(line)

    present(results, close, as_json)


def _draw(out: Path) -> None:
    from heritage_retrieval.demo.drawings import STYLES, draw_pagoda

    for style in STYLES:
        for part, seeds in _SEEDS.items():
            folder = out / "new" if (part, style) == ("known", STYLES[-1]) else out / part / style
            folder.mkdir(parents=True)
            for seed in seeds:
                draw_pagoda(style, seed).save(folder / f"{seed}.jpg", quality=90)
