"""The learners that train no network."""

import math
import time
from pathlib import Path

import numpy as np
import onnx
from torch.nn import functional as F

from heritage_retrieval.arrays import Floats, Ints
from heritage_retrieval.classifier.calibration import fit_head
from heritage_retrieval.encoders.exported import FLOAT
from heritage_retrieval.encoders.pretrained import pretrained_encoder
from heritage_retrieval.experiments.compare.continual import Step
from heritage_retrieval.experiments.compare.learner import StudyLearner
from heritage_retrieval.experiments.compare.settings import BACKBONE, Run
from heritage_retrieval.experiments.compare.study_context import StudyContext
from heritage_retrieval.experiments.executor import Prepared, save_described, save_rows
from heritage_retrieval.experiments.records import Json
from heritage_retrieval.learning.training.increment import infer
from heritage_retrieval.learning.training.network import new_network
from heritage_retrieval.learning.training.tensorfile import write_tree


class FrozenLearner(StudyLearner):
    """Embeds with the run's `encoder` and learns nothing. All runs share the vectors."""

    def __init__(self, context: StudyContext, run: Run) -> None:
        super().__init__(context, run)
        describe = _by_backbone if run.encoder == BACKBONE else _by_encoder
        self.vectors, self.encoder_size = describe(context, run)
        self.head: Json = {}

    def learn(self, step: Step) -> Json | None:
        return {"seconds": self.vectors.seconds_each * len(step.rows)}

    def embed(self, rows: Ints) -> Floats:
        return self.vectors.rows[rows]

    def parameters(self) -> Json:
        trainable = self.head["weights"].size if self.head else 0
        return {"total": self.encoder_size + trainable, "trainable": trainable}

    def save(self, checkpoint: Path) -> None:
        names = self.run.model_dump(include={"encoder", "backbone"})
        write_tree(names | {"head": self.head}, checkpoint)


class AnalyticLearner(FrozenLearner):
    """Also fits the closed-form head of a collection at each step."""

    def learn(self, step: Step) -> Json:
        dataset, started = self.context.dataset, time.perf_counter()
        gallery = np.flatnonzero(dataset.is_gallery & (dataset.labels[:, 0] <= step.classes[-1]))
        self.head = vars(fit_head(self.vectors.rows[gallery], dataset.labels[gallery, 0]))
        fitting = time.perf_counter() - started
        return {"seconds": fitting + self.vectors.seconds_each * len(step.rows)}


def _by_backbone(context: StudyContext, run: Run) -> tuple[Prepared, int]:
    network = new_network(run.model_copy(update={"head": "projection"}))
    inputs = context.inputs(network, run)

    def write(path: Path) -> None:
        everything = context.samples(inputs, np.arange(len(inputs.rows)))
        pooled, _ = infer(network.split(run.trained_blocks)[1], everything, run)
        save_rows(path, F.normalize(pooled, dim=1).numpy())

    vectors = context.once([inputs.key, run.stages], write)
    both = vectors.seconds_each + inputs.seconds_each
    size = sum(weights.numel() for weights in network.blocks.parameters())
    return Prepared(vectors.rows, vectors.key, both), size


def _by_encoder(context: StudyContext, run: Run) -> tuple[Prepared, int]:
    encoder = pretrained_encoder(run.encoder, context.progress)

    def write(path: Path) -> None:
        save_described(path, context.dataset, encoder.embed, context.progress)

    weights = [] if encoder.card.descriptor else onnx.load(encoder.folder / FLOAT).graph.initializer
    return context.once(encoder.card.fingerprint, write), sum(math.prod(w.dims) for w in weights)
