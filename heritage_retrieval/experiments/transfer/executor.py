"""Train each model as a classifier, then score its predictions and retrieval by its features."""

import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from heritage_retrieval.arrays import Floats, Ints, Mask
from heritage_retrieval.errors import ModelError
from heritage_retrieval.evaluation.outcomes import score_vectors
from heritage_retrieval.experiments import executor
from heritage_retrieval.experiments.dataset import Dataset
from heritage_retrieval.experiments.queries import query_columns
from heritage_retrieval.experiments.records import Json
from heritage_retrieval.experiments.transfer import views
from heritage_retrieval.experiments.transfer.features import infer, prepare
from heritage_retrieval.experiments.transfer.model import Model, new_model
from heritage_retrieval.experiments.transfer.settings import Protocol, Run
from heritage_retrieval.experiments.transfer.threshold import Labelled, above_threshold
from heritage_retrieval.learning.training.classifier import CrossEntropy
from heritage_retrieval.learning.training.inputs import fingerprint
from heritage_retrieval.learning.training.lightning_module import Epoch, Validation
from heritage_retrieval.learning.training.samples import Samples
from heritage_retrieval.learning.training.tensorfile import write_tree
from heritage_retrieval.learning.training.trainer import fit
from heritage_retrieval.metrics.scores import summarise
from heritage_retrieval.progress import Progress


class Executor(executor.Executor[Protocol, Run]):
    def conditions(self) -> object:
        return [self.dataset.is_validation.tolist(), self.protocol.split_seed]

    def measure(self, run: Run, checkpoint: Path, progress: Progress) -> Json:
        dataset = self.dataset.capped(run.per_class, self.protocol.split_seed)
        model = new_model(run, len(dataset.styles))
        try:
            running, inputs = prepare(model, dataset, run, self.cache, progress)
        except OSError as error:
            raise ModelError(
                f"Cannot write in {self.cache} ({error}). Free some space, or set per_class."
            ) from error
        job = fingerprint(dataset.hash, self.conditions(), run.model_dump())
        started = time.perf_counter()
        epochs = train(running, dataset, inputs.rows, run, self.cache / f"{job}.resume", progress)
        seconds = time.perf_counter() - started
        weights = model.top().state_dict()
        tree = {"config": run.model_dump(), "styles": dataset.styles, "weights": weights}
        write_tree(tree, checkpoint)
        seen = int((dataset.is_gallery | dataset.is_validation).sum())
        return {
            "seconds": seconds + inputs.seconds_each * seen,
            "parameters": model.size(),
            "weights": run.weights if run.from_imagenet else "random",
            "untransferred": run.network != "cnn" and not run.pretrained,
            "capped": len(dataset.photos) < len(self.dataset.photos),
            **_scores(dataset, *infer(running, inputs.rows, run, progress)),
            "epochs": [epoch._asdict() for epoch in epochs],
            "data": dataset.describe() | {"validation": int(dataset.is_validation.sum())},
        }


def train(
    model: Model, dataset: Dataset, rows: Floats, run: Run, resume: Path | None, progress: Progress
) -> list[Epoch]:
    def samples(chosen: Mask) -> Samples:
        return Samples(rows, np.flatnonzero(chosen), dataset.labels[chosen], together=1)

    plain = partial(views.plain, run)
    watched = Validation(samples(dataset.is_validation), plain, run.patience, run.plateau)
    return fit(
        model,
        CrossEntropy(),
        samples(dataset.is_gallery),
        partial(views.augmented, run) if run.augments else plain,
        run,
        pretrained=model.base if run.from_imagenet else None,
        validation=watched,
        checkpoint=resume,
        progress=progress,
    )


def _scores(dataset: Dataset, vectors: Floats, predicted: Ints) -> Json:
    tuning, queries, gallery = (
        Labelled(vectors[part], dataset.labels[part, 0])
        for part in (dataset.is_validation, dataset.is_query, dataset.is_gallery)
    )
    ranked = score_vectors(dataset.styles, *queries, *gallery)
    asks = dataset.is_query
    outcomes = replace(ranked, predicted=predicted[asks], sites=dataset.sites[asks])
    return {
        "metrics": summarise(outcomes).to_json(),
        "queries": query_columns(dataset, outcomes),
        "threshold": above_threshold(tuning, queries, gallery),
    }
