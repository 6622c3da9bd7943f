"""A study's data, steps and the work that its runs share."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from heritage_retrieval.arrays import Ints
from heritage_retrieval.experiments.compare.continual import Step
from heritage_retrieval.experiments.compare.settings import Protocol, Run
from heritage_retrieval.experiments.dataset import Dataset
from heritage_retrieval.experiments.executor import Prepared, once
from heritage_retrieval.experiments.own_files import model_hashes, module_hashes
from heritage_retrieval.learning.training.hardware import precision_of
from heritage_retrieval.learning.training.inputs import prepare_inputs
from heritage_retrieval.learning.training.network import Network
from heritage_retrieval.learning.training.samples import Samples
from heritage_retrieval.progress import Progress


@dataclass(frozen=True, eq=False)
class StudyContext:
    dataset: Dataset
    protocol: Protocol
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
            [*origin, run.side, *model_hashes(run.backbone).values()],
            lambda to: prepare_inputs(photos, trunk, run, to, self.progress),
        )

    def own_files(self, run: Run) -> dict[str, str]:
        """Return the hashes of the modules and model folders that the run names."""
        return module_hashes(run.model_dump()) | model_hashes(run.backbone, run.encoder)

    def once(self, origin: object, write: Callable[[Path], object]) -> Prepared:
        return once(self.dataset, self.cache, origin, write)
