"""What a kind of study must provide in order to be run, and the arrays that its runs share."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import NDArray
from PIL.Image import Image

from heritage_retrieval.arrays import Floats
from heritage_retrieval.errors import PhotoError
from heritage_retrieval.experiments.dataset import Dataset
from heritage_retrieval.experiments.records import Json, read_json, write_json
from heritage_retrieval.experiments.study import Protocol
from heritage_retrieval.files import replacing
from heritage_retrieval.learning.training.inputs import fingerprint, picture
from heritage_retrieval.progress import Progress
from heritage_retrieval.settings.reading import Settings
from heritage_retrieval.workers import in_parallel

P = TypeVar("P", bound=Protocol)
R = TypeVar("R", bound=Settings)


class Executor(ABC, Generic[P, R]):
    """Made once for a study and its data. `cache` is a folder for work that can be redone."""

    def __init__(self, dataset: Dataset, protocol: P, cache: Path) -> None:
        self.dataset, self.protocol, self.cache = dataset, protocol, cache

    def conditions(self) -> object:
        """Return what, beside the data and a run's own settings, decides its results, as JSON."""
        return None

    def adapted(self, run: R) -> R:
        """Return the run as this machine will do it."""
        return run

    def deciding(self, config: Json) -> Json:
        """Return what decides the results, of the settings that any release recorded."""
        return config

    def own_files(self, run: R) -> dict[str, str]:
        """Return the hashes of the user's code and models. When they change, the run is redone."""
        return {}

    def check(self, run: R) -> None:
        """Raise a `HeritageError` for a mistake in the run. No run starts until all pass."""

    @abstractmethod
    def measure(self, run: R, checkpoint: Path, progress: Progress) -> Json:
        """Do one run with `run.seed`, and return its record.

        That has `seconds`, `parameters`, `metrics`, the `query_columns` as `queries`, and any more.
        Weights may be saved as `checkpoint`. Each entry of an optional `variants`,
        {suffix: changed keys}, becomes a further record `name/suffix`.

        Raises:
            ModelError: This run cannot be done. The others go on.
        """


@dataclass(frozen=True, eq=False)
class Prepared:
    """One row for each photo of the data set."""

    rows: NDArray
    key: str
    seconds_each: float
    """What a row cost to make. Every run is charged for its training photos, cached or not."""


def once(
    dataset: Dataset, cache: Path, origin: object, write: Callable[[Path], object]
) -> Prepared:
    """Return the array that `write` saves for these photos, making it only the first time."""
    if prepared := found(dataset, cache, origin):
        return prepared
    array = _place(dataset, cache, origin)
    array.unlink(missing_ok=True)
    started = time.perf_counter()
    write(array)
    seconds_each = (time.perf_counter() - started) / len(dataset.photos)
    write_json(array.with_suffix(".json"), seconds_each)
    return Prepared(np.load(array, mmap_mode="r"), array.stem, seconds_each)


def found(dataset: Dataset, cache: Path, origin: object) -> Prepared | None:
    """Return what `once` has made, if it has."""
    array = _place(dataset, cache, origin)
    if not array.exists() or (seconds_each := read_json(array.with_suffix(".json"))) is None:
        return None
    return Prepared(np.load(array, mmap_mode="r"), array.stem, seconds_each)


def _place(dataset: Dataset, cache: Path, origin: object) -> Path:
    return cache / f"{fingerprint(dataset.photos_hash, origin)}.npy"


def save_rows(path: Path, rows: NDArray) -> None:
    with replacing(path) as file:
        np.save(file, rows)


def save_described(
    path: Path, dataset: Dataset, describe: Callable[[Image], Floats], progress: Progress
) -> None:
    """Save a float32 row for each photo, using every core."""
    rows = []
    for row in in_parallel(lambda photo: describe(picture(photo)), dataset.photos):
        if isinstance(row, PhotoError):
            raise row
        rows.append(row)
        progress("Describing photos", len(rows), len(dataset.photos))
    save_rows(path, np.array(rows, np.float32))
