"""What a study config says. `configs/compare.yaml` explains each key."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveInt

from heritage_retrieval.errors import InputError
from heritage_retrieval.learning.config import (
    Settings,
    check_keys,
    find_config,
    parse,
    read_config,
    shipped_configs,
)
from heritage_retrieval.learning.recipe import Recipe, Seed
from heritage_retrieval.names import suggestion

Share = Annotated[float, Field(gt=0, lt=1)]
_RUN_NAME = re.compile(r"[a-z0-9-]+(/[a-z0-9-]+)?")


class Protocol(Settings):
    """What all runs of a study share, so that they can be compared."""

    description: str
    seeds: Annotated[list[Seed], Field(min_length=1)]
    queries: Literal["test", "validation"]
    test_share: Share
    split_seed: Seed
    class_order: list[str] | None
    first: PositiveInt | Share | None
    steps: PositiveInt
    attributes: list[str] | Literal["auto"]


class Run(Recipe):
    """One method."""

    learner: Literal["network", "frozen", "analytic"]
    incremental: bool
    encoder: str
    lwf: NonNegativeFloat
    ewc: NonNegativeFloat
    replay: NonNegativeInt


class Study(NamedTuple):
    protocol: Protocol
    runs: dict[str, Run]

    def chosen(self, only: Sequence[str]) -> list[str]:
        """Return the names of the runs asked for, or of all, in the config's order."""
        for name in only:
            if name not in self.runs:
                raise InputError(
                    f"There is no run '{name}'.{suggestion(name, self.runs)} "
                    f"The runs are: {', '.join(self.runs)}."
                )
        return [name for name in self.runs if name in only or not only]


def load_study(config: str | Path, overrides: Sequence[str] = ()) -> Study:
    """Read a YAML file or a shipped config. A plain override holds for every run."""
    shared = read_config(find_config(config), overrides)
    check_keys(shared, [*Protocol.model_fields, *Run.model_fields, "runs"])
    sections = shared.pop("runs", None)
    if not sections or not isinstance(sections, dict):
        raise InputError(f"'{config}' has no `runs`. Start from `heritage experiment list`.")
    protocol = {key: shared.pop(key) for key in Protocol.model_fields if key in shared}
    runs = {name: _run(name, shared, section) for name, section in sections.items()}
    return Study(parse(Protocol, protocol), runs)


def shipped_studies() -> dict[str, Study]:
    configs = shipped_configs()
    return {name: load_study(name) for name in configs if "runs" in read_config(configs[name])}


def _run(name: object, shared: dict[str, Any], section: object) -> Run:
    if not isinstance(name, str) or not _RUN_NAME.fullmatch(name):
        raise InputError(f"Cannot name a run '{name}'. Use a-z, 0-9, '-' and at most one '/'.")
    if not isinstance(section, dict | None):
        raise InputError(f"The run '{name}' must hold settings, such as {{epochs: 3}}.")
    run = parse(Run, shared | (section or {}))
    run.on_gpu()
    if run.seed:
        raise InputError(f"A study takes a list of seeds. Write seeds=[{run.seed}].")
    return run
