"""Take one method through a study's steps."""

import math
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnx
from torch import nn
from torch.nn import functional as F

from heritage_retrieval.arrays import Floats
from heritage_retrieval.classifier.calibration import fit_head
from heritage_retrieval.encoders.exported import FLOAT
from heritage_retrieval.encoders.pretrained import pretrained_encoder
from heritage_retrieval.experiments.compare.continual import Baselines, Step
from heritage_retrieval.experiments.compare.scoring import seen_rows, step_scores
from heritage_retrieval.experiments.compare.settings import BACKBONE, Run
from heritage_retrieval.experiments.compare.study_context import StudyContext
from heritage_retrieval.experiments.executor import Prepared, save_described, save_rows
from heritage_retrieval.experiments.records import Json, read_json, write_json
from heritage_retrieval.learning.recipe import Architecture, FirstLosses, Schedule
from heritage_retrieval.learning.training.increment import infer, learn
from heritage_retrieval.learning.training.inputs import fingerprint
from heritage_retrieval.learning.training.network import load_network, new_network, save_network
from heritage_retrieval.learning.training.tensorfile import write_tree


class Learned(NamedTuple):
    embeddings: Floats
    """(photos, attributes or 1, d) from the final model, of unit length."""
    steps: list[Json]
    total: int
    trainable: int


def train_network(context: StudyContext, run: Run, checkpoint: Path) -> Learned:
    """Train in steps. Each is saved under what decides it, so equal first steps are shared."""
    dataset, plan = context.dataset, context.plan(run)
    network = new_network(run, len(dataset.attributes) if run.head == "attention" else 1)
    inputs = context.inputs(network, run)
    baselines = Baselines(run, len(dataset.styles))
    first = [run.only(part) for part in (Architecture, Schedule, FirstLosses)]
    origin: object = [dataset.hash, inputs.key, run.crop, run.trained_blocks, first]
    steps: list[Json] = []
    keys, remembering = [], 0.0
    for step in plan:
        keys.append(fingerprint(origin, context.counts_after(step), step.classes))
        origin = [keys[-1], run.model_dump()]
        weights, notes = (context.cache / f"{keys[-1]}.{end}" for end in ("safetensors", "json"))
        samples = context.samples(inputs, baselines.training_rows(step))
        record = read_json(notes) if weights.exists() and step is not plan[-1] else None
        if record:
            network = load_network(weights)
        else:
            started = time.perf_counter()
            learn(
                network,
                samples,
                step.classes,
                run,
                penalty=baselines.penalty if steps and (run.lwf or run.ewc) else None,
                checkpoint=context.cache / f"{keys[-1]}.resume",
                progress=context.progress,
            )
            seconds = time.perf_counter() - started + remembering
            seen = context.samples(inputs, seen_rows(dataset, len(network.styles)))
            embeddings = infer(network.split(run.trained_blocks)[1], seen, run)[1].numpy()
            record = _step_record(context, step, embeddings, seconds, inputs)
            save_network(network, checkpoint if step is plan[-1] else weights, run.trained_blocks)
        steps.append(record)
        _, top = network.split(run.trained_blocks)
        if step is not plan[-1]:
            write_json(notes, record)
            started = time.perf_counter()
            baselines.remember(top, step, samples)
            remembering = time.perf_counter() - started
    for key in keys[1:]:
        for spent in context.cache.glob(f"{key}.*"):
            spent.unlink()
    return Learned(embeddings, steps, _size(network), _size(top))


def keep_frozen(context: StudyContext, run: Run, checkpoint: Path) -> Learned:
    """Embed with a pretrained network. The analytic learner also fits its head at each step."""
    dataset = context.dataset
    vectors, total = (_backbone if run.encoder == BACKBONE else _encoder)(context, run)
    steps, fitted = [], {}
    for step in context.plan(run):
        seen = seen_rows(dataset, step.classes[-1] + 1)
        started = time.perf_counter()
        if run.learner == "analytic":
            gallery = seen[~dataset.is_query[seen]]
            fitted = vars(fit_head(vectors.rows[gallery], dataset.labels[gallery, 0]))
        seconds = time.perf_counter() - started
        steps.append(_step_record(context, step, vectors.rows[seen, None], seconds, vectors))
    write_tree({"encoder": run.encoder, "backbone": run.backbone, "head": fitted}, checkpoint)
    trainable = fitted["weights"].size if fitted else 0
    return Learned(np.array(vectors.rows[:, None]), steps, total + trainable, trainable)


METHODS: dict[str, Callable[[StudyContext, Run, Path], Learned]] = {
    "network": train_network,
    "frozen": keep_frozen,
    "analytic": keep_frozen,
}


def _step_record(
    context: StudyContext, step: Step, embeddings: Floats, seconds: float, inputs: Prepared
) -> Json:
    return {
        "classes": [context.dataset.styles[index] for index in step.classes],
        "photos": len(step.rows),
        "seconds": seconds + inputs.seconds_each * len(step.rows),
        **step_scores(context.dataset, embeddings, context.counts_after(step)),
    }


def _backbone(context: StudyContext, run: Run) -> tuple[Prepared, int]:
    network = new_network(run.model_copy(update={"head": "projection"}))
    inputs = context.inputs(network, run)

    def write(path: Path) -> None:
        everything = context.samples(inputs, np.arange(len(inputs.rows)))
        pooled, _ = infer(network.split(run.trained_blocks)[1], everything, run)
        save_rows(path, F.normalize(pooled, dim=1).numpy())

    vectors = context.once([inputs.key, run.stages], write)
    both = vectors.seconds_each + inputs.seconds_each
    return Prepared(vectors.rows, vectors.key, both), _size(network.blocks)


def _encoder(context: StudyContext, run: Run) -> tuple[Prepared, int]:
    encoder = pretrained_encoder(run.encoder, context.progress)

    def write(path: Path) -> None:
        save_described(path, context.dataset, encoder.embed, context.progress)

    weights = [] if encoder.card.descriptor else onnx.load(encoder.folder / FLOAT).graph.initializer
    return context.once(encoder.card.fingerprint, write), sum(math.prod(w.dims) for w in weights)


def _size(module: nn.Module) -> int:
    return sum(weights.numel() for weights in module.parameters())
