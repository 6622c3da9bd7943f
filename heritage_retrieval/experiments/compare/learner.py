"""What a method must provide in order to be compared."""

from abc import ABC, abstractmethod
from pathlib import Path

from heritage_retrieval.arrays import Floats, Ints
from heritage_retrieval.experiments.compare.continual import Step
from heritage_retrieval.experiments.compare.settings import Run
from heritage_retrieval.experiments.compare.study_context import StudyContext
from heritage_retrieval.experiments.records import Json


class StudyLearner(ABC):
    """Made anew for each run and seed. The study calls `learn` and then `embed` at each step.

    Photos are known by their rows in `context.dataset`. A subclass receives the `init_args` of
    its config as further arguments, and takes all its randomness from `run.seed`.
    """

    def __init__(self, context: StudyContext, run: Run) -> None:
        self.context, self.run = context, run

    @abstractmethod
    def learn(self, step: Step) -> Json | None:
        """Learn `step.classes` from the photos in `step.rows`.

        It may return entries for the step's record: `losses`, a {term: value} for each epoch, and
        `seconds`, if the time that this call takes is not the step's cost.
        """

    @abstractmethod
    def embed(self, rows: Ints) -> Floats:
        """Return (len(rows), d), or (len(rows), attributes, d). Only the directions count."""

    def parameters(self) -> Json:
        """Return the `total` and the `trainable` number of weights."""
        return {"total": 0, "trainable": 0}

    def save(self, checkpoint: Path) -> None:  # noqa: B027
        """Keep the final model in this file, if there is anything to keep."""
