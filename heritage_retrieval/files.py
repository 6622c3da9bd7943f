"""Hash files, and write them so that an interruption leaves either all of one or none of it."""

import hashlib
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

UNFINISHED = ".unfinished"
DATABASE_FILE, SHARED_MARK = "collection.sqlite", "collection.id"
"""A collection's folder has one of the two."""


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def stamp_of(path: Path) -> tuple[int, ...] | None:
    """Return what changes whenever the file is written or replaced, or None if it is missing."""
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def flush(paths: Iterable[Path]) -> None:
    """Return once the files are on disk."""
    for path in paths:
        with path.open("r+b") as file:
            os.fsync(file.fileno())


def flush_disk(folder: Path) -> None:
    """Return once all that was written to the folder's file system is on disk. Linux only."""
    import ctypes

    handle = os.open(folder, os.O_RDONLY)
    try:  # Unlike `os.sync`, this reports failed writes and waits for no other drive.
        if ctypes.CDLL(None, use_errno=True).syncfs(handle):
            raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    finally:
        os.close(handle)


def _scratch_beside(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path.with_name(f"{os.urandom(16).hex()}{UNFINISHED}")


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Yield a file that takes the place of `path` once it is whole and on disk."""
    scratch = _scratch_beside(path)
    try:
        with scratch.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


@contextmanager
def creating_folder(path: Path) -> Iterator[Path]:
    """Yield a folder that becomes `path` once its files are on disk, unless another got there."""
    scratch = _scratch_beside(path)
    scratch.mkdir()
    try:
        yield scratch
        flush(scratch.iterdir())
        if not path.exists():
            scratch.rename(path)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def typed_path(path: str | os.PathLike[str]) -> Path:
    """Return the absolute path. Unlike with `Path.expanduser`, a name like `~$x` stays a name."""
    return Path(os.path.expanduser(path)).absolute()  # noqa: PTH111
