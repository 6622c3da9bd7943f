"""Write the files that users ask for, so that a failure or a kill leaves the earlier ones whole."""

import errno
import os
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from heritage_retrieval.errors import InputError
from heritage_retrieval.files import UNFINISHED, flush, replacing
from heritage_retrieval.names import printable

_STAGING = ".heritage-"


@contextmanager
def writing(path: Path) -> Iterator[BinaryIO]:
    """Yield a file that takes the place of `path`, and its permissions, once it is whole.

    Raises:
        InputError: It cannot be written.
    """
    with _explained(path):
        if path.exists() and not path.is_file():  # A pipe or a device must stay what it is.
            with path.open("wb") as file:
                yield file
            return
        with replacing(Path(os.path.realpath(path))) as file:
            _take_permissions(path, Path(file.name))
            yield file


@contextmanager
def writing_together(folder: Path, order: Sequence[str] = ()) -> Iterator[Path]:
    """Yield an empty folder, whose files replace their namesakes in `folder` once all are whole.

    The earlier files all leave, in `order`, before the new ones arrive in the opposite order. So
    `folder` never holds a mixture, and while it has the first file it has them all.

    Raises:
        InputError: They cannot be written. The earlier files are then back in place.
    """
    with _explained(folder):
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(UNFINISHED, _STAGING, folder) as made:
            staging = Path(made)
            yield staging
            names = order or sorted(path.name for path in staging.iterdir())
            flush(staging / name for name in names)
            for name in names:
                _take_permissions(folder / name, staging / name)
            leaving = [(folder / name, staging / f"earlier {name}") for name in names]
            arriving = [(staging / name, folder / name) for name in reversed(names)]
            _move_all([move for move in leaving if move[0].exists()] + arriving)
        for left_by_a_kill in folder.glob(f"{_STAGING}*{UNFINISHED}"):
            shutil.rmtree(left_by_a_kill, ignore_errors=True)


def _move_all(moves: list[tuple[Path, Path]]) -> None:
    """Make every move or none. Windows refuses to move a file that a spreadsheet has open."""
    begun = []
    try:
        for source, target in moves:
            begun.append((source, target))
            source.replace(target)
    except BaseException:
        for source, target in reversed(begun):
            if not source.exists():
                target.replace(source)
        raise


def _take_permissions(earlier: Path, new: Path) -> None:
    """Keep a private file private, and refuse to replace a folder or a protected file."""
    if earlier.is_dir():
        raise IsADirectoryError(errno.EISDIR, f"'{earlier.name}' is a folder")
    if earlier.exists():
        if not os.access(earlier, os.W_OK):
            raise PermissionError(errno.EACCES, f"'{earlier.name}' may only be read")
        shutil.copymode(earlier, new)


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        blocked = isinstance(error, FileExistsError)
        cause = f"'{error.filename}' is not a folder" if blocked else error.strerror
        raise InputError(
            printable(
                f"Cannot write '{path}': {cause}. Close it if a spreadsheet has it open, "
                "or choose a folder that you can write to and that has room."
            )
        ) from error
