"""Take each method through the same steps, and score it."""

from dataclasses import replace
from pathlib import Path

from heritage_retrieval.experiments import executor
from heritage_retrieval.experiments.compare.continual import class_counts, forgetting, scenario
from heritage_retrieval.experiments.compare.methods import METHODS
from heritage_retrieval.experiments.compare.scoring import final_scores
from heritage_retrieval.experiments.compare.settings import Protocol, Run
from heritage_retrieval.experiments.compare.study_context import StudyContext
from heritage_retrieval.experiments.dataset import Dataset
from heritage_retrieval.experiments.records import Json
from heritage_retrieval.learning.training.increment import for_this_machine
from heritage_retrieval.progress import Progress, silent

_MEASURES = ("accuracy", "map")


class Executor(executor.Executor[Protocol, Run]):
    def __init__(self, dataset: Dataset, protocol: Protocol, cache: Path) -> None:
        super().__init__(dataset, protocol, cache)
        self.counts = class_counts(len(dataset.styles), protocol)
        plans = scenario(dataset, self.counts), scenario(dataset, [sum(self.counts)])
        self.context = StudyContext(dataset, *plans, cache, silent)

    def conditions(self) -> object:
        return self.counts

    def adapted(self, run: Run) -> Run:
        return for_this_machine(run)

    def measure(self, run: Run, checkpoint: Path, progress: Progress) -> Json:
        context, styles = replace(self.context, progress=progress), self.dataset.styles
        learned = METHODS[run.learner](context, run, checkpoint)
        history = [step["by_step"] for step in learned.steps]
        falls = {key: [[scores[key] for scores in row] for row in history] for key in _MEASURES}
        return {
            "seconds": sum(step["seconds"] for step in learned.steps),
            "parameters": {"total": learned.total, "trainable": learned.trainable},
            "keeps_old_photos": bool(run.replay) or not run.incremental,
            **final_scores(self.dataset, learned.embeddings),
            "steps": learned.steps,
            "forgetting": {k: forgetting(falls[k]) if run.incremental else None for k in falls},
            "data": {"class_order": [[styles[i] for i in s.classes] for s in context.steps]},
        }
