"""A study's data, steps and the work that its runs share."""

import json
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from heritage_retrieval.arrays import Ints
from heritage_retrieval.experiments.continual import Step
from heritage_retrieval.experiments.dataset import Dataset
from heritage_retrieval.experiments.study import Run
from heritage_retrieval.files import replacing
from heritage_retrieval.learning.training.hardware import precision_of
from heritage_retrieval.learning.training.inputs import fingerprint, prepare_inputs
from heritage_retrieval.learning.training.network import Network
from heritage_retrieval.learning.training.samples import Samples
from heritage_retrieval.progress import Progress


def write_json(path: Path, document: Any) -> None:
    with replacing(path) as file:
        file.write(json.dumps(document, ensure_ascii=False, indent=1, allow_nan=False).encode())


def read_json(path: Path) -> Any:
    """Return None for a file that is absent or damaged, so that its work is done again."""
    try:
        return json.loads(path.read_bytes())
    except (FileNotFoundError, ValueError):
        return None


@dataclass(frozen=True, eq=False)
class Prepared:
    """One row for each photo of the data set."""

    rows: NDArray
    key: str
    seconds_each: float
    """What a row cost to make. Every run is charged for its training photos, cached or not."""


@dataclass(frozen=True, eq=False)
class Workshop:
    dataset: Dataset
    steps: list[Step]
    single_step: list[Step]
    cache: Path
    progress: Progress

    def plan(self, run: Run) -> list[Step]:
        return self.steps if run.incremental else self.single_step

    def counts_after(self, step: Step) -> list[int]:
        """Return the class counts of the study's steps, up to the last class of `step`."""
        return [len(s.classes) for s in self.steps if s.classes[-1] <= step.classes[-1]]

    def samples(self, inputs: Prepared, rows: Ints) -> Samples:
        return Samples(inputs.rows, rows, self.dataset.labels[rows])

    def inputs(self, network: Network, run: Run) -> Prepared:
        """Return the decoded photos, taken through the run's frozen trunk."""
        trunk, _ = network.split(run.trained_blocks)
        origin = [run.backbone, run.pretrained, len(list(trunk.children())), precision_of(run)]
        photos = self.dataset.photos
        return self.once(
            [*origin, run.side], lambda to: prepare_inputs(photos, trunk, run, to, self.progress)
        )

    def once(self, origin: object, write: Callable[[Path], object]) -> Prepared:
        """Return the array that `write` saves for these photos, making it only the first time."""
        key = fingerprint(self.dataset.photos_hash, origin)
        array, timing = self.cache / f"{key}.npy", self.cache / f"{key}.json"
        if not array.exists() or read_json(timing) is None:
            array.unlink(missing_ok=True)
            started = time.perf_counter()
            write(array)
            write_json(timing, (time.perf_counter() - started) / len(self.dataset.photos))
        return Prepared(np.load(array, mmap_mode="r"), key, read_json(timing))
