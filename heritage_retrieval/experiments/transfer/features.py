"""Decode each photo once, and take it through the frozen parts once."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.fx.experimental.optimization import fuse

from heritage_retrieval.arrays import Floats, Ints
from heritage_retrieval.experiments.dataset import TINY, Dataset
from heritage_retrieval.experiments.executor import Prepared, found, once
from heritage_retrieval.experiments.transfer.model import Model
from heritage_retrieval.experiments.transfer.settings import Run
from heritage_retrieval.experiments.transfer.views import plain
from heritage_retrieval.learning.training.hardware import autocast, device_of, precision_of
from heritage_retrieval.learning.training.inputs import decoded, write_rows
from heritage_retrieval.progress import Progress

_CHUNK = 128
_DECIDE_FEATURES = {
    "network",
    "weights",
    "pretrained",
    "blocks",
    "kernel",
    "exit",
    "side",
    "scaling",
}


def prepare(
    model: Model, dataset: Dataset, run: Run, cache: Path, progress: Progress
) -> tuple[Model, Prepared]:
    """Return the part of the model that each epoch must run, and what it takes in."""

    def kept(origin: object, batches: Iterator[NDArray], stage: str) -> Prepared:
        count = len(dataset.photos)
        report = partial(progress, stage)
        return once(dataset, cache, origin, lambda to: write_rows(batches, count, to, report))

    side = TINY if dataset.is_tiny else run.side
    pixels = kept(["pixels", side], decoded(dataset.photos, side, _CHUNK), "Decoding photos")
    if run.augments or not model.frozen:
        return model, pixels
    origin = [pixels.key, run.model_dump(include=_DECIDE_FEATURES), precision_of(run)]
    # The first part's maps are large. They are used if another run left them, not made for this.
    halfway = found(dataset, cache, [origin, 1]) if model.frozen > 1 else None
    inputs, parts = (halfway, model.base[1:]) if halfway else (pixels, model.base[: model.frozen])
    outputs = kept([origin, model.frozen], _through(parts, inputs.rows, run), "Computing features")
    before = pixels.seconds_each + (halfway.seconds_each if halfway else 0)
    return model.top(), replace(outputs, seconds_each=before + outputs.seconds_each)


def infer(model: Model, rows: NDArray, run: Run, progress: Progress) -> tuple[Floats, Ints]:
    """Return each row's penultimate layer, at unit length, and its predicted class."""
    layers = _folded(nn.Sequential(model.base, model.hidden).eval(), run)
    features, done = torch.empty(len(rows), model.output.in_features), 0
    for batch in _batches(layers, rows, run):
        features[done : done + len(batch)] = batch
        done += len(batch)
        progress("Scoring", done, len(rows))
    with torch.no_grad():
        classes = model.output(features).argmax(1)
    return nn.functional.normalize(features, out=features).numpy(), classes.numpy()


def _through(parts: nn.Sequential, rows: NDArray, run: Run) -> Iterator[NDArray]:
    folded = [_folded(part, run) for part in parts]
    for start in range(0, len(rows), _CHUNK):
        chunk = rows[start : start + _CHUNK]
        for part in folded:
            outputs = torch.cat([batch.half() for batch in _batches(part, chunk, run)])
            chunk = outputs.movedim(1, -1).contiguous().cpu().numpy()
        yield chunk


def _folded(part: nn.Module, run: Run) -> nn.Module:
    """Return a copy with batch norm folded in, and weights that autocast need not convert."""
    folded, precision = fuse(part), autocast(run)
    if precision_of(run) != "32-true":
        for layer in folded.modules():
            if isinstance(layer, nn.Conv2d | nn.Linear):
                layer.to(precision.fast_dtype)
    return folded.to(device_of(run)).to(memory_format=torch.channels_last)


def _batches(layers: Callable[[Tensor], Tensor], rows: NDArray, run: Run) -> Iterator[Tensor]:
    device = device_of(run)
    # Small batches of large photos keep a processor's activations in its cache.
    size = 4 if device.type == "cpu" and rows.dtype == np.uint8 and run.side > 64 else _CHUNK
    for start in range(0, len(rows), size):
        with torch.no_grad(), autocast(run):
            outputs = layers(plain(run, torch.tensor(rows[start : start + size], device=device)))
        yield outputs.float()
