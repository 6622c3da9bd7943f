"""Run whole commands, as a user does, and print results as Markdown tables."""

import compileall
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

HERITAGE = Path(sys.executable).with_name("heritage")


class Run(NamedTuple):
    seconds: float
    peak_mb: float
    output: Any
    cpu_seconds: float


def run(*command: object) -> Run:
    """Run a command that prints JSON, in a new process. Linux and macOS only."""
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as errors:
        began = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), stdout=out, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - began
        out.seek(0)
        errors.seek(0)
        if status:
            raise SystemExit(errors.read().decode())
        peak_mb = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
        return Run(seconds, peak_mb, json.load(out), usage.ru_utime + usage.ru_stime)


@cache
def _compile_package() -> None:
    """pip compiles what it installs, but not a checkout, where Python may be told not to either."""
    compileall.compile_dir(Path(__file__).parents[1] / "heritage_retrieval", quiet=1)


def heritage(collection: Path | str, *arguments: object) -> Run:
    _compile_package()
    return run(HERITAGE, *arguments, "-c", collection, "--json")


def add_three_then_register(collection: Path | str, train: Path, *options: str) -> list[Run]:
    """Add the first three styles by name, and register each of the others in turn."""
    styles = sorted(train.iterdir())
    rows = (f'"{photo.absolute()}","{s.name}"' for s in styles[:3] for photo in sorted(s.iterdir()))
    with tempfile.TemporaryDirectory() as scratch:
        catalogue = Path(scratch, "first.csv")
        catalogue.write_text("\n".join(["path,style", *rows]), "utf-8-sig")
        first = heritage(collection, "add", catalogue, *options)
    return [first, *(heritage(collection, "register", s.name, s) for s in styles[3:])]


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_header(names: Sequence[str]) -> None:
    print()
    print_row(*names)
    print_row(*["---"] * len(names))


def percents(shares: Iterable[float]) -> list[str]:
    return [f"{100 * share:.1f}" for share in shares]
