"""Long work that goes on without the request, or the browser tab, that started it."""

import logging
import threading
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import count
from typing import Any, Literal

from heritage_retrieval.errors import HeritageError
from heritage_retrieval.progress import Pace

Work = Callable[[], dict[str, Any] | None]
_KEPT = 20
_running = threading.local()


@dataclass(frozen=True)
class Job:
    id: int
    kind: str
    title: str
    state: Literal["running", "done", "failed"] = "running"
    stage: str = "Waiting"
    done: int = 0
    total: int = 0
    seconds_left: int | None = None
    """An estimate for this stage."""
    result: dict[str, Any] | None = None
    error: str | None = None
    resumed: bool = False
    """Whether a restart of the server interrupted it, and it was taken up again."""


def report_progress(stage: str, done: int, total: int) -> None:
    """Tell the job that this thread runs, if any, how far it is."""
    if update := getattr(_running, "update", None):
        left = _running.pace.seconds_left(time.monotonic(), stage, done, total)
        update(stage=stage, done=done, total=total, seconds_left=left)


def report_share(stage: str, done: int, total: int) -> None:
    """Report in hundredths, since visitors are not to learn how many photos are hidden."""
    report_progress(stage, total and 100 * done // total, total and 100)


class Jobs:
    """Jobs of one kind run one after another. `describe` words a failure for the user."""

    def __init__(self, describe: Callable[[Exception], str]) -> None:
        self._describe, self._lock = describe, threading.RLock()
        # A tab remembers its job's number, which must not mean another's job after a restart.
        self._numbers = count(time.time_ns() // 1000)
        self._jobs: dict[int, Job] = {}
        self._turns = defaultdict[str, threading.Lock](threading.Lock)

    def all(self) -> list[Job]:
        with self._lock:
            return list(self._jobs.values())

    def next_number(self) -> int:
        return next(self._numbers)

    def join(self, kind: str, title: str, work: Work) -> Job:
        """Return the running job of this kind, or else start one."""
        with self._lock:
            running = (job for job in self.all() if job.kind == kind and job.state == "running")
            return next(running, None) or self.run(Job(self.next_number(), kind, title), work)

    def run(self, job: Job, work: Work) -> Job:
        with self._lock:
            ended = [old for old in self.all() if old.kind == job.kind and old.state != "running"]
            for old in ended[:-_KEPT]:
                del self._jobs[old.id]
            self._jobs[job.id] = job
        # A collection survives being stopped at any moment, so Ctrl-C need not wait for a job.
        threading.Thread(target=self._run, args=(job, work), daemon=True).start()
        return job

    def _run(self, job: Job, work: Work) -> None:
        def update(**changes: Any) -> None:
            with self._lock:
                self._jobs[job.id] = replace(self._jobs[job.id], **changes)

        _running.update, _running.pace = update, Pace()
        with self._turns[job.kind]:
            try:
                update(stage="Starting")
                update(result=work(), state="done")
            except Exception as error:  # Nobody else would hear of it.
                if not isinstance(error, HeritageError):
                    logging.getLogger(__name__).exception("%s failed", job.title)
                update(error=self._describe(error), state="failed")
