"""Results go to standard output and everything else to standard error. All text stays text."""

import json
import re
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from datetime import timedelta
from typing import TYPE_CHECKING, TypeVar

from heritage_retrieval.names import percent_number, printable
from heritage_retrieval.progress import Pace, Progress
from heritage_retrieval.sources.listing import Skipped

if TYPE_CHECKING:
    import rich.progress

T = TypeVar("T")
_QUIET_SECONDS = 0.5
_SILENT_SECONDS = 1.5
_LINE_SECONDS = 10.0
_NAMED_UP_TO = 20
_PARTICULARS = re.compile(r"\(.*\)|'.*'|(?:of|to|as) [^,;]*[./\\][^,;]*|\d")
"""The names, paths and numbers in which reasons of one kind differ."""


def say(text: str = "") -> None:
    print(printable(text))


def warn(text: str) -> None:
    print(*map(printable, text.split("\n")), sep="\n", file=sys.stderr)


def warn_skipped(file: Skipped) -> None:
    warn(f"Skipped {printable(file.path)}: {printable(file.reason)}")


def warn_all_skipped(files: Sequence[Skipped]) -> None:
    """Name a few skipped files one by one, and sum many up by their reasons."""
    if len(files) <= _NAMED_UP_TO:
        for file in files:
            warn_skipped(file)
        return
    by_reason: dict[str, list[Skipped]] = {}
    for file in files:
        by_reason.setdefault(_PARTICULARS.sub("", file.reason), []).append(file)
    groups = sorted(by_reason.values(), key=len, reverse=True)
    for group in groups[:_NAMED_UP_TO]:
        path, reason = map(printable, group[0])
        others = f" and {len(group) - 1:,} more like it" if len(group) > 1 else ""
        warn(f"Skipped {path}{others}: {reason}")
    if rest := sum(map(len, groups[_NAMED_UP_TO:])):
        warn(f"Skipped {rest:,} more, for other reasons.")
    warn("With --json, the command lists every skipped file.")


def present(result: T, show: Callable[[T], None], as_json: bool) -> None:
    """Print a result, or a list of them, for a program or for a person."""
    if not as_json:
        show(result)
        return
    print(json.dumps(result, default=lambda part: part.to_json(), allow_nan=False))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]], align: str) -> None:
    """`align` has an l or an r for each column. Nothing is cut, so paths can be copied."""
    from rich.cells import cell_len

    lines = [[printable(str(cell)) for cell in row] for row in (header, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    for line in lines:
        cells = []
        for cell, width, side in zip(line, widths, align, strict=True):
            padding = " " * (width - cell_len(cell))
            cells.append(cell + padding if side == "l" else padding + cell)
        print("  ".join(cells).rstrip())


def percent(share: float | None, digits: int = 1) -> str:
    return "-" if share is None else f"{percent_number(share, digits)}%"


class _Reporter:
    """Shows a bar in a terminal and an occasional line in a log. Quick jobs show nothing."""

    def __init__(self, stack: ExitStack) -> None:
        self._stack, self._stage, self._terminal = stack, "", sys.stderr.isatty()
        self._began = self._last_line = time.monotonic()
        self._pace = Pace()
        self._bar: rich.progress.Progress | None = None
        self._lock, self._has_shown = threading.Lock(), False

    def __call__(self, stage: str, done: int, total: int) -> None:
        with self._lock:
            self._report(stage, done, total)

    def break_silence(self) -> None:
        with self._lock:
            if not self._has_shown:
                self._report(self._stage or "Working", 0, 0)

    def _report(self, stage: str, done: int, total: int) -> None:
        now, fresh = time.monotonic(), stage != self._stage
        self._stage, left = stage, self._pace.seconds_left(now, stage, done, total)
        if 0 < total < 8 and now - self._began < _QUIET_SECONDS:
            return
        if 0 < total == done and not self._has_shown:
            return
        fresh, self._has_shown = fresh or not self._has_shown, True
        text = f"{done:,}/{total:,}" if total else ""
        if left is not None:
            text += f", {timedelta(seconds=left)} left"
        if self._terminal:
            self._draw(stage, done, total, text, fresh)
        elif fresh or now - self._last_line > _LINE_SECONDS:
            self._last_line = now
            warn(f"{stage} {text}".strip())

    def _draw(self, stage: str, done: int, total: int, text: str, fresh: bool) -> None:
        from rich import console, progress

        if self._bar is None:
            label, detail = (
                progress.TextColumn(field, markup=False)
                for field in ("{task.description}", "{task.fields[text]}")
            )
            bar = progress.Progress(
                *(label, progress.BarColumn(), detail),
                console=console.Console(stderr=True),
                transient=True,
                redirect_stdout=False,
            )
            self._bar = self._stack.enter_context(bar)
        if fresh or not self._bar.task_ids:
            for task in self._bar.task_ids:
                self._bar.remove_task(task)
            self._bar.add_task(printable(stage), total=total or None, text=text)
        self._bar.update(self._bar.task_ids[0], completed=done, text=text)


@contextmanager
def progress_bars() -> Iterator[Progress]:
    """Yield a `Progress`. A job that reports nothing is still shown to be at work."""
    with ExitStack() as stack:
        reporter = _Reporter(stack)
        timer = threading.Timer(_SILENT_SECONDS, reporter.break_silence)
        timer.start()
        try:
            yield reporter
        finally:
            timer.cancel()
            timer.join()
