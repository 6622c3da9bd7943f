"""The kinds of study. Each is a package of three modules, loaded only when they are needed.

| Module | Holds |
|---|---|
| `settings` | `Protocol` and `Run`, the schemas of its config. It imports nothing heavy |
| `executor` | `Executor`, which does the runs |
| `presentation` | `PRESENTATION`, what it adds to the tables and the page |
"""

from importlib import import_module
from typing import Any, Literal

from heritage_retrieval.extras import missing_extra

KINDS = ("compare", "transfer", "classical")


def part_of(kind: str, part: Literal["settings", "executor", "presentation"]) -> Any:
    try:
        return import_module(f"{__package__}.{kind}.{part}")
    except ModuleNotFoundError as error:
        raise missing_extra("experiments", "This study") from error
