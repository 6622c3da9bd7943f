"""Check a model's file against its SHA-256 quickly enough to do so on every command.

SHA-256 would take a fifth of a query. So a file that has passed once leaves two marks in the
cache, named after its XXH3 hash and after its place and times on disk, and either can vouch for it.
"""

import mmap
import shutil
from contextlib import suppress
from pathlib import Path

import xxhash

from heritage_retrieval.files import file_hash
from heritage_retrieval.machine import cache_folder


def has_hash(path: Path, sha256: str, *, trust_times: bool = False) -> bool:
    """With `trust_times`, a file that has not been written to since it passed is not read."""
    marks = mark_for(sha256)
    try:
        times = marks / _times(path)
        if trust_times and times.exists():
            return True
        content = marks / _quick_hash(path)
        whole = content.exists() or file_hash(path) == sha256
    except OSError:
        return False
    if whole:
        leave_mark(times)
        leave_mark(content)
    else:  # A failing disk changes bytes and leaves the times.
        shutil.rmtree(marks, ignore_errors=True)
    return whole


def hash_of_new(path: Path) -> str:
    """Return the SHA-256 of a file that was just written, which spares `has_hash` that work."""
    sha256 = file_hash(path)
    leave_mark(mark_for(sha256) / _quick_hash(path))
    return sha256


def mark_for(*facts: object) -> Path:
    """Return the file whose existence says that a check with these inputs has passed."""
    return cache_folder() / "checked" / xxhash.xxh3_128_hexdigest(ascii(facts).encode())


def leave_mark(mark: Path) -> None:
    with suppress(OSError):  # A read-only cache only means checking again.
        if not mark.exists():
            mark.parent.mkdir(parents=True, exist_ok=True)
            mark.touch()


def _times(path: Path) -> str:
    status = path.stat()
    return f"{status.st_ino}-{status.st_size}-{status.st_mtime_ns}-{status.st_ctime_ns}"


def _quick_hash(path: Path) -> str:
    """One call, because a thread that reads in parts waits for Python's lock after each."""
    if not path.stat().st_size:
        return "empty"
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        return xxhash.xxh3_128_hexdigest(content)
