"""Take each method through the same steps, and score it."""

import time
import traceback
from dataclasses import replace
from pathlib import Path

import numpy as np

from heritage_retrieval.arrays import Floats, Ints
from heritage_retrieval.errors import HeritageError, ModelError, cause_of
from heritage_retrieval.experiments import executor
from heritage_retrieval.experiments.compare.checks import check_loss, check_models, learner_of
from heritage_retrieval.experiments.compare.continual import class_counts, forgetting, scenario
from heritage_retrieval.experiments.compare.learner import StudyLearner
from heritage_retrieval.experiments.compare.scoring import final_scores, seen_rows, step_scores
from heritage_retrieval.experiments.compare.settings import Protocol, Run, deciding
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
        self.context = StudyContext(dataset, protocol, *plans, cache, silent)

    def conditions(self) -> object:
        return self.counts

    def adapted(self, run: Run) -> Run:
        return for_this_machine(run)

    def deciding(self, config: Json) -> Json:
        return deciding(config)

    def own_files(self, run: Run) -> dict[str, str]:
        return self.context.own_files(run)

    def check(self, run: Run) -> None:
        learner_of(run)
        check_models(run)
        check_loss(run, len(self.dataset.styles))

    def measure(self, run: Run, checkpoint: Path, progress: Progress) -> Json:
        context = replace(self.context, progress=progress)
        learner_type, arguments = learner_of(run)
        try:
            return self._measure(learner_type(context, run, **arguments), run, checkpoint)
        except HeritageError:
            raise
        except Exception as error:  # Someone else's learner may fail in any way.
            if isinstance(run.learner, str):
                raise
            raise ModelError(_failure(run.learner.class_path, error)) from error

    def _measure(self, learner: StudyLearner, run: Run, checkpoint: Path) -> Json:
        context, dataset, steps = self.context, self.dataset, []
        for step in context.plan(run):
            started = time.perf_counter()
            notes = learner.learn(step) or {}
            seconds = time.perf_counter() - started
            embeddings = _embedded(learner, seen_rows(dataset, step.classes[-1] + 1))
            steps.append(
                {
                    "classes": [dataset.styles[index] for index in step.classes],
                    "photos": len(step.rows),
                    "seconds": float(notes.get("seconds", seconds)),
                    "losses": [_numbers(epoch) for epoch in notes.get("losses", [])],
                    **step_scores(dataset, embeddings, context.counts_after(step)),
                }
            )
        checkpoint.parent.mkdir(parents=True, exist_ok=True)
        checkpoint.unlink(missing_ok=True)
        learner.save(checkpoint)
        history = [step["by_step"] for step in steps]
        falls = {key: [[scores[key] for scores in row] for row in history] for key in _MEASURES}
        sizes = learner.parameters()
        return {
            "seconds": sum(step["seconds"] for step in steps),
            "parameters": {key: int(sizes[key]) for key in ("total", "trainable")},
            "keeps_old_photos": bool(run.replay) or not run.incremental,
            **final_scores(dataset, embeddings),
            "steps": steps,
            "forgetting": {k: forgetting(falls[k]) if run.incremental else None for k in falls},
            "data": {
                "class_order": [[dataset.styles[i] for i in s.classes] for s in context.steps]
            },
        }


def _embedded(learner: StudyLearner, rows: Ints) -> Floats:
    """Return the learner's embeddings as unit vectors, (len(rows), attributes or 1, d)."""
    given = np.asarray(learner.embed(rows), np.float32)
    if given.ndim not in (2, 3) or len(given) != len(rows) or not given.size:
        raise ModelError(
            f"Its learner's embed() returned the shape {given.shape} for {len(rows)} photos. "
            "Return one vector for each."
        )
    embeddings = given.reshape(len(rows), -1, given.shape[-1])
    lengths = np.linalg.norm(embeddings, axis=2, keepdims=True)
    if not (np.isfinite(lengths).all() and lengths.all()):
        raise ModelError(
            "Its learner's embed() returned a vector that is zero or not finite. Check its "
            "arithmetic and its learning rates."
        )
    return embeddings / lengths


def _numbers(terms: Json) -> dict[str, float | None]:
    """Return values that JSON can hold."""
    values = {str(term): float(value) for term, value in terms.items()}
    return {term: value if np.isfinite(value) else None for term, value in values.items()}


def _failure(class_path: str, error: Exception) -> str:
    """Name the error, and the last line of the learner's own module that led to it."""
    module = class_path.rpartition(".")[0]
    places = [
        f" in {frame.f_code.co_filename}, line {line}"
        for frame, line in traceback.walk_tb(error.__traceback__)
        if frame.f_globals.get("__name__") == module
    ]
    where = places[-1] if places else ""
    return f"'{class_path}' raised {type(error).__name__}{where}: {cause_of(error)}"
