"""What the config of any study says: its kind, its protocol and its runs."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import Field

from heritage_retrieval.errors import InputError
from heritage_retrieval.experiments.kinds import KINDS, part_of
from heritage_retrieval.experiments.own_files import look_for_modules_in, modules_named
from heritage_retrieval.learning.recipe import Seed
from heritage_retrieval.names import suggestion
from heritage_retrieval.settings.reading import (
    Settings,
    check_keys,
    find_config,
    parse,
    read_config,
    shipped_configs,
)

Share = Annotated[float, Field(gt=0, lt=1)]
_RUN_NAME = re.compile(r"[a-z0-9-]+(/[a-z0-9-]+)?")


class Protocol(Settings):
    """What all runs of a study share, so that they can be compared."""

    kind: str
    description: str
    seeds: Annotated[list[Seed], Field(min_length=1)]
    queries: Literal["test", "validation"]
    test_share: Share
    split_seed: Seed
    reference: str | None = None
    class_order: list[str] | None = None
    attributes: list[str] | Literal["auto"] = Field(default_factory=list)

    def watched_share(self) -> float | None:
        """Return the share of the training photos to validate on, if training is validated."""
        return None


class Study(NamedTuple):
    name: str
    """The config's file name, without its ending."""
    protocol: Protocol
    runs: dict[str, Any]
    """The `Run` records of the protocol's kind. Each has a `seed`."""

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
    """Read a YAML file or a shipped config. A plain override holds for every run.

    If a run names an import path, the file's folder and the current one join `sys.path`.
    """
    shared = read_config(find_config(config), overrides)
    kind = shared.setdefault("kind", KINDS[0])
    if kind not in KINDS:
        raise InputError(f"Config key 'kind' is {kind!r}. Choose one of {', '.join(KINDS)}.")
    schemas = part_of(kind, "settings")
    check_keys(shared, [*schemas.Protocol.model_fields, *schemas.Run.model_fields, "runs"])
    sections = shared.pop("runs", None)
    if not sections or not isinstance(sections, dict):
        raise InputError(f"'{config}' has no `runs`. Start from `heritage experiment list`.")
    protocol = {key: shared.pop(key) for key in schemas.Protocol.model_fields if key in shared}
    runs = {name: _run(schemas.Run, name, shared, section) for name, section in sections.items()}
    study = Study(Path(config).stem, parse(schemas.Protocol, protocol), runs)
    if study.protocol.reference:
        study.chosen([study.protocol.reference])
    if any(list(modules_named(run.model_dump())) for run in runs.values()):
        look_for_modules_in(Path(config).expanduser().parent, Path.cwd())
    return study


def shipped_studies() -> dict[str, Study]:
    configs = shipped_configs()
    return {name: load_study(name) for name in configs if "runs" in read_config(configs[name])}


def _run(schema: Any, name: object, shared: dict[str, Any], section: object) -> Any:
    if not isinstance(name, str) or not _RUN_NAME.fullmatch(name):
        raise InputError(f"Cannot name a run '{name}'. Use a-z, 0-9, '-' and at most one '/'.")
    if not isinstance(section, dict | None):
        raise InputError(f"The run '{name}' must hold settings, such as {{epochs: 3}}.")
    own = section or {}
    if isinstance(defaults := shared.get("dinov2"), dict):  # What the run itself says beats these.
        shared = shared | {"dinov2": {key: defaults[key] for key in defaults if key not in own}}
    run = parse(schema, {"seed": 0} | shared | own)
    if run.seed:
        raise InputError(f"A study takes a list of seeds. Write seeds=[{run.seed}].")
    return run
