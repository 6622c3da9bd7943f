"""Tell the files that this package wrote from those that people keep beside them.

Nothing in a collection's folder is deleted unless one of these functions has listed it.
"""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from heritage_retrieval.files import UNFINISHED
from heritage_retrieval.storage.folder import Folder

_MODEL = r"(?:[0-9a-f]{24}|(?:colour|texture|colour-texture)-\d\d?)"
_SCRATCH = rf"[0-9a-f]{{32}}{re.escape(UNFINISHED)}"
_BESIDE_VECTORS = (
    rf"{_MODEL}\.(?:f32|fetching|details|words|trunk)"
    rf"|{_MODEL}\.(?:workings|index|links|copies|nearest|margins)\.npz"
    r"|(?:roster|links|turned)\.npz"
)
_MODEL_PART = rf".*\.(?:onnx|weights|safetensors)|probe\.npz|(?:encoder|config)\.json|{_SCRATCH}"


def scratch_files(folder: Path) -> list[Path]:
    """List what a command that was killed was writing."""
    return _named(folder, _SCRATCH)


def previews(folder: Folder) -> Iterator[tuple[str, list[Path]]]:
    """Yield the first two digits of a hash, and the previews whose hashes start with them."""
    for shelf in _named(folder.previews, "[0-9a-f]{2}"):
        yield shelf.name, _named(shelf, r"[0-9a-f]{64}\.jpg")


def models(folder: Folder) -> list[Path]:
    return _named(folder.models, _MODEL)


def heads(folder: Folder) -> list[Path]:
    return _named(folder.heads, r"\d{18,}\.npz")


def training_jobs(folder: Folder) -> list[Path]:
    return _named(folder.training, "[0-9a-f]{24}")


def vector_files(vectors: Path) -> list[Path]:
    """List the vector files, and all that is derived from them."""
    return _named(vectors, _BESIDE_VECTORS)


def erase(path: Path) -> None:
    """Delete a listed file, or the parts of a model in a listed folder. Links are not followed."""
    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
        return
    for inner in path.iterdir():
        is_ours = re.fullmatch(_MODEL_PART, inner.name)
        if is_ours or (inner.is_dir() and not inner.is_symlink()):
            erase(inner)
    with suppress(OSError):  # Someone else's file keeps its folder.
        path.rmdir()


def _named(folder: Path, pattern: str) -> list[Path]:
    try:
        names = os.listdir(folder)  # noqa: PTH208
    except (FileNotFoundError, NotADirectoryError):
        return []
    return [folder / name for name in filter(re.compile(pattern).fullmatch, names)]
