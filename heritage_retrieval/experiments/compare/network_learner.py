"""The learner that trains a network, with whatever losses and safeguards its run names."""

import shutil
import time
from pathlib import Path

import numpy as np

from heritage_retrieval.arrays import Floats, Ints
from heritage_retrieval.experiments.compare.continual import Baselines, Step
from heritage_retrieval.experiments.compare.learner import StudyLearner
from heritage_retrieval.experiments.compare.settings import Run
from heritage_retrieval.experiments.compare.study_context import StudyContext
from heritage_retrieval.experiments.executor import save_rows
from heritage_retrieval.experiments.records import Json, read_json, write_json
from heritage_retrieval.files import creating_folder
from heritage_retrieval.learning.recipe import Architecture, FirstLosses, Schedule
from heritage_retrieval.learning.training.increment import infer, learn
from heritage_retrieval.learning.training.inputs import fingerprint
from heritage_retrieval.learning.training.logs import read_logs
from heritage_retrieval.learning.training.network import (
    Top,
    load_network,
    new_network,
    save_network,
)
from heritage_retrieval.learning.training.samples import Samples


class NetworkLearner(StudyLearner):
    """Each step is cached under what decides it, so runs share an equal first step."""

    def __init__(self, context: StudyContext, run: Run) -> None:
        super().__init__(context, run)
        dataset = context.dataset
        self.network = new_network(run, len(dataset.attributes) if run.head == "attention" else 1)
        self.inputs = context.inputs(self.network, run)
        self.baselines = Baselines(run, len(dataset.styles))
        self.keys: list[str] = []
        self.remembering_seconds = 0.0

    @property
    def top(self) -> Top:
        return self.network.split(self.run.trained_blocks)[1]

    def learn(self, step: Step) -> Json:
        self.keys.append(self._key(step))
        samples = self.context.samples(self.inputs, self.baselines.training_rows(step))
        if step is self.context.plan(self.run)[-1]:
            notes = self._train(step, samples)
        else:
            notes = self._train_once(step, samples)
            started = time.perf_counter()
            self.baselines.remember(self.top, step, samples)
            self.remembering_seconds = time.perf_counter() - started
        return notes | {"seconds": notes["seconds"] + self.inputs.seconds_each * len(step.rows)}

    def embed(self, rows: Ints) -> Floats:
        cached = self._cached(f"{fingerprint(rows.tolist())}.npy")
        if cached.exists():
            return np.load(cached)
        embeddings = infer(self.top, self.context.samples(self.inputs, rows), self.run)[1].numpy()
        if self._cached("safetensors").exists():
            save_rows(cached, embeddings)
        return embeddings

    def parameters(self) -> Json:
        trained = (weights for weights in self.top.parameters() if weights.requires_grad)
        return {
            "total": sum(weights.numel() for weights in self.network.parameters()),
            "trainable": sum(weights.numel() for weights in trained),
        }

    def save(self, checkpoint: Path) -> None:
        """Write the network, and beside it a folder with its backbone as a plain model."""
        save_network(self.network, checkpoint, self.run.trained_blocks)
        folder = checkpoint.with_suffix("")
        shutil.rmtree(folder, ignore_errors=True)
        if self.context.protocol.save_backbones:
            with creating_folder(folder) as scratch:
                self.network.body.save(scratch)
        for key in self.keys[1:]:  # No other run can share these.
            for spent in self.context.cache.glob(f"{key}.*"):
                spent.unlink()

    def _key(self, step: Step) -> str:
        run, counts = self.run, self.context.counts_after(step)
        if self.keys:
            return fingerprint(self.keys[-1], run.model_dump(), counts, step.classes)
        settings = [run.only(part) for part in (Architecture, Schedule, FirstLosses)]
        more = run.model_dump(include={"learner", "crop", "trained_blocks"})
        photos = [self.context.dataset.hash, self.inputs.key, counts, step.classes]
        return fingerprint(photos, settings, more, self.context.own_files(run))

    def _cached(self, ending: str) -> Path:
        return self.context.cache / f"{self.keys[-1]}.{ending}"

    def _train_once(self, step: Step, samples: Samples) -> Json:
        weights = self._cached("safetensors")
        if weights.exists() and (notes := read_json(self._cached("json"))):
            self.network = load_network(weights)
            return notes
        notes = self._train(step, samples)
        save_network(self.network, weights, self.run.trained_blocks)
        write_json(self._cached("json"), notes)
        return notes

    def _train(self, step: Step, samples: Samples) -> Json:
        run, logs, started = self.run, self._cached("logs"), time.perf_counter()
        is_penalised = self.network.styles and (run.lwf or run.ewc)
        learn(
            self.network,
            samples,
            step.classes,
            run,
            penalty=self.baselines.penalty if is_penalised else None,
            checkpoint=self._cached("resume"),
            logs=logs,
            progress=self.context.progress,
        )
        seconds = time.perf_counter() - started + self.remembering_seconds
        losses = [
            {term: value for term, value in epoch.items() if term not in ("epoch", "step")}
            for epoch in read_logs(logs)
        ]
        shutil.rmtree(logs, ignore_errors=True)
        return {"seconds": seconds, "losses": losses}
