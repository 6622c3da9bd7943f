"""The modules and model folders that a study's author supplies."""

import sys
from collections.abc import Iterator
from importlib import invalidate_caches
from importlib.util import find_spec
from pathlib import Path

from heritage_retrieval.files import file_hash, typed_path


def modules_named(config: object) -> Iterator[str]:
    """Yield the module of each `class_path` in a run's settings, however deep."""
    if isinstance(config, dict):
        if isinstance(path := config.get("class_path"), str):
            yield path.rpartition(".")[0]
        for inner in config.values():
            yield from modules_named(inner)


def look_for_modules_in(*folders: Path) -> None:
    """Let imports find modules there. The folders come last, so they hide no installed package."""
    for folder in (str(folder.resolve()) for folder in folders):
        if folder not in sys.path:
            sys.path.append(folder)
    invalidate_caches()


def module_hashes(config: object) -> dict[str, str]:
    """Return the hash of each named module's file. A module that is not found is left out."""
    hashes = {}
    for module in modules_named(config):
        try:
            spec = find_spec(module)
        except Exception:  # This imports its package, whose faults the run's check reports.
            continue
        if spec and spec.origin and Path(spec.origin).is_file():
            hashes[module] = file_hash(Path(spec.origin))
    return hashes


def model_hashes(*names: str) -> dict[str, str]:
    """Return the hash of the weights of each name that is a model's folder."""
    weights = {name: typed_path(name) / "model.safetensors" for name in names}
    return {name: file_hash(path) for name, path in weights.items() if path.is_file()}
