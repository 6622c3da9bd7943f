"""`heritage experiment`: run studies. Nothing heavy loads until a command needs it."""

from functools import partial
from pathlib import Path
from typing import Annotated, Literal

import typer

from heritage_retrieval.cli import console
from heritage_retrieval.cli.options import AsJson
from heritage_retrieval.errors import ModelError
from heritage_retrieval.extras import require_extra

app = typer.Typer(help="Compare learning methods on your own photos.", no_args_is_help=True)

Config = Annotated[str, typer.Argument(help="A YAML file, or a name from `experiment list`.")]
Data = Annotated[
    Path,
    typer.Option(
        metavar="DIR",
        help="A folder of styles, one with train/ and test/, a manifest, CIFAR-10/100 or CUB-200.",
    ),
]
Out = Annotated[
    Path | None, typer.Option(metavar="DIR", help="Where results go. Default: checkpoints/CONFIG.")
]
Only = Annotated[list[str] | None, typer.Option(metavar="NAME", help="Just this run. Repeatable.")]
Overrides = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Change a setting. Repeatable."),
]
Download = Annotated[
    Literal["cifar10", "cifar100"] | None,
    typer.Option(help="Fetch this data set into the --data folder, unless it is there."),
]


@app.command()
def run(
    config: Config,
    data: Data,
    out: Out = None,
    only: Only = None,
    overrides: Overrides = None,
    download: Download = None,
    as_json: AsJson = False,
) -> None:
    """Run a study. Started again, it skips the runs that are finished.

    Example: heritage experiment run compare --data photos --out study --set "seeds=[0]"
    """
    from heritage_retrieval.experiments.study import load_study

    # Mistakes in the config show before torch and Avalanche take their time to load.
    study = load_study(config, overrides or ())
    names = study.chosen(only or ())

    require_extra("experiments", "A study")
    from heritage_retrieval.experiments.download import fetch_cifar
    from heritage_retrieval.experiments.runner import run_study
    from heritage_retrieval.learning.training.processes import cluster

    out = (out or Path("checkpoints", study.name)).expanduser()
    with cluster() as leads, console.progress_bars() as progress:
        if not leads:
            return
        if download:
            data = fetch_cifar(download, data)
        results = run_study(study, data, out, names, progress)
    for file in results.skipped:
        console.warn_skipped(file)
    if results.validation_is_test:
        console.warn(
            "The data have no test part, so their validation part is the test set. Any photos "
            "to validate on are held out of the training part."
        )
    for name in results.outdated:
        console.warn(f"Left out {name}: it was run with other data or settings.")
    console.present({"runs": results.runs}, partial(_show_results, study.protocol.kind), as_json)
    console.warn(f"Tables and plots: {out / 'results.html'}")
    if results.failures:
        failed = (f"The run '{name}' failed. {why}" for name, why in results.failures.items())
        raise ModelError("\n".join(failed))


def _show_results(kind: str, document: dict) -> None:
    from heritage_retrieval.experiments import tables
    from heritage_retrieval.experiments.kinds import part_of

    look = part_of(kind, "presentation").PRESENTATION
    for dataset, methods in tables.by_dataset(document["runs"], look).items():
        _, header, rows = tables.summary_table(methods, look)
        console.say(dataset)
        console.print_table(header, rows, "l" + "r" * (len(header) - 1))
        console.say()
    console.say(look.legend)


@app.command("list")
def list_studies(as_json: AsJson = False) -> None:
    """Show the studies that come with the package, and their runs."""
    from heritage_retrieval.experiments.study import shipped_studies

    def show(studies: list[dict]) -> None:
        for study in studies:
            console.say(f"{study['name']}: {study['description']}")
            console.say(f"  Runs: {', '.join(study['runs'])}")

    studies = [
        {"name": name, "description": study.protocol.description, "runs": list(study.runs)}
        for name, study in shipped_studies().items()
    ]
    console.present(studies, show, as_json)
