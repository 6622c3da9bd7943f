"""Work on many photos at once, one per core, so that decoding overlaps inference."""

import threading
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from typing import TypeVar

from heritage_retrieval.errors import PhotoError
from heritage_retrieval.machine import cores
from heritage_retrieval.progress import Progress

T = TypeVar("T")
R = TypeVar("R")
Tick = Callable[[int], None]
"""Told how many of one batch's jobs are done."""
_ALL_CORES = threading.Lock()


def in_parallel(
    work: Callable[[T], R], jobs: Sequence[T], threads: int = 0, tick: Tick | None = None
) -> Generator[R | PhotoError]:
    """Yield the results in order. A photo that cannot be read yields its error."""

    def attempt(job: T) -> R | PhotoError:
        try:
            return work(job)
        except PhotoError as error:
            return PhotoError(str(error))  # Without the traceback, which holds on to pixels.

    pool = ThreadPoolExecutor(threads or cores())
    try:
        for done, result in enumerate(pool.map(attempt, jobs), 1):
            if tick and done < len(jobs):  # The batch is done only once its caller has stored it.
                tick(done)
            yield result
    finally:
        pool.shutdown(cancel_futures=True)


def in_spans(
    work: Callable[[slice], None], count: int, size: int, stage: str, progress: Progress
) -> None:
    """Do array work on `count` rows, `size` at a time, with one span on each core.

    BLAS would share out only the products, and leave the steps between them to one core.
    """
    from threadpoolctl import threadpool_limits

    spans = [slice(start, min(start + size, count)) for start in range(0, count, size)]
    # The limit is the whole process's, so two jobs at once would restore each other's.
    with _ALL_CORES, threadpool_limits(1, "blas"), closing(in_parallel(work, spans)) as results:
        for span, _ in zip(spans, results, strict=True):
            progress(stage, span.stop, count)


def batches(
    jobs: Sequence[T], stage: str, progress: Progress, size: int = 0
) -> Iterator[Sequence[T]]:
    """Yield the jobs in batches of a few seconds' work, which is all that a crash can lose."""
    size = size or 32 * cores()
    for start in range(0, len(jobs), size):
        progress(stage, start, len(jobs))
        yield jobs[start : start + size]
    if jobs:
        progress(stage, len(jobs), len(jobs))


def slow_batches(
    jobs: Sequence[T], stage: str, progress: Progress
) -> Iterator[tuple[Sequence[T], Tick]]:
    """Yield each batch with a `Tick` for `in_parallel`, so that progress moves photo by photo."""
    start = 0

    def tick(done: int) -> None:
        progress(stage, start + done, len(jobs))

    for batch in batches(jobs, stage, progress):
        yield batch, tick
        start += len(batch)


def one_by_one(jobs: Sequence[T], stage: str, progress: Progress) -> Iterator[T]:
    """Yield jobs that are done in turn. A lone one has no progress to show."""
    for done, job in enumerate(jobs):
        if len(jobs) > 1:
            progress(stage, done, len(jobs))
        yield job
